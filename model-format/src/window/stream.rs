//! Takes samples one at a time, in memory that the caller owns.
//!
//! The state is a header, the row and the rings. Whatever it holds, no call panics or leaves it.

use super::features::{SUMMARY, lift};
use super::{Axis, Window};
use crate::kernel::keys::{present, step};
use crate::{CallError, InputType, Model, Prediction, Value};

/// How far into the rings the newest sample ends (0 before the first), and the samples gathered
/// towards the next window (negative while a long hop skips some).
const HEADER: usize = 2;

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
        HEADER + self.features as usize + self.rings() * self.stride()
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
        state.get(HEADER..HEADER + usize::from(self.features)).unwrap_or(&[])
    }

    /// The places that a ring takes in the state.
    #[inline(always)]
    pub const fn stride(&self) -> usize {
        SUMMARY + self.length as usize
    }

    #[inline(always)]
    fn advance<'s, T: Value>(&self, sample: &[T], state: &'s mut [i16]) -> Option<&'s [i16]> {
        let ([filled, gathered], rest) = state.split_first_chunk_mut::<HEADER>()?;
        let (row, rings) = rest.split_at_mut_checked(self.features.into())?;
        let before = usize::from(*filled as u16);
        let at = if before < self.length.into() { before } else { 0 };
        (*filled, *gathered) = ((at + 1) as i16, gathered.wrapping_add(1));
        self.store(sample, rings, at, before)?;
        if *gathered < self.length as i16 {
            return None;
        }
        core::hint::cold_path();
        *gathered = self.length.wrapping_sub(self.hop) as i16;
        self.compute(rings, at + 1, row);
        Some(row)
    }

    /// Puts a value into each axis's ring, after `at` others. The last one came after `before - 1`.
    #[inline(always)]
    fn store<T: Value>(
        &self,
        sample: &[T],
        rings: &mut [i16],
        at: usize,
        before: usize,
    ) -> Option<()> {
        let mut ring = SUMMARY;
        let unchanged = T::TYPE == InputType::I16 && self.scales.is_empty();
        // An accelerometer's counts are the usual case, and the loop would double their cost.
        if let (true, [x, y, z], [_, _, _]) = (unchanged, sample, self.kept) {
            *rings.get_mut(ring + at + 2 * self.stride())? = lift(z.word());
            *rings.get_mut(ring + at + self.stride())? = lift(y.word());
            *rings.get_mut(ring + at)? = lift(x.word());
            return Some(());
        }
        for &axis in self.kept {
            *rings.get_mut(ring + at)? = if unchanged {
                lift(sample.get(usize::from(axis))?.word())
            } else {
                let scale =
                    Axis::read(self.scales.get(usize::from(axis) * Axis::BYTES..)?.first_chunk()?);
                match present(sample, axis.into(), self.missing) {
                    Some(value) => lift(scale.steps(value).clamp(-32768, 32767)),
                    None if before == 0 => lift(scale.first.into()),
                    None => *rings.get(ring + before - 1)?,
                }
            };
            ring += self.stride();
        }
        Some(())
    }
}

impl Axis {
    /// What a value becomes before it is saturated to `i16`.
    #[inline(always)]
    pub fn steps<T: Value>(&self, value: T) -> i32 {
        step(value, self.shift).wrapping_sub(self.offset)
    }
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
