//! A model in its working memory, taking rows or samples.

use arbusto_model::schema::{Combine, Keys};
use arbusto_model::{InputType, Model, Prediction, Value, window};
use arbusto_protocol::memory::{Layout, sample_bytes};
use arbusto_protocol::message::{Effort, Outcome, Reading, Refusal};
use bytemuck::{Pod, cast_slice, cast_slice_mut};

use crate::clock::Clock;
use crate::meter::Meter;

pub struct Session<'a> {
    model: &'a Model<'a>,
    meter: Meter,
    sample: &'a mut [u32],
    state: &'a mut [i16],
    scratch: &'a mut [i32],
    probabilities: &'a mut [f32],
    /// The bytes that have been fed since the last restart, wrapping.
    fed: u32,
    /// How many of them are in `sample`.
    filled: usize,
    /// The cost of the calls since the last outcome.
    effort: Effort,
}

/// The arguments and the result of a timed call.
struct Job<'a, T> {
    model: &'a Model<'a>,
    sample: &'a [T],
    state: &'a mut [i16],
    scratch: &'a mut [i32],
    result: Option<Prediction>,
}

/// Kinds of model that have a copy of the evaluator to themselves. Knowing the kind, the compiler
/// leaves out the other kinds' code and stack, as it does for a model in a `const`.
const VOTE_IN_PLACE: u8 = 0;
const VOTE_ON_KEYS: u8 = 1;
const OTHER: u8 = 2;

#[inline(always)]
fn kind(model: &Model<'_>) -> u8 {
    let scorer = &model.parts().scorer;
    match (&scorer.combine, &scorer.keys) {
        (Combine::Vote { .. }, Keys::InPlace) => VOTE_IN_PLACE,
        (Combine::Vote { .. }, _) => VOTE_ON_KEYS,
        _ => OTHER,
    }
}

/// The timed call for a row.
#[inline(never)]
extern "C" fn predict<T: Value, const KIND: u8>(job: &mut Job<'_, T>) {
    job.result = predict_as::<T, KIND>(job.model, job.sample, job.scratch);
}

/// Only for arguments does the compiler know that writing `scratch` cannot change the model's kind.
#[inline]
fn predict_as<T: Value, const KIND: u8>(
    model: &Model<'_>,
    row: &[T],
    scratch: &mut [i32],
) -> Option<Prediction> {
    if kind(model) == KIND { model.predict(row, scratch).ok() } else { None }
}

#[inline(always)]
fn predictor<T: Value>(model: &Model<'_>) -> extern "C" fn(&mut Job<'_, T>) {
    match kind(model) {
        VOTE_IN_PLACE => predict::<T, VOTE_IN_PLACE>,
        VOTE_ON_KEYS => predict::<T, VOTE_ON_KEYS>,
        _ => predict::<T, OTHER>,
    }
}

/// The timed call for a sample of a window. It is `Model::push` without a copy of the evaluator
/// for each type of sample.
#[inline(never)]
extern "C" fn push<T: Value>(job: &mut Job<'_, T>) {
    let Job { model, sample, state, scratch, result } = job;
    if let Some(Ok(Some(sample))) = model.window().map(|window| window.push(sample, state)) {
        let mut row = Job { model, sample, state: &mut [], scratch, result: None };
        predictor(model)(&mut row);
        *result = row.result;
    }
}

#[inline(never)]
fn probabilities<T: Value>(model: &Model<'_>, row: &[T], scratch: &mut [i32], out: &mut [f32]) {
    // The timed call has just accepted the same row and memory.
    let _ = model.probabilities(row, scratch, out);
}

impl<'a> Session<'a> {
    pub fn new(
        model: &'a Model<'a>,
        meter: Meter,
        mut memory: &'a mut [u32],
    ) -> Result<Self, Refusal> {
        let layout = Layout::of(model);
        let mut take = |words| memory.split_off_mut(..words).ok_or(Refusal::Memory);
        let mut session = Self {
            model,
            meter,
            sample: take(layout.sample)?,
            state: &mut cast_slice_mut(take(layout.state)?)[..model.state_len()],
            scratch: cast_slice_mut(take(layout.scratch)?),
            probabilities: cast_slice_mut(take(layout.probabilities)?),
            fed: 0,
            filled: 0,
            effort: Effort::default(),
        };
        session.restart();
        Ok(session)
    }

    pub fn model(&self) -> &'a Model<'a> {
        self.model
    }

    /// Starts a new recording.
    pub fn restart(&mut self) {
        window::restart(self.state);
        (self.fed, self.filled, self.effort) = (0, 0, Effort::default());
    }

    /// Takes the host's bytes, and reports each prediction.
    pub fn feed(
        &mut self,
        clock: &mut impl Clock,
        offset: u32,
        bytes: &[u8],
        mut report: impl FnMut(Outcome<'_>),
    ) -> Result<(), Refusal> {
        if offset == 0 {
            self.restart();
        } else if offset != self.fed {
            return Err(Refusal::OutOfOrder);
        }
        self.fed = self.fed.wrapping_add(bytes.len() as u32);
        let (length, mut index) = (sample_bytes(self.model), 0);
        for &byte in bytes {
            *cast_slice_mut(self.sample).get_mut(self.filled).ok_or(Refusal::Memory)? = byte;
            self.filled += 1;
            if self.filled == length {
                self.filled = 0;
                if let Some(outcome) = self.evaluate(clock) {
                    report(Outcome { index, ..outcome });
                    index += 1;
                }
            }
        }
        Ok(())
    }

    /// Takes a reading of the sensor, which must suit the model.
    pub fn sense(&mut self, clock: &mut impl Clock, xyz: Reading) -> Option<Outcome<'_>> {
        // The model's columns may be in another order, which its magnitude's axes give.
        let (places, mut reading) = (self.model.window().map_or(&[][..], |it| it.triples), xyz);
        for (&place, value) in places.iter().zip(xyz) {
            if let Some(place) = reading.get_mut(usize::from(place)) {
                *place = value;
            }
        }
        match self.model.sample_type() {
            InputType::F32 => put(self.sample, reading.map(f32::from)),
            _ => put(self.sample, reading),
        }
        self.evaluate(clock)
    }

    #[inline(never)]
    fn evaluate(&mut self, clock: &mut impl Clock) -> Option<Outcome<'_>> {
        let prediction = match self.model.sample_type() {
            InputType::U8 => self.call::<u8>(clock),
            InputType::I16 => self.call::<i16>(clock),
            InputType::F32 => self.call::<f32>(clock),
        }?;
        Some(Outcome {
            index: 0,
            answer: prediction.into(),
            effort: core::mem::take(&mut self.effort),
            probabilities: cast_slice(self.probabilities),
            features: self.model.window().map_or(&[], |it| cast_slice(it.features(self.state))),
        })
    }

    fn call<T: Value + Pod>(&mut self, clock: &mut impl Clock) -> Option<Prediction> {
        let model = self.model;
        let sample = cast_slice::<_, T>(self.sample).get(..model.sample_len())?;
        let (state, scratch) = (&mut *self.state, &mut *self.scratch);
        let mut job = Job { model, sample, state, scratch, result: None };
        let call = if model.window().is_some() { push } else { predictor(model) };
        self.meter.measure(clock, call, &mut job, &mut self.effort);
        let prediction = job.result?;

        let (scratch, out) = (&mut *self.scratch, &mut *self.probabilities);
        match model.window() {
            Some(window) => probabilities(model, window.features(self.state), scratch, out),
            None => probabilities(model, sample, scratch, out),
        }
        Some(prediction)
    }
}

fn put<T: Pod>(words: &mut [u32], values: [T; 3]) {
    cast_slice_mut(words).iter_mut().zip(values).for_each(|(place, value)| *place = value);
}
