//! The dot products of rows of one-byte weights with the same terms. Three rows are taken at a time,
//! so that each load of a term serves three weights.

use crate::input::Value;

/// Sets each of `sums` to the dot product of the integer `terms` with its row of `weights`. It does
/// nothing, and says so, unless there are three sums or more, a term, and a row for each sum.
#[inline(always)]
pub(super) fn in_threes<K: Value>(weights: &[u8], terms: &[K], sums: &mut [i32]) -> bool {
    let (mut left, count) = (sums.len(), terms.len());
    // A checked model has fewer than 2^16 of each, so their product cannot overflow.
    if left < 3 || count == 0 || (left | count) >> 16 != 0 || weights.len() < left * count {
        return false;
    }
    while left != 0 {
        // The pass that starts at the first sum may repeat one or two of the pass before.
        left = left.saturating_sub(3);
        // SAFETY: there are three sums and three rows from `left` on.
        unsafe {
            let (sums, weights) = (sums.as_mut_ptr().add(left), weights.as_ptr().add(left * count));
            three_rows(&mut *sums.cast(), weights.cast(), terms.as_ptr(), count);
        }
    }
    true
}

/// Sets `sums` to the dot products of `terms` with three rows of `weights`.
///
/// # Safety
///
/// There must be `count` terms, at least one, and three times as many weights.
#[cfg(not(all(target_arch = "arm", target_os = "none", not(target_has_atomic = "32"))))]
#[inline(always)]
unsafe fn three_rows<K: Value>(
    sums: &mut [i32; 3],
    weights: *const i8,
    terms: *const K,
    count: usize,
) {
    let [mut a, mut b, mut c] = [0i32; 3];
    // SAFETY: `weights` stays within the first row, and `terms` keeps step with it.
    unsafe {
        let (mut weights, mut terms, end) = (weights, terms, terms.add(count));
        loop {
            let term = terms.read().word();
            a = a.wrapping_add(i32::from(weights.read()).wrapping_mul(term));
            b = b.wrapping_add(i32::from(weights.add(count).read()).wrapping_mul(term));
            c = c.wrapping_add(i32::from(weights.add(2 * count).read()).wrapping_mul(term));
            (weights, terms) = (weights.add(1), terms.add(1));
            if terms == end {
                break;
            }
        }
    }
    [sums[0], sums[1], sums[2]] = [a, b, c];
}

/// The same for a Cortex-M0, on which compilers keep the sums on the stack. One index counts down
/// through all three rows. For two-byte terms their pointer does too, which doubles its step.
///
/// # Safety
///
/// As for the portable function.
#[cfg(all(target_arch = "arm", target_os = "none", not(target_has_atomic = "32")))]
#[unsafe(naked)]
unsafe extern "C" fn three_rows<K: Value>(
    sums: &mut [i32; 3],
    weights: *const i8,
    terms: *const K,
    count: usize,
) {
    core::arch::naked_asm!(
        "push {{r0, r4-r7, lr}}; movs r7, #0; mov r12, r7; mov lr, r7",
        "adds r4, r1, r3; adds r5, r4, r3",
        ".if {bytes} == 1",
        "subs r3, #1; 2: ldrb r6, [r2, r3]",
        ".else",
        "adds r2, r3; subs r3, #1; 2: subs r2, #1; ldrsh r6, [r2, r3]",
        ".endif",
        "ldrsb r0, [r1, r3]; muls r0, r6, r0; add r12, r0",
        "ldrsb r0, [r4, r3]; muls r0, r6, r0; add lr, r0",
        "ldrsb r0, [r5, r3]; muls r0, r6, r0; adds r7, r0",
        "subs r3, #1; bpl 2b",
        "mov r4, r12; mov r5, lr; pop {{r0}}; stm r0!, {{r4, r5, r7}}; pop {{r4-r7, pc}}",
        bytes = const size_of::<K>(),
    )
}
