//! Takes samples one at a time, in memory that the caller owns.
//!
//! The state is a header, the row, the rings and the spectrum's frames. Whatever it holds, no call
//! panics or leaves it.

use super::arithmetic::lift;
use super::features::SUMMARY;
use crate::error::CallError;
use crate::input::{InputType, Value};
use crate::kernel::keys::{present, step};
use crate::kernel::opaque;
use crate::record::spectrum::Spectrum;
use crate::record::window::Axis;
use crate::schema::window::Window;

/// How far into the rings the newest sample ends (0 before the first), and the samples gathered
/// towards the next window (modulo 2¹⁶, as a long hop first skips some).
const HEADER: usize = 2;

/// Starts a new recording: the next prediction comes after a whole window of new samples.
#[inline]
pub fn restart(state: &mut [i16]) {
    if let Some(header) = state.first_chunk_mut() {
        *header = [0; HEADER];
    }
}

/// A window with its state. [`Window::push`] finds the parts of the state anew for every sample,
/// which is free for a constant window and takes most of the time for a loaded one.
#[derive(Debug)]
pub struct Collector<'w, 's> {
    window: &'w Window<'w>,
    header: &'s mut [i16; HEADER],
    row: &'s mut [i16],
    rings: &'s mut [i16],
    spectrum: Option<Spectrum<'w>>,
    frames: &'s mut [i16],
}

impl Window<'_> {
    /// The length of the state.
    #[inline(always)]
    pub const fn state_len(&self) -> usize {
        let frames = match self.spectrum().0 {
            Some(spectrum) => spectrum.state_len(),
            None => 0,
        };
        HEADER + self.features as usize + self.rings() * self.stride() + frames
    }

    /// Takes a sample. If it completes a window, gives the row for
    /// [`Model::predict`](crate::Model::predict) and
    /// [`Model::probabilities`](crate::Model::probabilities).
    ///
    /// `state` has at least [`Window::state_len`] places, and starts as zeros.
    #[inline(always)]
    pub fn push<'s, T: Value>(
        &self,
        sample: &[T],
        state: &'s mut [i16],
    ) -> Result<Option<&'s [i16]>, CallError> {
        let mut collector = Collector::new(self, state)?;
        if T::TYPE != self.input || sample.len() != usize::from(self.axes) {
            return Err(CallError::Row);
        }
        if !collector.store(sample) {
            return Ok(None);
        }
        core::hint::cold_path();
        collector.compute();
        Ok(Some(collector.row))
    }

    /// The row that [`Window::push`] gave last.
    #[inline(always)]
    pub fn row<'s>(&self, state: &'s [i16]) -> &'s [i16] {
        state.get(HEADER..HEADER + usize::from(self.features)).unwrap_or(&[])
    }

    /// The places that a ring takes in the state.
    #[inline(always)]
    pub const fn stride(&self) -> usize {
        SUMMARY + self.length as usize
    }

    /// Whether a sample is three `i16` that are all kept as they are: an accelerometer's counts.
    #[inline(always)]
    pub const fn takes_counts(&self) -> bool {
        self.scales.is_empty() && self.axes == 3 && self.kept.len() == 3
    }

    /// Whether a sample is one value that only goes into a spectrum at the full rate: a microphone's.
    pub const fn is_mono(&self) -> bool {
        let is_plain = self.axes == 1 && self.kept.is_empty() && self.missing.is_empty();
        matches!(self.spectrum().0, Some(it) if is_plain && it.framing.decimation == 1 && it.axes.len() == 1)
    }
}

impl<'w, 's> Collector<'w, 's> {
    /// Goes on from `state`, which is as for [`Window::push`].
    #[inline(always)]
    pub fn new(window: &'w Window<'w>, state: &'s mut [i16]) -> Result<Self, CallError> {
        let split = |state: &'s mut [i16]| {
            let (header, rest) = state.get_mut(..window.state_len())?.split_first_chunk_mut()?;
            let (row, rest) = rest.split_at_mut_checked(window.features.into())?;
            let (rings, frames) = rest.split_at_mut_checked(window.rings() * window.stride())?;
            Some(Self { window, header, row, rings, spectrum: window.spectrum().0, frames })
        };
        split(state).ok_or(CallError::State)
    }

    /// Starts a new recording.
    #[inline]
    pub fn restart(&mut self) {
        restart(self.header);
    }

    /// Keeps a sample of the window's type and length, and says whether it completes a window.
    #[inline(always)]
    pub fn store<T: Value>(&mut self, sample: &[T]) -> bool {
        self.store_in_frames(sample);
        self.store_in_rings(sample)
    }

    /// A short way to [`Collector::store`] most samples of a [mono](Window::is_mono) window. It does
    /// nothing and gives `None` for one that is missing, starts a recording, or ends a frame or a window.
    #[inline(always)]
    pub fn try_store_mono<T: Value>(&mut self, sample: &[T]) -> Option<()> {
        let [filled, gathered] = *self.header;
        if filled == 0 || gathered.wrapping_add(1) == self.window.length as i16 {
            return None;
        }
        self.spectrum.as_ref()?.store_mono(self.window, sample, self.frames)?;
        self.advance();
        Some(())
    }

    /// The first half of [`Collector::store`], which does nothing without a spectrum.
    #[inline(always)]
    pub fn store_in_frames<T: Value>(&mut self, sample: &[T]) {
        if let Some(spectrum) = &self.spectrum {
            spectrum.store(self.window, sample, self.frames, self.header[0] == 0);
        }
    }

    /// The second half of [`Collector::store`].
    #[inline(always)]
    pub fn store_in_rings<T: Value>(&mut self, sample: &[T]) -> bool {
        match sample.first_chunk() {
            // The loop over the axes would double the cost of the usual case.
            Some(counts) if T::TYPE == InputType::I16 && self.window.takes_counts() => {
                self.store_counts(counts)
            }
            _ if T::TYPE == InputType::I16 && self.window.scales.is_empty() => {
                self.store_unscaled(sample)
            }
            _ => {
                let (at, before) = self.advance();
                scale(self.window, sample, self.rings, at, before).is_some() && self.is_complete()
            }
        }
    }

    /// [`Collector::store_in_rings`] for a window without scales.
    #[inline(always)]
    pub fn store_unscaled<T: Value>(&mut self, sample: &[T]) -> bool {
        let mut place = SUMMARY + self.advance().0;
        for &axis in self.window.kept {
            let (Some(value), Some(to)) =
                (sample.get(usize::from(axis)), self.rings.get_mut(place))
            else {
                return false;
            };
            (*to, place) = (lift(value.word()), place + self.window.stride());
        }
        self.is_complete()
    }

    /// [`Collector::store_in_rings`] for a window that [takes counts](Window::takes_counts).
    #[inline(always)]
    pub fn store_counts<T: Value>(&mut self, [x, y, z]: &[T; 3]) -> bool {
        let (at, stride) = (SUMMARY + self.advance().0, self.window.stride());
        let mut put = || {
            let places = self.rings.get_mut(at..=at + 2 * stride)?;
            *places.first_mut()? = lift(x.word());
            *places.get_mut(stride)? = lift(y.word());
            *places.last_mut()? = lift(z.word());
            Some(())
        };
        put().is_some() && self.is_complete()
    }

    /// Fills the row of the window that the last sample has completed.
    #[inline(always)]
    pub fn compute(&mut self) {
        self.compute_from_frames();
        self.compute_from_rings();
    }

    /// The first half of [`Collector::compute`], which does nothing without a spectrum.
    #[inline(always)]
    pub fn compute_from_frames(&mut self) {
        if let Some(spectrum) = &self.spectrum {
            spectrum.summarise(self.window, self.frames, self.row);
        }
    }

    /// The second half of [`Collector::compute`].
    #[inline(always)]
    pub fn compute_from_rings(&mut self) {
        let [filled, gathered] = self.header;
        *gathered = self.window.length.wrapping_sub(self.window.hop) as i16;
        if !self.rings.is_empty() {
            self.window.compute(self.rings, usize::from(*filled as u16), self.row);
        }
    }

    /// The row that was computed last.
    #[inline(always)]
    pub fn row(&self) -> &[i16] {
        self.row
    }

    /// Counts a sample. Gives its place in each ring, and the place after that of the last one.
    #[inline(always)]
    fn advance(&mut self) -> (usize, usize) {
        let [filled, gathered] = &mut *self.header;
        let before = usize::from(*filled as u16);
        let at = if before < self.window.length.into() { before } else { 0 };
        (*filled, *gathered) = ((at + 1) as i16, gathered.wrapping_add(1));
        (at, before)
    }

    #[inline(always)]
    fn is_complete(&self) -> bool {
        self.header[1] == self.window.length as i16
    }
}

/// Puts the value of each kept axis into its ring, in steps.
#[inline(always)]
fn scale<T: Value>(
    window: &Window<'_>,
    sample: &[T],
    rings: &mut [i16],
    at: usize,
    before: usize,
) -> Option<()> {
    let mut ring = SUMMARY;
    for &axis in window.kept {
        let scale = window.scale(axis)?;
        *rings.get_mut(ring + at)? = match present(sample, axis.into(), window.missing) {
            Some(value) => lift(scale.steps(value).clamp(-32768, 32767)),
            None if before == 0 => lift(scale.first.into()),
            None => *rings.get(ring + before - 1)?,
        };
        // If the compiler sees the stride, it counts the turns of this loop with a division routine.
        ring = opaque(ring + window.stride());
    }
    Some(())
}

impl Axis {
    /// What a value becomes before it is saturated to `i16`.
    #[inline(always)]
    pub fn steps<T: Value>(&self, value: T) -> i32 {
        step(value, self.shift).wrapping_sub(self.offset)
    }

    /// Whether all floats that do not saturate lie between `-size` and `size`.
    pub fn lies_within(&self, size: f32) -> bool {
        self.steps(size) > i16::MAX.into() && self.steps(-size) < i16::MIN.into()
    }
}
