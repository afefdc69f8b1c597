//! A CSV file that labelled samples are added to.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use arbusto_protocol::message::Reading;

use crate::{Error, Result, output, table};

const HEADER: &str = "x,y,z,label";

/// One more recording at the end of a file.
///
/// What the file holds is never changed, and each sample is written as it comes, so nothing is
/// lost however the recording ends. A blank line separates recordings, and marks each gap in one,
/// so that no window spans it.
#[derive(Debug)]
pub struct Recording {
    path: PathBuf,
    /// The file is made with the first sample.
    file: Option<File>,
    label: String,
    /// What has to come before the next sample.
    prefix: String,
    has_samples: bool,
}

impl Recording {
    /// Prepares to add to `path`. It is an error if that holds anything but recordings.
    pub fn open(path: &Path, label: &str) -> Result<Self> {
        if label.trim().is_empty() || label.contains(char::is_control) {
            return Err(Error::Options("--label must be a word or a few, on one line".to_owned()));
        }
        if table::is_missing_name(label) {
            return Err(Error::Options(format!(
                "--label {label:?} would be read as no label at all"
            )));
        }
        output::refuse_standard_output(path)?;
        output::check(path, [""; 0])?;
        let prefix = match path.metadata() {
            Ok(file) if file.len() > 0 => separator(path)?.to_owned(),
            _ => format!("{HEADER}\n"),
        };
        let label = output::csv_cell(label).into_owned();
        Ok(Self { path: path.to_owned(), file: None, label, prefix, has_samples: false })
    }

    /// Whether the file held earlier recordings.
    pub fn is_appending(&self) -> bool {
        !self.prefix.starts_with(HEADER)
    }

    /// Adds a sample, which follows a gap if samples were `dropped` just before it.
    pub fn add(&mut self, [x, y, z]: Reading, dropped: u32) -> Result<()> {
        let gap = if dropped > 0 && self.has_samples { "\n" } else { "" };
        let prefix = if self.has_samples { gap } else { &self.prefix };
        // One write, so that an interruption leaves no half line.
        let text = format!("{prefix}{x},{y},{z},{}\n", self.label);
        let file = match &mut self.file {
            Some(file) => file,
            None => {
                let file = File::options().create(true).append(true).open(&self.path);
                self.file.insert(file.map_err(Error::io(&self.path))?)
            }
        };
        self.has_samples = true;
        file.write_all(text.as_bytes()).map_err(Error::io(&self.path))
    }
}

/// The text that leaves a blank line after the recordings that a file holds.
fn separator(path: &Path) -> Result<&'static str> {
    let read = || {
        let (mut file, mut header, mut last) = (File::open(path)?, Vec::new(), [0]);
        BufReader::new((&file).take(64)).read_until(b'\n', &mut header)?;
        file.seek(SeekFrom::End(-1))?;
        file.read_exact(&mut last)?;
        Ok((header, last))
    };
    let (header, last) = read().map_err(Error::io(path))?;
    if String::from_utf8_lossy(&header).trim_start_matches('\u{feff}').trim_end() != HEADER {
        return Err(Error::Data(format!(
            "{} is not a file of recordings, as its first line is not {HEADER}: choose another name",
            path.display()
        )));
    }
    Ok(if last == *b"\n" { "\n" } else { "\n\n" })
}
