//! Firmware for the Netduino Plus 2 (STM32F405), with its serial line on pins D2 and D3.
#![no_std]
#![no_main]

use arbusto_firmware::runtime::{entry, stm32f4};
use arbusto_protocol::board::NETDUINO_PLUS_2;

#[entry]
fn main() -> ! {
    // D0 and D1 have USART6, but resetting anything on its bus crashes QEMU 10.0.
    // SAFETY: this is the Netduino's STM32F405.
    unsafe { stm32f4::run(&NETDUINO_PLUS_2, |a| (a.pa2, a.pa3, a.pa10.into_push_pull_output())) }
}
