//! From terms to a network's scores.
//!
//! A layer first lists its inputs that are not 0, which after a rectifier are fewer than half, and
//! then goes through that list once for every eight units. A word holds two sums, each plus 2^15,
//! so one multiplication serves both weights of a byte. Carries between the two cancel, because the
//! loader has proved that each finished sum fits its half.
//!
//! With debug assertions, as in every test, each unchecked access is checked after all.

use super::keys::step;
use super::raw::{as_u16, store};
use crate::input::{InputType, Value, is_nan};
use crate::record::layers::{BIAS_ROWS, LayerHeader, Scale};
use crate::schema::Layers;

/// What is added to a sum, so that it is never negative.
const MIDDLE: i32 = 1 << 15;

/// A row that counts: how many bytes it lies after the one before, and what it multiplies. An entry
/// that multiplies 0 ends the list.
type Entry = [i32; 2];

/// Computes the scores.
///
/// # Safety
///
/// The loader's checks must have passed `layers` for as many terms and scores as these, and `work`
/// must have [`Layers::scratch_words`] words.
#[inline(always)]
pub(crate) unsafe fn evaluate<T: Value>(
    layers: &Layers<'_>,
    terms: &[T],
    work: &mut [i32],
    scores: &mut [i32],
) {
    // SAFETY: the sums have room for the widest layer, and so for the terms and the scores. There
    // is a scale for each term if there are any.
    unsafe {
        let (sums, list) = work.split_at_mut_unchecked(layers.sum_words());
        for at in 0..terms.len() {
            let scales = layers.scales.as_chunks().0;
            let scale = if scales.is_empty() { None } else { Some(scales.get_unchecked(at)) };
            let input = first_input(*terms.get_unchecked(at), scale, layers.missing);
            *as_u16(sums).get_unchecked_mut(at) = input.to_le();
        }
        all_layers(layers.table, terms.len(), sums, list.as_chunks_mut().0);
        for at in 0..scores.len() {
            let sum = i32::from(u16::from_le(*as_u16(sums).get_unchecked(at)));
            store(scores.get_unchecked_mut(at), sum + (layers.base - MIDDLE));
        }
    }
}

/// What the first layer is given for `term`, stored as a sum is.
#[inline(always)]
fn first_input<T: Value>(term: T, scale: Option<&[u8; Scale::BYTES]>, missing: u8) -> u16 {
    let steps = match (T::TYPE, scale) {
        (InputType::U8 | InputType::I16, None) => return (term.word() + MIDDLE) as u16,
        (InputType::F32, _) if is_nan(term.word()) => missing.into(),
        (InputType::F32, None) => step(term, 0),
        (_, Some(record)) => {
            let Scale { shift, offset } = Scale::read(record);
            step(term, shift) - i32::from(offset)
        }
    };
    let stored = steps + MIDDLE;
    (if stored >> 16 == 0 { stored } else { !stored >> 31 }) as u16
}

/// Replaces the first `inputs` sums by those of the last layer.
///
/// # Safety
///
/// As for [`evaluate`], whose `work` is `sums` and `list`.
#[inline]
unsafe fn all_layers(mut table: &[u8], mut inputs: usize, sums: &mut [i32], list: &mut [Entry]) {
    // SAFETY: the table is whole layers and then three zeros, so four bytes can be read from any
    // place in a row. The sums have room for whole groups, and the list for every row and its end.
    unsafe {
        while *table.get_unchecked(0) != 0 {
            let (header, rows) = table.split_first_chunk().unwrap_unchecked();
            let header = LayerHeader::read(header);
            let total = list_rows(header, as_u16(sums).get_unchecked(..inputs), list);
            // Each weight is stored plus 8.
            let start = (MIDDLE - 8 * total).wrapping_mul(0x1_0001);
            let mut at = 0;
            while at < header.row_bytes() {
                let group = sums.get_unchecked_mut(at..at + 4).try_into().unwrap_unchecked();
                add_rows(group, rows.get_unchecked(at..), list, start);
                at += 4;
            }
            table = rows.get_unchecked((BIAS_ROWS + inputs) * header.row_bytes()..);
            inputs = header.units.into();
        }
    }
}

/// Lists the rows that multiply something other than 0, and gives the sum of what they multiply.
///
/// # Safety
///
/// `list` must have room for the rows of the bias and of `inputs`, and for one more entry.
#[inline(always)]
unsafe fn list_rows(header: LayerHeader, inputs: &[u16], list: &mut [Entry]) -> i32 {
    let (row_bytes, constant) = (header.row_bytes() as i32, i32::from(header.constant));
    let mut push = {
        let mut rest = list;
        #[inline(always)]
        move |entry| {
            // SAFETY: it is called at most once for each row, and once more.
            let (first, later) =
                unsafe { core::mem::take(&mut rest).split_first_mut().unwrap_unchecked() };
            (*first, rest) = (entry, later);
        }
    };
    push([0, constant]);
    push([row_bytes, 16 * constant]);
    let (mut gap, mut total) = (0, 17 * constant);
    for &input in inputs {
        let activation = (i32::from(u16::from_le(input)) - MIDDLE) >> (header.shift % 32);
        gap += row_bytes;
        if activation > 0 {
            let activation = activation.min(header.top.into());
            push([gap, activation]);
            (gap, total) = (0, total + activation);
        }
    }
    push([gap, 0]);
    total
}

/// Sets eight sums to `start` plus the products of the listed `rows`, four bytes of each.
///
/// # Safety
///
/// `list` must have its end, and before that name only places in `rows` that have four bytes.
#[cfg(not(all(target_arch = "arm", target_os = "none", not(target_has_atomic = "32"))))]
#[inline(always)]
unsafe fn add_rows(group: &mut [i32; 4], mut rows: &[u8], mut list: &[Entry], start: i32) {
    let [mut a, mut b, mut c, mut d] = [start; 4];
    loop {
        // SAFETY: the caller vouches for both.
        let (&[w, x, y, z], activation) = unsafe {
            let (&[gap, activation], later) = list.split_first().unwrap_unchecked();
            if activation == 0 {
                break;
            }
            (rows, list) = (rows.get_unchecked(gap as usize..), later);
            (rows.first_chunk().unwrap_unchecked(), activation)
        };
        let add = {
            #[inline(always)]
            |sums: i32, byte: u8| {
                let weights = (i32::from(byte) | i32::from(byte) << 12) & 0x000f_000f;
                sums.wrapping_add(weights.wrapping_mul(activation))
            }
        };
        (a, b, c, d) = (add(a, w), add(b, x), add(c, y), add(d, z));
    }
    *group = [a.to_le(), b.to_le(), c.to_le(), d.to_le()];
}

/// The same for a Cortex-M0, on which compilers keep the sums on the stack.
///
/// # Safety
///
/// As for the portable function.
#[cfg(all(target_arch = "arm", target_os = "none", not(target_has_atomic = "32")))]
#[inline(always)]
unsafe fn add_rows(group: &mut [i32; 4], rows: &[u8], list: &[Entry], start: i32) {
    #[unsafe(naked)]
    unsafe extern "C" fn add(group: *mut i32, rows: *const u8, list: *const Entry, start: i32) {
        core::arch::naked_asm!(
            "push {{r0, r4-r7, lr}}; movs r6, r3; movs r7, r3; mov r12, r3; mov lr, r3",
            "movs r4, #1; lsls r4, #12; adds r4, #1",
            "movs r5, #15; lsls r5, #16; adds r5, #15",
            "ldm r2!, {{r0, r3}}",
            "2: adds r1, r0",
            "ldrb r0, [r1]; muls r0, r4, r0; ands r0, r5; muls r0, r3, r0; add r12, r0",
            "ldrb r0, [r1, #1]; muls r0, r4, r0; ands r0, r5; muls r0, r3, r0; add lr, r0",
            "ldrb r0, [r1, #2]; muls r0, r4, r0; ands r0, r5; muls r0, r3, r0; adds r6, r0",
            "ldrb r0, [r1, #3]; muls r0, r4, r0; ands r0, r5; muls r0, r3, r0; adds r7, r0",
            "ldm r2!, {{r0, r3}}; cmp r3, #0; bne 2b",
            "mov r4, r12; mov r5, lr; pop {{r0}}; stm r0!, {{r4-r7}}; pop {{r4-r7, pc}}",
        )
    }
    // SAFETY: it makes the accesses of the portable function, and keeps the calling convention.
    // The first entry of the list is never its end.
    unsafe { add(group.as_mut_ptr(), rows.as_ptr(), list.as_ptr(), start) }
}
