//! Random inputs for a self-test, where the user has given no data.

use arbusto_model::InputType;
use arbusto_model::window::{Axis, Plan};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

use super::choice::Chooser;
use crate::{ModelFile, Result};

/// This many rows reach most classes of a small model, and take a moment.
const ROWS: usize = 500;
/// The range of a column that the model's file says nothing of.
const ANY_RANGE: (f32, f32) = (-10.0, 10.0);

/// Offers rows within the ranges of training, or recordings of noise at each power of two.
pub fn offer(file: &ModelFile, chooser: &mut Chooser<'_>) -> Result<()> {
    let (mut rng, input) = (Xoshiro256PlusPlus::seed_from_u64(0), file.model().sample_type());
    let mut offer = |chooser: &mut Chooser<'_>, ranges: &[(f32, f32)], count: usize| {
        chooser.restart();
        (0..count).try_for_each(|_| {
            let value = |&range: &(f32, f32)| within(range, rng.random(), input);
            chooser.offer(&Vec::from_iter(ranges.iter().map(value)))
        })
    };
    let Some(window) = file.model().parts().window else {
        let mut ranges = vec![ANY_RANGE; file.model().columns()];
        for range in &file.about().ranges {
            ranges[usize::from(range.column)] = (range.low, range.high);
        }
        return offer(chooser, &ranges, ROWS);
    };
    let (axes, samples) = (Plan::of(&window).axes, chooser.samples());
    (0..i16::BITS).try_for_each(|bits| {
        let range = |&Axis { shift, offset, first }: &Axis| {
            let value = |steps: i32| (offset + i32::from(first) + steps) as f32;
            [-1 << bits, 1 << bits].map(|steps| value(steps) * 2f32.powi(shift.into())).into()
        };
        offer(chooser, &Vec::from_iter(axes.iter().map(range)), samples)
    })
}

/// The value of the type `input` at this `share` of a range.
fn within((low, high): (f32, f32), share: f32, input: InputType) -> f32 {
    let value = low * (1.0 - share) + high * share;
    let (least, most) = input.range();
    if input == InputType::F32 { value } else { value.round().max(least).min(most) }
}
