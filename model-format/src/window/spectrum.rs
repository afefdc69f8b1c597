//! Keeps the frames of a spectrum as samples arrive, and never a whole window of samples.

use super::arithmetic::lift;
use super::frame;
use super::summary::Frames;
use crate::input::Value;
use crate::kernel::keys::present;
use crate::kernel::opaque;
use crate::kernel::raw::as_bytes;
use crate::record::spectrum::{Spectrum, Summary};
use crate::record::window::FeatureKind::{Dynamics, Energy, Parts, Profile, Shape};
use crate::record::window::{FeatureRecord, Taps};
use crate::schema::window::{Window, take};

impl Spectrum<'_> {
    /// Takes a sample of `window`, and computes a frame of each axis if one is due.
    #[inline(always)]
    pub(super) fn store<T: Value>(
        &self,
        window: &Window<'_>,
        sample: &[T],
        state: &mut [i16],
        is_first: bool,
    ) -> Option<()> {
        let (size, decimation) = (self.framing.size(), i16::from(self.framing.decimation));
        let (header, rest) = state.split_first_chunk_mut::<{ Spectrum::HEADER }>()?;
        let [summed, next, left, oldest] = header;
        if is_first {
            (*summed, *left, *oldest) = (0, size as i16, 0);
        }
        // At the full rate, the compiler of a constant window leaves out the sums.
        let opens = decimation == 1 || *summed == 0;
        *summed = summed.wrapping_add(1);
        let (closes, at) = (decimation == 1 || *summed >= decimation, *next as usize & (size - 1));
        let mut start = size;
        for &axis in self.axes {
            let ([last, low, high], points) = rest.get_mut(start..)?.split_first_chunk_mut()?;
            let value = match window.scale(axis) {
                None => lift(sample.get(usize::from(axis))?.word()),
                Some(scale) => match present(sample, axis.into(), window.missing) {
                    Some(value) => lift(scale.steps(value).clamp(-32768, 32767)),
                    None if is_first => lift(scale.first.into()),
                    None => *last,
                },
            };
            let earlier = if opens { 0 } else { (*high as u32) << 16 | u32::from(*low as u16) };
            let sum = earlier.wrapping_add((value as u16).into());
            *last = value;
            if closes {
                *points.get_mut(at)? = (sum >> self.framing.shift()) as i16;
            } else {
                (*low, *high) = (sum as i16, (sum >> 16) as i16);
            }
            start = opaque(start + self.stride());
        }
        if closes {
            (*summed, *next, *left) = (0, at as i16 + 1, left.wrapping_sub(1));
            if *left <= 0 {
                self.add_frames(state)?;
            }
        }
        Some(())
    }

    /// [`Spectrum::store`] for a [mono](Window::is_mono) window, unless the value is missing or ends
    /// a frame.
    #[inline(always)]
    pub(super) fn store_mono<T: Value>(
        &self,
        window: &Window<'_>,
        sample: &[T],
        state: &mut [i16],
    ) -> Option<()> {
        let (value, size) = (present(sample, 0, &[])?, self.framing.size());
        let value = match window.scale(0) {
            None => lift(value.word()),
            Some(scale) => lift(scale.steps(value).clamp(-32768, 32767)),
        };
        let ([_, next, left @ 2..=i16::MAX, _], rest) =
            state.split_first_chunk_mut::<{ Spectrum::HEADER }>()?
        else {
            return None;
        };
        let at = *next as usize & (size - 1);
        let [last, .., point] = rest.get_mut(size..size + Self::AXIS_HEADER + at + 1)? else {
            return None;
        };
        (*last, *point, *next, *left) = (value, value, at as i16 + 1, *left - 1);
        Some(())
    }

    /// Replaces the oldest frame of each axis with that of its latest points.
    #[inline]
    fn add_frames(&self, state: &mut [i16]) -> Option<()> {
        let ([_, next, left, oldest], rest) =
            state.split_first_chunk_mut::<{ Spectrum::HEADER }>()?;
        let (scratch, mut rest) = rest.split_at_mut_checked(self.framing.size())?;
        let start = usize::from(*oldest as u16);
        let end = start + self.widths.len() + 1;
        *left = self.framing.step as i16;
        *oldest = if end < self.frame_bytes() { end as i16 } else { 0 };
        for _ in self.axes {
            let (own, later) = rest.split_at_mut_checked(self.stride())?;
            let (points, frames) =
                own.get_mut(Self::AXIS_HEADER..)?.split_at_mut_checked(scratch.len())?;
            let (ring, frame) = ((&*points, *next as usize), as_bytes(frames).get_mut(start..end)?);
            frame::compute(ring, self.framing.bits, scratch, self.widths, frame)?;
            rest = later;
        }
        Some(())
    }

    /// Computes every record of `window` that sums up frames.
    #[inline(always)]
    pub(super) fn summarise(
        &self,
        window: &Window<'_>,
        state: &mut [i16],
        row: &mut [i16],
    ) -> Option<()> {
        let ([.., oldest], rest) = state.split_first_chunk_mut::<{ Spectrum::HEADER }>()?;
        let (oldest, mut table) = (usize::from(*oldest as u16), window.spectrum().1);
        while let Some(record) = take(&mut table) {
            let FeatureRecord { kind, ring, place, .. } = FeatureRecord::read(record)?;
            if window.has(Shape) && kind == Shape {
                take::<{ Taps::BYTES }>(&mut table)?;
            }
            if Summary::of(kind).is_none() {
                continue;
            }
            let start =
                2 * self.framing.size() + usize::from(ring) * self.stride() + Self::AXIS_HEADER;
            let bytes = as_bytes(rest.get_mut(start..)?).get(..self.frame_bytes())?;
            let (frames, out) =
                (Frames::new(bytes, oldest, self.widths.len())?, row.get_mut(place.into()..)?);
            // For a constant window, the guards leave out the code of the kinds that it lacks.
            match kind {
                Energy if window.has(Energy) => frames.energy(out),
                Profile if window.has(Profile) => frames.profiles(1, out),
                Parts if window.has(Parts) => frames.parts(out),
                Dynamics if window.has(Dynamics) => frames.dynamics(out),
                _ => None,
            }?;
        }
        Some(())
    }
}
