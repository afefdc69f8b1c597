//! The name and the unit of each feature.

use alloc::{format, string::String, vec::Vec};

use super::plan::{Feature, Plan, Shape, ShapeStatistic, SpectrumPlan};
use super::summary::{DEPTH, FRACTION_BITS, WEIGHED};
use crate::record::spectrum::{Spectrum, Summary};
use crate::record::window::Statistic;
use crate::schema::window::{CORRELATION_BITS, LOG_BITS};

/// The decibels in one step of a frame's bytes, which is a quarter of a doubling of the power.
const STEP_DECIBELS: f64 = 2.5 * core::f64::consts::LOG10_2;
/// The byte of a band whose mean square is 1: 112 from the FFT's scale, and 4 log2(3/4) from Hann.
const BYTE_OF_ONE: f64 = 110.34;

impl Plan {
    /// The name of each feature, such as `ax_std`, from the names of the axes.
    pub fn names(&self, axes: &[&str]) -> Vec<String> {
        let axis = |at: usize| axes.get(at).copied().unwrap_or_default();
        let channel = |at: usize| match self.triple(at) {
            Some(triple) => magnitude_name(triple.map(|at| axis(at.into()))),
            None => axis(at).into(),
        };
        let name = |(place, feature)| match feature {
            Feature::Statistic(at, kind) => {
                let names = ["mean", "std", "min", "max", "absdiff", "crossings"];
                format!("{}_{}", channel(at), names[kind as usize])
            }
            Feature::Band(at, octave) => format!("{}_band{}", channel(at), 1u32 << octave),
            Feature::Correlation(first, second) => format!("{}_{}_corr", axis(first), axis(second)),
            Feature::Shape(shape, statistic) => {
                self.shape_name(&shape, statistic, shape.axes.map(|at| axis(at.into())))
            }
            Feature::Spectral(at, summary, index) => {
                format!("{}_{}", axis(at), self.spectral_name(summary, index))
            }
            Feature::Unused => format!("unused{place}"),
        };
        self.features().enumerate().map(name).collect()
    }

    /// The factor and the constant that turn a feature into the user's units: the samples' own, a
    /// count, a correlation from -1 to 1, for a band the base-2 logarithm of a mean square, and for
    /// a spectrum decibels or a duration.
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
            Feature::Shape(_, ShapeStatistic::Count) | Feature::Unused => (1.0, 0.0),
            Feature::Shape(Shape { axes: [axis, _], shift, .. }, _) => {
                (libm::ldexp(1.0, scale(axis.into()).0 + i32::from(shift)), 0.0)
            }
            Feature::Spectral(axis, summary, index) => {
                self.spectral_unit(summary, index, scale(axis).0)
            }
        }
    }

    /// A number of samples in milliseconds, or as it is if the rate is not known.
    pub fn duration_text(&self, samples: f64) -> String {
        match self.millihertz {
            0 => format!("{samples}"),
            rate => format!("{}ms", rounded(samples * 1e6 / f64::from(rate))),
        }
    }

    /// The frequencies from `low` to `high`, which are shares of the sample rate: in hertz, or if
    /// the rate is not known, as those shares of `fs`.
    pub fn frequencies_text(&self, [low, high]: [f64; 2]) -> String {
        let (rate, unit) = if self.millihertz == 0 {
            (1.0, "fs")
        } else {
            (f64::from(self.millihertz) / 1e3, "Hz")
        };
        format!("{}-{}{unit}", rounded(low * rate), rounded(high * rate))
    }

    /// A name such as `max(ax@0ms-ax@80ms+az@20ms-az@300ms)`, in the unit of the first axis.
    fn shape_name(&self, shape: &Shape, statistic: ShapeStatistic, [a, b]: [&str; 2]) -> String {
        let [own, other] = shape.axes.map(|at| i32::from(self.axes[usize::from(at)].shift));
        let factor = match other - own {
            0 => String::new(),
            shift => format!("{}*", rounded(libm::ldexp(1.0, -shift))),
        };
        let [t0, t1, t2, t3] = shape.offsets.map(|offset| self.duration_text(offset.into()));
        let sum = format!("{a}@{t0}-{a}@{t1}+{factor}{b}@{t2}-{factor}{b}@{t3}");
        match statistic {
            ShapeStatistic::Count => {
                format!("count({sum}>{})", rounded(libm::ldexp(shape.threshold.into(), own)))
            }
            ShapeStatistic::Maximum => format!("max({sum})"),
            ShapeStatistic::Minimum => format!("min({sum})"),
        }
    }

    /// A name such as `297-453Hz_part2`.
    fn spectral_name(&self, summary: Summary, index: usize) -> String {
        let bands = self.bands_in_spectrum();
        let band = |at: usize| match &self.spectrum {
            Some(spectrum) if at < bands => self.frequencies_text(spectrum.edges(at)),
            _ => "level".into(),
        };
        match summary {
            Summary::Energy => format!("{}_energy", band(index)),
            Summary::Profile => format!("{}_profile", band(index)),
            Summary::Parts => {
                let (part, of) = (index / (bands + 1) + 1, Spectrum::PARTS);
                format!("{}_part{part}of{of}", band(index % (bands + 1)))
            }
            Summary::Dynamics if index < bands => format!("{}_max", band(index)),
            Summary::Dynamics if index < 2 * bands => format!("{}_flux", band(index - bands)),
            Summary::Dynamics if index == 2 * bands => "duration".into(),
            Summary::Dynamics => "onsets".into(),
        }
    }

    /// [`Plan::unit`] for an axis whose step is `2^shift`.
    fn spectral_unit(&self, summary: Summary, index: usize, shift: i32) -> (f64, f64) {
        let Some(SpectrumPlan { framing, widths }) = &self.spectrum else { return (1.0, 0.0) };
        let (bands, decibels) = (widths.len(), STEP_DECIBELS / f64::from(1 << FRACTION_BITS));
        let (from_peak, decimation) =
            (-STEP_DECIBELS * f64::from(DEPTH), f64::from(framing.decimation));
        match summary {
            Summary::Energy => {
                let step = libm::ldexp(1.0, shift + framing.shift() as i32) / decimation;
                (decibels, 20.0 * libm::log10(step) - BYTE_OF_ONE * STEP_DECIBELS)
            }
            Summary::Profile if index == bands => (decibels, from_peak),
            Summary::Dynamics if index < bands => (decibels, from_peak),
            Summary::Dynamics if index == 2 * bands => {
                let sample =
                    if self.millihertz == 0 { 1.0 } else { 1e6 / f64::from(self.millihertz) };
                (sample * decimation * f64::from(framing.step) / f64::from(WEIGHED), 0.0)
            }
            Summary::Dynamics if index > 2 * bands => (1.0 / f64::from(WEIGHED), 0.0),
            Summary::Profile | Summary::Parts | Summary::Dynamics => (decibels, 0.0),
        }
    }
}

/// A number to three digits, or to a whole number if that has more.
fn rounded(value: f64) -> f64 {
    let digits = if value == 0.0 { 0.0 } else { 2.0 - libm::floor(libm::log10(value.abs())) };
    let scale = libm::pow(10.0, digits.max(0.0));
    libm::round(value * scale) / scale
}

/// Writes what the names share once: `acc_x`, `acc_y` and `acc_z` give `acc_xyz`.
fn magnitude_name([x, y, z]: [&str; 3]) -> String {
    let mut name = String::new();
    for ((x, y), z) in x.chars().zip(y.chars()).zip(z.chars()) {
        name.extend([x, y, z].into_iter().take(if x == y { 1 } else { 3 }));
    }
    name
}
