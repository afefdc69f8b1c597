//! The accelerometer of the micro:bit v2.

use arbusto_protocol::message::Reading;
use embedded_hal::delay::DelayNs;
use embedded_hal::i2c::I2c;
use lsm303agr::interface::I2cInterface;
use lsm303agr::mode::MagOneShot;
use lsm303agr::{AccelMode, AccelOutputDataRate, AccelScale, Lsm303agr};

use super::interface::{Fault, Sensor};

/// Reads acceleration in mg, up to 8 g: a shaken hand passes 4 g. The axes are the chip's own, as
/// other drivers give them. MakeCode and MicroPython negate y.
pub struct Lsm303agrAccelerometer<I>(Lsm303agr<I2cInterface<I>, MagOneShot>);

impl<I: I2c> Lsm303agrAccelerometer<I> {
    /// The sensor on `bus`.
    pub fn new(bus: I) -> Self {
        Self(Lsm303agr::new_with_i2c(bus))
    }
}

impl<I: I2c> Sensor for Lsm303agrAccelerometer<I> {
    /// Reading a sample at 100 kHz and sending it take about 3 ms of the 5 in a period.
    const HIGHEST_MILLIHERTZ: Option<u32> = Some(200_000);

    fn start(&mut self, millihertz: u32, delay: &mut impl DelayNs) -> Result<(), Fault> {
        // Its own clock drifts against ours. At twice the rate, no reading is given twice.
        let (rate, hertz) = match millihertz {
            ..=50_000 => (AccelOutputDataRate::Hz100, 100),
            50_001..=100_000 => (AccelOutputDataRate::Hz200, 200),
            _ => (AccelOutputDataRate::Hz400, 400),
        };
        let sensor = &mut self.0;
        if !sensor.accelerometer_id().is_ok_and(|id| id.is_correct()) {
            return Err(Fault);
        }
        sensor.init().map_err(|_| Fault)?;
        sensor.set_accel_scale(AccelScale::G8).map_err(|_| Fault)?;
        sensor.set_accel_mode_and_odr(delay, AccelMode::HighResolution, rate).map_err(|_| Fault)?;
        // The readings settle in seven periods. The driver waits a thousandth of that.
        delay.delay_ms(7000 / hertz + 1);
        Ok(())
    }

    fn read(&mut self) -> Result<Reading, Fault> {
        let (x, y, z) = self.0.acceleration().map_err(|_| Fault)?.xyz_mg();
        Ok([x, y, z].map(|milli_g| milli_g as i16))
    }
}
