//! Writes a window's tables: the axes to keep and the features to compute for the places in the
//! row that a model reads.

use alloc::{collections::BTreeSet, vec::Vec};

use super::plan::{Feature, Plan};
use crate::error::SpecError;
use crate::input::InputType;
use crate::record::window::{Axis, FeatureKind, FeatureRecord, Statistic};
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
        let (kept, records) = self.records(reads);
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
                kinds: records.iter().fold(0, |kinds, record| kinds | record.kind.bit()),
                features: self.features().count() as u16,
            },
            scales: scaled.iter().flat_map(Axis::write).collect(),
            missing: write_missing(input, &self.missing)?,
            triples: self.triples.concat(),
            kept,
            records: records.iter().flat_map(FeatureRecord::write).collect(),
        })
    }

    /// The axis of each ring, ascending, and the fewest records that fill the places that are read.
    fn records(&self, reads: impl Fn(usize) -> bool) -> (Vec<u8>, Vec<FeatureRecord>) {
        let features = || self.features().enumerate();
        let read = features().filter(|&(place, _)| reads(place)).map(|(_, feature)| feature);
        let needed: BTreeSet<_> = read.flat_map(Feature::needs).collect();
        let axes = |channel| self.triple(channel).unwrap_or([channel as u8; 3]);
        let kept: BTreeSet<_> = needed.iter().flat_map(|feature| axes(feature.channel())).collect();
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
    fn channel(self) -> usize {
        let (Self::Statistic(channel, _) | Self::Band(channel, _) | Self::Correlation(channel, _)) =
            self;
        channel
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
            Self::Band(..) => [self].into(),
            Self::Correlation(first, second) => {
                [mean(first), deviation(first), mean(second), deviation(second), self].into()
            }
        }
    }
}
