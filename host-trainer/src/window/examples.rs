//! Keeps the samples of a few windows of each class, for a report.

use std::collections::{BTreeMap, VecDeque};

use arbusto_model::window::Window;
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

use crate::dataset::Truth;

/// With these limits the longest windows take 500 MB, and usual ones a few kilobytes.
const MOST_AXES: usize = 6;
const MOST_CLASSES: usize = 40;
const WINDOWS_OF_A_CLASS: usize = 8;

/// A uniform sample of the windows of each class. All windows of a regression are of class 0.
#[derive(Clone, Debug)]
pub struct Examples {
    /// The places in a sample of the axes that are kept. Those that the model reads are preferred.
    pub axes: Vec<usize>,
    /// For each class, the number of its windows and those that are kept.
    pub classes: BTreeMap<u32, (usize, Vec<Example>)>,
    length: usize,
    latest: Vec<VecDeque<f32>>,
    random: Xoshiro256PlusPlus,
}

/// For each kept axis, the values of one window in the user's units. NaN is a missing value.
pub type Example = Vec<Vec<f32>>;

impl Examples {
    pub(super) fn new(window: &Window<'_>) -> Self {
        let mut axes = Vec::from_iter(0..usize::from(window.axes));
        axes.sort_by_key(|&axis| !window.reads(axis as u8));
        axes.truncate(MOST_AXES);
        axes.sort_unstable();
        Self {
            latest: vec![VecDeque::new(); axes.len()],
            axes,
            classes: BTreeMap::new(),
            length: window.length.into(),
            random: Xoshiro256PlusPlus::seed_from_u64(0),
        }
    }

    pub(super) fn push(&mut self, sample: &[f32]) {
        for (values, &axis) in self.latest.iter_mut().zip(&self.axes) {
            if values.len() == self.length {
                values.pop_front();
            }
            values.push_back(sample[axis]);
        }
    }

    /// Offers the window that the last sample has completed.
    pub(super) fn offer(&mut self, truth: Truth) {
        let class = if let Truth::Class(class) = truth { class } else { 0 };
        if self.classes.len() == MOST_CLASSES && !self.classes.contains_key(&class) {
            return;
        }
        let (seen, kept) = self.classes.entry(class).or_default();
        *seen += 1;
        let example = || self.latest.iter().map(|it| it.iter().copied().collect()).collect();
        // A new window takes a random place from the start, so the first few are a sample too.
        let place = self.random.random_range(0..*seen);
        if kept.len() < WINDOWS_OF_A_CLASS {
            kept.insert(place, example());
        } else if let Some(kept) = kept.get_mut(place) {
            *kept = example();
        }
    }
}
