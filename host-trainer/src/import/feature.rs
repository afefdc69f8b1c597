//! A column on its way through scalers and imputers, and how to undo them.

use arbusto_model::record::{KeyKind, ScaledKey, ordered, unordered};

use super::refusal::refuse;
use crate::Result;

/// More than any pipeline of scalers needs; it bounds the cost of each threshold.
const MAX_STEPS: usize = 16;

/// What a model sees of one column.
#[derive(Clone, Debug, PartialEq)]
pub struct Feature {
    pub column: u16,
    steps: Vec<Step>,
}

/// One operation on a value. Each is monotonic, which is what lets thresholds be moved exactly.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Add(f64),
    Multiply(f64),
    Divide(f64),
    /// Rounds to `f32`. Arithmetic in `f64` followed by this equals arithmetic in `f32`.
    Round,
    /// Replaces a missing value.
    Fill(f64),
    Clip(f64, f64),
}

impl Feature {
    pub fn new(column: u16) -> Self {
        Self { column, steps: Vec::new() }
    }

    /// Whether the model sees the column as it is.
    pub fn is_plain(&self) -> bool {
        self.steps.is_empty()
    }

    pub fn push(&mut self, step: Step) -> Result<()> {
        let sound = match step {
            Step::Round if matches!(self.steps.last(), None | Some(Step::Round)) => return Ok(()),
            Step::Round => true,
            Step::Add(operand) | Step::Fill(operand) => operand.is_finite(),
            Step::Multiply(operand) | Step::Divide(operand) => operand.is_normal(),
            Step::Clip(low, high) => low <= high,
        };
        let column = self.column + 1;
        if !sound {
            refuse!(
                "column {column} is scaled by zero, or by a number that is not finite; fit the \
                 scaler on data in which that column has values"
            );
        }
        if self.steps.len() == MAX_STEPS {
            refuse!("column {column} passes through over {MAX_STEPS} steps; use fewer scalers");
        }
        self.steps.push(step);
        Ok(())
    }

    /// What the model sees of `value`, bit for bit as onnxruntime computes it.
    pub fn apply(&self, value: f32) -> f64 {
        self.steps.iter().fold(value.into(), |value: f64, step| match *step {
            Step::Add(operand) => value + operand,
            Step::Multiply(operand) => value * operand,
            Step::Divide(operand) => value / operand,
            Step::Round => (value as f32).into(),
            Step::Fill(filling) if value.is_nan() => filling,
            Step::Fill(_) => value,
            Step::Clip(low, high) => value.clamp(low, high),
        })
    }

    /// Where a comparison changes its answer: the answer for the lowest values, and the greatest
    /// raw value that still gets it.
    pub fn boundary(&self, holds: impl Fn(f64) -> bool, near: f32) -> (bool, f32) {
        let holds = |key: i64| holds(self.apply(unordered(key as i32)));
        let key = |value: f32| i64::from(ordered(value.to_bits() as i32));
        let (mut low, mut high) = (key(f32::NEG_INFINITY), key(f32::INFINITY) + 1);
        let first = holds(low);
        // Without a scaler the boundary is at or beside `near`, and these probes end the search.
        let mut probes = [0, 1, -1].map(|offset| key(near) + offset).into_iter();
        while high - low > 1 {
            let probe = probes.find(|&probe| low < probe && probe < high);
            let middle = probe.unwrap_or(low.midpoint(high));
            *(if holds(middle) == first { &mut low } else { &mut high }) = middle;
        }
        (first, unordered(low as i32))
    }

    /// The key for a linear model, with a factor and a rest: `feature = key * factor + rest`.
    ///
    /// The key rounds where the source does: what the source multiplies by before it subtracts
    /// decides the digits that are left, so the key multiplies by the same.
    pub fn key(&self) -> Result<(ScaledKey, f64, f64)> {
        // The feature is `(value - centre) * scale`.
        let (mut centre, mut scale, mut leading) = (0.0, 1.0f64, None);
        for step in &self.steps {
            match *step {
                Step::Add(0.0) => {}
                Step::Add(operand) => {
                    leading.get_or_insert(scale);
                    centre -= operand / scale;
                }
                Step::Multiply(operand) => scale *= operand,
                Step::Divide(operand) => scale /= operand,
                Step::Round | Step::Fill(_) => {}
                Step::Clip(..) => refuse!(
                    "Clip is not supported before a linear model; fit the MinMaxScaler with \
                     clip=False"
                ),
            }
        }
        let short_scale = match leading {
            // A power of two rounds nothing, and keeps key and weight far from the limits of `f32`.
            Some(1.0) => 2f32.powi(scale.abs().log2() as i32),
            _ => leading.unwrap_or(scale) as f32,
        };
        let short_centre = (centre * f64::from(short_scale)) as f32;
        if !short_centre.is_finite() || !short_scale.is_normal() {
            refuse!("the scaling of column {} is beyond the range of f32", self.column + 1);
        }
        let factor = scale / f64::from(short_scale);
        let rest = f64::from(short_centre) * factor - centre * scale;
        // Without an imputer this is NaN, and the source has no answer.
        let missing = ((self.apply(f32::NAN) - rest) / factor) as f32;
        let key = ScaledKey {
            column: self.column,
            kind: KeyKind::Value,
            centre: short_centre,
            scale: short_scale,
            missing: if missing.is_nan() { 0.0 } else { missing },
        };
        Ok((key, factor, rest))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_moved_threshold_separates_the_same_floats(
            offset in -1e6f32..1e6,
            scale in prop_oneof![1e-6f32..1e3, -1e3f32..-1e-6],
            threshold in -5f32..5.0,
        ) {
            let mut feature = Feature::new(0);
            let (add, multiply) = (Step::Add((-offset).into()), Step::Multiply(scale.into()));
            for step in [add, Step::Round, multiply, Step::Round] {
                feature.push(step).unwrap();
            }
            let (first, last) = feature.boundary(|seen| seen <= threshold.into(), threshold);
            prop_assert_eq!(first, scale > 0.0);
            prop_assert_eq!((last - offset) * scale <= threshold, first);
            prop_assert_eq!((last.next_up() - offset) * scale <= threshold, !first);
        }
    }
}
