//! What the binaries share: start-up, faults, sleep, and the drivers of each family of chips.
//!
//! Interrupts stay masked throughout, so that nothing disturbs a measured call. They serve only to
//! wake the core.

pub mod i2c;
pub mod mps2;
pub mod nrf;
#[cfg(feature = "stm32f4")]
pub mod stm32f4;

use core::sync::atomic::{Ordering, compiler_fence};

use arbusto_protocol::board::Board;
use cortex_m::peripheral::{NVIC, SCB};
pub use cortex_m_rt::entry;

unsafe extern "C" {
    /// The ends of the linker's region `WORK`, which `build.rs` keeps apart from all other RAM.
    static mut __work_start: u32;
    static mut __work_end: u32;
}

/// Masks interrupts, and returns the working memory for models.
///
/// # Panics
///
/// If it is called twice.
pub fn start() -> &'static mut [u32] {
    cortex_m::interrupt::disable();
    assert!(cortex_m::singleton!(: () = ()).is_some());
    let (first, end) = (&raw mut __work_start, &raw mut __work_end);
    let words = (end.addr() - first.addr()) / size_of::<u32>();
    // SAFETY: the linker puts neither static data nor the stack there, and it is handed out once.
    // It is no Rust allocation, and whatever it holds at reset is a valid `u32`.
    unsafe { core::slice::from_raw_parts_mut(first, words) }
}

/// Starts the firmware again.
pub fn reset() -> ! {
    SCB::sys_reset()
}

/// Sleeps until the interrupt with this number is raised, unless `is_ready` already holds. It
/// leaves interrupts masked.
pub fn sleep(interrupt: u16, is_ready: impl FnOnce() -> bool) {
    let (word, bit) = (usize::from(interrupt / 32), 1 << (interrupt % 32));
    cortex_m::interrupt::disable();
    // SAFETY: with interrupts masked, enabling one runs no handler.
    unsafe {
        (*NVIC::PTR).iser[word].write(bit);
        (*NVIC::PTR).icpr[word].write(bit);
    }
    // What comes after this check leaves the interrupt pending, and then WFI does not sleep.
    if !is_ready() {
        cortex_m::asm::wfi();
    }
}

/// The board's model slots, as they are now.
///
/// # Safety
///
/// They must not be written while the result is in use.
pub unsafe fn slot_bytes<'a>(board: &Board) -> &'a [u8] {
    compiler_fence(Ordering::SeqCst);
    // SAFETY: the table of boards names readable memory that holds no Rust value.
    unsafe { core::slice::from_raw_parts(board.slots.start as _, board.slots.bytes as usize) }
}

/// A peripheral's 32-bit register. Only this module makes them, from its chips' memory maps.
#[derive(Clone, Copy)]
struct Register(u32);

impl Register {
    #[inline(always)]
    fn read(self) -> u32 {
        // SAFETY: the address is that of a register, outside Rust's memory.
        unsafe { (self.0 as *const u32).read_volatile() }
    }

    #[inline(always)]
    fn write(self, value: u32) {
        // SAFETY: as for `read`.
        unsafe { (self.0 as *mut u32).write_volatile(value) }
    }
}

/// A board that has gone wrong restarts, and tells the host so with the status that it sends at the
/// start.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    reset()
}

#[cortex_m_rt::exception(trampoline = false)]
unsafe fn HardFault() -> ! {
    reset()
}
