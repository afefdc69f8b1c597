//! A shape: the sum of two differences between samples, at each position in the window.

use super::arithmetic::opaque_u32;
use crate::record::window::Taps;

/// The positions at which the sum exceeds the threshold, the greatest sum and the least.
struct Tally {
    count: u32,
    greatest: i32,
    least: i32,
}

/// Fills a shape's places. `first` and `second` are the samples of its two axes, each with the `newer` latest
/// first.
#[inline(never)]
pub(super) fn shape(
    first: &[i16],
    second: &[i16],
    newer: usize,
    taps: &[u8; Taps::BYTES],
    shift: u8,
    [count, greatest, least]: &mut [i16; Taps::PLACES],
) -> Option<()> {
    let (taps, length) = (Taps::read(taps), first.len());
    let mut tally = Tally { count: 0, greatest: i32::MIN, least: i32::MAX };
    let (mut start, end) = (newer, (newer + length).checked_sub(taps.reach())?);
    // Each turn goes on until one of the taps comes to the end of its ring.
    while start < end {
        let [a, b, c, d] = taps.offsets;
        let runs = [
            from(first, start, a),
            from(first, start, b),
            from(second, start, c),
            from(second, start, d),
        ];
        let run = runs.iter().fold(end - start, |run, rest| run.min(rest.len()));
        add(&runs, run, taps.threshold, &mut tally)?;
        start += run;
    }
    let narrow = |sum: i32| (sum >> shift).clamp(-32768, 32767) as i16;
    (*count, *greatest, *least) = (tally.count as i16, narrow(tally.greatest), narrow(tally.least));
    Some(())
}

/// The samples from a tap to the end of its ring.
#[inline(never)]
fn from(ring: &[i16], start: usize, offset: u16) -> &[i16] {
    let at = start + usize::from(offset);
    ring.get(at.checked_sub(ring.len()).unwrap_or(at)..).unwrap_or_default()
}

/// Adds the sums at `run` positions to the tally, unless there are none.
#[inline(never)]
fn add([a, b, c, d]: &[&[i16]; 4], run: usize, threshold: i32, tally: &mut Tally) -> Option<()> {
    let (a, b, c, d) = (a.get(..run)?, b.get(..run)?, c.get(..run)?, d.get(..run)?);
    a.first()?;
    let Tally { mut count, mut greatest, mut least } = *tally;
    for at in (0..run).rev() {
        let sum = i32::from(a[at] as u16) - i32::from(b[at] as u16) + i32::from(c[at] as u16)
            - i32::from(d[at] as u16);
        count = opaque_u32(count + ((threshold - sum) as u32 >> 31));
        (greatest, least) = (greatest.max(sum), least.min(sum));
    }
    *tally = Tally { count, greatest, least };
    Some(())
}
