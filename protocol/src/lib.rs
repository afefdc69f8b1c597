//! What Arbusto's host and firmware share: [`message`]s in [`frame`]s, the header of a model's
//! [`slot`], the [`memory`] that a model needs, and the table of [`board`]s.
//!
//! ```
//! use arbusto_protocol::{frame, message::Request};
//!
//! let mut line = Vec::new();
//! frame::send(7, &Request::Hello, |byte| line.push(byte));
//!
//! let (end, body) = line.split_last_mut().unwrap();
//! assert_eq!(*end, frame::END);
//! let length = frame::unpack(body).unwrap();
//! assert_eq!(frame::parse(&body[..length]), Some((7, Request::Hello)));
//! ```
#![no_std]
#![forbid(unsafe_code)]

pub mod board;
pub mod frame;
pub mod memory;
pub mod message;
pub mod slot;

/// The speed of every board's serial line, with 8 data bits, no parity and one stop bit.
pub const BAUD: u32 = 115_200;

/// CRC-32 as zlib computes it. With a table, a 16 MHz core stays well ahead of the line.
static CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);
