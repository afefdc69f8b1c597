//! From terms to a network's scores.
//!
//! A layer first lists its inputs that are not 0, which after a rectifier are fewer than half, and
//! then goes through that list once for every eight units. A word holds two sums, each plus 2^15,
//! so one multiplication serves two weights. Carries between the two cancel, because the
//! loader has proved that each finished sum fits its half.
//!
//! With debug assertions, as in every test, each unchecked access is checked after all.

use core::mem::take;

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
        let (sums, scales) = (as_u16(sums), layers.scales.as_chunks().0);
        for at in 0..terms.len() {
            let scale = if scales.is_empty() { None } else { Some(scales.get_unchecked(at)) };
            *sums.get_unchecked_mut(at) =
                first_input(*terms.get_unchecked(at), scale, layers.missing);
        }
        all_layers(layers.table, terms.len(), sums, list.as_chunks_mut().0);
        for at in 0..scores.len() {
            let sum = i32::from(*sums.get_unchecked(at));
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
unsafe fn all_layers(mut table: &[u8], mut inputs: usize, sums: &mut [u16], list: &mut [Entry]) {
    // SAFETY: the table is at least one whole layer and then three zeros, so four bytes can be read
    // from any place in a row. The sums are aligned to a word and have room for whole groups, and
    // the list has room for every row and its end.
    unsafe {
        loop {
            let (header, rows) = table.split_first_chunk().unwrap_unchecked();
            let (header, mut at) = (LayerHeader::read(header), 0);
            let total = list_rows(header, sums.get_unchecked(..inputs), list);
            // Each weight is stored plus 8.
            let start = (MIDDLE - 8 * total).wrapping_mul(0x1_0001);
            loop {
                let group = sums.get_unchecked_mut(2 * at..).first_chunk_mut().unwrap_unchecked();
                add_rows(group, rows.get_unchecked(at..), list, start);
                at += Layers::GROUP / 2;
                if at >= header.row_bytes() {
                    break;
                }
            }
            table = rows.get_unchecked((BIAS_ROWS + inputs) * header.row_bytes()..);
            inputs = header.units.into();
            if *table.get_unchecked(0) == 0 {
                break;
            }
        }
    }
}

/// Lists the rows that multiply something other than 0, and gives the sum of what they multiply.
///
/// # Safety
///
/// `list` must have room for the rows of the bias and of `inputs`, and for one more entry.
#[inline(always)]
unsafe fn list_rows(header: LayerHeader, inputs: &[u16], mut list: &mut [Entry]) -> i32 {
    let (row_bytes, constant) = (header.row_bytes() as i32, i32::from(header.constant));
    let mut push = {
        #[inline(always)]
        move |entry| {
            // SAFETY: it is called at most once for each row, and once more.
            let (first, later) = unsafe { take(&mut list).split_first_mut().unwrap_unchecked() };
            (*first, list) = (entry, later);
        }
    };
    push([0, constant]);
    push([row_bytes, 16 * constant]);
    let (mut gap, mut total) = (0, 17 * constant);
    for &input in inputs {
        gap += row_bytes;
        if let Some(activation) = header.activation(i32::from(input) - MIDDLE) {
            push([gap, activation]);
            (gap, total) = (0, total + activation);
        }
    }
    push([gap, 0]);
    total
}

/// Sets eight sums to a half of `start` plus the products of the listed `rows`, four bytes of each.
///
/// # Safety
///
/// `list` must have a row and then its end, and name only places in `rows` that have four bytes.
#[cfg(not(all(target_arch = "arm", target_os = "none", not(target_has_atomic = "32"))))]
#[inline(always)]
unsafe fn add_rows(group: &mut [u16; 8], mut rows: &[u8], mut list: &[Entry], start: i32) {
    // With the mask in a register, a Cortex-M3 shifts and masks in one instruction.
    let (mask, [mut a, mut b, mut c, mut d]) = (super::opaque(0x000f_000f) as i32, [start; 4]);
    // SAFETY: the caller vouches for the list and the rows.
    unsafe {
        loop {
            let [gap, activation] = *list.get_unchecked(0);
            (rows, list) = (rows.get_unchecked(gap as usize..), list.get_unchecked(1..));
            let weights = i32::from_le_bytes(*rows.first_chunk().unwrap_unchecked());
            a = a.wrapping_add((weights & mask).wrapping_mul(activation));
            b = b.wrapping_add((weights >> 4 & mask).wrapping_mul(activation));
            c = c.wrapping_add((weights >> 8 & mask).wrapping_mul(activation));
            d = d.wrapping_add((weights >> 12 & mask).wrapping_mul(activation));
            if list.get_unchecked(0)[1] == 0 {
                break;
            }
        }
    }
    [group[0], group[1], group[2], group[3]] = [a as u16, b as u16, c as u16, d as u16];
    [a, b, c, d] = [a >> 16, b >> 16, c >> 16, d >> 16];
    [group[4], group[5], group[6], group[7]] = [a as u16, b as u16, c as u16, d as u16];
}

/// The same for a Cortex-M0, which cannot load a word that is not aligned, and on which compilers
/// keep the sums on the stack. Here the two weights of a byte share a multiplication.
///
/// # Safety
///
/// As for the portable function, and `group` must be aligned to a word.
#[cfg(all(target_arch = "arm", target_os = "none", not(target_has_atomic = "32")))]
#[inline(always)]
unsafe fn add_rows(group: &mut [u16; 8], rows: &[u8], list: &[Entry], start: i32) {
    #[unsafe(naked)]
    unsafe extern "C" fn add(group: *mut u16, rows: *const u8, list: *const Entry, start: i32) {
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
    unsafe { add(group.as_mut_ptr(), rows.as_ptr(), list.as_ptr(), start) }
}
