//! Firmware for the BBC micro:bit v2 (nRF52833), with its accelerometer.
#![no_std]
#![no_main]

use arbusto_firmware::runtime::i2c::SoftwareI2c;
use arbusto_firmware::runtime::{self, entry, nrf};
use arbusto_firmware::sensor::Lsm303agrAccelerometer;
use arbusto_firmware::{Firmware, Leds};
use arbusto_protocol::board::MICROBIT_V2;
use embedded_hal::digital::PinState::{High, Low};

#[entry]
fn main() -> ! {
    let board = &MICROBIT_V2;
    let memory = runtime::start();
    // SAFETY: this is the micro:bit's nRF52833, and each pin is named once.
    let pin = |port, number| unsafe { nrf::Pin::new(port, number) };
    // SAFETY: each of its peripherals is taken once, too.
    let (clock, flash, serial) = unsafe {
        nrf::keep_debug_port_open(b'B');
        nrf::enable_instruction_cache();
        (nrf::clock(), nrf::Flash::<4096>::new(board), nrf::Uart::new(pin(0, 6), pin(1, 8)))
    };

    let (scl, sda) = (pin(0, 8).into_open_drain(), pin(0, 16).into_open_drain());
    let bus = SoftwareI2c { scl, sda, clock, hertz: board.tick_hertz };
    let sensor = Lsm303agrAccelerometer::new(bus);

    // The second row of the display.
    pin(0, 22).into_output(High);
    let columns = [pin(0, 28), pin(0, 11), pin(0, 31), pin(1, 5), pin(0, 30)];
    let leds = Leds { pins: columns.map(|pin| pin.into_output(High)), lit: Low };

    Firmware { board, serial, clock, flash, sensor, leds, memory }.run();
    runtime::reset()
}
