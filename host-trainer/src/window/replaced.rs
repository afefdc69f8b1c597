//! Keeps count of the values that a window cannot take as they are.

use arbusto_model::window::Axis;

use crate::Progress;

/// The values of one axis, so far, that were missing or out of its range.
#[derive(Clone, Debug)]
pub(super) struct Replaced<'a> {
    name: &'a str,
    axis: Axis,
    missing: u64,
    saturated: u64,
}

impl<'a> Replaced<'a> {
    pub(super) fn new(name: &'a str, axis: Axis) -> Self {
        Self { name, axis, missing: 0, saturated: 0 }
    }

    pub(super) fn add(&mut self, value: f32) {
        if value.is_nan() {
            self.missing += 1;
        } else if i16::try_from(self.axis.steps(value)).is_err() {
            self.saturated += 1;
        }
    }

    /// Says how many there were, if any.
    pub(super) fn report(&self, progress: &dyn Progress) {
        let Self { name, axis, missing, saturated } = *self;
        if missing > 0 {
            progress.note(&format!("Missing values of {name:?} repeat the one before: {missing}."));
        }
        if saturated > 0 {
            let [low, high] = [i16::MIN, i16::MAX].map(|steps| {
                (f64::from(axis.offset + i32::from(steps)) * f64::from(axis.shift).exp2()) as f32
            });
            progress.note(&format!(
                "Values of {name:?} saturate outside the model's range, {low:?} to {high:?}: \
                 {saturated}."
            ));
        }
    }
}
