//! The calls into the evaluator that the meter times.
//!
//! Each common kind of model has its own copy of the evaluator. Knowing the kind, the compiler
//! leaves out the other kinds' code and stack, as it does for a model in a `const`.

use arbusto_model::event::{EventRule, EventState};
use arbusto_model::schema::{EncodedHead, EncodedOutput, Keys};
use arbusto_model::window::{Collector, FeatureKind};
use arbusto_model::{InputType, Model, Prediction, Value};
use bytemuck::cast_slice_mut;

/// The arguments and the result of the call for a row.
pub struct RowCall<'a, T> {
    pub model: &'a Model<'a>,
    pub values: &'a [T],
    pub scratch: &'a mut [i32],
    pub result: Option<Prediction>,
}

/// The arguments and the result of the call for a sample of a window.
pub struct SampleCall<'a, 's, T> {
    pub values: &'a [T],
    pub collector: &'a mut Collector<'s, 's>,
    pub model: &'a Model<'a>,
    pub scratch: &'a mut [i32],
    pub result: Option<Prediction>,
}

/// The arguments and the result of the call for the event rule.
pub struct EventCall<'a> {
    pub rule: &'a EventRule,
    pub state: &'a mut EventState,
    pub answer: Prediction,
    pub result: Option<u16>,
}

const VOTE_IN_PLACE: u8 = 0;
const VOTE_ON_KEYS: u8 = 1;
const LAYERS: u8 = 2;
const CENTRES: u8 = 3;
const OTHER: u8 = 4;

#[inline(always)]
fn kind(model: &Model<'_>) -> u8 {
    let scorer = &model.parts().scorer;
    match (&scorer.head, &scorer.keys) {
        (EncodedHead::Vote { .. }, Keys::InPlace) => VOTE_IN_PLACE,
        (EncodedHead::Vote { .. }, _) => VOTE_ON_KEYS,
        (EncodedHead::Layers(_), _) => LAYERS,
        (EncodedHead::Centres(_), _) => CENTRES,
        (
            EncodedHead::WeightedVote { .. } | EncodedHead::Sum { .. } | EncodedHead::Dot { .. },
            _,
        ) => OTHER,
    }
}

/// The call for the rows of `model`.
#[inline(always)]
pub fn predictor<T: Value>(model: &Model<'_>) -> extern "C" fn(&mut RowCall<'_, T>) {
    if model.parts().optional.guard.is_some() { predict_guarded } else { unguarded(model) }
}

/// `Model::predict` without a copy of the guard for each kind of model.
#[inline(never)]
extern "C" fn predict_guarded<T: Value>(call: &mut RowCall<'_, T>) {
    match is_unfamiliar(call.model, call.values, call.scratch) {
        true => call.result = Some(Prediction::Unknown),
        false => unguarded(call.model)(call),
    }
}

/// It is a function of its own, so that its stack is free again when the model runs.
#[inline(never)]
fn is_unfamiliar<T: Value>(model: &Model<'_>, row: &[T], scratch: &mut [i32]) -> bool {
    model.is_unfamiliar(row, scratch) == Ok(true)
}

#[inline(always)]
fn unguarded<T: Value>(model: &Model<'_>) -> extern "C" fn(&mut RowCall<'_, T>) {
    match kind(model) {
        VOTE_IN_PLACE => predict::<T, VOTE_IN_PLACE>,
        VOTE_ON_KEYS => predict::<T, VOTE_ON_KEYS>,
        LAYERS => predict::<T, LAYERS>,
        CENTRES => predict::<T, CENTRES>,
        _ => predict::<T, OTHER>,
    }
}

#[inline(never)]
extern "C" fn predict<T: Value, const KIND: u8>(call: &mut RowCall<'_, T>) {
    call.result = predict_as::<T, KIND>(call.model, call.values, call.scratch);
}

/// The model and `scratch` are separate arguments, so the compiler knows that they do not alias,
/// and that the kind stays the same while scores are written.
#[inline]
fn predict_as<T: Value, const KIND: u8>(
    model: &Model<'_>,
    row: &[T],
    scratch: &mut [i32],
) -> Option<Prediction> {
    if kind(model) == KIND { model.predict_unguarded(row, scratch).ok() } else { None }
}

/// The call for the samples of `model`. It is `Model::push` without a copy of the evaluator for
/// each type of sample.
pub fn pusher<T: Value>(model: &Model<'_>) -> extern "C" fn(&mut SampleCall<'_, '_, T>) {
    match model.window() {
        Some(window) if window.is_mono() => push_mono,
        Some(window) if window.has(FeatureKind::Spectrum) => push_spectral,
        _ if T::TYPE != InputType::I16 => push,
        Some(window) if window.takes_counts() => push_counts,
        Some(window) if window.scales.is_empty() => push_unscaled,
        _ => push,
    }
}

#[inline(never)]
extern "C" fn push_unscaled<T: Value>(call: &mut SampleCall<'_, '_, T>) {
    if call.collector.store_unscaled(call.values) {
        predict_window(call);
    }
}

#[inline(never)]
extern "C" fn push<T: Value>(call: &mut SampleCall<'_, '_, T>) {
    if call.collector.store_in_rings(call.values) {
        predict_window(call);
    }
}

#[inline(never)]
extern "C" fn push_mono<T: Value>(call: &mut SampleCall<'_, '_, T>) {
    if call.collector.try_store_mono(call.values).is_none() {
        push_spectral(call);
    }
}

#[inline(never)]
extern "C" fn push_spectral<T: Value>(call: &mut SampleCall<'_, '_, T>) {
    store_in_frames(call.collector, call.values);
    push(call);
}

/// This and the next two are apart, so that their stack is not added to that of the model.
#[inline(never)]
fn store_in_frames<T: Value>(collector: &mut Collector<'_, '_>, sample: &[T]) {
    collector.store_in_frames(sample);
}

#[inline(never)]
fn compute_from_frames(collector: &mut Collector<'_, '_>) {
    collector.compute_from_frames();
}

#[inline(never)]
fn compute_from_rings(collector: &mut Collector<'_, '_>) {
    collector.compute_from_rings();
}

#[inline(never)]
extern "C" fn push_counts<T: Value>(call: &mut SampleCall<'_, '_, T>) {
    if call.values.first_chunk().is_some_and(|counts| call.collector.store_counts(counts)) {
        predict_window(call);
    }
}

/// Predicts from a window that is complete.
#[inline(never)]
fn predict_window<T>(
    SampleCall { collector, model, scratch, result, .. }: &mut SampleCall<'_, '_, T>,
) {
    if model.window().is_some_and(|window| window.has(FeatureKind::Spectrum)) {
        compute_from_frames(collector);
    }
    compute_from_rings(collector);
    let mut row = RowCall { model, values: collector.row(), scratch, result: None };
    predictor(model)(&mut row);
    *result = row.result;
}

/// Gives a window's answer to the event rule.
#[inline(never)]
pub extern "C" fn step(call: &mut EventCall<'_>) {
    call.result = call.rule.step(call.answer, call.state);
}

/// Computes the probabilities in a second call, which is not timed. For an anomaly detector,
/// `out` gets the bits of its two scores.
#[inline(never)]
pub fn probabilities<T: Value>(model: &Model<'_>, row: &[T], scratch: &mut [i32], out: &mut [f32]) {
    // The timed call has just accepted the same row and memory.
    let Ok(scores) = model.scores(row, scratch) else { return };
    match (model.parts().output, scores.words, cast_slice_mut(out)) {
        (EncodedOutput::Class { probability, .. }, ..) => scores.probabilities(probability, out),
        (EncodedOutput::Anomaly { .. }, &[score, furthest], [first, second]) => {
            [*first, *second] = [score, furthest];
        }
        (EncodedOutput::Anomaly { .. } | EncodedOutput::Value, ..) => {}
    }
}
