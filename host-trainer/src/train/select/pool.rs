//! The candidates for selection: the standard features, random shapes and spectra.

use arbusto_model::window::{Extra, MAX_KEPT, Plan, Shape, SpectrumPlan, Summary};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::{IndexedRandom, index};
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::set::{Item, extra_items};
use crate::dataset::{Dataset, Signal};
use crate::error::Result;
use crate::window::{LONGEST_WITH_SAMPLES, columns, spectra};

/// The most shapes that are drawn. Their time grows with the number, and their accuracy hardly does.
const MOST_SHAPES: usize = 1000;

/// The positions of all shapes in all windows, which take about a second.
const SHAPE_POSITIONS: usize = 400_000_000;

/// If there is time for fewer shapes than this, the windows are too long for any to be found.
const FEWEST_SHAPES: usize = 100;

/// The most values of the summaries of one spectrum in a row. It limits the axes that have one.
const MOST_SPECTRAL: usize = 4000;

/// Recordings seldom show how much the gain will differ in use. So features that depend on it must
/// lower the loss by this share more than those that do not.
const ABSOLUTE_HANDICAP: f64 = 0.25;

/// The same for a spectrum of only the lowest tones, in which higher ones show at false frequencies.
const ZOOM_HANDICAP: f64 = 0.5;

/// Candidates that can be in one model, with their values in the sampled rows.
#[derive(Clone, Default)]
pub(super) struct Pool {
    pub spectrum: Option<SpectrumPlan>,
    /// Each candidate and its values.
    pub candidates: Vec<(Item, Vec<f32>)>,
    /// By how much the logarithm of its loss must beat that of other pools.
    pub handicap: f64,
}

/// Makes pools for some `rows` of a data set of windows.
pub(super) struct Pools<'a> {
    pub data: &'a Dataset,
    pub plan: &'a Plan,
    pub signal: &'a Signal,
    pub rows: &'a [u32],
}

impl Pools<'_> {
    /// The pool of the standard features alone.
    pub fn standard(&self) -> Pool {
        let values = |place: usize| {
            let values = &self.data.columns[place].values;
            (Item::Standard(place), self.rows.iter().map(|&row| values[row as usize]).collect())
        };
        let candidates = (0..self.plan.standard_features().count()).map(values).collect();
        Pool {
            spectrum: None,
            candidates,
            handicap: if self.keeps_samples() { 0.0 } else { ABSOLUTE_HANDICAP },
        }
    }

    /// The standard features and shapes, unless the windows are too short or too long for those.
    pub fn with_shapes(&self, seed: u64) -> Result<Option<Pool>> {
        let positions = self.rows.len() * usize::from(self.plan.length);
        let count = (SHAPE_POSITIONS / positions.max(1)).min(MOST_SHAPES);
        if count < FEWEST_SHAPES || !(8..=MAX_KEPT).contains(&self.plan.length) {
            return Ok(None);
        }
        let (mut random, shift) = (Xoshiro256PlusPlus::seed_from_u64(seed), self.shift_of_shapes());
        let mut shapes =
            Vec::from_iter((0..count).map(|_| Extra::Shape(self.shape(&mut random, shift))));
        shapes.sort_unstable();
        shapes.dedup();
        let mut pool = self.standard();
        pool.candidates.extend(self.candidates(None, shapes)?);
        Ok(Some(pool))
    }

    /// The pools of every spectrum that suits the window.
    pub fn spectral(&self) -> Result<Vec<Pool>> {
        let spectra = spectra(self.plan);
        let usual = spectra.first().map_or(1, |first| first.framing.decimation);
        let of_spectrum = |spectrum: SpectrumPlan| {
            let handicap = if spectrum.framing.decimation > usual { ZOOM_HANDICAP } else { 0.0 };
            // A single frame has no parts, and its maxima are its profile.
            let summaries = &Summary::ALL[..if spectrum.framing.frames > 1 { 4 } else { 2 }];
            let places: usize = summaries.iter().map(|it| it.places(spectrum.widths.len())).sum();
            let axes = 0..self.plan.axes.len().min(MOST_SPECTRAL / places) as u8;
            let extras =
                axes.flat_map(|axis| summaries.iter().map(move |&it| Extra::Spectral(axis, it)));
            let candidates = self.candidates(Some(&spectrum), extras.collect())?;
            let mut all = Pool { spectrum: Some(spectrum), candidates, handicap };
            if self.keeps_samples() {
                all.candidates.extend(self.standard().candidates);
                return Ok(vec![all]);
            }
            let mut relative = all.clone();
            relative
                .candidates
                .retain(|it| !matches!(it.0, Item::Extra(Extra::Spectral(_, Summary::Energy), _)));
            Ok(vec![relative, Pool { handicap: handicap + ABSOLUTE_HANDICAP, ..all }])
        };
        let pools = spectra.into_par_iter().map(of_spectrum);
        Ok(pools.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    /// Whether the window is so short that its samples cost little beside a spectrum.
    fn keeps_samples(&self) -> bool {
        self.plan.length <= LONGEST_WITH_SAMPLES
    }

    fn candidates(
        &self,
        spectrum: Option<&SpectrumPlan>,
        extras: Vec<Extra>,
    ) -> Result<Vec<(Item, Vec<f32>)>> {
        let plan = Plan { spectrum: spectrum.cloned(), extras, ..self.plan.clone() };
        let windows =
            Vec::from_iter(self.rows.iter().map(|&row| self.signal.windows[row as usize]));
        let first = plan.standard_features().count();
        let columns = columns(self.signal, &windows, &plan, |place| place >= first)?;
        Ok(extra_items(&plan)
            .zip(columns.into_iter().skip(first).map(|column| column.values))
            .collect())
    }

    /// A shape that spans from 4 samples to half the window, evenly on a logarithmic scale. Its
    /// threshold is its value somewhere in some window.
    fn shape(&self, random: &mut Xoshiro256PlusPlus, shift: u8) -> Shape {
        let (length, count) = (usize::from(self.plan.length), self.plan.axes.len());
        let span = (4.0 * (length as f64 / 8.0).powf(random.random())).round() as usize;
        let drawn = index::sample(random, span, 4).into_vec();
        let least = drawn.iter().min().unwrap_or(&0);
        let offsets = [0, 1, 2, 3].map(|tap| drawn[tap] - least);
        let first = random.random_range(0..count);
        let axes = [first, if random.random() { first } else { random.random_range(0..count) }];
        let (run, start) = self.signal.windows[*self.rows.choose(random).unwrap_or(&0) as usize];
        let position = start + random.random_range(0..=length - span);
        let [a, b, c, d] = [0, 1, 2, 3].map(|tap| {
            let axis = axes[tap / 2];
            self.steps(axis, self.signal.runs[run][(position + offsets[tap]) * count + axis])
        });
        let (axes, offsets) = (axes.map(|axis| axis as u8), offsets.map(|offset| offset as u16));
        Shape { axes, offsets, threshold: a - b + c - d, shift }
    }

    /// The least shift that lets shapes go as far as the range of the samples allows.
    fn shift_of_shapes(&self) -> u8 {
        let count = self.plan.axes.len();
        let range = |axis: usize| {
            let values =
                self.signal.runs.iter().flat_map(|run| run.iter().skip(axis).step_by(count));
            let (low, high) =
                values.fold((f32::MAX, f32::MIN), |(low, high), &it| (it.min(low), it.max(high)));
            self.steps(axis, high) - self.steps(axis, low)
        };
        let reach = 2 * (0..count).map(range).max().unwrap_or(0);
        (0..2).find(|shift| reach >> shift <= i16::MAX.into()).unwrap_or(2)
    }

    fn steps(&self, axis: usize, value: f32) -> i32 {
        let axis = self.plan.axes[axis];
        if value.is_nan() { axis.first.into() } else { axis.steps(value).clamp(-32768, 32767) }
    }
}
