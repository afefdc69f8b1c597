//! Firmware for ST's NUCLEO-F411RE, with its serial line through the ST-Link.
#![no_std]
#![no_main]

use arbusto_firmware::runtime::{entry, stm32f4};
use arbusto_protocol::board::NUCLEO_F411RE;

#[entry]
fn main() -> ! {
    // SAFETY: this is the Nucleo's STM32F411.
    unsafe { stm32f4::run(&NUCLEO_F411RE, |a| (a.pa2, a.pa3, a.pa5.into_push_pull_output())) }
}
