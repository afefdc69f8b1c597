//! Thins out the rows of a large table, so that trying many models on it stays quick.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;

use crate::dataset::{Dataset, Target};
use crate::learn::Training;
use crate::progress::Silent;
use crate::train::TrainOptions;

/// Rows to learn from, and their weights.
pub(super) struct Sample {
    pub rows: Vec<u32>,
    class_weights: Option<Vec<f64>>,
}

impl Sample {
    /// At most about `most` of `rows`. Rare classes keep all theirs, and the others weigh more.
    pub fn new(data: &Dataset, rows: &[u32], most: usize, options: &TrainOptions) -> Self {
        let class_weights = options.class_weight.of(data, rows);
        let (Target::Classes { names, labels }, true) = (&data.target, rows.len() > most) else {
            return Self { rows: thin(rows, most, options.seed), class_weights };
        };
        let mut classes = vec![Vec::new(); names.len()];
        rows.iter().for_each(|&row| classes[usize::from(labels[row as usize])].push(row));
        let kept = |cap: usize| classes.iter().map(|rows| rows.len().min(cap)).sum::<usize>();
        let caps: Vec<usize> = (1..=most).collect();
        let cap = caps.partition_point(|&cap| kept(cap) <= most).max(1);

        let mut rows: Vec<u32> =
            classes.iter().flat_map(|rows| thin(rows, cap, options.seed)).collect();
        rows.sort_unstable();
        let stands_for = |rows: &Vec<u32>| (rows.len() as f64 / cap as f64).max(1.0);
        let least = classes.iter().map(stands_for).fold(f64::INFINITY, f64::min);
        let weights = classes.iter().map(|rows| stands_for(rows) / least).collect();
        let class_weights = options.class_weight.of(data, &rows).or(Some(weights));
        Self { rows, class_weights }
    }

    /// Quiet training on these rows.
    pub fn training<'a>(&'a self, data: &'a Dataset, seed: u64) -> Training<'a> {
        let (rows, class_weights) = (&self.rows[..], self.class_weights.as_deref());
        Training { data, rows, class_weights, seed, explain: false, progress: &Silent }
    }
}

/// At most `most` of `rows`, drawn at random, ascending.
pub(super) fn thin(rows: &[u32], most: usize, seed: u64) -> Vec<u32> {
    if rows.len() <= most {
        return rows.to_vec();
    }
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut kept: Vec<u32> = rows.sample(&mut random, most).copied().collect();
    kept.sort_unstable();
    kept
}
