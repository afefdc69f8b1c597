//! What a single cell holds: a number, a name or nothing.

mod missing;
mod number;
pub mod spelling;
mod unquoted;
pub mod words;

pub use missing::Missing;
pub use number::{Key, Notation, is_number};
pub use unquoted::{Cell, fold, text, unpadded, unquote};
