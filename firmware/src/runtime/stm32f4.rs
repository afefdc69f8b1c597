//! An STM32F4 with its serial line on USART2, and its model slots in the sectors of 128 KiB.

use arbusto_protocol::BAUD;
use arbusto_protocol::board::Board;
use embedded_hal::digital::{OutputPin, PinState};
use embedded_hal_nb::nb::block;
use embedded_hal_nb::serial::{Read, Write};
use embedded_storage::nor_flash::{
    ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash, check_erase, check_write,
};
use stm32f4xx_hal::flash::FlashExt;
use stm32f4xx_hal::gpio::{PA2, PA3, gpioa};
use stm32f4xx_hal::pac::{FLASH, Interrupt, Peripherals, TIM2, USART2};
use stm32f4xx_hal::prelude::*;
use stm32f4xx_hal::rcc::{Config, Enable};
use stm32f4xx_hal::serial::{self, Event};

use super::{reset, sleep, slot_bytes, start};
use crate::sensor::NoSensor;
use crate::{Firmware, Leds, MappedFlash, Serial};

/// Runs the firmware. `wiring` picks from port A the pins that send and receive, and an LED that a
/// high level lights.
///
/// # Safety
///
/// The chip is `board`'s.
#[inline(always)]
pub unsafe fn run<P: OutputPin>(
    board: &'static Board,
    wiring: impl FnOnce(gpioa::Parts) -> (PA2, PA3, P),
) -> ! {
    let memory = start();
    let Some(chip) = Peripherals::take() else { reset() };
    // The internal 16 MHz oscillator: every board has it, and QEMU has no PLL.
    let mut rcc = chip.RCC.freeze(Config::hsi());
    // SAFETY: the caller has promised it.
    let flash = unsafe { Flash::new(chip.FLASH, board) };

    // From reset, TIM2 counts up through all 32 bits without a prescaler.
    TIM2::enable(&mut rcc);
    let timer = chip.TIM2;
    timer.cr1().write(|w| w.cen().set_bit());
    let clock = move || timer.cnt().read().bits();

    let (txd, rxd, led) = wiring(chip.GPIOA.split(&mut rcc));
    let Ok(mut uart) = chip.USART2.serial((txd, rxd), BAUD.bps(), &mut rcc) else { reset() };
    uart.listen(Event::RxNotEmpty);
    let leds = Leds { pins: [led], lit: PinState::High };

    Firmware { board, serial: Uart(uart), clock, flash, sensor: NoSensor, leds, memory }.run();
    reset()
}

struct Uart(serial::Serial<USART2>);

impl Serial for Uart {
    fn read(&mut self) -> Option<u8> {
        // The HAL clears an overrun as it reports it.
        Read::read(&mut self.0).ok()
    }

    fn write(&mut self, byte: u8) {
        let _ = block!(Write::write(&mut self.0, byte));
    }

    fn wait(&mut self) {
        // An overrun raises the same interrupt, which then stays pending until it is cleared.
        sleep(Interrupt::USART2 as u16, || self.0.is_rx_not_empty());
    }
}

/// Four sectors of 16 KiB and one of 64 KiB come before the large ones.
const SMALL_SECTORS: usize = 5;

/// The HAL's flash driver, confined to the slots.
pub struct Flash {
    controller: FLASH,
    board: &'static Board,
}

impl Flash {
    /// Takes over the flash controller, after the clocks have been set up.
    ///
    /// # Safety
    ///
    /// The chip is `board`'s.
    pub unsafe fn new(controller: FLASH, board: &'static Board) -> Self {
        // The data cache would keep erased bytes, and at 16 MHz there are no wait states to hide.
        controller.acr().modify(|_, w| w.dcen().clear_bit());
        Self { controller, board }
    }

    /// Turns an offset in the slots into one in the whole flash.
    fn locate(&self, offset: u32) -> usize {
        (self.board.slots.start + offset) as usize - self.controller.address()
    }
}

impl MappedFlash for Flash {
    fn bytes(&self) -> &[u8] {
        // SAFETY: writing takes `&mut self`, which this borrow rules out.
        unsafe { slot_bytes(self.board) }
    }
}

impl ErrorType for Flash {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Flash {
    const READ_SIZE: usize = 1;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        self.copy(offset, bytes)
    }

    fn capacity(&self) -> usize {
        self.board.slots.bytes as usize
    }
}

impl NorFlash for Flash {
    const WRITE_SIZE: usize = 1;
    const ERASE_SIZE: usize = 128 * 1024;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        check_erase(self, from, to)?;
        (from..to).step_by(Self::ERASE_SIZE).try_for_each(|offset| {
            let sector = SMALL_SECTORS - 1 + self.locate(offset) / Self::ERASE_SIZE;
            self.controller.unlocked().erase(sector as u8).map_err(|_| NorFlashErrorKind::Other)
        })
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        check_write(self, offset, bytes.len())?;
        let offset = self.locate(offset);
        let result = self.controller.unlocked().program(offset, bytes.iter());
        result.map_err(|_| NorFlashErrorKind::Other)
    }
}
