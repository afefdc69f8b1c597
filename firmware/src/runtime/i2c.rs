//! I2C on two lines that software drives. The MPS2 has no controller for it, and the nRF HAL's
//! driver waits for ever on a bus that is stuck.

use embedded_hal::i2c::{ErrorKind, ErrorType, I2c, NoAcknowledgeSource, Operation};

use crate::Clock;

/// The pause after each change of a line. Three make a bit, so the bus runs at about 100 kHz, with
/// more than twice the longest time that fast mode asks for.
const PAUSE_MICROSECONDS: u32 = 3;

/// How long a device may hold the clock low. It is well within the shortest sample period.
const STRETCH_MICROSECONDS: u32 = 1000;

/// An open-drain line.
pub trait Line {
    /// Releases it, or pulls it low.
    fn set(&self, is_high: bool);

    /// Whether no one is pulling it low.
    fn is_high(&self) -> bool;
}

/// The only controller on a bus. It frees a bus that a device holds, and no wait is endless.
pub struct SoftwareI2c<L, C> {
    /// The clock line.
    pub scl: L,
    /// The data line.
    pub sda: L,
    /// The board's clock.
    pub clock: C,
    /// Its ticks in a second.
    pub hertz: u32,
}

impl<L: Line, C: Clock> SoftwareI2c<L, C> {
    fn ticks(&self, microseconds: u32) -> u32 {
        self.hertz.div_ceil(1_000_000) * microseconds
    }

    fn pause(&mut self) {
        let start = self.clock.now();
        while self.clock.since(start) < self.ticks(PAUSE_MICROSECONDS) {}
    }

    fn set_data(&mut self, is_high: bool) {
        self.sda.set(is_high);
        self.pause();
    }

    fn lower_clock(&mut self) {
        self.scl.set(false);
        self.pause();
    }

    fn raise_clock(&mut self) -> Result<(), ErrorKind> {
        self.scl.set(true);
        let start = self.clock.now();
        while !self.scl.is_high() {
            if self.clock.since(start) > self.ticks(STRETCH_MICROSECONDS) {
                return Err(ErrorKind::Bus);
            }
        }
        self.pause();
        Ok(())
    }

    /// Releases both lines. A device that a reset has interrupted may still hold the data line for
    /// the rest of its byte, so it is given up to nine clocks, and then a stop.
    fn free(&mut self) -> Result<(), ErrorKind> {
        self.set_data(true);
        self.raise_clock()?;
        if self.sda.is_high() {
            return Ok(());
        }
        for _ in 0..9 {
            self.lower_clock();
            self.raise_clock()?;
            if self.sda.is_high() {
                // The clock stays high, since the device would take another bit from a low one.
                return self.stop();
            }
        }
        Err(ErrorKind::Bus)
    }

    /// Data that falls while the clock is high starts a transfer.
    fn start(&mut self) -> Result<(), ErrorKind> {
        self.free()?;
        self.set_data(false);
        self.lower_clock();
        Ok(())
    }

    /// Data that rises while the clock is high stops it.
    fn stop(&mut self) -> Result<(), ErrorKind> {
        self.set_data(false);
        let result = self.raise_clock();
        self.set_data(true);
        result
    }

    /// Sends a bit and returns the line's level. Sending 1 lets the other side speak.
    fn exchange_bit(&mut self, bit: bool) -> Result<bool, ErrorKind> {
        self.set_data(bit);
        self.raise_clock()?;
        let level = self.sda.is_high();
        self.lower_clock();
        Ok(level)
    }

    fn exchange(&mut self, byte: u8) -> Result<u8, ErrorKind> {
        (0..8).rev().try_fold(0, |found, bit| {
            Ok(found << 1 | u8::from(self.exchange_bit(byte >> bit & 1 == 1)?))
        })
    }

    fn send(&mut self, byte: u8) -> Result<(), ErrorKind> {
        self.exchange(byte)?;
        match self.exchange_bit(true)? {
            false => Ok(()),
            true => Err(ErrorKind::NoAcknowledge(NoAcknowledgeSource::Unknown)),
        }
    }

    /// Runs operations of one kind, which share a start and an address.
    fn transfer(&mut self, address: u8, run: &mut [Operation<'_>]) -> Result<(), ErrorKind> {
        self.start()?;
        self.send(address << 1 | u8::from(run.iter().any(is_read)))?;
        let mut has_read = false;
        for operation in run {
            match operation {
                Operation::Write(bytes) => bytes.iter().try_for_each(|&byte| self.send(byte))?,
                Operation::Read(bytes) => {
                    for byte in bytes.iter_mut() {
                        // Acknowledging the byte before asks for this one.
                        if core::mem::replace(&mut has_read, true) {
                            self.exchange_bit(false)?;
                        }
                        *byte = self.exchange(0xff)?;
                    }
                }
            }
        }
        if has_read {
            self.exchange_bit(true)?;
        }
        Ok(())
    }
}

fn is_read(operation: &Operation<'_>) -> bool {
    matches!(operation, Operation::Read(_))
}

impl<L, C> ErrorType for SoftwareI2c<L, C> {
    type Error = ErrorKind;
}

impl<L: Line, C: Clock> I2c for SoftwareI2c<L, C> {
    fn transaction(&mut self, address: u8, steps: &mut [Operation<'_>]) -> Result<(), ErrorKind> {
        let mut runs = steps.chunk_by_mut(|one, next| is_read(one) == is_read(next));
        let result = runs.try_for_each(|run| self.transfer(address, run));
        // A stop has no effect on a bus that is stuck, and would double the wait.
        if result == Err(ErrorKind::Bus) { result } else { result.and(self.stop()) }
    }
}
