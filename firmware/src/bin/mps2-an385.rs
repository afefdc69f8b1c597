//! Firmware for Arm's MPS2 with the AN385 image (Cortex-M3).
#![no_std]
#![no_main]

use arbusto_firmware::runtime::{entry, mps2};
use arbusto_protocol::board::MPS2_AN385;

#[entry]
fn main() -> ! {
    let map = mps2::Map {
        uart: 0x4000_4000,
        uart_interrupt: 0,
        fpga: 0x4002_8000,
        scc: 0x4002_f000,
        i2c: 0x4002_a000,
    };
    // SAFETY: this is the memory map of AN385.
    unsafe { mps2::run(&MPS2_AN385, map) }
}
