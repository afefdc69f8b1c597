//! Requests and replies on a serial line.

use arbusto_protocol::frame;
use arbusto_protocol::message::{REQUEST_BYTES, Reply, Request};

/// A serial line to the host.
pub trait Serial {
    /// The next byte, if one has come. A damaged or overrun byte can simply be left out.
    fn read(&mut self) -> Option<u8>;

    /// Sends a byte, waiting for room.
    fn write(&mut self, byte: u8);

    /// May sleep until a byte comes. It is called only when there is nothing else to do.
    fn wait(&mut self) {}

    /// Whether no byte will ever come again, which ends the firmware. Only simulations say so.
    fn is_closed(&self) -> bool {
        false
    }
}

/// Sends one reply.
#[inline(never)]
pub fn send(serial: &mut impl Serial, tag: u16, reply: &Reply<'_>) {
    frame::send(tag, reply, |byte| serial.write(byte));
}

/// Collects bytes into frames, and keeps an intact one until it is [`Inbox::clear`]ed.
#[derive(Default)]
pub struct Inbox {
    bytes: heapless::Vec<u8, REQUEST_BYTES>,
    complete: bool,
}

impl Inbox {
    /// Takes the bytes that have come. Returns the tag and the request once there is one.
    pub fn poll(&mut self, serial: &mut impl Serial) -> Option<(u16, Request<'_>)> {
        while !self.complete {
            match serial.read()? {
                frame::END => self.end_frame(),
                // An oversized frame loses its tail, and so fails its CRC.
                byte => _ = self.bytes.push(byte),
            }
        }
        parse(&self.bytes)
    }

    /// Forgets the request that has been answered.
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.complete = false;
    }

    fn end_frame(&mut self) {
        let length = frame::unpack(&mut self.bytes).unwrap_or(0);
        self.bytes.truncate(length);
        self.complete = parse(&self.bytes).is_some();
        if !self.complete {
            self.clear();
        }
    }
}

#[inline(never)]
fn parse(body: &[u8]) -> Option<(u16, Request<'_>)> {
    frame::parse(body)
}
