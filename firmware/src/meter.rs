//! Measures the time, instructions and stack of one call.
//!
//! In QEMU every instruction takes the same few ticks of the clock. A loop of known length shows
//! how many, and an empty function shows what the measuring itself takes. A count then runs from
//! the function's first instruction to its return, both included.

use core::hint::black_box;
use core::ptr;

use arbusto_protocol::message::CallCost;

use crate::clock::Clock;

type Erased = unsafe extern "C" fn(*mut ());

/// The instructions that [`core_specific::known_loop`] takes beyond an empty function.
const LOOP_INSTRUCTIONS: u64 = 2 + 2 * (1 << 14);

/// A calibrated clock.
#[derive(Clone, Copy)]
pub struct Meter {
    empty_ticks: u32,
    /// Ticks in 1000 instructions. In QEMU this is a whole number, so long calls stay exact.
    ticks_per_thousand: u64,
}

impl Meter {
    pub fn calibrate(clock: &mut impl Clock) -> Self {
        // SAFETY: neither function looks at its argument.
        let [empty_ticks, loop_ticks] = [core_specific::empty, core_specific::known_loop]
            .map(|call| unsafe { timed_call(clock, call, ptr::null_mut()).0 });
        let ticks = u64::from(loop_ticks.saturating_sub(empty_ticks));
        Self {
            empty_ticks,
            ticks_per_thousand: divide_rounded(ticks * 1000, LOOP_INSTRUCTIONS).max(1),
        }
    }

    /// Runs `call` on `arguments`, and adds what it costs to `cost`.
    pub fn measure<J>(
        &self,
        clock: &mut impl Clock,
        call: extern "C" fn(&mut J),
        arguments: &mut J,
        cost: &mut CallCost,
    ) {
        // SAFETY: a reference to a sized type is passed like any pointer, and this one comes from
        // the `&mut J` that `call` expects.
        let (ticks, stack_bytes) = unsafe {
            let call = core::mem::transmute::<extern "C" fn(&mut J), Erased>(call);
            timed_call(clock, call, ptr::from_mut(arguments).cast())
        };
        let instructions =
            |ticks: u32| divide_rounded(u64::from(ticks) * 1000, self.ticks_per_thousand);
        let own = (instructions(ticks) + 1).saturating_sub(instructions(self.empty_ticks));
        cost.instructions += own;
        cost.ticks += u64::from(ticks.saturating_sub(self.empty_ticks));
        cost.stack_bytes = cost.stack_bytes.max(stack_bytes);
    }
}

fn divide_rounded(dividend: u64, divisor: u64) -> u64 {
    (dividend + divisor / 2) / divisor
}

/// The ticks and stack bytes of a call. One copy of this code serves every call, so that what it
/// adds is always the same.
///
/// # Safety
///
/// `call` must be safe to call with `argument`.
#[inline(never)]
unsafe fn timed_call(clock: &mut impl Clock, call: Erased, argument: *mut ()) -> (u32, u32) {
    let call = black_box(call);
    let painted = core_specific::paint_stack();
    let start = clock.now();
    // SAFETY: the caller vouches for it.
    unsafe { call(argument) };
    let ticks = clock.now().wrapping_sub(start);
    (ticks, core_specific::stack_used(painted))
}

#[cfg(all(target_arch = "arm", target_os = "none"))]
mod core_specific {
    use core::arch::{asm, naked_asm};
    use core::ops::Range;

    /// No value that the evaluator is likely to store.
    const PAINT: u32 = 0xa7c5_9e3b;
    /// Several times what any call takes, and well within the stack of every board.
    const PAINTED_BYTES: usize = 1024;

    #[unsafe(naked)]
    pub unsafe extern "C" fn empty(_: *mut ()) {
        naked_asm!("bx lr")
    }

    #[unsafe(naked)]
    pub unsafe extern "C" fn known_loop(_: *mut ()) {
        naked_asm!("movs r0, #1", "lsls r0, r0, #14", "2:", "subs r0, #1", "bne 2b", "bx lr")
    }

    /// Fills the memory below the stack pointer, and returns its addresses.
    #[inline(always)]
    pub fn paint_stack() -> Range<usize> {
        let top: usize;
        // SAFETY: without `nostack`, assembly may use the stack below the pointer.
        unsafe {
            asm!(
                "mov {top}, sp",
                "subs {at}, {top}, {at}",
                "2:",
                "stmia {at}!, {{{paint}}}",
                "cmp {at}, {top}",
                "bne 2b",
                top = out(reg) top,
                at = inout(reg) PAINTED_BYTES => _,
                paint = in(reg) PAINT,
            );
        }
        top - PAINTED_BYTES..top
    }

    /// How far down the paint has been written over.
    #[inline(always)]
    pub fn stack_used(painted: Range<usize>) -> u32 {
        let mut at = painted.start;
        // SAFETY: these words were painted, and no Rust value lives in them.
        while at < painted.end && unsafe { (at as *const u32).read_volatile() } == PAINT {
            at += size_of::<u32>();
        }
        (painted.end - at) as u32
    }
}

/// Elsewhere the firmware runs in simulations, where costs mean nothing.
#[cfg(not(all(target_arch = "arm", target_os = "none")))]
mod core_specific {
    use core::ops::Range;

    pub use empty as known_loop;

    pub unsafe extern "C" fn empty(_: *mut ()) {}

    pub fn paint_stack() -> Range<usize> {
        0..0
    }

    pub fn stack_used(painted: Range<usize>) -> u32 {
        painted.len() as u32
    }
}
