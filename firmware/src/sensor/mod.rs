//! Three-axis sensors, over `embedded-hal`.

mod interface;
mod lsm303agr;
mod lsm303dlhc;

pub use self::interface::{Fault, NoSensor, Sensor};
pub use self::lsm303agr::Lsm303agrAccelerometer;
pub use self::lsm303dlhc::Lsm303dlhcMagnetometer;
