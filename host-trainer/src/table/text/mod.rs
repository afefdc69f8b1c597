//! From bytes to records of cells.

mod chunks;
mod monitor;
mod records;

pub use chunks::{Bytes, Chunk, Text, lines, next_line};
pub use monitor::{is_banner, is_comment, stamp};
pub use records::{Record, Records};
