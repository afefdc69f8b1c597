//! A shape: the sum of two differences between samples, at each position in the window.

use super::arithmetic::opaque_u32;
use crate::record::window::Taps;

/// The positions at which the sum exceeds the threshold, the greatest sum and the least.
struct Tally {
    count: u32,
    greatest: i32,
    least: i32,
}

/// Fills a shape's places. `rings` are the samples of its two axes, each with the `newer` latest
/// first.
#[inline(never)]
pub(super) fn shape(
    rings: [&[i16]; 2],
    newer: usize,
    taps: &[u8; Taps::BYTES],
    shift: u8,
    [count, greatest, least]: &mut [i16; Taps::PLACES],
) -> Option<()> {
    let (taps, length) = (Taps::read(taps), rings[0].len());
    let mut tally = Tally { count: 0, greatest: i32::MIN, least: i32::MAX };
    let (mut start, end) = (newer, (newer + length).checked_sub(taps.reach())?);
    // Each turn goes on until one of the taps comes to the end of its ring.
    while start < end {
        let (mut runs, mut run) = ([rings[0]; 4], end - start);
        for tap in 0..4 {
            let mut at = start + usize::from(taps.offsets[tap]);
            if at >= length {
                at -= length;
            }
            runs[tap] = rings[tap / 2].get(at..).filter(|rest| !rest.is_empty())?;
            run = run.min(runs[tap].len());
        }
        add(&runs, run, taps.threshold, &mut tally)?;
        start += run;
    }
    let narrow = |sum: i32| (sum >> shift).clamp(-32768, 32767) as i16;
    (*count, *greatest, *least) = (tally.count as i16, narrow(tally.greatest), narrow(tally.least));
    Some(())
}

/// Adds the sums at `run` positions to the tally.
#[inline(never)]
fn add([a, b, c, d]: &[&[i16]; 4], run: usize, threshold: i32, tally: &mut Tally) -> Option<()> {
    let (a, b, c, d) = (a.get(..run)?, b.get(..run)?, c.get(..run)?, d.get(..run)?);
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
