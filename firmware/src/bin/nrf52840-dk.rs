//! Firmware for Nordic's nRF52840 DK, with its serial line through the J-Link.
#![no_std]
#![no_main]

use arbusto_firmware::runtime::{self, entry, nrf};
use arbusto_firmware::sensor::NoSensor;
use arbusto_firmware::{Firmware, Leds};
use arbusto_protocol::board::NRF52840_DK;
use embedded_hal::digital::PinState::{High, Low};

#[entry]
fn main() -> ! {
    let board = &NRF52840_DK;
    let memory = runtime::start();
    // SAFETY: this is the kit's nRF52840, and each pin is named once.
    let pin = |number| unsafe { nrf::Pin::new(0, number) };
    // SAFETY: each of its peripherals is taken once, too.
    let (clock, flash, serial) = unsafe {
        nrf::keep_debug_port_open(b'F');
        nrf::enable_instruction_cache();
        (nrf::clock(), nrf::Flash::<4096>::new(board), nrf::Uart::new(pin(6), pin(8)))
    };
    // The J-Link decides by itself whether to use flow control. With RTS low it sends either way.
    pin(5).into_output(Low);

    let leds = Leds { pins: [13, 14, 15, 16].map(|it| pin(it).into_output(High)), lit: Low };

    Firmware { board, serial, clock, flash, sensor: NoSensor, leds, memory }.run();
    runtime::reset()
}
