//! Firmware for the Netduino Plus 2 (STM32F405), with its serial line on pins D2 and D3.
#![no_std]
#![no_main]

use arbusto_firmware::runtime::{self, entry, stm32f4};
use arbusto_firmware::sensor::NoSensor;
use arbusto_firmware::{Firmware, Leds, Serial};
use arbusto_protocol::BAUD;
use arbusto_protocol::board::NETDUINO_PLUS_2;
use embedded_hal::digital::PinState;
use embedded_hal_nb::nb::block;
use embedded_hal_nb::serial::{Read, Write};
use stm32f4xx_hal::pac::{Interrupt, Peripherals, TIM2, USART2};
use stm32f4xx_hal::prelude::*;
use stm32f4xx_hal::rcc::{Config, Enable};
use stm32f4xx_hal::serial::{self, Event};

struct Port(serial::Serial<USART2>);

impl Serial for Port {
    fn read(&mut self) -> Option<u8> {
        // The HAL clears an overrun as it reports it.
        Read::read(&mut self.0).ok()
    }

    fn write(&mut self, byte: u8) {
        let _ = block!(Write::write(&mut self.0, byte));
    }

    fn wait(&mut self) {
        // An overrun raises the same interrupt, which then stays pending until it is cleared.
        runtime::sleep(Interrupt::USART2 as u16, || self.0.is_rx_not_empty());
    }
}

#[entry]
fn main() -> ! {
    let board = &NETDUINO_PLUS_2;
    let memory = runtime::start();
    let Some(chip) = Peripherals::take() else { runtime::reset() };
    // The internal 16 MHz oscillator: QEMU has no PLL.
    let mut rcc = chip.RCC.freeze(Config::hsi());
    // SAFETY: this is the Netduino's STM32F405.
    let flash = unsafe { stm32f4::Flash::new(chip.FLASH, board) };

    // From reset, TIM2 counts up through all 32 bits without a prescaler.
    TIM2::enable(&mut rcc);
    let timer = chip.TIM2;
    timer.cr1().write(|w| w.cen().set_bit());
    let clock = move || timer.cnt().read().bits();

    // Not USART6 on D0 and D1: resetting anything on its bus crashes QEMU 10.0.
    let port_a = chip.GPIOA.split(&mut rcc);
    let pins = (port_a.pa2, port_a.pa3);
    let Ok(mut uart) = chip.USART2.serial(pins, BAUD.bps(), &mut rcc) else { runtime::reset() };
    uart.listen(Event::RxNotEmpty);

    let blue = port_a.pa10.into_push_pull_output();
    let leds = Leds { pins: [blue], lit: PinState::High };

    Firmware { board, serial: Port(uart), clock, flash, sensor: NoSensor, leds, memory }.run();
    runtime::reset()
}
