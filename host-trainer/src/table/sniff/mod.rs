//! Tells the layout of delimited text from its first lines.

mod clock;
mod decimal;
mod dialect;
mod header;
mod layout;

pub use clock::Clock;
pub use dialect::{filled, sample_rows};
pub use layout::Layout;
