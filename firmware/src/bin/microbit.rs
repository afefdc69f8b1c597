//! Firmware for the BBC micro:bit v1 (nRF51822).
#![no_std]
#![no_main]

use arbusto_firmware::runtime::{self, entry, nrf};
use arbusto_firmware::sensor::NoSensor;
use arbusto_firmware::{Delay, Firmware, Leds, Serial};
use arbusto_protocol::board::MICROBIT;
use embedded_hal::delay::DelayNs;
use embedded_hal::digital::PinState;
use embedded_io::{Read, ReadReady, Write};
use nrf51_hal::gpio::{Level, p0};
use nrf51_hal::pac::{Interrupt, Peripherals, UART0};
use nrf51_hal::uart::{Baudrate, Parity, Pins, Uart};

struct Port(Uart<UART0>);

impl Serial for Port {
    fn read(&mut self) -> Option<u8> {
        let mut byte = [0];
        (self.0.read_ready() == Ok(true) && self.0.read(&mut byte).is_ok()).then_some(byte[0])
    }

    fn write(&mut self, byte: u8) {
        let Ok(_) = self.0.write(&[byte]);
    }

    fn wait(&mut self) {
        runtime::sleep(Interrupt::UART0 as u16, || self.0.read_ready() == Ok(true));
    }
}

#[entry]
fn main() -> ! {
    let board = &MICROBIT;
    let memory = runtime::start();
    let Some(chip) = Peripherals::take() else { runtime::reset() };
    // The internal oscillator can be too far off for a UART.
    nrf51_hal::Clocks::new(chip.CLOCK).enable_ext_hfosc();
    // SAFETY: this is the micro:bit's nRF51, and TIMER0 and NVMC are used nowhere else.
    let (mut clock, flash) = unsafe { (nrf::clock(), nrf::Flash::<1024>::new(board)) };

    let gpio = p0::Parts::new(chip.GPIO);
    let txd = gpio.p0_24.into_push_pull_output(Level::High).degrade();
    let rxd = gpio.p0_25.into_floating_input().degrade();
    let pins = Pins { txd, rxd, cts: None, rts: None };
    let uart = Uart::new(chip.UART0, pins, Parity::EXCLUDED, Baudrate::BAUD115200);
    // SAFETY: nothing else is using the UART yet, and any byte may be sent.
    unsafe {
        let registers = &*UART0::ptr();
        registers.intenset.write(|w| w.rxdrdy().set());
        // The HAL waits for an earlier byte to have gone, even before the first.
        registers.txd.write(|w| w.bits(0));
    }
    // Without this pause, QEMU sometimes never offers the UART any input.
    Delay { clock: &mut clock, hertz: board.tick_hertz }.delay_ms(1);

    // The second row of the display is columns 4 to 8 of the matrix's row 3.
    gpio.p0_15.into_push_pull_output(Level::High);
    let columns = [
        gpio.p0_07.degrade(),
        gpio.p0_08.degrade(),
        gpio.p0_09.degrade(),
        gpio.p0_10.degrade(),
        gpio.p0_11.degrade(),
    ];
    let pins = columns.map(|pin| pin.into_push_pull_output(Level::High));
    let leds = Leds { pins, lit: PinState::Low };

    Firmware { board, serial: Port(uart), clock, flash, sensor: NoSensor, leds, memory }.run();
    runtime::reset()
}
