//! Boards that print lines of numbers instead of running Arbusto's firmware.
//!
//! ```text
//! port ─▶ bursts of lines ─▶ listen: a format ─▶ samples, with times and gaps ─▶ [answers]
//! ```

mod answers;
mod bursts;
mod clock;
mod listen;
mod pace;
mod samples;

pub use answers::Answers;
pub use listen::{Connection, PortOptions, parse_seconds};
pub use samples::{Sample, TextBoard};
