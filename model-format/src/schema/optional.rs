//! The stages that a model may have beside its scorer.

use serde::ser::SerializeTuple;
use serde::{Deserialize, Serialize, Serializer};

use super::centres::Centres;

/// The optional stages of a model.
///
/// In a file they follow the other parts. Each that is present is its number and then its fields,
/// in ascending order of number, so a stage adds no byte to a model that lacks it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Optional<'a> {
    /// Makes the answer "unknown" for a row that is unlike the training data.
    pub guard: Option<Guard<'a>>,
    /// Turns the answers for a stream's windows into events.
    pub events: Option<EventRule>,
    /// Applies the minimum confidence to integer scores, without computing a probability.
    pub confidence: Option<Confidence>,
}

impl Optional<'_> {
    /// No stage at all.
    pub const NONE: Self = Self { guard: None, events: None, confidence: None };
}

impl Serialize for Optional<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // postcard writes no length before a tuple.
        let mut stages = serializer.serialize_tuple(0)?;
        if let Some(guard) = &self.guard {
            stages.serialize_element(&(Guard::NUMBER, guard))?;
        }
        if let Some(events) = &self.events {
            stages.serialize_element(&(EventRule::NUMBER, events))?;
        }
        if let Some(confidence) = &self.confidence {
            stages.serialize_element(&(Confidence::NUMBER, confidence))?;
        }
        stages.end()
    }
}

/// Refuses the rows that are far from all of its centres.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Guard<'a> {
    /// A [`NarrowKey`](crate::record::NarrowKey) for each of its own keys, which saturate at
    /// [`Centres::KEY_LIMIT`].
    pub keys: &'a [u8],
    /// Where the training rows lay.
    #[serde(borrow)]
    pub centres: Centres<'a>,
    /// A row is refused if its distance from the nearest centre is above this.
    pub threshold: i32,
}

impl Guard<'_> {
    /// Its number among the optional stages.
    pub(crate) const NUMBER: u8 = 0;
}

/// When an event starts and ends; see [`event`](crate::event).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EventRule {
    /// The class of nothing, which is never an event.
    pub background: u16,
    /// An event starts when its class leads all other answers by this many windows.
    pub start: u8,
    /// It ends after this many windows in a row without its class. Until then no other starts.
    pub end: u8,
}

impl EventRule {
    /// Its number among the optional stages.
    pub(crate) const NUMBER: u8 = 1;
}

/// When integer scores are too close for an answer. The writer works it out from the minimum
/// confidence, so that a model links no floating-point code for that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Confidence {
    /// The answer is "unknown" if the highest score is in this range, both ends included.
    Range {
        /// The least score without an answer.
        first: i32,
        /// The greatest.
        last: i32,
    },
    /// The answer is "unknown" if the weights of a softmax add up to more than `most`. The highest
    /// score has a weight of [`Confidence::UNIT`], which halves as a score falls behind.
    Softmax {
        /// A score counts as at most this far behind.
        far: u32,
        /// That difference is divided by this power of two.
        shift: u8,
        /// Times this, it is the number of halvings, with [`Confidence::FRACTION_BITS`].
        rate: u32,
        /// The greatest sum of weights that still has an answer.
        most: u32,
    },
}

impl Confidence {
    /// Its number among the optional stages.
    pub(crate) const NUMBER: u8 = 2;
    /// The weight of the highest score, before it is rounded up by one like every other.
    pub const UNIT: u32 = 1 << 24;
    /// The bits after the point in a number of halvings.
    pub const FRACTION_BITS: u32 = 27;
}
