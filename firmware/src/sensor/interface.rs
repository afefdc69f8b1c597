//! What the firmware asks of a sensor.

use arbusto_protocol::message::Reading;
use embedded_hal::delay::DelayNs;

/// The sensor did not answer, or not as it should.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault;

/// A sensor with three axes. The firmware's clock decides when it is read.
pub trait Sensor {
    /// The most readings that it can give in 1000 seconds; `None` if there is no sensor.
    const HIGHEST_MILLIHERTZ: Option<u32>;

    /// Sets it up to be read at this rate. This is called again after every fault.
    fn start(&mut self, millihertz: u32, delay: &mut impl DelayNs) -> Result<(), Fault>;

    /// Its latest measurement.
    fn read(&mut self) -> Result<Reading, Fault>;
}

/// For a board without a sensor.
pub struct NoSensor;

impl Sensor for NoSensor {
    const HIGHEST_MILLIHERTZ: Option<u32> = None;

    fn start(&mut self, _: u32, _: &mut impl DelayNs) -> Result<(), Fault> {
        Err(Fault)
    }

    fn read(&mut self) -> Result<Reading, Fault> {
        Err(Fault)
    }
}
