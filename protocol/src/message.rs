//! What the host asks and the device answers.
//!
//! postcard encodes these types in the order in which they are declared, so this file is part of
//! the protocol. The host sends one request and waits for its last reply: a device cannot listen
//! while it writes flash.

use arbusto_model::{LoadErrorKind, Prediction};
use serde::{Deserialize, Serialize};

/// The version of this protocol.
pub const VERSION: u8 = 1;

/// The most bytes that one request carries.
pub const CHUNK_BYTES: usize = 512;

/// The longest frame of a request: a chunk, its fields, the CRC and the cost of COBS.
pub const REQUEST_BYTES: usize = CHUNK_BYTES + 32;

/// One reading of a sensor's x, y and z.
pub type Reading = [i16; 3];

/// From the host to the device. Every request ends the stream that an earlier one started.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Request<'a> {
    /// Asks for [`Reply::Status`].
    Hello,
    /// Starts to replace the model, giving up any earlier attempt.
    Begin {
        /// The bytes that will follow.
        length: u32,
    },
    /// The next bytes for the idle slot. Repeating them is harmless.
    Write {
        /// How many came before them.
        offset: u32,
        /// A multiple of [`ALIGNMENT`](crate::slot::ALIGNMENT), unless they are the last.
        bytes: &'a [u8],
    },
    /// Checks what was written and, if it is a model that can run, switches to it.
    Commit,
    /// Asks for a chunk of the active slot's [`Reply::Content`].
    Read {
        /// Where the chunk starts.
        offset: u32,
    },
    /// Rows or samples: little-endian values, cut anywhere. The device sends a [`Reply::Outcome`]
    /// for each prediction that they complete, and then [`Reply::Done`].
    Feed {
        /// How many bytes of the recording came before; 0 starts a new one.
        offset: u32,
        /// The next bytes.
        bytes: &'a [u8],
    },
    /// Starts a stream of [`Reply::Sample`].
    Record {
        /// Samples in 1000 seconds.
        millihertz: u32,
    },
    /// Starts a stream of [`Reply::Decision`], after [`Reply::Live`].
    Monitor,
    /// [`Request::Feed`] for bytes that lie in the active slot. An emulator can be given them there
    /// far faster than through its UART.
    FeedStored {
        /// How many bytes of the recording came before; 0 starts a new one.
        offset: u32,
        /// Where the next bytes are in the slot's content.
        start: u32,
        /// How many there are.
        length: u16,
    },
}

/// From the device to the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reply<'a> {
    /// What the device is and holds. It is also sent unasked, once after each reset.
    Status(#[serde(borrow)] Status<'a>),
    /// The request was carried out.
    Done,
    /// The request was not carried out.
    Refused(Refusal),
    /// Part of the active slot; empty past its end.
    Content(&'a [u8]),
    /// A prediction for what was fed.
    Outcome(#[serde(borrow)] Outcome<'a>),
    /// Live predictions will follow.
    Live {
        /// The longest that one should take.
        milliseconds: u32,
    },
    /// The sensor was read.
    Sample {
        /// The sample periods since the stream began. A gap is a dropped sample.
        index: u32,
        /// What it gave, or `None` if it failed.
        reading: Option<Reading>,
    },
    /// A live prediction. Failed readings are reported between them, as samples.
    Decision(Decision),
}

/// What a device is and holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Status<'a> {
    /// Its [`VERSION`].
    pub version: u8,
    /// The name of its board.
    pub board: &'a str,
    /// Its memory and timing.
    pub limits: Limits,
    /// The active model.
    pub model: Option<Fingerprint>,
}

/// The memory and the timing of a board.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// The most that can be pushed.
    pub slot_bytes: u32,
    /// The RAM for a model's [`Layout`](crate::memory::Layout).
    pub work_bytes: u32,
    /// The ticks of its clock in a second, on real hardware.
    pub tick_hertz: u32,
    /// The longest that erasing and writing one chunk can take.
    pub write_milliseconds: u32,
}

/// The length and the checksum that identify a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    /// The length of its device section.
    pub length: u32,
    /// The CRC with which that ends.
    pub crc: u32,
}

/// A prediction, and what it cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcome<'a> {
    /// How many outcomes came before it for the same request.
    pub index: u16,
    /// The result of the timed call.
    pub answer: PredictionBits,
    /// The cost of that call and, for a window, of those since the previous outcome.
    pub cost: CallCost,
    /// A little-endian `f32` for each class, from a second call. An anomaly detector gives its
    /// score and its furthest column instead, each as an `i32`.
    pub probabilities: &'a [u8],
    /// A little-endian `i16` for each feature of a window; empty for other models.
    pub features: &'a [u8],
}

/// A [`Prediction`] that compares bit for bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PredictionBits {
    /// The index of a class.
    Class(u16),
    /// No class is likely enough.
    Unknown,
    /// The bits of a regression value.
    Value(u32),
    /// The index of a class, of which an event starts.
    Event(u16),
    /// Live, a model of events gives this for every window that starts none.
    NoEvent,
    /// Live, an anomaly detector gives this in place of its class.
    Detection {
        /// Whether the window is an anomaly.
        is_anomaly: bool,
        /// The feature that is furthest from normal.
        furthest: u16,
    },
}

/// The time, instructions and stack that one or more calls of the evaluator took.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CallCost {
    /// Ticks of the board's clock.
    pub ticks: u64,
    /// The instructions. The count is right only in QEMU, where each takes the same time.
    pub instructions: u64,
    /// The deepest that the stack was written.
    pub stack_bytes: u32,
}

/// A prediction from the board's own sensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Decision {
    /// The index of the window's last sample.
    pub index: u32,
    /// The prediction.
    pub answer: PredictionBits,
    /// The bits of the class's probability or, without a class, of the highest one. With a
    /// [`PredictionBits::Detection`] it is the score.
    pub probability: u32,
    /// The samples that were dropped since the stream began. Each gap starts a new window.
    pub dropped: u32,
}

/// Why a request was not carried out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Refusal {
    /// No slot holds a valid model.
    NoModel,
    /// The request does not follow from those before it.
    OutOfOrder,
    /// The model is larger than a slot.
    TooLarge,
    /// The active model fills both slots.
    NoIdleSlot,
    /// The flash reported an error, or does not hold what was written.
    Flash,
    /// What was written is not a model.
    Invalid(LoadErrorKind),
    /// The model needs more RAM than there is.
    Memory,
    /// The board has no sensor.
    NoSensor,
    /// The model takes rows of features, not samples.
    NoWindow,
    /// The model takes samples with this many axes, and the sensor gives three.
    Axes(u8),
    /// The model's axes are not named as an x, a y and a z.
    AxisNames,
    /// The model's range is too narrow for the sensor's readings, so it has learned another unit.
    Unit,
    /// The model takes `u8` samples, which cannot hold the sensor's.
    SampleType,
    /// The model does not say at what rate it was sampled.
    NoRate,
    /// The sensor cannot be read at this rate.
    Rate {
        /// The rate that was needed.
        millihertz: u32,
        /// The highest that is possible.
        highest: u32,
    },
}

/// The lowest rate at which a sensor is read.
pub const LOWEST_MILLIHERTZ: u32 = 100;

impl Fingerprint {
    /// The fingerprint of the model at the start of `bytes`, which have already been checked.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        arbusto_model::file::fingerprint(bytes).map(|(length, crc)| Self { length, crc })
    }
}

impl From<Prediction> for PredictionBits {
    fn from(prediction: Prediction) -> Self {
        match prediction {
            Prediction::Class(class) => Self::Class(class),
            Prediction::Unknown => Self::Unknown,
            Prediction::Value(value) => Self::Value(value.to_bits()),
        }
    }
}

impl From<PredictionBits> for Prediction {
    fn from(answer: PredictionBits) -> Self {
        match answer {
            PredictionBits::Class(class) | PredictionBits::Event(class) => Self::Class(class),
            PredictionBits::Unknown | PredictionBits::NoEvent => Self::Unknown,
            PredictionBits::Detection { is_anomaly, .. } => Self::Class(is_anomaly.into()),
            PredictionBits::Value(bits) => Self::Value(f32::from_bits(bits)),
        }
    }
}
