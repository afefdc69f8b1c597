//! Firmware for Arm's MPS2+ with the AN505 image (Cortex-M33).
#![no_std]
#![no_main]

use arbusto_firmware::runtime::{entry, mps2};
use arbusto_protocol::board::MPS2_AN505;

#[entry]
fn main() -> ! {
    let map = mps2::Map {
        uart: 0x4020_0000,
        uart_interrupt: 32,
        fpga: 0x4030_2000,
        scc: 0x4030_0000,
        i2c: 0x4020_d000,
    };
    // SAFETY: this is the memory map of AN505.
    unsafe { mps2::run(&MPS2_AN505, map) }
}
