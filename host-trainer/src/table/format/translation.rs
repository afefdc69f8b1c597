//! Runs a format's translator on a thread of its own, and reads the CSV that it writes.
//!
//! The libraries for JSON and workbooks drive their own loops, so this is what lets them stream.

use std::io::{self, Cursor, Read};
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;

use crate::table::limits;
use crate::table::text::{Text, lines};
use crate::{Error, Result};

/// How a line of a translation starts that stands for a broken record. The cause follows.
pub const BROKEN: &str = "# broken: ";
/// The text that is sent at a time.
const MESSAGE_BYTES: usize = 64 << 10;

/// What a translator returns. The error is shown after the file's name.
pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// A file as CSV, whose lines have the numbers of the file's own lines, rows or samples.
pub struct Translation {
    pub text: Text,
    /// Whether the format names its columns. They are then on line 0.
    pub has_names: bool,
    /// Whether it is a clip of sound.
    pub is_clip: bool,
    /// The sample rate, once the file has stated it.
    pub hertz: Arc<OnceLock<f64>>,
}

impl Translation {
    pub fn start(
        path: PathBuf,
        live: bool,
        has_names: bool,
        translate: impl FnOnce(&mut Writer) -> Outcome + Send + 'static,
    ) -> Result<Self> {
        let ((sender, receiver), hertz) = (sync_channel(4), Arc::default());
        let mut out =
            Writer { sender, text: Vec::new(), awaits_names: has_names, hertz: Arc::clone(&hertz) };
        let work = move || translate(&mut out).and_then(|()| out.flush());
        let thread = std::thread::Builder::new().spawn(work).map_err(Error::io(&path))?;
        let reader = Reader { receiver, message: Cursor::default(), thread: Some(thread) };
        Ok(Self {
            text: Text::new(path, Box::new(reader), u64::from(!has_names), live),
            has_names,
            is_clip: false,
            hertz,
        })
    }
}

/// Where a translator writes.
pub struct Writer {
    sender: SyncSender<Vec<u8>>,
    text: Vec<u8>,
    awaits_names: bool,
    hertz: Arc<OnceLock<f64>>,
}

impl Writer {
    /// Names the columns. Rows that were written earlier have been held back for this.
    pub fn names(&mut self, names: &[impl AsRef<str>]) -> Outcome {
        let rows = std::mem::take(&mut self.text);
        self.awaits_names = false;
        self.row(names)?;
        self.text.extend(rows);
        Ok(())
    }

    /// States the sample rate.
    pub fn rate(&self, hertz: f64) {
        if hertz > 0.0 && hertz.is_finite() {
            self.hertz.get_or_init(|| hertz);
        }
    }

    /// Writes a row. A line break in a cell becomes a space, so that lines keep their numbers.
    pub fn row(&mut self, cells: &[impl AsRef<str>]) -> Outcome {
        if cells.len() > limits::COLUMNS {
            return Err(limits::too_wide().into());
        }
        for (at, cell) in cells.iter().map(AsRef::as_ref).enumerate() {
            self.text.extend((at > 0).then_some(b','));
            let is_plain = |byte: u8| byte.is_ascii_digit() || b"-.".contains(&byte);
            if cell.bytes().all(is_plain) && (cells.len() > 1 || !cell.is_empty()) {
                self.append(cell.as_bytes());
            } else {
                self.append(
                    format!("\"{}\"", cell.replace('"', "\"\"").replace(['\r', '\n'], " "))
                        .as_bytes(),
                );
            }
        }
        self.end_line()
    }

    /// Writes a line in place of a record that cannot be read.
    pub fn broken(&mut self, cause: &str) -> Outcome {
        self.append(format!("{BROKEN}{}", cause.replace('"', "'")).as_bytes());
        self.end_line()
    }

    /// Writes a line that means nothing, in place of one of the file's.
    pub fn comment(&mut self) -> Outcome {
        self.append(b"#");
        self.end_line()
    }

    /// Adds CSV to the current line.
    pub fn append(&mut self, text: &[u8]) {
        self.text.extend_from_slice(text);
    }

    pub fn end_line(&mut self) -> Outcome {
        self.text.push(b'\n');
        if self.awaits_names && self.text.len() > 16 * limits::ROW_BYTES {
            return Err("the names of the columns must come before so many rows".into());
        }
        if self.text.len() >= MESSAGE_BYTES { self.flush() } else { Ok(()) }
    }

    /// Gives each line of `text` to `translate`, and passes on the result as the lines arrive.
    pub fn each_line(
        &mut self,
        mut text: Text,
        mut translate: impl FnMut(&[u8], &mut Self) -> Outcome,
    ) -> Outcome {
        loop {
            let head = text.head()?;
            let (length, last) = (head.text.len(), head.last);
            lines(head.text).try_for_each(|line| translate(line, self))?;
            self.flush()?;
            if last {
                return Ok(());
            }
            text.skip(length);
        }
    }

    fn flush(&mut self) -> Outcome {
        if self.awaits_names || self.text.is_empty() {
            return Ok(());
        }
        Ok(self.sender.send(std::mem::take(&mut self.text))?)
    }
}

struct Reader {
    receiver: Receiver<Vec<u8>>,
    message: Cursor<Vec<u8>>,
    thread: Option<JoinHandle<Outcome>>,
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.message.position() == self.message.get_ref().len() as u64 {
            self.message = Cursor::new(self.receiver.recv().unwrap_or_default());
            // The text ends when the translator does, which may be because it failed.
            if let Some(thread) = self.thread.take_if(|_| self.message.get_ref().is_empty()) {
                thread.join().unwrap_or_else(|_| Err("the file is damaged".into())).map_err(
                    |error| match error.downcast::<Error>().map(|error| *error) {
                        // The reader of this text adds the path again.
                        Ok(Error::Io { source, .. }) => source,
                        Ok(error) => io::Error::other(error),
                        Err(error) => io::Error::other(error),
                    },
                )?;
            }
        }
        self.message.read(buffer)
    }
}
