//! A model in its working memory, taking rows or samples.

use arbusto_model::event::EventState;
use arbusto_model::window::Collector;
use arbusto_model::{InputType, Model, Prediction, Value};
use arbusto_protocol::memory::{Layout, sample_bytes};
use arbusto_protocol::message::{CallCost, Outcome, PredictionBits, Reading, Refusal};
use bytemuck::{Pod, cast_slice, cast_slice_mut};

use crate::calls::{self, EventCall, RowCall, SampleCall};
use crate::clock::Clock;
use crate::meter::Meter;

/// The state of one model between the requests or the readings that feed it.
pub struct Session<'a> {
    model: &'a Model<'a>,
    meter: Meter,
    sample: &'a mut [u32],
    collector: Option<Collector<'a, 'a>>,
    events: EventState,
    scratch: &'a mut [i32],
    probabilities: &'a mut [f32],
    /// The bytes that have been fed since the last restart, wrapping.
    fed: u32,
    /// How many of them are in `sample`.
    filled: usize,
    /// The cost of the calls since the last outcome.
    cost: CallCost,
}

impl<'a> Session<'a> {
    pub fn new(
        model: &'a Model<'a>,
        meter: Meter,
        mut memory: &'a mut [u32],
    ) -> Result<Self, Refusal> {
        let layout = Layout::of(model);
        let mut take = |words| memory.split_off_mut(..words).ok_or(Refusal::Memory);
        let state: &mut [i16] = cast_slice_mut(take(layout.state)?);
        // The host is sent the whole row, with the places that no step fills.
        state.fill(0);
        let mut session = Self {
            model,
            meter,
            sample: take(layout.sample)?,
            collector: model.window().and_then(|window| Collector::new(window, state).ok()),
            events: EventState::new(),
            scratch: cast_slice_mut(take(layout.scratch)?),
            probabilities: cast_slice_mut(take(layout.probabilities)?),
            fed: 0,
            filled: 0,
            cost: CallCost::default(),
        };
        session.restart();
        Ok(session)
    }

    pub fn model(&self) -> &'a Model<'a> {
        self.model
    }

    /// The class of the event that has started and not yet ended.
    pub fn current_event(&self) -> Option<u16> {
        self.events.current()
    }

    /// Starts a new recording.
    pub fn restart(&mut self) {
        self.collector.iter_mut().for_each(Collector::restart);
        self.events = EventState::new();
        (self.fed, self.filled, self.cost) = (0, 0, CallCost::default());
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
            InputType::U8 | InputType::I16 => put(self.sample, reading),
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
        let event = self.model.events().and_then(|rule| {
            let mut call =
                EventCall { rule, state: &mut self.events, answer: prediction, result: None };
            self.meter.measure(clock, calls::step, &mut call, &mut self.cost);
            call.result
        });
        Some(Outcome {
            index: 0,
            answer: event.map_or(prediction.into(), PredictionBits::Event),
            cost: core::mem::take(&mut self.cost),
            probabilities: cast_slice(self.probabilities),
            features: self.collector.as_ref().map_or(&[], |it| cast_slice(it.row())),
        })
    }

    fn call<T: Value + Pod>(&mut self, clock: &mut impl Clock) -> Option<Prediction> {
        let model = self.model;
        let sample = cast_slice::<_, T>(self.sample).get(..model.sample_len())?;
        let (meter, cost, scratch) = (self.meter, &mut self.cost, &mut *self.scratch);
        let Some(collector) = &mut self.collector else {
            let mut arguments = RowCall { model, values: sample, scratch, result: None };
            meter.measure(clock, calls::predictor(model), &mut arguments, cost);
            let prediction = arguments.result?;
            calls::probabilities(model, sample, self.scratch, self.probabilities);
            return Some(prediction);
        };
        let mut arguments = SampleCall { values: sample, collector, model, scratch, result: None };
        meter.measure(clock, calls::pusher(model), &mut arguments, cost);
        let prediction = arguments.result?;
        calls::probabilities(model, collector.row(), self.scratch, self.probabilities);
        Some(prediction)
    }
}

fn put<T: Pod>(words: &mut [u32], values: [T; 3]) {
    cast_slice_mut(words).iter_mut().zip(values).for_each(|(place, value)| *place = value);
}
