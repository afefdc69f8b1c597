//! A window as training describes it, and the meaning of each place in its row.

use alloc::vec::Vec;

use crate::input::InputType;
use crate::record::read_missing;
use crate::record::spectrum::{Framing, Summary};
use crate::record::window::{Axis, Statistic, Taps};
use crate::schema::window::{MAX_KEPT, PARTNERS, Window, max_bands};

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
    /// The frames that [`Extra::Spectral`] sums up.
    pub spectrum: Option<SpectrumPlan>,
    /// What fills the places after the standard ones.
    pub extras: Vec<Extra>,
}

/// The frames and bands of a spectrum, before it is known which axes need them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SpectrumPlan {
    /// Where the frames lie.
    pub framing: Framing,
    /// The bins in each band, from bin 1 upwards.
    pub widths: Vec<u8>,
}

impl SpectrumPlan {
    /// The lowest and the highest frequency of a band, as shares of the sample rate.
    pub fn edges(&self, band: usize) -> [f64; 2] {
        let size = self.framing.size() as f64;
        [band, band + 1].map(|bands| {
            let bins: f64 = self.widths.iter().take(bands).map(|&width| f64::from(width)).sum();
            ((bins + 0.5) / size).min(0.5) / f64::from(self.framing.decimation)
        })
    }
}

/// Some features after the standard ones, which one record computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Extra {
    /// The [`ShapeStatistic`]s of a shape.
    Shape(Shape),
    /// A summary of the spectrum of an axis.
    Spectral(u8, Summary),
    /// One place whose record was left out, since the model does not read it.
    Unused,
}

/// With `a` and `b` for its axes, the value at position `t` of a window is
/// `a[t + offsets[0]] - a[t + offsets[1]] + b[t + offsets[2]] - b[t + offsets[3]]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Shape {
    /// Its axes, which may be the same.
    pub axes: [u8; 2],
    /// Where its samples lie.
    pub offsets: [u16; 4],
    /// What [`ShapeStatistic::Count`] compares with, in steps.
    pub threshold: i32,
    /// The extremes are shifted right by this much before they are saturated to `i16`.
    pub shift: u8,
}

/// The features of a shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ShapeStatistic {
    /// The positions at which it exceeds its threshold.
    Count,
    /// Its greatest value.
    Maximum,
    /// Its least value.
    Minimum,
}

impl ShapeStatistic {
    /// All of them, in the order of their places.
    pub const ALL: [Self; Taps::PLACES] = [Self::Count, Self::Maximum, Self::Minimum];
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
    /// A statistic of a shape.
    Shape(Shape, ShapeStatistic),
    /// An axis, a summary of its spectrum, and a place in that summary.
    Spectral(usize, Summary, usize),
    /// A place that nothing fills.
    Unused,
}

impl Plan {
    /// A plan with every band, and no magnitudes, reserved values or rate.
    pub fn new(input: InputType, axes: Vec<Axis>, length: u16, hop: u16) -> Self {
        let (missing, triples, bands) = (Vec::new(), Vec::new(), max_bands(length));
        Self {
            input,
            axes,
            missing,
            triples,
            length,
            hop,
            millihertz: 0,
            bands,
            spectrum: None,
            extras: Vec::new(),
        }
    }

    /// The plan that a checked window was written from.
    pub fn of(window: &Window<'_>) -> Self {
        let Window { input, length, hop, millihertz, bands, .. } = *window;
        let mut axes: Vec<_> = window.scales.as_chunks().0.iter().map(Axis::read).collect();
        axes.resize(window.axes.into(), Axis::UNCHANGED);
        let missing = read_missing(input, window.missing);
        let triples = window.triples.as_chunks().0.to_vec();
        let found = window.spectrum().0;
        let spectrum =
            found.map(|it| SpectrumPlan { framing: it.framing, widths: it.widths.into() });
        let plain = Self::new(input, axes, length, hop);
        let mut plan = Self { missing, triples, millihertz, bands, spectrum, ..plain };
        let mut free = plan.standard_features().count();
        let kept = |ring: u8| window.kept[usize::from(ring)];
        for (record, taps) in window.records_and_taps() {
            let extra = match (taps, Summary::of(record.kind).zip(found)) {
                (Some(Taps { offsets, other, threshold }), _) => {
                    let axes = [kept(record.ring), kept(other)];
                    Extra::Shape(Shape { axes, offsets, threshold, shift: record.parameter })
                }
                (_, Some((summary, found))) => {
                    Extra::Spectral(found.axes[usize::from(record.ring)], summary)
                }
                (None, None) => continue,
            };
            plan.extras.extend((free..record.place.into()).map(|_| Extra::Unused).chain([extra]));
            free = usize::from(record.place) + plan.places(extra);
        }
        plan.extras.extend((free..window.features.into()).map(|_| Extra::Unused));
        plan
    }

    /// What each place in the row holds.
    pub fn features(&self) -> impl Iterator<Item = Feature> + use<> {
        let further = self.extras.iter().flat_map(|&extra| {
            (0..self.places(extra)).map(move |at| match extra {
                Extra::Shape(shape) => Feature::Shape(shape, ShapeStatistic::ALL[at]),
                Extra::Spectral(axis, summary) => Feature::Spectral(axis.into(), summary, at),
                Extra::Unused => Feature::Unused,
            })
        });
        self.standard_features().chain(Vec::from_iter(further))
    }

    /// The features with which every row starts.
    pub fn standard_features(&self) -> impl Iterator<Item = Feature> + use<> {
        let (axes, magnitudes) =
            if self.length > MAX_KEPT { (0, 0) } else { (self.axes.len(), self.triples.len()) };
        let bands = self.bands;
        let channels = (0..axes + magnitudes).flat_map(move |channel| {
            let statistics = Statistic::ALL.map(|kind| Feature::Statistic(channel, kind));
            statistics.into_iter().chain((0..bands).map(move |n| Feature::Band(channel, n)))
        });
        channels.chain((0..axes).flat_map(move |first| {
            (first + 1..axes).take(PARTNERS).map(move |second| Feature::Correlation(first, second))
        }))
    }

    /// The places that `extra` takes in the row.
    pub fn places(&self, extra: Extra) -> usize {
        match extra {
            Extra::Shape(_) => Taps::PLACES,
            Extra::Spectral(_, summary) => summary.places(self.bands_in_spectrum()),
            Extra::Unused => 1,
        }
    }

    pub(super) fn bands_in_spectrum(&self) -> usize {
        self.spectrum.as_ref().map_or(0, |spectrum| spectrum.widths.len())
    }

    /// The axes of a channel that is a magnitude.
    pub(super) fn triple(&self, channel: usize) -> Option<[u8; 3]> {
        self.triples.get(channel.checked_sub(self.axes.len())?).copied()
    }
}
