//! Feeds a [`Script`] to a device and compares its answers with the host's.

use std::time::{Duration, Instant};

use arbusto_model::Prediction;
use arbusto_protocol::message::{CHUNK_BYTES, Outcome, Refusal, Reply, Request};

use super::connection::{ATTEMPTS, Device, PATIENCE};
use super::link::Frame;
use super::refusal;
use super::script::{Case, Script, Take};
use crate::score::Tally;
use crate::{Progress, Result};

/// What evaluating a byte of a model can take: software floating point at 16 MHz, twice over.
const TIME_FOR_A_BYTE: Duration = Duration::from_micros(10);

/// What a replay has found.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Replay {
    /// The predictions that were compared.
    pub rows: u64,
    /// Those whose answer, probabilities or window features differ from the host's in any bit.
    pub mismatches: u64,
    /// The first of them.
    pub first_mismatch: Option<Mismatch>,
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
    /// What differs: "answer", "features" or "probabilities".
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
        let mut replay = Replay::default();
        let tick_hertz = (!self.link.is_emulated()).then_some(self.limits.tick_hertz.max(1));
        let patience = PATIENCE + TIME_FOR_A_BYTE * script.model_bytes as u32;
        for take in &script.takes {
            self.replay_take(take, patience, |case, outcome| {
                replay.add(case, outcome, tick_hertz);
                progress.advance(1);
            })?;
        }
        Ok(replay)
    }

    fn replay_take(
        &mut self,
        take: &Take,
        patience: Duration,
        mut report: impl FnMut(&Case, &Outcome<'_>),
    ) -> Result<()> {
        // QEMU loses no bytes, but a busy computer can hold it up: it gets one long wait.
        let (attempts, patience) = match self.link.is_emulated() {
            true => (1, patience * 2 * ATTEMPTS),
            false => (ATTEMPTS, patience),
        };
        let (mut reported, mut failures) = (0, 0);
        'restart: while let Some(last) = take.cases[reported..].last() {
            // The device may have taken a chunk whose replies were lost, so it starts afresh.
            let restart = |index: usize| Some((index, take.cases[index].restart?));
            let (mut next, start) = (1..=reported).rev().find_map(restart).unwrap_or((0, 0));
            let mut fed = start;
            for bytes in take.bytes[start..last.end].chunks(CHUNK_BYTES) {
                let request = Request::Feed { offset: (fed - start) as u32, bytes };
                fed += bytes.len();
                let expected = take.cases[next..].partition_point(|case| case.end <= fed);
                let Some(frames) = self.feed(&request, expected, patience * (1 + failures))? else {
                    failures += 1;
                    if failures == attempts {
                        return Err(self.silence());
                    }
                    continue 'restart;
                };
                for frame in frames {
                    if let (true, Some((_, Reply::Outcome(it)))) = (next == reported, frame.reply())
                    {
                        report(&take.cases[next], &it);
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
        patience: Duration,
    ) -> Result<Option<Vec<Frame>>> {
        let tag = self.next_tag();
        self.link.send(tag, request)?;
        let (mut outcomes, mut deadline) = (Vec::new(), Instant::now() + patience);
        while let Some(frame) = self.link.receive(deadline)? {
            match frame.reply().filter(|(found, _)| *found == tag).map(|(_, reply)| reply) {
                Some(Reply::Outcome(outcome)) if usize::from(outcome.index) == outcomes.len() => {
                    outcomes.push(frame);
                    deadline = Instant::now() + patience;
                }
                Some(Reply::Done) => return Ok((outcomes.len() == expected).then_some(outcomes)),
                Some(Reply::Refused(Refusal::OutOfOrder)) => break,
                Some(Reply::Refused(why)) => return Err(refusal::explain(&self.link.name, why)),
                _ => {}
            }
        }
        Ok(None)
    }
}

impl Replay {
    fn add(&mut self, case: &Case, outcome: &Outcome<'_>, tick_hertz: Option<u32>) {
        self.rows += 1;
        let (host, device) = (case.answer.into(), outcome.answer.into());
        let parts = [
            ("features", case.features == outcome.features),
            ("answer", case.answer == outcome.answer),
            ("probabilities", case.probabilities == outcome.probabilities),
        ];
        if let Some(&(part, _)) = parts.iter().find(|(_, agrees)| !agrees) {
            self.mismatches += 1;
            self.first_mismatch.get_or_insert(Mismatch { line: case.line, part, host, device });
        }
        if let Some(truth) = case.truth {
            self.tally.add(truth, device);
        }
        match tick_hertz {
            Some(hertz) => self.times.push(Duration::from_secs(outcome.effort.ticks) / hertz),
            None => self.instructions.push(outcome.effort.instructions),
        }
        self.stack_bytes = self.stack_bytes.max(outcome.effort.stack_bytes);
    }
}
