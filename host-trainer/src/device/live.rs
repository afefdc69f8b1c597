//! Streams from a board's own sensor.

use std::time::{Duration, Instant};

use arbusto_model::about::About;
use arbusto_model::{Anomaly, Prediction};
use arbusto_protocol::frame::UNASKED;
use arbusto_protocol::message::{Decision, PredictionBits, Reading, Reply, Request};

use super::connection::{ATTEMPTS, Device, TIMEOUT};
use crate::{Error, ModelFile, Result};

/// A sensor that fails for this long without a break is given up.
const LONGEST_FAULT: Duration = Duration::from_secs(5);

/// Something that happened at the sensor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    /// It was read.
    Sample {
        /// Its x, y and z.
        reading: Reading,
        /// The samples just before this one that the sensor, the board or the line has lost.
        dropped: u32,
    },
    /// A window was classified or, for a model of events, an event has started.
    Decision {
        /// The number of its last sample, from 0.
        index: u32,
        /// The answer.
        prediction: Prediction,
        /// The probability of the class or, without one, the highest.
        probability: f32,
        /// The samples that were lost since the previous decision.
        dropped: u32,
    },
    /// A model of events has classified a window that starts none.
    NoEvent {
        /// The samples that were lost since the previous window.
        dropped: u32,
    },
    /// An anomaly detector has scored a window.
    Detection {
        /// The number of its last sample, from 0.
        index: u32,
        /// Whether the score is above the threshold.
        is_anomaly: bool,
        /// How far the window is from normal, and in which feature.
        found: Anomaly,
        /// The samples that were lost since the previous window.
        dropped: u32,
    },
    /// It has begun to fail. The board keeps trying.
    Fault,
}

/// Samples or predictions that a device is sending.
pub struct SensorStream<'a> {
    device: &'a mut Device,
    /// How long the device may send nothing before it is asked whether it is still there.
    timeout: Duration,
    last_heard: Instant,
    /// When the sensor began to fail, and the index of its latest failure.
    failing: Option<(Instant, u32)>,
    next_index: u32,
    dropped: u32,
}

impl Device {
    /// Starts a stream of samples.
    pub fn record(&mut self, millihertz: u32) -> Result<SensorStream<'_>> {
        self.command(&Request::Record { millihertz }, TIMEOUT)?;
        Ok(SensorStream::new(self, Duration::from_secs(1000) / millihertz.max(1)))
    }

    /// Starts a stream of predictions.
    pub fn monitor(&mut self) -> Result<SensorStream<'_>> {
        let milliseconds = self.ask(&Request::Monitor, TIMEOUT, |reply| match reply {
            Reply::Live { milliseconds } => Some(milliseconds),
            _ => None,
        })?;
        Ok(SensorStream::new(self, Duration::from_millis(milliseconds.into())))
    }

    /// Its model's labels and axes. They are missing if the slot had no room for them.
    pub fn about(&mut self) -> Result<About> {
        let Some(model) = self.model else { return Ok(About::default()) };
        Ok(About::from_bytes(&self.read_slot(model.length)?).unwrap_or_default())
    }

    /// The whole file of its model, if the slot had room for that.
    pub fn model_file(&mut self) -> Result<Option<ModelFile>> {
        Ok(ModelFile::from_bytes(self.read_slot(0)?).ok())
    }

    /// The content of the active slot from `start` on.
    fn read_slot(&mut self, start: u32) -> Result<Vec<u8>> {
        let mut section = Vec::new();
        while section.len() < self.limits.slot_bytes as usize {
            let offset = start.saturating_add(section.len() as u32);
            let chunk = self.ask(&Request::Read { offset }, TIMEOUT, |reply| match reply {
                Reply::Content(bytes) => Some(bytes.to_vec()),
                _ => None,
            })?;
            if chunk.is_empty() {
                break;
            }
            section.extend(chunk);
        }
        Ok(section)
    }
}

impl<'a> SensorStream<'a> {
    fn new(device: &'a mut Device, interval: Duration) -> Self {
        let (timeout, last_heard) = (2 * interval + TIMEOUT * ATTEMPTS, Instant::now());
        Self { device, timeout, last_heard, failing: None, next_index: 0, dropped: 0 }
    }

    /// The next event, or `None` if there is none within `time`.
    pub fn next(&mut self, time: Duration) -> Result<Option<Event>> {
        let deadline = Instant::now() + time;
        while let Some(frame) = self.device.transport.receive(deadline)? {
            let event = match frame.reply() {
                Some((UNASKED, Reply::Status(_))) => {
                    return Err(Error::Device(format!("{} was reset", self.device.transport.name)));
                }
                Some((tag, reply)) if tag == self.device.tag() => self.handle(reply)?,
                _ => None,
            };
            if event.is_some() {
                return Ok(event);
            }
        }
        if self.last_heard.elapsed() > self.timeout { Err(self.device.silence()) } else { Ok(None) }
    }

    /// Ends the stream. After a while the board goes back to classifying on its own.
    pub fn stop(self) -> Result<()> {
        self.device.refresh()
    }

    fn handle(&mut self, reply: Reply<'_>) -> Result<Option<Event>> {
        self.last_heard = Instant::now();
        let event = match reply {
            Reply::Sample { index, reading: None } => return self.fail(index),
            Reply::Sample { index, reading: Some(reading) } => {
                self.advance(index).map(|dropped| Event::Sample { reading, dropped })
            }
            Reply::Decision(decision) => self.advance(decision.index).map(|_| {
                let before = std::mem::replace(&mut self.dropped, decision.dropped);
                let dropped = decision.dropped.saturating_sub(before);
                let Decision { index, answer, probability, .. } = decision;
                match answer {
                    PredictionBits::NoEvent => Event::NoEvent { dropped },
                    PredictionBits::Detection { is_anomaly, furthest } => {
                        let found = Anomaly { score: probability as i32, furthest };
                        Event::Detection { index, is_anomaly, found, dropped }
                    }
                    _ => {
                        let (prediction, probability) =
                            (answer.into(), f32::from_bits(probability));
                        Event::Decision { index, prediction, probability, dropped }
                    }
                }
            }),
            _ => None,
        };
        self.failing = None;
        Ok(event)
    }

    /// Moves on to the sample `index`. Returns how many it passed, or `None` for a repeat.
    fn advance(&mut self, index: u32) -> Option<u32> {
        let passed = index.checked_sub(self.next_index)?;
        self.next_index = index.saturating_add(1);
        Some(passed)
    }

    fn fail(&mut self, index: u32) -> Result<Option<Event>> {
        // Good samples are not sent between decisions, but they leave a gap in the indices.
        let since = self.failing.filter(|&(_, latest)| index.wrapping_sub(latest) <= 1);
        let event = self.failing.is_none().then_some(Event::Fault);
        let since = since.map_or_else(Instant::now, |(since, _)| since);
        self.failing = Some((since, index));
        if since.elapsed() < LONGEST_FAULT {
            return Ok(event);
        }
        Err(Error::Device(format!(
            "the sensor of {} has not answered for {} seconds: check its wiring",
            self.device.transport.name,
            LONGEST_FAULT.as_secs()
        )))
    }
}
