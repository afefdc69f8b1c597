//! Talks to Arbusto's firmware, in QEMU or on a board's serial port.
//!
//! ```no_run
//! use arbusto::device::{self, Script};
//! use arbusto::table::{Labels, Rows};
//! use arbusto::{ModelFile, Silent};
//!
//! let file = ModelFile::open("digits.arb")?;
//! let (reading, labels) = Default::default();
//! let mut rows = Rows::open(&["test.csv"], &file, &reading, &labels, Labels::Optional, &Silent)?;
//! let script = Script::read(&file, &mut rows)?;
//!
//! let replay = device::emulate(device::board("microbit")?, &file, &script, &Silent)?;
//! assert_eq!(replay.mismatches, 0);
//! # Ok::<(), arbusto::Error>(())
//! ```

mod connection;
mod emulate;
mod emulator;
mod image;
mod line;
mod live;
#[cfg(feature = "serial")]
#[cfg_attr(not(feature = "cli"), allow(dead_code, reason = "the command finds the port"))]
mod port;
mod push;
mod qemu;
mod recording;
mod refusal;
mod replay;
mod script;
#[cfg(all(feature = "cli", feature = "serial"))]
pub(crate) mod text;
mod transport;

pub use arbusto_protocol::board::{BOARDS, Board};
pub use connection::Device;
pub use emulate::emulate;
pub use emulator::Emulator;
pub use image::{Segment, firmware, segments};
pub use live::{Event, SensorStream};
pub use qemu::Qemu;
pub use recording::Recording;
pub use replay::{Mismatch, Replay};
pub use script::Script;
#[cfg(all(feature = "cli", feature = "serial"))]
pub(crate) use {port::find_port, recording::AXES};

use crate::{Error, Result};

/// The board with this name.
pub fn board(name: &str) -> Result<&'static Board> {
    Board::named(name).ok_or_else(|| {
        let names: Vec<_> = BOARDS.iter().map(|board| board.name).collect();
        Error::Options(format!("there is no board {name:?}; choose from {}", names.join(", ")))
    })
}
