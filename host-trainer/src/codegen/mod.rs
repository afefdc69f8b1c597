//! Writing C and Rust, whatever the model.
//!
//! In all that is written, `$` stands for the export's name and `$$` for that name in capitals.

mod code;
mod language;

pub use code::{Code, MINUS_INFINITY, Score, Written};
pub use language::{Language, reserved_words, table_text};
