//! Reads a sensor at a steady rate.

use arbusto_model::{InputType, Model};
use arbusto_protocol::message::{LOWEST_MILLIHERTZ, Reading, Refusal};

use crate::clock::{Clock, Delay};
use crate::sensor::Sensor;

/// Gravity or the Earth's field alone gives a sensor's axes readings beyond this. A model whose
/// range ends sooner has learned another unit, such as g or m/s².
const LEAST_RANGE: f32 = 257.0;

/// A sensor, and the schedule on which it is read.
pub struct Sampler<X> {
    sensor: X,
    tick_hertz: u32,
    /// Whether the sensor has ever answered.
    has_worked: bool,
    /// Whether it has been set up since the stream began or it last failed.
    is_running: bool,
    millihertz: u32,
    last_poll: u32,
    /// The ticks since the last period began, times `millihertz`, so that no rounding builds up.
    phase: u64,
    next_index: u32,
}

/// What the sensor gave in one sample period.
pub struct Period {
    /// The periods before it.
    pub index: u32,
    /// How many periods just before it passed without a reading.
    pub skipped: u32,
    /// `None` if the sensor failed.
    pub reading: Option<Reading>,
}

impl<X: Sensor> Sampler<X> {
    pub fn new(sensor: X, tick_hertz: u32) -> Self {
        Self {
            sensor,
            tick_hertz,
            has_worked: false,
            is_running: false,
            millihertz: 0,
            last_poll: 0,
            phase: 0,
            next_index: 0,
        }
    }

    pub fn has_worked(&self) -> bool {
        self.has_worked
    }

    /// The rate at which to sample for `model`, if the sensor can supply its samples.
    pub fn rate_for(&self, model: &Model<'_>) -> Result<u32, Refusal> {
        X::HIGHEST_MILLIHERTZ.ok_or(Refusal::NoSensor)?;
        let window = model.window().ok_or(Refusal::NoWindow)?;
        let is_too_narrow = |axis| window.scale(axis).is_some_and(|it| it.lies_within(LEAST_RANGE));
        Err(match window.input {
            _ if window.axes != 3 => Refusal::Axes(window.axes),
            _ if window.triples.is_empty() => Refusal::AxisNames,
            InputType::U8 => Refusal::SampleType,
            InputType::F32 if (0..3).all(is_too_narrow) => Refusal::Unit,
            _ if window.millihertz == 0 => Refusal::NoRate,
            _ => return Self::check_rate(window.millihertz),
        })
    }

    /// Begins a stream. A sensor that fails now is tried again in each period.
    pub fn start(&mut self, clock: &mut impl Clock, millihertz: u32) -> Result<(), Refusal> {
        self.millihertz = Self::check_rate(millihertz)?;
        self.set_up(clock);
        (self.last_poll, self.phase, self.next_index) = (clock.now(), 0, 0);
        Ok(())
    }

    /// Reads the sensor if a new period has begun.
    pub fn poll(&mut self, clock: &mut impl Clock) -> Option<Period> {
        let ticks = clock.since(self.last_poll);
        self.last_poll = self.last_poll.wrapping_add(ticks);
        self.phase += u64::from(ticks) * u64::from(self.millihertz);
        let period = u64::from(self.tick_hertz) * 1000;
        let skipped = (self.phase.checked_sub(period)? / period) as u32;
        self.phase %= period;
        let index = self.next_index.wrapping_add(skipped);
        self.next_index = index.wrapping_add(1);

        let reading = if self.is_running { self.sensor.read().ok() } else { None };
        if reading.is_none() {
            // It may have lost power, and its settings with it.
            self.set_up(clock);
        }
        Some(Period { index, skipped, reading })
    }

    fn set_up(&mut self, clock: &mut impl Clock) {
        let mut delay = Delay { clock, hertz: self.tick_hertz };
        self.is_running = self.sensor.start(self.millihertz, &mut delay).is_ok();
        self.has_worked |= self.is_running;
    }

    fn check_rate(millihertz: u32) -> Result<u32, Refusal> {
        let highest = X::HIGHEST_MILLIHERTZ.ok_or(Refusal::NoSensor)?;
        let is_possible = (LOWEST_MILLIHERTZ..=highest).contains(&millihertz);
        if is_possible { Ok(millihertz) } else { Err(Refusal::Rate { millihertz, highest }) }
    }
}
