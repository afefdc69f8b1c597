//! The one three-axis I2C sensor that QEMU emulates.

use arbusto_protocol::message::Reading;
use embedded_hal::delay::DelayNs;
use embedded_hal::i2c::I2c;

use super::interface::{Fault, Sensor};

const ADDRESS: u8 = 0x1e;
const OUT_X_H: u8 = 0x03;

/// Registers and their values: 220 Hz, ±1.3 gauss, continuous conversion.
const SETTINGS: [[u8; 2]; 3] = [[0x00, 0x1c], [0x01, 0x20], [0x02, 0x00]];

/// Reads the magnetic field in counts: 1100 to a gauss in x and y, and 980 in z.
pub struct Lsm303dlhcMagnetometer<I>(pub I);

impl<I: I2c> Sensor for Lsm303dlhcMagnetometer<I> {
    const HIGHEST_MILLIHERTZ: Option<u32> = Some(220_000);

    fn start(&mut self, _: u32, delay: &mut impl DelayNs) -> Result<(), Fault> {
        for setting in &SETTINGS {
            self.0.write(ADDRESS, setting).map_err(|_| Fault)?;
        }
        // The first conversion takes one period.
        delay.delay_ms(5);
        Ok(())
    }

    fn read(&mut self) -> Result<Reading, Fault> {
        let mut bytes = [[0; 2]; 3];
        self.0.write_read(ADDRESS, &[OUT_X_H], bytes.as_flattened_mut()).map_err(|_| Fault)?;
        let [x, z, y] = bytes.map(i16::from_be_bytes);
        Ok([x, y, z])
    }
}
