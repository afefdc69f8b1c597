//! Writes a window's tables: the axes to keep and the features to compute for the places in the
//! row that a model reads.

use alloc::{collections::BTreeSet, vec::Vec};

use super::plan::{Extra, Feature, Plan, Shape, SpectrumPlan};
use crate::error::SpecError;
use crate::input::InputType;
use crate::record::spectrum::Spectrum;
use crate::record::window::{Axis, FeatureKind, FeatureRecord, Statistic, Taps};
use crate::record::write_missing;
use crate::schema::window::{Window, max_bands};

/// The tables that a [`Window`] borrows.
#[derive(Clone, Debug)]
pub struct Tables {
    /// The window without its tables.
    frame: Window<'static>,
    scales: Vec<u8>,
    missing: Vec<u8>,
    triples: Vec<u8>,
    kept: Vec<u8>,
    records: Vec<u8>,
}

impl Tables {
    /// The window.
    pub fn window(&self) -> Window<'_> {
        let Self { frame, scales, missing, triples, kept, records } = self;
        Window { scales, missing, triples, kept, records, ..*frame }
    }
}

impl Plan {
    /// The tables of a window that fills the places in the row for which `reads` holds.
    pub fn tables(&self, reads: impl Fn(usize) -> bool) -> Result<Tables, SpecError> {
        let Self { input, length, hop, millihertz, bands, .. } = *self;
        let axes = u8::try_from(self.axes.len())
            .map_err(|_| SpecError::Invalid("it has over 255 axes"))?;
        if bands > max_bands(length) {
            return Err(SpecError::Invalid("its window is too short for its bands"));
        }
        if !self.axes.iter().all(|axis| Axis::OFFSETS.contains(&axis.offset)) {
            return Err(SpecError::Invalid("the offset of an axis is out of range"));
        }
        if self.triples.as_flattened().iter().any(|&axis| axis >= axes) {
            return Err(SpecError::Invalid("a magnitude names an axis that does not exist"));
        }
        let (extras, features) = self.read_extras(&reads);
        let features = u16::try_from(features)
            .map_err(|_| SpecError::Invalid("its window has over 65,535 features"))?;
        let (kept, standard) = self.standard_records(&reads, &extras);
        let (kinds, records) = self.write_records(&kept, &standard, &extras)?;
        let unchanged = input == InputType::I16
            && self.missing.is_empty()
            && self.axes.iter().all(|axis| (axis.shift, axis.offset) == (0, 0));
        let scaled = if unchanged { &[] } else { &self.axes[..] };
        Ok(Tables {
            frame: Window {
                input,
                axes,
                length,
                hop,
                millihertz,
                bands,
                scales: &[],
                missing: &[],
                triples: &[],
                kept: &[],
                records: &[],
                kinds,
                features,
            },
            scales: scaled.iter().flat_map(Axis::write).collect(),
            missing: write_missing(input, &self.missing)?,
            triples: self.triples.concat(),
            kept,
            records,
        })
    }

    /// Each extra of which a place is read, with its first place, and the length of the row.
    fn read_extras(&self, reads: impl Fn(usize) -> bool) -> (Vec<(u16, Extra)>, usize) {
        let (mut read, mut end) = (Vec::new(), self.standard_features().count());
        for &extra in &self.extras {
            let start = end;
            end += self.places(extra);
            read.extend((start..end).any(&reads).then_some((start as u16, extra)));
        }
        (read, end)
    }

    /// The set of kinds, and the table of the spectrum, the `standard` records and the `extras`.
    fn write_records(
        &self,
        kept: &[u8],
        standard: &[FeatureRecord],
        extras: &[(u16, Extra)],
    ) -> Result<(u32, Vec<u8>), SpecError> {
        let spectral = extras.iter().filter_map(|(_, extra)| match *extra {
            Extra::Spectral(axis, _) => Some(axis),
            Extra::Shape(_) | Extra::Unused => None,
        });
        let axes = Vec::from_iter(BTreeSet::from_iter(spectral));
        let (mut kinds, mut table) = match (&self.spectrum, axes.is_empty()) {
            (_, true) => (0, Vec::new()),
            (Some(SpectrumPlan { framing, widths }), _) => {
                let spectrum = Spectrum { framing: *framing, axes: &axes, widths };
                (FeatureKind::Spectrum.bit(), spectrum.write())
            }
            (None, _) => return Err(SpecError::Invalid("a spectral feature has no spectrum")),
        };
        let mut add = |record: FeatureRecord, further: &[u8]| {
            kinds |= record.kind.bit();
            table.extend(record.write().iter().chain(further));
        };
        standard.iter().for_each(|&record| add(record, &[]));
        let among = |axes: &[u8], axis: u8| axes.partition_point(|&other| other < axis) as u8;
        for &(place, extra) in extras {
            match extra {
                Extra::Shape(Shape { axes, offsets, threshold, shift }) => {
                    let [ring, other] = axes.map(|axis| among(kept, axis));
                    let record =
                        FeatureRecord { kind: FeatureKind::Shape, parameter: shift, ring, place };
                    add(record, &Taps { offsets, other, threshold }.write());
                }
                Extra::Spectral(axis, summary) => {
                    let ring = among(&axes, axis);
                    add(FeatureRecord { kind: summary.kind(), parameter: 0, ring, place }, &[]);
                }
                Extra::Unused => {}
            }
        }
        Ok((kinds, table))
    }

    /// The axis of each ring, ascending, and the fewest records that fill the standard places that
    /// are read. The rings also serve the shapes among `extras`.
    fn standard_records(
        &self,
        reads: impl Fn(usize) -> bool,
        extras: &[(u16, Extra)],
    ) -> (Vec<u8>, Vec<FeatureRecord>) {
        let features = || self.standard_features().enumerate();
        let read = features().filter(|&(place, _)| reads(place)).map(|(_, feature)| feature);
        let needed: BTreeSet<_> = read.flat_map(Feature::needs).collect();
        let axes = |channel| self.triple(channel).unwrap_or([channel as u8; 3]);
        let mut kept: BTreeSet<_> =
            needed.iter().flat_map(|feature| axes(feature.channel())).collect();
        for (_, extra) in extras {
            if let Extra::Shape(shape) = extra {
                kept.extend(shape.axes);
            }
        }
        let kept: Vec<_> = kept.into_iter().collect();
        // A channel that is no axis comes after them all, and so does the ring of magnitudes.
        let ring = |channel: usize| kept.partition_point(|&axis| usize::from(axis) < channel) as u8;

        let (mut records, mut magnitude) = (Vec::new(), None);
        for (place, feature) in features().filter(|(_, feature)| needed.contains(feature)) {
            let triple = self.triple(feature.channel());
            if let Some(triple) = triple.filter(|&triple| magnitude.replace(triple) != Some(triple))
            {
                let [ring, y, z] = triple.map(|axis| ring(axis.into()));
                let place = u16::from_le_bytes([y, z]);
                records.push(FeatureRecord {
                    kind: FeatureKind::Magnitude,
                    parameter: 0,
                    ring,
                    place,
                });
            }
            let (kind, parameter, place) = match feature {
                Feature::Statistic(_, Statistic::Deviation) => (FeatureKind::Spread, 0, place - 1),
                Feature::Statistic(..) => (FeatureKind::Level, 0, place),
                Feature::Band(_, octave) => (FeatureKind::Band, octave, place),
                Feature::Correlation(first, other) => {
                    (FeatureKind::Correlation, ring(other) - ring(first), place)
                }
                Feature::Shape(..) | Feature::Spectral(..) | Feature::Unused => continue,
            };
            records.push(FeatureRecord {
                kind,
                parameter,
                ring: ring(feature.channel()),
                place: place as u16,
            });
        }
        (kept, records)
    }
}

impl Feature {
    /// The channel of a standard feature.
    fn channel(self) -> usize {
        match self {
            Self::Statistic(channel, _) | Self::Band(channel, _) => channel,
            Self::Correlation(channel, _) => channel,
            Self::Shape(..) | Self::Spectral(..) | Self::Unused => 0,
        }
    }

    /// The features whose records fill this one's place. The mean stands for
    /// [`FeatureKind::Level`], and the deviation for [`FeatureKind::Spread`].
    fn needs(self) -> Vec<Self> {
        let mean = |channel| Self::Statistic(channel, Statistic::Mean);
        let deviation = |channel| Self::Statistic(channel, Statistic::Deviation);
        match self {
            Self::Statistic(channel, Statistic::Deviation | Statistic::Crossings) => {
                [mean(channel), deviation(channel)].into()
            }
            Self::Statistic(channel, _) => [mean(channel)].into(),
            Self::Band(..) | Self::Shape(..) | Self::Spectral(..) | Self::Unused => [self].into(),
            Self::Correlation(first, second) => {
                [mean(first), deviation(first), mean(second), deviation(second), self].into()
            }
        }
    }
}
