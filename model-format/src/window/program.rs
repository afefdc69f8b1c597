//! Works out which axes to keep and which steps to take, from the places that a model reads.

use alloc::{collections::BTreeSet, vec::Vec};

use super::{Feature, Pass, Plan, Statistic, Step};

/// The least work that fills some places in the row.
pub(super) struct Program {
    /// The axis of each ring, ascending.
    pub(super) kept: Vec<u8>,
    pub(super) steps: Vec<Step>,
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

        let (mut steps, mut magnitude) = (Vec::new(), None);
        for (place, feature) in features().filter(|(_, feature)| needed.contains(feature)) {
            let triple = plan.triple(feature.channel());
            if let Some(triple) = triple.filter(|&triple| magnitude.replace(triple) != Some(triple))
            {
                let [ring, y, z] = triple.map(|axis| ring(axis.into()));
                let place = u16::from_le_bytes([y, z]);
                steps.push(Step { pass: Pass::Magnitude, detail: 0, ring, place });
            }
            let (pass, detail, place) = match feature {
                Feature::Statistic(_, Statistic::Deviation) => (Pass::Spread, 0, place - 1),
                Feature::Statistic(..) => (Pass::Level, 0, place),
                Feature::Band(_, octave) => (Pass::Band, octave, place),
                Feature::Correlation(first, other) => {
                    (Pass::Correlation, ring(other) - ring(first), place)
                }
            };
            steps.push(Step { pass, detail, ring: ring(feature.channel()), place: place as u16 });
        }
        Self { kept, steps }
    }
}

impl Feature {
    fn channel(self) -> usize {
        let (Self::Statistic(channel, _) | Self::Band(channel, _) | Self::Correlation(channel, _)) =
            self;
        channel
    }

    /// The features whose steps fill this one's place. The mean stands for [`Pass::Level`], and
    /// the deviation for [`Pass::Spread`].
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
