//! The firmware library on simulated parts: flash that loses power, a bad line, a failing sensor.

mod flash;
mod noise;
mod power_cuts;
mod sensor;
mod simulation;
