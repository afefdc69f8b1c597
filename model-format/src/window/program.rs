//! Works out which axes to keep and which records to compute, from the places that a model reads.

use alloc::{collections::BTreeSet, vec::Vec};

use super::{Feature, FeatureKind, FeatureRecord, Plan, Statistic};

/// The least work that fills some places in the row.
pub(super) struct Program {
    /// The axis of each ring, ascending.
    pub(super) kept: Vec<u8>,
    pub(super) records: Vec<FeatureRecord>,
}

impl Program {
    /// `plan` has at most 255 axes, and its triples name them.
    pub(super) fn new(plan: &Plan, reads: impl Fn(usize) -> bool) -> Self {
        let features = || plan.features().enumerate();
        let read = features().filter(|&(place, _)| reads(place)).map(|(_, feature)| feature);
        let needed: BTreeSet<_> = read.flat_map(Feature::needs).collect();
        let axes = |channel| plan.triple(channel).unwrap_or([channel as u8; 3]);
        let kept: BTreeSet<_> = needed.iter().flat_map(|feature| axes(feature.channel())).collect();
        let kept: Vec<_> = kept.into_iter().collect();
        // A channel that is no axis comes after them all, and so does the ring of magnitudes.
        let ring = |channel: usize| kept.partition_point(|&axis| usize::from(axis) < channel) as u8;

        let (mut records, mut magnitude) = (Vec::new(), None);
        for (place, feature) in features().filter(|(_, feature)| needed.contains(feature)) {
            let triple = plan.triple(feature.channel());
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
        Self { kept, records }
    }
}

impl Feature {
    fn channel(self) -> usize {
        let (Self::Statistic(channel, _) | Self::Band(channel, _) | Self::Correlation(channel, _)) =
            self;
        channel
    }

    /// The features whose records fill this one's place. The mean stands for [`FeatureKind::Level`], and
    /// the deviation for [`FeatureKind::Spread`].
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
