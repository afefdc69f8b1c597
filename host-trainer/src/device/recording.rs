//! A CSV file that labelled samples are added to.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use arbusto_protocol::message::Reading;

use crate::table::heading::Heading;
use crate::table::live::{csv_cells, csv_row};
use crate::text::listed;
use crate::{Error, Result, output, table};

/// The columns of a sample from Arbusto's firmware.
pub const AXES: [&str; 3] = ["x", "y", "z"];

/// The name for a first column that has none, and that rises without being a clock.
pub const COUNTER: &str = "counter";

/// The last column of the file.
const LABEL: &str = "label";

/// One more recording at the end of a file.
///
/// What the file holds is never changed, and each sample is written as it comes, so nothing is
/// lost however the recording ends. A blank line separates recordings, and marks each gap in one,
/// so that no window spans it.
#[derive(Debug)]
pub struct Recording {
    path: PathBuf,
    /// The file is opened with the first sample.
    file: Option<File>,
    label: String,
    /// The columns of the file's earlier recordings, and the text that leaves a blank line after them.
    earlier: Option<(Vec<String>, &'static str)>,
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
        let has_text = path.metadata().is_ok_and(|file| file.len() > 0);
        let earlier = has_text.then(|| earlier_recordings(path)).transpose()?;
        Ok(Self { path: path.to_owned(), file: None, label: label.to_owned(), earlier })
    }

    /// Whether the file held earlier recordings.
    pub fn is_appending(&self) -> bool {
        self.earlier.is_some()
    }

    /// The columns of the earlier recordings, without the label.
    #[cfg(all(feature = "cli", feature = "serial"))]
    pub(crate) fn earlier_columns(&self) -> Option<&[String]> {
        self.earlier.as_ref().map(|(columns, _)| &columns[..])
    }

    /// Adds a sample, which follows a gap if samples were `dropped` just before it.
    pub fn add(&mut self, reading: Reading, dropped: u32) -> Result<()> {
        self.add_cells(&AXES.map(String::from), &reading.map(|it| it.to_string()), dropped > 0)
    }

    /// Adds a sample that has a cell for each of `columns`. The label takes the place of a column of
    /// its name.
    pub(crate) fn add_cells(
        &mut self,
        columns: &[String],
        cells: &[String],
        follows_gap: bool,
    ) -> Result<()> {
        let kept = columns.iter().zip(cells).filter(|(name, _)| !name.eq_ignore_ascii_case(LABEL));
        let (columns, mut cells): (Vec<_>, Vec<_>) =
            kept.map(|(name, cell)| (name.as_str(), cell.as_str())).unzip();
        let prefix = match self.file {
            Some(_) => if follows_gap { "\n" } else { "" }.to_owned(),
            None => self.first_prefix(&columns)?,
        };
        let file = match &mut self.file {
            Some(file) => file,
            None => {
                let file = File::options().create(true).append(true).open(&self.path);
                self.file.insert(file.map_err(Error::io(&self.path))?)
            }
        };
        cells.push(&self.label);
        // One write, so that an interruption leaves no half line.
        let text = format!("{prefix}{}\n", csv_row(&cells));
        file.write_all(text.as_bytes()).map_err(Error::io(&self.path))
    }

    /// What comes before the first sample. It is an error if the file has other `columns`.
    fn first_prefix(&self, columns: &[&str]) -> Result<String> {
        let Some((earlier, separator)) = &self.earlier else {
            return Ok(format!("{},{LABEL}\n", csv_row(columns)));
        };
        let mut pairs = earlier.iter().zip(columns);
        if earlier.len() == columns.len() && pairs.all(|(old, new)| is_same_column(old, new)) {
            return Ok((*separator).to_owned());
        }
        Err(Error::Data(format!(
            "{} has the columns {}, but this recording has {}: choose another name",
            self.path.display(),
            listed(earlier),
            listed(columns)
        )))
    }
}

/// Whether a name was made up for a column that the board did not name.
pub fn is_unnamed(name: &str) -> bool {
    name == COUNTER || name.strip_prefix('x').is_some_and(|rest| rest.parse::<u16>().is_ok())
}

/// A board that names its columns only when it starts has no names in a later recording.
fn is_same_column(old: &str, new: &str) -> bool {
    let unit = |name| Some(Heading::new(name)).filter(Heading::names_time).map(|it| it.seconds());
    match (unit(old), unit(new)) {
        (None, None) => old.eq_ignore_ascii_case(new) || is_unnamed(old) || is_unnamed(new),
        (old, new) => old == new,
    }
}

/// The columns of the recordings that a file holds, and the text that leaves a blank line after them.
fn earlier_recordings(path: &Path) -> Result<(Vec<String>, &'static str)> {
    let read = || {
        let (mut file, mut header, mut last) = (File::open(path)?, Vec::new(), [0]);
        let longest = table::limits::ROW_BYTES as u64;
        BufReader::new((&file).take(longest)).read_until(b'\n', &mut header)?;
        file.seek(SeekFrom::End(-1))?;
        file.read_exact(&mut last)?;
        Ok((header, last))
    };
    let (header, last) = read().map_err(Error::io(path))?;
    let mut columns = csv_cells(&header);
    if columns.pop().is_none_or(|last| last != LABEL) {
        return Err(Error::Data(format!(
            "{} is not a file of recordings, as its last column is not {LABEL}: choose another name",
            path.display()
        )));
    }
    Ok((columns, if last == *b"\n" { "\n" } else { "\n\n" }))
}
