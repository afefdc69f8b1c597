//! Safe wrappers around `unsafe` access to memory, none of which has a precondition.

use core::{mem::MaybeUninit, ptr, slice};

use crate::input::{InputType, Value};

/// Returns `value`, as an optimisation barrier: the compiler for a Cortex-M must have computed it
/// here, and knows nothing of the result. It takes no instruction.
#[inline(always)]
pub(crate) fn opaque(value: usize) -> usize {
    #[cfg(all(target_arch = "arm", target_os = "none"))]
    let mut value = value;
    #[cfg(all(target_arch = "arm", target_os = "none"))]
    // SAFETY: the template is a comment.
    unsafe {
        core::arch::asm!("/* {0} */", inout(reg) value, options(nomem, nostack, preserves_flags));
    }
    value
}

/// Scratch memory as twice as many `i16`.
#[inline(always)]
pub(crate) fn as_i16(words: &mut [i32]) -> &mut [i16] {
    // SAFETY: the same bytes with a looser alignment, and every pattern is an `i16`.
    unsafe { slice::from_raw_parts_mut(words.as_mut_ptr().cast(), 2 * words.len()) }
}

/// Scratch memory as twice as many `u16`.
#[inline(always)]
pub(super) fn as_u16(words: &mut [i32]) -> &mut [u16] {
    // SAFETY: the same bytes with a looser alignment, and every pattern is a `u16`.
    unsafe { slice::from_raw_parts_mut(words.as_mut_ptr().cast(), 2 * words.len()) }
}

/// A window's state as twice as many bytes.
#[inline(always)]
pub(crate) fn as_bytes(places: &mut [i16]) -> &mut [u8] {
    // SAFETY: the same bytes with a looser alignment, and every pattern is a `u8` and an `i16`.
    unsafe { slice::from_raw_parts_mut(places.as_mut_ptr().cast(), 2 * places.len()) }
}

/// Scratch memory as `f32`.
#[inline(always)]
pub(crate) fn as_f32(words: &mut [i32]) -> &mut [f32] {
    // SAFETY: the same size and alignment, and every pattern is an `f32`.
    unsafe { slice::from_raw_parts_mut(words.as_mut_ptr().cast(), words.len()) }
}

/// Stores a word so that the compiler cannot turn the loop around it into `memset` or `memcpy`,
/// which would link more code than the whole evaluator has.
#[inline(always)]
pub(super) fn store(place: &mut i32, word: i32) {
    // SAFETY: a mutable reference is valid and aligned.
    unsafe { ptr::write_volatile(place, word) }
}

/// Lends `N` words of scratch memory on the stack, whose values mean nothing. A Cortex-M spends no
/// instruction on them.
#[inline(always)]
pub fn with_scratch<const N: usize, R>(then: impl FnOnce(&mut [i32; N]) -> R) -> R {
    let mut words = MaybeUninit::<[i32; N]>::uninit();
    let first = words.as_mut_ptr().cast::<i32>();
    // SAFETY: to the compiler the assembly may have written any values to all of the words, and a
    // chip's RAM keeps whichever it has. Elsewhere each is written, without a call of `memset`.
    then(unsafe {
        #[cfg(all(target_arch = "arm", target_os = "none"))]
        core::arch::asm!("/* {0} */", in(reg) first, options(nostack, preserves_flags));
        #[cfg(not(all(target_arch = "arm", target_os = "none")))]
        (0..N).for_each(|at| first.add(at).write_volatile(0));
        words.assume_init_mut()
    })
}

/// [`Value::word`], read exactly where the call stands. Branching code uses it, because the
/// compiler would otherwise load columns ahead of their use and then spill them.
#[inline(always)]
pub fn read<T: Value>(value: &T) -> i32 {
    let at = ptr::from_ref(value);
    // SAFETY: a reference is valid and aligned, and `f32` has the layout of `i32`.
    unsafe {
        match T::TYPE {
            InputType::F32 => at.cast::<i32>().read_volatile(),
            _ => at.read_volatile().word(),
        }
    }
}

/// [`read`] for a word of a table.
#[inline(always)]
pub fn read_word(word: &i32) -> i32 {
    // SAFETY: a reference is valid and aligned.
    unsafe { ptr::read_volatile(word) }
}
