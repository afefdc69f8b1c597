//! Firmware for the BBC micro:bit v2 (nRF52833), with its accelerometer.
#![no_std]
#![no_main]

use arbusto_firmware::runtime::{self, entry, nrf};
use arbusto_firmware::sensor::Lsm303agrAccelerometer;
use arbusto_firmware::{Firmware, Leds, Serial};
use arbusto_protocol::board::MICROBIT_V2;
use embedded_hal::digital::PinState;
use embedded_io::{Read, ReadReady, Write};
use nrf52833_hal::gpio::{Level, p0, p1};
use nrf52833_hal::pac::{Peripherals, UARTE0};
use nrf52833_hal::twim::{self, Frequency, Twim};
use nrf52833_hal::uarte::{self, Baudrate, Parity, Uarte, UarteRx, UarteTx};

struct Port(UarteTx<UARTE0>, UarteRx<UARTE0>);

impl Serial for Port {
    fn read(&mut self) -> Option<u8> {
        let mut byte = [0];
        (self.1.read_ready().ok()? && self.1.read(&mut byte).is_ok()).then_some(byte[0])
    }

    fn write(&mut self, byte: u8) {
        // The host asks again for a frame that has lost a byte.
        let _ = self.0.write(&[byte]).and_then(|_| self.0.flush());
    }
}

#[entry]
fn main() -> ! {
    let board = &MICROBIT_V2;
    let memory = runtime::start();
    let Some(chip) = Peripherals::take() else { runtime::reset() };
    // The internal oscillator can be too far off for a UART.
    nrf52833_hal::Clocks::new(chip.CLOCK).enable_ext_hfosc();
    // SAFETY: this is the micro:bit's nRF52833, and TIMER0 and NVMC are used nowhere else.
    let (clock, flash) = unsafe {
        nrf::keep_debug_port_open();
        (nrf::clock(), nrf::Flash::<4096>::new(board))
    };

    let (port0, port1) = (p0::Parts::new(chip.P0), p1::Parts::new(chip.P1));
    let txd = port0.p0_06.into_push_pull_output(Level::High).degrade();
    let rxd = port1.p1_08.into_floating_input().degrade();
    let pins = uarte::Pins { txd, rxd, cts: None, rts: None };
    let uart = Uarte::new(chip.UARTE0, pins, Parity::EXCLUDED, Baudrate::BAUD115200);
    // The HAL's `write` works only with a DMA buffer as long as what it is given.
    let Some([out, incoming]) = cortex_m::singleton!(: [[u8; 1]; 2] = [[0]; 2]) else {
        runtime::reset()
    };
    let Ok((transmit, receive)) = uart.split(out, incoming) else { runtime::reset() };

    let scl = port0.p0_08.into_floating_input().degrade();
    let sda = port0.p0_16.into_floating_input().degrade();
    let bus = Twim::new(chip.TWIM0, twim::Pins { scl, sda }, Frequency::K100);
    let sensor = Lsm303agrAccelerometer::new(bus);

    // The second row of the display.
    port0.p0_22.into_push_pull_output(Level::High);
    let columns = [
        port0.p0_28.degrade(),
        port0.p0_11.degrade(),
        port0.p0_31.degrade(),
        port1.p1_05.degrade(),
        port0.p0_30.degrade(),
    ];
    let pins = columns.map(|pin| pin.into_push_pull_output(Level::High));
    let leds = Leds { pins, lit: PinState::Low };

    Firmware { board, serial: Port(transmit, receive), clock, flash, sensor, leds, memory }.run();
    runtime::reset()
}
