//! Chooses the cases of a self-test from any amount of data, in bounded memory.

use std::collections::{BTreeMap, VecDeque};

use arbusto_model::Prediction;
use arbusto_model::file::checksum;

use super::case::Case;
use crate::window::Stream;
use crate::{Error, Evaluator, ModelFile, Result};

/// Once each answer has a case, more are added up to this number. They reach more leaves of trees.
const USUAL_CASES: usize = 16;
/// They are added only up to this many bytes of input, which any chip can spare for a test.
const USUAL_BYTES: usize = 2048;
/// Beyond this many bytes, an answer goes without a case. Ten classes of a second of sound fit.
const MOST_BYTES: usize = 512 * 1024;

/// Each group gets a case before any gets a second.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    Class(u16),
    /// "Unknown", and any regression value.
    Other,
    /// A value is missing, whatever the answer. Compilers differ in what they do with NaN.
    Missing,
}

/// The least rank is chosen first. It says whether a case lacks some of its windows or their answers
/// differ, and then has a hash of the row, which spreads the cases over the data.
type Rank = (bool, u32);

pub struct Chooser<'a> {
    file: &'a ModelFile,
    evaluator: Evaluator<'a>,
    stream: Option<Stream<'a>>,
    /// The windows in a whole case.
    windows: usize,
    /// The samples in a whole case.
    samples: usize,
    /// The values of the recording's latest samples, up to those of a whole case.
    latest: VecDeque<f32>,
    /// The group of the latest answer, and how many answers in a row were in it.
    run: (Group, usize),
    /// The values of the best cases so far.
    groups: BTreeMap<Group, BTreeMap<Rank, Vec<f32>>>,
}

impl<'a> Chooser<'a> {
    pub fn new(file: &'a ModelFile) -> Self {
        let model = file.model();
        let (windows, samples) = model.window().map_or((1, 1), |window| {
            // A second window wraps around in the state, and an event needs some windows to start.
            let start = model.events().map_or(1, |rule| rule.start.into());
            let windows = usize::max(start, if window.hop < window.length { 2 } else { 1 });
            (windows, usize::from(window.length) + (windows - 1) * usize::from(window.hop))
        });
        let (evaluator, stream) = (Evaluator::new(model), file.stream());
        let (latest, groups) = Default::default();
        Self { file, evaluator, stream, windows, samples, latest, run: (Group::Other, 0), groups }
    }

    /// The samples in a whole case; 1 for a model without a window.
    pub fn samples(&self) -> usize {
        self.samples
    }

    /// Starts a new recording.
    pub fn restart(&mut self) {
        self.stream.iter_mut().for_each(Stream::restart);
        self.latest.clear();
        self.run.1 = 0;
    }

    /// Takes the next row or sample.
    pub fn offer(&mut self, sample: &[f32]) -> Result<()> {
        if self.latest.len() == self.samples * sample.len() {
            self.latest.drain(..sample.len());
        }
        self.latest.extend(sample);
        match self.stream.as_mut().map(|stream| stream.push(sample)).transpose()? {
            Some(None) => return Ok(()),
            Some(Some(row)) => self.evaluator.load(row.iter().map(|&feature| feature.into()))?,
            None => self.evaluator.load(sample.iter().copied())?,
        };
        let group = match self.evaluator.predict()? {
            Prediction::Class(class) => Group::Class(class),
            Prediction::Unknown | Prediction::Value(_) => Group::Other,
        };
        self.run = (group, if self.run.0 == group { self.run.1 + 1 } else { 1 });
        let rank = (self.run.1 < self.windows, checksum(&self.evaluator.row_bytes()));
        self.keep(group, rank);
        if sample.iter().any(|value| value.is_nan()) {
            self.keep(Group::Missing, rank);
        }
        Ok(())
    }

    fn keep(&mut self, group: Group, rank: Rank) {
        let most = USUAL_CASES.div_ceil(self.file.model().classes().max(1));
        let best = self.groups.entry(group).or_default();
        if best.len() < most || best.last_key_value().is_some_and(|(&worst, _)| rank < worst) {
            best.entry(rank).or_insert_with(|| self.latest.iter().copied().collect());
            if best.len() > most {
                best.pop_last();
            }
        }
    }

    /// The best case of each group, then the second best of each, and so on while there is room.
    pub fn finish(self) -> Result<Vec<Case>> {
        let rounds = self.groups.values().flat_map(|best| best.values().enumerate());
        let mut candidates = Vec::from_iter(rounds);
        candidates.sort_by_key(|&(round, _)| round);
        let (mut cases, mut bytes) = (Vec::<Case>::new(), 0);
        for (round, values) in candidates {
            let total = bytes + values.len() * self.file.model().sample_type().bytes();
            let fits = match round {
                0 => total <= MOST_BYTES || cases.is_empty(),
                _ => total <= USUAL_BYTES && cases.len() < USUAL_CASES,
            };
            let case = fits.then(|| Case::of(self.file, values)).transpose()?;
            if let Some(case) = case.filter(|case| !cases.contains(case)) {
                cases.push(case);
                bytes = total;
            }
        }
        if cases.is_empty() {
            let noun = self.file.row_noun();
            return Err(Error::Data(format!("the data for the self-test has no {noun}")));
        }
        Ok(cases)
    }
}
