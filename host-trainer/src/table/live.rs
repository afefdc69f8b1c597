//! Reads the lines that a board prints one at a time, by the rules for a file of them.
//!
//! A file is judged by its first lines. A board's first lines are boot text of any length, so its
//! format is judged by its latest ones.

use std::collections::BTreeMap;

use arbusto_model::InputType;
use arbusto_model::about::About;

use super::binding::Binding;
use super::cell::{self, Missing, Notation, is_number};
use super::convert::{Converter, Value};
use super::fault::Fault;
use super::format::{Syntax, split_title};
use super::options::{Decimal, Delimiter, LabelOptions, ReadOptions};
use super::sniff::{Clock, Layout, filled};
use super::text::{Chunk, Records, is_banner, is_comment};
use crate::output::csv_cell;
use crate::text::number;

/// The fewest samples that show a format.
pub const FEWEST_SAMPLES: usize = 3;
/// The numbers of latest lines that are tried in turn. The shorter ones serve a slow board, whose
/// samples are still fewer than its lines of boot text.
const TAILS: [usize; 3] = [32, 8, FEWEST_SAMPLES];

/// What one line is.
#[derive(Debug, PartialEq)]
pub enum Line {
    /// A cell for each column. Numbers have a decimal point.
    Sample(Vec<String>),
    Blank,
    Comment,
    /// A boot loader's banner, or the header.
    Restart,
    Other,
}

/// How a board prints its samples.
pub struct LineFormat {
    pub layout: Layout,
    /// Whether each column holds numbers.
    pub numeric: Vec<bool>,
    /// For lines that name their own values.
    syntax: Option<Syntax>,
    /// For the others, what stands before the values. Another title means another sensor.
    title: String,
    header: Option<String>,
    missing: Missing,
}

impl LineFormat {
    /// The format of the latest `lines`, if three in four of them are samples of one.
    pub fn find(lines: &[&str]) -> Option<Self> {
        let is_plain = |line: &&str| !line.is_empty() && !is_comment(line.as_bytes());
        let plain: Vec<_> = lines.iter().copied().filter(is_plain).collect();
        TAILS.into_iter().find_map(|length| {
            let tail = &plain[plain.len().saturating_sub(length)..];
            let rough = Self::of(tail, &[])?;
            let is_sample = |line: &&str| matches!(rough.read(line), Line::Sample(_));
            let samples: Vec<_> = tail.iter().copied().filter(is_sample).collect();
            if samples.len() < FEWEST_SAMPLES || 4 * samples.len() < 3 * tail.len() {
                return None;
            }
            let headers: Vec<_> = lines.iter().filter_map(|line| rough.as_header(line)).collect();
            Self::of(&samples, &headers).or_else(|| Self::of(&samples, &[]))
        })
    }

    /// Whether `lines` give the values of one sample in turn, which no format takes.
    pub fn is_spread(lines: &[&str]) -> bool {
        let latest = &lines[lines.len().saturating_sub(TAILS[0])..];
        let is_common = |(title, count): &(String, usize)| !title.is_empty() && *count > 2;
        match Syntax::of(lines.join("\n").as_bytes()) {
            Some(syntax) => syntax.is_spread,
            None => title_counts(latest).into_iter().filter(is_common).count() > 1,
        }
    }

    /// The format of `lines`. One of `headers` may name their columns.
    fn of(lines: &[&str], headers: &[&str]) -> Option<Self> {
        let syntax = Syntax::of(lines.join("\n").as_bytes());
        let mut options = ReadOptions::default();
        let table: Vec<String> = match &syntax {
            Some(syntax) if syntax.is_spread => return None,
            Some(syntax) => {
                (options.delimiter, options.header_line) = (Some(Delimiter::Byte(b',')), Some(1));
                let rows = lines.iter().filter_map(|line| syntax.row(line).ok());
                [syntax.names.clone()].into_iter().chain(rows).map(|row| csv_row(&row)).collect()
            }
            None => {
                options.no_header = headers.is_empty();
                headers.iter().chain(lines).map(|line| split_title(line).1.into()).collect()
            }
        };
        let (text, missing) = (table.join("\n"), Missing::new([]));
        let head = Chunk { text: text.as_bytes(), line: 1, last: true };
        let layout = Layout::find(head, &options, &missing, &[]).ok()?;
        let names_first = |line: &&&str| layout.has_header && line.contains(&layout.names[0]);
        let header = headers.iter().rfind(names_first).map(|&line| line.to_owned());
        let (title, _) = title_counts(lines).into_iter().max_by_key(|&(_, count)| count)?;
        let mut format = Self { layout, numeric: Vec::new(), syntax, title, header, missing };

        let rows: Vec<_> = lines.iter().filter_map(|line| format.cells(line)).collect();
        let numbers =
            |at: usize| rows.iter().filter(|row| plain_number(&row[at]).is_some()).count();
        let width = format.layout.names.len();
        format.numeric = (0..width).map(|at| 2 * numbers(at) > rows.len()).collect();
        // A sentence with a number in it splits into cells too.
        let numeric = format.numeric.iter().filter(|&&is_numeric| is_numeric).count();
        let is_sentence = format.syntax.is_none() && 2 * numeric < width;
        (numeric > 0 && !is_sentence).then_some(format)
    }

    /// A line that could name the columns, without the noise that a reset leaves before it.
    fn as_header<'a>(&self, line: &'a str) -> Option<&'a str> {
        let line = line.rsplit(is_noise).next().filter(|line| !is_banner(line.as_bytes()))?;
        let cells = self.cells(line.trim_start_matches(['#', ' ']))?;
        let has_number = cells.iter().any(|cell| is_number(cell.as_bytes()));
        let is_message = line.ends_with(['.', '!', ':']);
        (self.syntax.is_none() && !has_number && !is_message).then_some(line)
    }

    /// Whether a line that has lost its start can still be read as a sample.
    pub fn hides_tears(&self) -> bool {
        self.syntax.is_none()
    }

    /// The column of numbers that is named as a time.
    pub fn time_column(&self) -> Option<usize> {
        if let Some(Clock::Numbers(at, _)) = self.layout.clock { Some(at) } else { None }
    }

    /// Reads a line, which has no padding and no line end.
    pub fn read(&self, line: &str) -> Line {
        if line.is_empty() {
            Line::Blank
        } else if is_banner(line.as_bytes())
            || self.header.as_ref().is_some_and(|header| line.ends_with(header))
        {
            Line::Restart
        } else if is_comment(line.as_bytes()) {
            Line::Comment
        } else {
            self.sample(line).map_or(Line::Other, Line::Sample)
        }
    }

    fn sample(&self, line: &str) -> Option<Vec<String>> {
        if self.syntax.is_none() && split_title(line).0 != self.title {
            return None;
        }
        let (mut cells, mut has_number) = (self.cells(line)?, false);
        for (cell, _) in cells.iter_mut().zip(&self.numeric).filter(|(_, numeric)| **numeric) {
            match plain_number(cell) {
                Some(number) => (*cell, has_number) = (number, true),
                None if self.missing.among_numbers(cell) => cell.clear(),
                None => return None,
            }
        }
        has_number.then_some(cells)
    }

    /// The cells of a line that has one for each column.
    fn cells(&self, line: &str) -> Option<Vec<String>> {
        if line.contains(is_noise) {
            return None;
        }
        let width = self.layout.names.len();
        if let Some(syntax) = &self.syntax {
            return syntax.row(line).ok().filter(|row| row.len() == width);
        }
        let (text, mut cells) = (split_title(line).1.as_bytes(), Vec::new());
        let record = Records::new(text, 1, self.layout.delimiter).next(&mut cells)?;
        let is_whole = !record.bad_quote && filled(&cells) == width;
        is_whole.then(|| cells[..width].iter().map(|cell| cell::text(cell)).collect())
    }
}

/// How many of the lists of numbers among `lines` have each title.
fn title_counts(lines: &[&str]) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for (title, list) in lines.iter().map(|line| split_title(line)) {
        *counts.entry(title).or_default() += usize::from(!list.starts_with(char::is_alphabetic));
    }
    counts
}

/// Whether a character is none that a program would print.
pub fn is_noise(character: char) -> bool {
    character == char::REPLACEMENT_CHARACTER || (character.is_control() && character != '\t')
}

/// A line of CSV, without its end.
pub fn csv_row(cells: &[impl AsRef<str>]) -> String {
    cells.iter().map(|cell| csv_cell(cell.as_ref())).collect::<Vec<_>>().join(",")
}

/// The cells of a line of CSV.
pub fn csv_cells(line: &[u8]) -> Vec<String> {
    let mut cells = Vec::new();
    Records::new(line, 1, Delimiter::Byte(b',')).next(&mut cells);
    cells.iter().map(|cell| cell::text(cell)).collect()
}

/// A number with a decimal point. No board groups its thousands, so a comma is a decimal mark.
fn plain_number(cell: &str) -> Option<String> {
    let decimal = if cell.contains(',') { Decimal::Comma } else { Decimal::Point };
    let value = Notation { decimal, grouped: false }.parse_wide(cell.as_bytes())?;
    Some(if cell.parse() == Ok(value) { cell.to_owned() } else { number(value) })
}

/// Takes the values of a model's columns from the cells of samples.
pub struct Features {
    /// For each of them its cell, and the index of a category that the model has not seen.
    columns: Vec<(usize, Converter, f32)>,
}

impl Features {
    /// Matches samples that have this `layout` to a model, as the rows of a file are matched.
    pub fn new(layout: &Layout, about: &About, input: InputType) -> Result<Self, Fault> {
        let binding = Binding::new(layout, about, &LabelOptions::default())?;
        let missing = Missing::new(&about.missing);
        let columns = binding.features.iter().zip(&about.columns).map(|(&at, column)| {
            let names = &column.categories;
            let converter = Converter::feature(names, &missing, input, missing.reserves(input));
            (at, converter, names.len() as f32)
        });
        Ok(Self { columns: columns.collect() })
    }

    /// The values for a sample, or why the model cannot take it.
    pub fn of(&self, cells: &[String]) -> Result<Vec<f32>, String> {
        let value = |(at, converter, unseen): &(usize, Converter, f32)| {
            Ok(match converter.cell(cells[*at].as_bytes(), Notation::PLAIN)? {
                Value::Known(value) => value,
                Value::Unseen(_) => *unseen,
            })
        };
        self.columns.iter().map(value).collect()
    }
}
