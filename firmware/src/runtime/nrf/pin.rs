//! General-purpose pins.

use core::convert::Infallible;

use embedded_hal::digital::{ErrorType, OutputPin, PinState};

use crate::runtime::Register;
use crate::runtime::i2c::Line;

/// The registers of a port.
const OUTSET: u32 = 0x508;
const OUTCLR: u32 = 0x50c;
const IN: u32 = 0x510;
const PIN_CNF: u32 = 0x700;

/// The fields of `PIN_CNF`. With these values the pin's input stays connected.
const OUTPUT: u32 = 1;
const PULL_UP: u32 = 3 << 2;
const OPEN_DRAIN: u32 = 6 << 8;

/// One pin.
pub struct Pin {
    port: u8,
    number: u8,
}

impl Pin {
    /// The pin that Nordic calls P`port`.`number`.
    ///
    /// # Safety
    ///
    /// The chip is an nRF51 or nRF52 with this pin, and nothing else uses it.
    pub unsafe fn new(port: u8, number: u8) -> Self {
        Self { port, number }
    }

    /// Makes it drive this level.
    pub fn into_output(self, level: PinState) -> Self {
        self.configure(OUTPUT, level)
    }

    /// Makes it a line of an I2C bus.
    pub fn into_open_drain(self) -> Self {
        self.configure(OUTPUT | PULL_UP | OPEN_DRAIN, PinState::High)
    }

    /// Makes it an input that is high while nothing drives it.
    pub(super) fn into_input(self) -> Self {
        self.configure(PULL_UP, PinState::High)
    }

    /// The value by which a peripheral's `PSEL` register selects it.
    pub(super) fn selector(&self) -> u32 {
        u32::from(self.port << 5 | self.number)
    }

    fn configure(self, fields: u32, level: PinState) -> Self {
        self.set(level.into());
        self.at(PIN_CNF + 4 * u32::from(self.number)).write(fields);
        self
    }

    fn at(&self, offset: u32) -> Register {
        Register(0x5000_0000 + 0x300 * u32::from(self.port) + offset)
    }
}

impl Line for Pin {
    fn set(&self, is_high: bool) {
        self.at(if is_high { OUTSET } else { OUTCLR }).write(1 << self.number);
    }

    fn is_high(&self) -> bool {
        self.at(IN).read() >> self.number & 1 == 1
    }
}

impl ErrorType for Pin {
    type Error = Infallible;
}

impl OutputPin for Pin {
    fn set_low(&mut self) -> Result<(), Infallible> {
        self.set(false);
        Ok(())
    }

    fn set_high(&mut self) -> Result<(), Infallible> {
        self.set(true);
        Ok(())
    }
}
