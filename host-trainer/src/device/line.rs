//! The bytes to and from a device, whatever carries them.

use std::io::{self, ErrorKind, Read, Write};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

/// The most bytes that one read takes.
pub const READ_BYTES: usize = 4096;

/// How many reads may wait to be taken.
const QUEUED_READS: usize = 4096;

/// A serial line. An error means that it is lost.
pub trait Line: Send {
    /// Sends bytes, or those of them that the line takes in time.
    fn send(&mut self, bytes: &[u8]) -> io::Result<()>;

    /// The next bytes, or none if none come within `time`.
    fn receive(&mut self, time: Duration) -> io::Result<Vec<u8>>;
}

/// [`Line::send`] for a writer that may time out.
pub fn write_in_time(writer: &mut dyn Write, bytes: &[u8]) -> io::Result<()> {
    match writer.write_all(bytes) {
        // A line that takes nothing is one more way of not answering.
        Err(error) if error.kind() == ErrorKind::TimedOut => Ok(()),
        result => result,
    }
}

/// [`Line::receive`] for a reader that may time out.
pub fn read_in_time(reader: &mut dyn Read) -> io::Result<Vec<u8>> {
    let mut buffer = [0; READ_BYTES];
    match reader.read(&mut buffer) {
        Ok(0) => Err(ErrorKind::UnexpectedEof.into()),
        Ok(count) => Ok(buffer[..count].to_vec()),
        Err(error) if matches!(error.kind(), ErrorKind::TimedOut | ErrorKind::Interrupted) => {
            Ok(Vec::new())
        }
        Err(error) => Err(error),
    }
}

/// A line whose reader may block for ever, and so has a thread of its own.
pub struct Threaded {
    writer: Box<dyn Write + Send>,
    reads: Receiver<Vec<u8>>,
    /// The thread ends when it sees that this is gone.
    _alive: Arc<()>,
}

impl Threaded {
    pub fn new(
        mut reader: impl Read + Send + 'static,
        writer: impl Write + Send + 'static,
    ) -> Self {
        let ((sender, reads), alive) = (mpsc::sync_channel(QUEUED_READS), Arc::new(()));
        let line = Arc::downgrade(&alive);
        std::thread::spawn(move || {
            while line.strong_count() > 0
                && read_in_time(&mut reader).is_ok_and(|bytes| sender.send(bytes).is_ok())
            {
            }
        });
        Self { writer: Box::new(writer), reads, _alive: alive }
    }
}

impl Line for Threaded {
    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        write_in_time(&mut self.writer, bytes)
    }

    fn receive(&mut self, time: Duration) -> io::Result<Vec<u8>> {
        match self.reads.recv_timeout(time) {
            Ok(bytes) => Ok(bytes),
            Err(RecvTimeoutError::Timeout) => Ok(Vec::new()),
            Err(RecvTimeoutError::Disconnected) => Err(ErrorKind::UnexpectedEof.into()),
        }
    }
}
