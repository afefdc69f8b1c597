//! Frames to and from a device, with a deadline on everything that is awaited.

use std::io::{ErrorKind, Read, Write};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::Instant;

use arbusto_protocol::frame;
use arbusto_protocol::message::{Reply, Request};

use super::emulator::Emulator;
use crate::{Error, Result};

/// More than an outcome with the most classes and features. Anything longer is noise.
const LONGEST_FRAME: usize = 1 << 19;

/// How many frames may wait to be taken.
const QUEUED_FRAMES: usize = 4096;

pub struct Transport {
    /// What is at the other end, for messages.
    pub name: String,
    writer: Box<dyn Write + Send>,
    frames: Receiver<Frame>,
    /// The reading thread ends when it sees that this is gone.
    _alive: Arc<()>,
    emulator: Option<Emulator>,
}

/// An intact frame from the device.
pub struct Frame(Vec<u8>);

impl Frame {
    /// Its tag and its message, unless that is not one of this protocol's.
    pub fn reply(&self) -> Option<(u16, Reply<'_>)> {
        frame::parse(&self.0)
    }
}

impl Transport {
    pub fn new(
        name: String,
        reader: impl Read + Send + 'static,
        writer: impl Write + Send + 'static,
        emulator: Option<Emulator>,
    ) -> Self {
        let (sender, frames) = mpsc::sync_channel(QUEUED_FRAMES);
        let alive = Arc::new(());
        let transport = Arc::downgrade(&alive);
        std::thread::spawn(move || read_frames(reader, &sender, || transport.strong_count() > 0));
        Self { name, writer: Box::new(writer), frames, _alive: alive, emulator }
    }

    pub fn is_emulated(&self) -> bool {
        self.emulator.is_some()
    }

    pub fn send(&mut self, tag: u16, request: &Request<'_>) -> Result<()> {
        // The first byte ends any half frame that the device is holding.
        let mut line = vec![frame::END];
        frame::send(tag, request, |byte| line.push(byte));
        match self.writer.write_all(&line) {
            // A line that takes nothing is one more way of not answering.
            Err(error) if error.kind() != ErrorKind::TimedOut => Err(self.lost()),
            _ => Ok(()),
        }
    }

    /// The next frame, or `None` if there is none by the deadline.
    pub fn receive(&mut self, deadline: Instant) -> Result<Option<Frame>> {
        // Once the time is up, a stream of frames must not keep the caller waiting.
        let Some(time) = deadline.checked_duration_since(Instant::now()) else { return Ok(None) };
        match self.frames.recv_timeout(time) {
            Ok(frame) => Ok(Some(frame)),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => Err(self.lost()),
        }
    }

    fn lost(&mut self) -> Error {
        Error::Device(match &mut self.emulator {
            Some(emulator) => emulator.explain_end(),
            None => format!("the connection to {} was lost: is it still plugged in?", self.name),
        })
    }
}

fn read_frames(mut reader: impl Read, frames: &SyncSender<Frame>, is_wanted: impl Fn() -> bool) {
    let (mut buffer, mut body) = ([0; 4096], Vec::new());
    while is_wanted() {
        let count = match reader.read(&mut buffer) {
            Ok(count @ 1..) => count,
            Err(error) if matches!(error.kind(), ErrorKind::TimedOut | ErrorKind::Interrupted) => 0,
            _ => return,
        };
        for &byte in &buffer[..count] {
            if byte == frame::END {
                let frame = frame::unpack(&mut body).map(|length| Frame(body[..length].to_vec()));
                if frame.is_some_and(|frame| frames.send(frame).is_err()) {
                    return;
                }
                body.clear();
            } else if body.len() < LONGEST_FRAME {
                body.push(byte);
            }
        }
    }
}
