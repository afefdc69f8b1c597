//! A window as training describes it, and the meaning of each place in its row.

use alloc::{format, string::String, vec::Vec};

use crate::input::InputType;
use crate::record::read_missing;
use crate::record::window::{Axis, Statistic};
use crate::schema::window::{CORRELATION_BITS, LOG_BITS, PARTNERS, Window, max_bands};

/// How samples become rows, before it is known which features a model reads.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    /// The type of each value in a sample.
    pub input: InputType,
    /// How each becomes an `i16`.
    pub axes: Vec<Axis>,
    /// Sample values that mean "missing", besides NaN.
    pub missing: Vec<f32>,
    /// The axes of each magnitude. They have one shift.
    pub triples: Vec<[u8; 3]>,
    /// The samples in a window.
    pub length: u16,
    /// The samples from one prediction to the next.
    pub hop: u16,
    /// The samples in 1,000 seconds; 0 if that is not known.
    pub millihertz: u32,
    /// The bands of each channel.
    pub bands: u8,
}

/// One place in the row. Channels count the axes and then the magnitudes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Feature {
    /// A statistic of a channel.
    Statistic(usize, Statistic),
    /// The energy of a channel in the octave of blocks of `2^n` samples.
    Band(usize, u8),
    /// The correlation of an axis with a later one.
    Correlation(usize, usize),
}

impl Plan {
    /// A plan with every band, and no magnitudes, reserved values or rate.
    pub fn new(input: InputType, axes: Vec<Axis>, length: u16, hop: u16) -> Self {
        let (missing, triples, bands) = (Vec::new(), Vec::new(), max_bands(length));
        Self { input, axes, missing, triples, length, hop, millihertz: 0, bands }
    }

    /// The plan that a checked window was written from.
    pub fn of(window: &Window<'_>) -> Self {
        let Window { input, length, hop, millihertz, bands, .. } = *window;
        let mut axes: Vec<_> = window.scales.as_chunks().0.iter().map(Axis::read).collect();
        axes.resize(window.axes.into(), Axis::UNCHANGED);
        let missing = read_missing(input, window.missing);
        let triples = window.triples.as_chunks().0.to_vec();
        Self { input, axes, missing, triples, length, hop, millihertz, bands }
    }

    /// What each place in the row holds.
    pub fn features(&self) -> impl Iterator<Item = Feature> + use<> {
        let (axes, bands) = (self.axes.len(), self.bands);
        let channels = (0..axes + self.triples.len()).flat_map(move |channel| {
            let statistics = Statistic::ALL.map(|kind| Feature::Statistic(channel, kind));
            statistics.into_iter().chain((0..bands).map(move |n| Feature::Band(channel, n)))
        });
        channels.chain((0..axes).flat_map(move |first| {
            (first + 1..axes).take(PARTNERS).map(move |second| Feature::Correlation(first, second))
        }))
    }

    /// The name of each feature, such as `ax_std`, from the names of the axes.
    pub fn names(&self, axes: &[&str]) -> Vec<String> {
        let axis = |at: usize| axes.get(at).copied().unwrap_or_default();
        let channel = |at: usize| match self.triple(at) {
            Some(triple) => magnitude_name(triple.map(|at| axis(at.into()))),
            None => axis(at).into(),
        };
        let name = |feature| match feature {
            Feature::Statistic(at, kind) => {
                let names = ["mean", "std", "min", "max", "absdiff", "crossings"];
                format!("{}_{}", channel(at), names[kind as usize])
            }
            Feature::Band(at, octave) => format!("{}_band{}", channel(at), 1u32 << octave),
            Feature::Correlation(first, second) => format!("{}_{}_corr", axis(first), axis(second)),
        };
        self.features().map(name).collect()
    }

    /// The factor and the constant that turn a feature into the user's units: the samples' own, a
    /// count, a correlation from -1 to 1, or for a band the base-2 logarithm of a mean square.
    pub fn unit(&self, feature: Feature) -> (f64, f64) {
        let scale = |channel: usize| match self.triple(channel) {
            Some([x, ..]) => (i32::from(self.axes[usize::from(x)].shift), 32768),
            None => (self.axes[channel].shift.into(), self.axes[channel].offset),
        };
        match feature {
            Feature::Statistic(channel, kind) => {
                let (shift, offset) = scale(channel);
                let step = libm::ldexp(1.0, shift);
                match kind {
                    Statistic::Crossings => (1.0, 0.0),
                    Statistic::Deviation => (step, 0.0),
                    Statistic::Difference => (step, 32768.0 * step),
                    Statistic::Mean | Statistic::Minimum | Statistic::Maximum => {
                        (step, f64::from(offset) * step)
                    }
                }
            }
            Feature::Band(channel, octave) => {
                let differences = f64::from(self.length >> octave) - 1.0;
                let constant = f64::from(2 * scale(channel).0) - libm::log2(differences);
                (1.0 / f64::from(1 << LOG_BITS), constant)
            }
            Feature::Correlation(..) => (1.0 / f64::from(1 << CORRELATION_BITS), 0.0),
        }
    }

    /// The axes of a channel that is a magnitude.
    pub(super) fn triple(&self, channel: usize) -> Option<[u8; 3]> {
        self.triples.get(channel.checked_sub(self.axes.len())?).copied()
    }
}

/// Writes what the names share once: `acc_x`, `acc_y` and `acc_z` give `acc_xyz`.
fn magnitude_name([x, y, z]: [&str; 3]) -> String {
    let mut name = String::new();
    for ((x, y), z) in x.chars().zip(y.chars()).zip(z.chars()) {
        name.extend([x, y, z].into_iter().take(if x == y { 1 } else { 3 }));
    }
    name
}
