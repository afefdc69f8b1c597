//! How good a model's answers are. A [`Tally`] takes one row at a time, so a file of any length
//! can be scored.

mod detection;
mod events;
mod files;
mod ranking;
mod rows;
mod tally;
mod text;

pub use crate::dataset::Truth;
pub use detection::Detection;
pub(crate) use detection::rarer_class;
pub(crate) use events::Matcher;
pub use events::{EventCounts, EventTally};
pub use files::evaluate;
pub(crate) use files::evaluate_with;
pub use ranking::Curve;
pub(crate) use ranking::{CERTAIN, area, log_odds};
pub(crate) use rows::for_each_row;
pub use tally::{ClassTally, Tally};
pub(crate) use text::{name, validation};
