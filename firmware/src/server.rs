//! The main loop.
//!
//! A model borrows the flash, so the loop has two phases: [`Server::serve`] holds the model until a
//! request wants to write, and [`Server::store`] writes until a request wants the model.

use arbusto_model::Prediction;
use arbusto_protocol::board::Board;
use arbusto_protocol::frame::{END, UNASKED};
use arbusto_protocol::memory::Layout;
use arbusto_protocol::message::{
    CHUNK_BYTES, Decision, Fingerprint, Limits, PredictionBits, Refusal, Reply, Request, Status,
    VERSION,
};
use bytemuck::cast_slice;
use embedded_hal::digital::OutputPin;

use crate::clock::Clock;
use crate::flash::MappedFlash;
use crate::leds::Leds;
use crate::meter::Meter;
use crate::sampler::{Period, Sampler};
use crate::sensor::Sensor;
use crate::serial::{Inbox, Serial, send};
use crate::session::Session;
use crate::slots::{Active, Slots};

/// After this long without a request, the host is taken to have gone, and live work resumes.
const IDLE_SECONDS: u32 = 5;

/// The parts of a board.
pub struct Firmware<'a, S, C, F, X, P, const N: usize> {
    /// Its entry in the table of boards.
    pub board: &'a Board,
    /// The line to the host.
    pub serial: S,
    /// The clock that times calls and paces the sensor.
    pub clock: C,
    /// The two model slots.
    pub flash: F,
    /// The sensor, or [`NoSensor`](crate::sensor::NoSensor).
    pub sensor: X,
    /// The status and class LEDs.
    pub leds: Leds<P, N>,
    /// The working memory for models.
    pub memory: &'a mut [u32],
}

impl<S: Serial, C: Clock, F: MappedFlash, X: Sensor, P: OutputPin, const N: usize>
    Firmware<'_, S, C, F, X, P, N>
{
    /// Answers requests and, while there are none, classifies the sensor's samples.
    ///
    /// It returns only if the serial line is closed, which on a board it never is.
    pub fn run(self) {
        let Self { board, serial, mut clock, flash, sensor, leds, memory } = self;
        let mut slots = Slots::new(flash);
        let mut inbox = Inbox::default();
        let limits = Limits {
            slot_bytes: slots.capacity() as u32,
            work_bytes: size_of_val(memory) as u32,
            ..board.limits()
        };
        let mut server = Server {
            name: board.name,
            limits,
            meter: Meter::calibrate(&mut clock),
            sampler: Sampler::new(sensor, board.tick_hertz),
            serial,
            clock,
            leds,
            has_announced: false,
        };
        while !server.serial.is_closed() {
            server.serve(&mut inbox, slots.active().as_ref(), memory);
            server.store(&mut inbox, &mut slots);
        }
    }
}

struct Server<'a, S, C, X, P, const N: usize> {
    name: &'a str,
    limits: Limits,
    meter: Meter,
    sampler: Sampler<X>,
    serial: S,
    clock: C,
    leds: Leds<P, N>,
    has_announced: bool,
}

/// What the device does between requests.
enum Activity {
    /// It has done nothing else since this time, because a busy device would miss the host's bytes.
    Listening { since: u32 },
    /// It sends each reading, with the tag of the request.
    Recording { tag: u16 },
    /// It sends each prediction, with the tag of the request and the samples dropped so far.
    Classifying { tag: u16, dropped: u32 },
}

type Loaded<'a> = Result<Session<'a>, Refusal>;

impl<S: Serial, C: Clock, X: Sensor, P: OutputPin, const N: usize> Server<'_, S, C, X, P, N> {
    /// Answers requests until the one in `inbox` is for [`Self::store`].
    #[inline(never)]
    fn serve(&mut self, inbox: &mut Inbox, active: Option<&Active<'_>>, memory: &mut [u32]) {
        let content = active.map_or(&[][..], |active| active.content);
        let model = active.map(|active| &active.model).ok_or(Refusal::NoModel);
        let mut loaded = model.and_then(|model| Session::new(model, self.meter, memory));
        let status = Reply::Status(Status {
            version: VERSION,
            board: self.name,
            limits: self.limits,
            model: Fingerprint::of(content),
        });
        if !core::mem::replace(&mut self.has_announced, true) {
            // This ends whatever the line carried while the board started.
            self.serial.write(END);
            send(&mut self.serial, UNASKED, &status);
        }

        self.leds.show_status(loaded.is_ok());
        let mut activity = self.listen();
        let is_live = self.classify(UNASKED, &mut loaded, &mut activity).is_ok();
        while !self.serial.is_closed() {
            let Some((tag, request)) = inbox.poll(&mut self.serial) else {
                self.work(&mut activity, &mut loaded, is_live);
                continue;
            };
            self.leds.show_status(loaded.is_ok());
            let mut next = None;
            let reply = match request {
                Request::Begin { .. } | Request::Write { .. } | Request::Commit => return,
                Request::Hello => Ok(status),
                Request::Read { offset } => {
                    let rest = content.get(offset as usize..).unwrap_or_default();
                    Ok(Reply::Content(rest.chunks(CHUNK_BYTES).next().unwrap_or_default()))
                }
                Request::Feed { offset, bytes } => self.feed(tag, offset, bytes, &mut loaded),
                Request::FeedStored { offset, start, length } => content
                    .get(start as usize..)
                    .and_then(|rest| rest.get(..length.into()))
                    .ok_or(Refusal::OutOfOrder)
                    .and_then(|bytes| self.feed(tag, offset, bytes, &mut loaded)),
                Request::Record { millihertz } => {
                    self.sampler.start(&mut self.clock, millihertz).map(|()| {
                        next = Some(Activity::Recording { tag });
                        Reply::Done
                    })
                }
                Request::Monitor => {
                    let next = next.insert(self.listen());
                    self.classify(tag, &mut loaded, next)
                }
            };
            send(&mut self.serial, tag, &reply.unwrap_or_else(Reply::Refused));
            inbox.clear();
            activity = next.unwrap_or_else(|| self.listen());
        }
    }

    /// Writes an update until it ends, the host has gone or a request is for [`Self::serve`].
    #[inline(never)]
    fn store(&mut self, inbox: &mut Inbox, slots: &mut Slots<impl MappedFlash>) {
        let mut since = self.clock.now();
        while !self.serial.is_closed() {
            let Some((tag, request)) = inbox.poll(&mut self.serial) else {
                if self.has_waited(since) {
                    return;
                }
                continue;
            };
            let is_last = request == Request::Commit;
            let result = match request {
                Request::Begin { length } => slots.begin(length),
                Request::Write { offset, bytes } => slots.write(offset, bytes),
                Request::Commit => slots.commit(|model| {
                    let fits = Layout::of(model).bytes() <= self.limits.work_bytes.into();
                    if fits { Ok(()) } else { Err(Refusal::Memory) }
                }),
                _ => return,
            };
            send(&mut self.serial, tag, &result.map_or_else(Reply::Refused, |()| Reply::Done));
            inbox.clear();
            if is_last {
                return;
            }
            since = self.clock.now();
        }
    }

    fn listen(&mut self) -> Activity {
        Activity::Listening { since: self.clock.now() }
    }

    /// Whether it is time to go back to the sensor. Without one that works, this sleeps instead.
    fn has_waited(&mut self, since: u32) -> bool {
        if !self.sampler.has_worked() {
            self.serial.wait();
            return false;
        }
        self.clock.since(since) / IDLE_SECONDS > self.limits.tick_hertz
    }

    fn feed(
        &mut self,
        tag: u16,
        offset: u32,
        bytes: &[u8],
        loaded: &mut Loaded<'_>,
    ) -> Result<Reply<'static>, Refusal> {
        let session = loaded.as_mut().map_err(|refusal| *refusal)?;
        session.feed(&mut self.clock, offset, bytes, |outcome| {
            send(&mut self.serial, tag, &Reply::Outcome(outcome));
        })?;
        Ok(Reply::Done)
    }

    /// Starts to classify the sensor's samples, if the model can take them.
    fn classify(
        &mut self,
        tag: u16,
        loaded: &mut Loaded<'_>,
        activity: &mut Activity,
    ) -> Result<Reply<'static>, Refusal> {
        let session = loaded.as_mut().map_err(|refusal| *refusal)?;
        let millihertz = self.sampler.rate_for(session.model())?;
        session.restart();
        self.sampler.start(&mut self.clock, millihertz)?;
        *activity = Activity::Classifying { tag, dropped: 0 };
        let samples = session.model().window().map_or(0, |it| it.length.max(it.hop));
        Ok(Reply::Live { milliseconds: u32::from(samples) * 1_000_000u32.div_ceil(millihertz) })
    }

    /// Does one short step of `activity`.
    fn work(&mut self, activity: &mut Activity, loaded: &mut Loaded<'_>, is_live: bool) {
        match *activity {
            Activity::Listening { .. } if !is_live => self.serial.wait(),
            Activity::Listening { since } => {
                if self.has_waited(since) {
                    // It has succeeded for this model before.
                    let _ = self.classify(UNASKED, loaded, activity);
                }
            }
            Activity::Recording { tag } => {
                if let Some(Period { index, reading, .. }) = self.sampler.poll(&mut self.clock) {
                    send(&mut self.serial, tag, &Reply::Sample { index, reading });
                }
            }
            Activity::Classifying { tag, ref mut dropped } => {
                if let (Some(sample), Ok(session)) = (self.sampler.poll(&mut self.clock), loaded)
                    && let Some(reply) = self.decide(session, sample, dropped)
                {
                    send(&mut self.serial, tag, &reply);
                }
            }
        }
    }

    fn decide(
        &mut self,
        session: &mut Session<'_>,
        Period { index, skipped, reading }: Period,
        dropped: &mut u32,
    ) -> Option<Reply<'static>> {
        let missed = skipped + u32::from(reading.is_none());
        if missed > 0 {
            // The model has never seen a window with a gap in it.
            session.restart();
            *dropped = dropped.saturating_add(missed);
        }
        let Some(reading) = reading else {
            self.leds.show_status(true);
            return Some(Reply::Sample { index, reading: None });
        };

        let is_detector = session.model().anomaly_threshold().is_some();
        let outcome = session.sense(&mut self.clock, reading)?;
        // The bits of probabilities are in the same order as their values.
        let probabilities: &[u32] = cast_slice(outcome.probabilities);
        let (mut answer, classes) = (outcome.answer, probabilities.len());
        let mut shown = Prediction::from(answer).class();
        let probability = match shown {
            Some(class) => probabilities.get(usize::from(class)),
            None => probabilities.iter().max(),
        };
        let mut probability = probability.copied().unwrap_or(0);
        if let (true, &[score, furthest]) = (is_detector, probabilities) {
            let (is_anomaly, furthest) = (shown == Some(1), furthest as u16);
            (answer, probability) = (PredictionBits::Detection { is_anomaly, furthest }, score);
        }
        if session.model().events().is_some() {
            shown = session.current_event();
            if !matches!(answer, PredictionBits::Event(_)) {
                answer = PredictionBits::NoEvent;
            }
        }
        match shown {
            Some(class) => self.leds.show_class(class, classes),
            None => self.leds.show_status(true),
        }
        Some(Reply::Decision(Decision { index, answer, probability, dropped: *dropped }))
    }
}
