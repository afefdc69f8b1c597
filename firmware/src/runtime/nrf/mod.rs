//! The peripherals that the nRF51 and the nRF52 have at the same addresses, and the start of an
//! nRF52.

mod flash;
mod nrf52;
mod pin;
mod uart;

pub use self::flash::Flash;
pub use self::nrf52::{enable_instruction_cache, keep_debug_port_open};
pub use self::pin::Pin;
pub use self::uart::Uart;
use super::Register;
use crate::Clock;

const CRYSTAL_START: Register = Register(0x4000_0000);
const CRYSTAL_STARTED: Register = Register(0x4000_0100);

const TIMER_START: Register = Register(0x4000_8000);
const TIMER_CAPTURE: Register = Register(0x4000_8040);
const TIMER_BITMODE: Register = Register(0x4000_8508);
const TIMER_PRESCALER: Register = Register(0x4000_8510);
const TIMER_CAPTURED: Register = Register(0x4000_8540);

/// Starts the crystal, since the internal oscillator can be too far off for a UART, and TIMER0 at
/// 16 MHz. The nRF51 has no SysTick, and no other timer of 32 bits.
///
/// # Safety
///
/// The chip is an nRF51 or nRF52, and nothing else uses that timer.
pub unsafe fn clock() -> impl Clock + Copy {
    const BITS_32: u32 = 3;
    CRYSTAL_START.write(1);
    while CRYSTAL_STARTED.read() == 0 {}
    TIMER_BITMODE.write(BITS_32);
    TIMER_PRESCALER.write(0);
    TIMER_START.write(1);
    || {
        TIMER_CAPTURE.write(1);
        TIMER_CAPTURED.read()
    }
}
