//! Firmware for the BBC micro:bit v1 (nRF51822).
#![no_std]
#![no_main]

use arbusto_firmware::runtime::{self, entry, nrf};
use arbusto_firmware::sensor::NoSensor;
use arbusto_firmware::{Delay, Firmware, Leds};
use arbusto_protocol::board::MICROBIT;
use embedded_hal::delay::DelayNs;
use embedded_hal::digital::PinState::{High, Low};

#[entry]
fn main() -> ! {
    let board = &MICROBIT;
    let memory = runtime::start();
    // SAFETY: this is the micro:bit's nRF51, and each pin is named once.
    let pin = |number| unsafe { nrf::Pin::new(0, number) };
    // SAFETY: each of its peripherals is taken once, too.
    let (mut clock, flash, serial) =
        unsafe { (nrf::clock(), nrf::Flash::<1024>::new(board), nrf::Uart::new(pin(24), pin(25))) };
    // Without this pause, QEMU sometimes never offers the UART any input.
    Delay { clock: &mut clock, hertz: board.tick_hertz }.delay_ms(1);

    // The second row of the display is columns 4 to 8 of the matrix's row 3.
    pin(15).into_output(High);
    let leds = Leds { pins: [7, 8, 9, 10, 11].map(|it| pin(it).into_output(High)), lit: Low };

    Firmware { board, serial, clock, flash, sensor: NoSensor, leds, memory }.run();
    runtime::reset()
}
