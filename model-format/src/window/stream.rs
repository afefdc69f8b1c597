//! Takes samples one at a time, in memory that the caller owns.
//!
//! The state is a header, the latest value of each axis, the row, and a ring for each channel
//! that is kept. Whatever it holds, no call panics or leaves it.

use super::arithmetic::half_root;
use super::{Axis, Uses, Window};
use crate::kernel::keys::{present, step};
use crate::{CallError, InputType, Model, Prediction, Value};

/// The place in the rings for the next sample, the samples gathered towards the next window
/// (negative while a long hop skips some), and whether the recording has had a sample.
const HEADER: usize = 3;

/// Starts a new recording: the next prediction comes after a whole window of new samples.
#[inline]
pub fn restart(state: &mut [i16]) {
    if let Some(header) = state.first_chunk_mut() {
        *header = [0; HEADER];
    }
}

impl Window<'_> {
    /// The length of the state.
    #[inline(always)]
    pub const fn state_len(&self) -> usize {
        let rings = self.totals.rings as usize * self.length as usize;
        (HEADER + self.axes as usize + self.totals.features as usize).saturating_add(rings)
    }

    /// Takes a sample. If it completes a window, gives the row for [`Model::predict`] and
    /// [`Model::probabilities`].
    ///
    /// `state` has at least [`Window::state_len`] places, and starts as zeros.
    #[inline(always)]
    pub fn push<'s, T: Value>(
        &self,
        sample: &[T],
        state: &'s mut [i16],
    ) -> Result<Option<&'s [i16]>, CallError> {
        if T::TYPE != self.input || sample.len() != usize::from(self.axes) {
            return Err(CallError::Row);
        }
        let state = state.get_mut(..self.state_len()).ok_or(CallError::State)?;
        Ok(self.advance(sample, state))
    }

    /// The row that [`Window::push`] gave last.
    #[inline(always)]
    pub fn features<'s>(&self, state: &'s [i16]) -> &'s [i16] {
        let start = HEADER + usize::from(self.axes);
        state.get(start..start + usize::from(self.totals.features)).unwrap_or(&[])
    }

    #[inline(always)]
    fn advance<'s, T: Value>(&self, sample: &[T], state: &'s mut [i16]) -> Option<&'s [i16]> {
        let ([position, gathered, started], rest) = state.split_first_chunk_mut::<HEADER>()?;
        let (latest, rest) = rest.split_at_mut_checked(sample.len())?;
        let (row, rings) = rest.split_at_mut_checked(self.totals.features.into())?;
        let at = usize::from(*position as u16);
        self.store(sample, latest, *started != 0, rings, at)?;
        let oldest = if at + 1 < self.length.into() { at + 1 } else { 0 };
        (*position, *gathered, *started) = (oldest as i16, gathered.wrapping_add(1), 1);
        if *gathered < self.length as i16 {
            return None;
        }
        *gathered = self.length.wrapping_sub(self.hop) as i16;
        self.compute(rings, oldest, row);
        Some(row)
    }

    /// Puts each kept channel's value into its ring.
    #[inline(always)]
    fn store<T: Value>(
        &self,
        sample: &[T],
        latest: &mut [i16],
        started: bool,
        rings: &mut [i16],
        mut at: usize,
    ) -> Option<()> {
        let unchanged = T::TYPE == InputType::I16 && self.scales.is_empty();
        if !unchanged {
            self.scale(sample, latest, started);
        }
        let value = |axis: usize| match unchanged {
            true => sample.get(axis).map(|value| value.word()),
            false => latest.get(axis).map(|&value| i32::from(value)),
        };
        let (axes, magnitudes) = self.uses.as_chunks().0.split_at_checked(sample.len())?;
        for (axis, uses) in axes.iter().enumerate() {
            if Uses::read(uses).flags != 0 {
                *rings.get_mut(at)? = value(axis)? as i16;
                at += usize::from(self.length);
            }
        }
        if self.totals.magnitudes {
            for (&[x, y, z], uses) in self.triples.as_chunks().0.iter().zip(magnitudes) {
                if Uses::read(uses).flags != 0 {
                    let square = |axis: u8| value(axis.into()).map(|value| (value * value) as u32);
                    *rings.get_mut(at)? = half_root(square(x)? + square(y)? + square(z)?);
                    at += usize::from(self.length);
                }
            }
        }
        Some(())
    }

    #[inline(always)]
    fn scale<T: Value>(&self, sample: &[T], latest: &mut [i16], started: bool) {
        for (at, (record, latest)) in (0..).zip(self.scales.as_chunks().0.iter().zip(latest)) {
            let axis = Axis::read(record);
            match present(sample, at, self.missing) {
                Some(value) => *latest = saturate(axis.steps(value)),
                None if !started => *latest = axis.first,
                None => {}
            }
        }
    }
}

impl Axis {
    /// What a value becomes before it is saturated to `i16`.
    #[inline(always)]
    pub fn steps<T: Value>(&self, value: T) -> i32 {
        step(value, self.shift).wrapping_sub(self.offset)
    }
}

#[inline(always)]
fn saturate(steps: i32) -> i16 {
    steps.clamp(i16::MIN.into(), i16::MAX.into()) as i16
}

impl<'a> Model<'a> {
    /// The stage that turns samples into this model's rows, if it has one.
    #[inline(always)]
    pub const fn window(&self) -> Option<&Window<'a>> {
        self.parts().window.as_ref()
    }

    /// The type of the values that the user supplies: a sample's, or without a window a row's.
    pub const fn sample_type(&self) -> InputType {
        match self.window() {
            Some(window) => window.input,
            None => self.input(),
        }
    }

    /// The number of values that the user supplies at a time.
    pub const fn sample_len(&self) -> usize {
        match self.window() {
            Some(window) => window.axes as usize,
            None => self.columns(),
        }
    }

    /// The supplied values that mean "missing", as [`Window::missing`] holds them.
    pub const fn sample_missing(&self) -> &'a [u8] {
        match self.window() {
            Some(window) => window.missing,
            None => self.parts().missing,
        }
    }

    /// The length of the state that [`Model::push`] needs; 0 without a window.
    pub const fn state_len(&self) -> usize {
        match self.window() {
            Some(window) => window.state_len(),
            None => 0,
        }
    }

    /// Takes a sample, and predicts if it completes a window.
    ///
    /// `state` has at least [`Model::state_len`] places, and starts as zeros; see [`restart`].
    #[inline(always)]
    pub fn push<T: Value>(
        &self,
        sample: &[T],
        state: &mut [i16],
        scratch: &mut [i32],
    ) -> Result<Option<Prediction>, CallError> {
        match self.window().ok_or(CallError::State)?.push(sample, state)? {
            Some(row) => self.predict(row, scratch).map(Some),
            None => Ok(None),
        }
    }
}
