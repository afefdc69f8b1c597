//! Rows as a device is given them, with the answers that the host gives.

use arbusto_model::event::EventState;
use arbusto_protocol::message::PredictionBits;

use crate::dataset::Truth;
use crate::table::Rows;
use crate::window::Stream;
use crate::{Error, Evaluator, ModelFile, Result};

/// What to replay. It is read whole beforehand, so that a bad row is reported at once.
pub struct Script {
    pub(super) sequences: Vec<Sequence>,
    pub(super) model_bytes: usize,
}

/// Bytes that the device takes without a restart. Rows of features are all one sequence.
#[derive(Default)]
pub(super) struct Sequence {
    pub bytes: Vec<u8>,
    pub cases: Vec<Case>,
    /// How many of the cases are only a warm-up, and are reported by another sequence.
    pub warm_up: usize,
}

/// One prediction.
#[derive(Clone)]
pub(super) struct Case {
    /// The offset of the bytes' end that completes it.
    pub end: usize,
    /// The offset of its first row or sample, if a device that restarts there gives the same
    /// answers from here on. A missing sample depends on the one before, and so rules that out, as
    /// does an event that is under way.
    pub restart: Option<usize>,
    /// The line of its last row or sample.
    pub line: u64,
    pub truth: Option<Truth>,
    pub answer: PredictionBits,
    /// Or the score and the furthest column of an anomaly detector.
    pub probabilities: Vec<u8>,
    pub features: Vec<u8>,
}

impl Script {
    /// Reads all rows or samples, and evaluates them on the host.
    pub fn read(file: &ModelFile, rows: &mut Rows<'_>) -> Result<Self> {
        Self::read_first(file, rows, usize::MAX)
    }

    /// [`Script::read`] for no more than the first `count` predictions.
    pub fn read_first(file: &ModelFile, rows: &mut Rows<'_>, count: usize) -> Result<Self> {
        let mut evaluator = Evaluator::new(file.model());
        let mut sequences = match file.stream() {
            Some(stream) => read_samples(file, stream, &mut evaluator, rows, count)?,
            None => vec![read_rows(&mut evaluator, rows, count)?],
        };
        sequences.retain(|sequence| !sequence.cases.is_empty());
        if sequences.is_empty() {
            return Err(Error::Data("no recording is as long as the model's window".to_owned()));
        }
        Ok(Self { sequences, model_bytes: file.device_bytes().len() })
    }

    /// The number of predictions: rows or, for samples, windows.
    pub fn rows(&self) -> usize {
        self.sequences.iter().map(|sequence| sequence.cases.len()).sum()
    }
}

fn read_rows(evaluator: &mut Evaluator<'_>, rows: &mut Rows<'_>, count: usize) -> Result<Sequence> {
    let mut sequence = Sequence::default();
    while sequence.cases.len() < count
        && let Some(batch) = rows.next_batch()?
    {
        let labelled = batch.rows().zip(&batch.truths).zip(&batch.lines);
        for ((row, &truth), &line) in labelled.take(count - sequence.cases.len()) {
            let start = sequence.bytes.len();
            sequence.bytes.extend(evaluator.load(row.iter().copied())?.row_bytes());
            sequence.add_case(evaluator, Some(start), line, truth)?;
        }
    }
    Ok(sequence)
}

fn read_samples(
    file: &ModelFile,
    mut stream: Stream<'_>,
    evaluator: &mut Evaluator<'_>,
    rows: &mut Rows<'_>,
    mut count: usize,
) -> Result<Vec<Sequence>> {
    let length = file.model().window().map_or(1, |window| usize::from(window.length));
    let (mut sequences, mut sequence) = (Vec::new(), Sequence::default());
    // For each sample of `sequence`, its offset, unless it has a missing value.
    let (mut restarts, mut events) = (Vec::new(), EventState::new());
    while count > 0
        && let Some(batch) = rows.next_samples()?
    {
        let mut starts = batch.starts.iter().peekable();
        for (index, sample) in batch.rows().enumerate() {
            if starts.next_if_eq(&&index).is_some() {
                stream.restart();
                sequences.push(std::mem::take(&mut sequence));
                restarts.clear();
                events = EventState::new();
            }
            restarts
                .push((!sample.iter().any(|value| value.is_nan())).then_some(sequence.bytes.len()));
            let features = stream.push(sample)?.map(<[i16]>::to_vec);
            sequence.bytes.extend(stream.sample_bytes());
            if let Some(features) = features {
                let features = Vec::from_iter(features.into_iter().map(f32::from));
                rows.ranges.add(&features);
                evaluator.load(features)?;
                let restart = restarts[restarts.len() - length].filter(|_| events.is_idle());
                // A model of events does not answer with the label of a window's last sample.
                let truth = batch.truths[index].filter(|_| file.model().events().is_none());
                let case = sequence.add_case(evaluator, restart, batch.lines[index], truth)?;
                case.features = evaluator.row_bytes();
                let event =
                    file.model().events().and_then(|it| it.step(case.answer.into(), &mut events));
                case.answer = event.map_or(case.answer, PredictionBits::Event);
                count -= 1;
                if count == 0 {
                    break;
                }
            }
        }
    }
    sequences.push(sequence);
    Ok(sequences)
}

impl Sequence {
    /// The same cases in sequences of at most `room` bytes, as far as restarts allow. Each later
    /// sequence starts with the case before its own, so that a window counts the same pushes as
    /// ever.
    pub(super) fn cut(&self, room: usize) -> Vec<Self> {
        let Some(last) = self.cases.last() else { return Vec::new() };
        let (mut sequences, mut first, mut start) = (Vec::new(), 0, 0);
        loop {
            let warm_up = usize::from(!sequences.is_empty());
            let fitting = self.cases.partition_point(|case| case.end <= start + room);
            let restart = |at: usize| Some((at, self.cases[at].restart?));
            // A case or a stretch without a restart may be longer than the room.
            let mut next =
                (first + 1..fitting).rev().chain(fitting.max(first + 1)..self.cases.len());
            let next = next.find_map(restart).filter(|_| last.end > start + room);
            let cases = &self.cases[first..next.map_or(self.cases.len(), |(at, _)| at + 1)];
            let moved = |case: &Case| Case {
                end: case.end - start,
                restart: case.restart.and_then(|at| at.checked_sub(start)),
                ..case.clone()
            };
            let bytes = self.bytes[start..cases[cases.len() - 1].end].to_vec();
            sequences.push(Self { bytes, cases: cases.iter().map(moved).collect(), warm_up });
            match next.filter(|&(at, _)| at + 1 < self.cases.len()) {
                Some(next) => (first, start) = next,
                None => return sequences,
            }
        }
    }

    /// Adds the prediction for the row that `evaluator` has loaded, which ends the bytes so far.
    fn add_case(
        &mut self,
        evaluator: &mut Evaluator<'_>,
        restart: Option<usize>,
        line: u64,
        truth: Option<Truth>,
    ) -> Result<&mut Case> {
        let prediction = evaluator.predict()?;
        let anomaly = evaluator.anomaly()?.map(|it| [it.score, it.furthest.into()]);
        let scores = anomaly.into_iter().flatten().map(i32::to_le_bytes);
        let probabilities = evaluator.probabilities()?.iter().map(|share| share.to_le_bytes());
        Ok(self.cases.push_mut(Case {
            end: self.bytes.len(),
            restart,
            line,
            truth,
            answer: prediction.into(),
            probabilities: probabilities.chain(scores).flatten().collect(),
            features: Vec::new(),
        }))
    }
}
