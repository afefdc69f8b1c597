//! Feeds a [`Script`] to a device and compares its answers with the host's.

use std::ops::Range;
use std::time::{Duration, Instant};

use arbusto_model::Prediction;
use arbusto_protocol::message::{CHUNK_BYTES, Outcome, PredictionBits, Refusal, Reply, Request};

use super::connection::{ATTEMPTS, Device, TIMEOUT};
use super::refusal;
use super::script::{Case, Script, Sequence};
use super::transport::Frame;
use crate::score::Tally;
use crate::{Progress, Result};

/// What evaluating a byte of a model can take: software floating point at 16 MHz, twice over.
const TIME_FOR_A_BYTE: Duration = Duration::from_micros(10);

/// The most stored bytes that one request feeds. Their outcomes are held until the last has come.
const STORED_CHUNK_BYTES: usize = 4096;

/// What a replay has found.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Replay {
    /// The predictions that were compared.
    pub rows: u64,
    /// Those whose answer, event, probabilities or window features differ from the host's in any bit.
    pub mismatches: u64,
    /// The first of them.
    pub first_mismatch: Option<Mismatch>,
    /// The events that the device has given.
    pub events: u64,
    /// The device's answers against the labels, for the rows that have one.
    pub tally: Tally,
    /// The instructions of each prediction. Only QEMU can count them, so a board leaves this empty.
    pub instructions: Vec<u64>,
    /// The time of each prediction by the board's own clock. QEMU leaves this empty.
    pub times: Vec<Duration>,
    /// The most stack that a prediction took.
    pub stack_bytes: u32,
}

/// A prediction on which the device and the host disagree.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mismatch {
    /// The line of its row, or of its window's last sample.
    pub line: u64,
    /// What differs: "answer", "event", "features" or "probabilities".
    pub part: &'static str,
    /// The host's answer.
    pub host: Prediction,
    /// The device's answer.
    pub device: Prediction,
}

impl Device {
    /// Replays `script`, which was read for the model that the device [holds](Self::holds).
    pub fn replay(&mut self, script: &Script, progress: &dyn Progress) -> Result<Replay> {
        progress.start("Replaying", script.rows() as u64);
        self.replay_sequences(&script.sequences, script.model_bytes, 0, progress)
    }

    /// Replays `sequences`. The first `stored` of their bytes lie in the slot, behind the model's.
    pub(super) fn replay_sequences(
        &mut self,
        sequences: &[Sequence],
        model_bytes: usize,
        stored: usize,
        progress: &dyn Progress,
    ) -> Result<Replay> {
        let (mut replay, mut place) = (Replay::default(), model_bytes..model_bytes + stored);
        let tick_hertz = (!self.transport.is_emulated()).then_some(self.limits.tick_hertz.max(1));
        let timeout = TIMEOUT + TIME_FOR_A_BYTE * model_bytes as u32;
        for sequence in sequences {
            self.replay_sequence(sequence, place.clone(), timeout, |case, outcome| {
                replay.add(case, outcome, tick_hertz);
                progress.advance(1);
            })?;
            place.start += sequence.bytes.len();
        }
        Ok(replay)
    }

    /// `place` is the part of the slot that holds the sequence's bytes, or the first of them.
    fn replay_sequence(
        &mut self,
        sequence: &Sequence,
        place: Range<usize>,
        timeout: Duration,
        mut report: impl FnMut(&Case, &Outcome<'_>),
    ) -> Result<()> {
        // QEMU loses no bytes, but a busy computer can hold it up: it gets one long wait.
        let (attempts, timeout) = match self.transport.is_emulated() {
            true => (1, timeout * 2 * ATTEMPTS),
            false => (ATTEMPTS, timeout),
        };
        let (mut reported, mut failures) = (sequence.warm_up, 0);
        'restart: while let Some(last) = sequence.cases[reported..].last() {
            // The device may have taken a chunk whose replies were lost, so it starts afresh.
            let restart = |index: usize| Some((index, sequence.cases[index].restart?));
            let (mut next, start) =
                (sequence.warm_up + 1..=reported).rev().find_map(restart).unwrap_or((0, 0));
            let mut fed = start;
            while fed < last.end {
                let (offset, rest) = ((fed - start) as u32, &sequence.bytes[fed..last.end]);
                let stored =
                    place.len().saturating_sub(fed).min(rest.len()).min(STORED_CHUNK_BYTES);
                let bytes = &rest[..if stored > 0 { stored } else { rest.len().min(CHUNK_BYTES) }];
                let request = match (place.start + fed) as u32 {
                    start if stored > 0 => {
                        Request::FeedStored { offset, start, length: stored as u16 }
                    }
                    _ => Request::Feed { offset, bytes },
                };
                fed += bytes.len();
                let expected = sequence.cases[next..].partition_point(|case| case.end <= fed);
                let Some(frames) = self.feed(&request, expected, timeout * (1 + failures))? else {
                    failures += 1;
                    if failures == attempts {
                        return Err(self.silence());
                    }
                    continue 'restart;
                };
                for frame in frames {
                    if let (true, Some((_, Reply::Outcome(it)))) = (next == reported, frame.reply())
                    {
                        report(&sequence.cases[next], &it);
                        (reported, failures) = (reported + 1, 0);
                    }
                    next += 1;
                }
            }
        }
        Ok(())
    }

    /// The `expected` outcomes of a request, or `None` if anything was lost or came twice.
    fn feed(
        &mut self,
        request: &Request<'_>,
        expected: usize,
        timeout: Duration,
    ) -> Result<Option<Vec<Frame>>> {
        let tag = self.next_tag();
        let (mut outcomes, mut deadline) =
            (Vec::new(), self.transport.send(tag, request, timeout)?);
        while let Some(frame) = self.transport.receive(deadline)? {
            match frame.reply().filter(|(found, _)| *found == tag).map(|(_, reply)| reply) {
                Some(Reply::Outcome(outcome)) if usize::from(outcome.index) == outcomes.len() => {
                    outcomes.push(frame);
                    deadline = Instant::now() + timeout;
                }
                Some(Reply::Done) => return Ok((outcomes.len() == expected).then_some(outcomes)),
                Some(Reply::Refused(Refusal::OutOfOrder)) => break,
                Some(Reply::Refused(why)) => {
                    return Err(refusal::explain(&self.transport.name, why));
                }
                _ => {}
            }
        }
        Ok(None)
    }
}

impl Replay {
    /// Adds what was found on later rows.
    pub(super) fn extend(&mut self, later: Self) {
        self.rows += later.rows;
        self.events += later.events;
        self.mismatches += later.mismatches;
        self.first_mismatch = self.first_mismatch.or(later.first_mismatch);
        self.tally.merge(&later.tally);
        self.instructions.extend(later.instructions);
        self.times.extend(later.times);
        self.stack_bytes = self.stack_bytes.max(later.stack_bytes);
    }

    fn add(&mut self, case: &Case, outcome: &Outcome<'_>, tick_hertz: Option<u32>) {
        self.rows += 1;
        let (host, device): (Prediction, Prediction) = (case.answer.into(), outcome.answer.into());
        let is_event = |answer| matches!(answer, PredictionBits::Event(_));
        self.events += u64::from(is_event(outcome.answer));
        let parts = [
            ("features", case.features == outcome.features),
            ("answer", PredictionBits::from(host) == PredictionBits::from(device)),
            ("event", case.answer == outcome.answer),
            ("probabilities", case.probabilities == outcome.probabilities),
        ];
        if let Some(&(part, _)) = parts.iter().find(|(_, agrees)| !agrees) {
            self.mismatches += 1;
            self.first_mismatch.get_or_insert(Mismatch { line: case.line, part, host, device });
        }
        if let Some(truth) = case.truth {
            self.tally.add(truth, device, None);
        }
        match tick_hertz {
            Some(hertz) => self.times.push(Duration::from_secs(outcome.cost.ticks) / hertz),
            None => self.instructions.push(outcome.cost.instructions),
        }
        self.stack_bytes = self.stack_bytes.max(outcome.cost.stack_bytes);
    }
}
