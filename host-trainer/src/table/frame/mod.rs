//! A table in memory, as a source of rows beside the files.

mod series;

use std::path::Path;

use arbusto_model::about::{About, Provenance};

use super::cell::{Notation, spelling};
use super::fault::Fault;
use super::sniff::{Clock, Layout, sample_rows};
use super::source::{Gap, Timeline};
use crate::text::counted;
use crate::timing::SampleRate;
use crate::{Error, Result};
use series::as_cell;
pub use series::{Number, Series};

/// What messages call a frame.
pub const NAME: &str = "the table";

/// A table in memory. It is read as a file would be that had its `columns`, and after them its
/// `groups`, `recordings` and `labels`. That file has a header if the columns have names.
///
/// ```
/// use arbusto::Silent;
/// use arbusto::table::{Frame, Series, read_frame};
///
/// let (vibration, worn) = ([0.2, 0.9, 0.1, 0.8], [0, 1, 0, 1]);
/// let frame = Frame {
///     columns: vec![Series::numbers(4, |row| vibration[row])],
///     labels: Some(Series::words(4, &["sound".into(), "worn".into()], |row| worn[row])),
///     ..Frame::default()
/// };
/// let table = read_frame(&frame, &Default::default(), &Default::default(), &Silent)?;
/// assert_eq!(table.data.classes(), ["sound", "worn"]);
/// # Ok::<(), arbusto::Error>(())
/// ```
#[derive(Default)]
pub struct Frame<'a> {
    /// The features, and any other columns that options name.
    pub columns: Vec<Series<'a>>,
    /// The column for `--group`.
    pub groups: Option<Series<'a>>,
    /// The column for `--recording`.
    pub recordings: Option<Series<'a>>,
    /// The column for `--label`.
    pub labels: Option<Series<'a>>,
}

impl<'a> Frame<'a> {
    /// The name that a model keeps for a class or a category with this text.
    pub fn name_of(text: &str) -> String {
        spelling::name(as_cell(text).as_bytes(), Notation::PLAIN)
    }

    /// What the columns of a frame without names are taken for by the model that `about` describes:
    /// those that it was trained with, but for the group, the recording and the label.
    pub fn columns_for(about: &About) -> Vec<String> {
        let Provenance { header, group, recording, one_hot, .. } = &about.source;
        let features = Vec::from_iter(about.columns.iter().map(|column| column.name.clone()));
        let roles =
            Vec::from_iter(group.iter().chain(recording).chain(one_hot).chain([&about.label]));
        let is_column = |name: &&String| !roles.contains(name) || features.contains(name);
        if header.is_empty() {
            features
        } else {
            header.iter().filter(is_column).cloned().collect()
        }
    }

    pub(super) fn rows(&self) -> usize {
        self.columns.first().map_or(0, Series::rows)
    }

    /// The groups, the recordings and the labels, each with the name that it has by default.
    fn roles(&self) -> [(&'static str, Option<&Series<'a>>); 3] {
        [("group", &self.groups), ("recording", &self.recordings), ("label", &self.labels)]
            .map(|(role, series)| (role, series.as_ref()))
    }

    /// The positions of the groups, the recordings and the labels among [`Frame::series`].
    pub(super) fn places(&self) -> [Option<usize>; 3] {
        let mut places = self.columns.len()..;
        self.roles().map(|(_, series)| series.and_then(|_| places.next()))
    }

    /// Every column, in the order of the file.
    pub(super) fn series(&self) -> Vec<&Series<'a>> {
        self.columns.iter().chain(self.roles().into_iter().filter_map(|it| it.1)).collect()
    }

    /// The layout of the file, which has a clock only if times are wanted.
    pub(super) fn layout(&self, ignore_times: bool) -> Result<Layout> {
        let (series, rows) = (self.series(), self.rows());
        if rows == 0 {
            return Err(error(Fault::row("there are no rows"), &[]));
        }
        let has_header = self.columns.iter().any(|series| series.name.is_some());
        let roles = self.roles().into_iter().filter_map(|(role, series)| Some((role, series?)));
        let named = Vec::from_iter(self.columns.iter().map(|series| ("", series)).chain(roles));
        let name =
            |&(role, series): &(&str, &Series<'_>)| as_cell(series.name.as_deref().unwrap_or(role));
        if let Some(other) = named.iter().find(|(_, series)| series.rows() != rows) {
            let (name, found) = (name(other), counted(other.1.rows() as u64, "value"));
            let cause = format!("there are {rows} rows, but the {name} column has {found}");
            return Err(error(Fault::row(cause), &[]));
        }
        let header = has_header.then(|| Vec::from_iter(named.iter().map(name)));
        let mut layout =
            Layout::plain(series.len(), header.as_deref()).map_err(|fault| error(fault, &[]))?;
        if !ignore_times {
            let sampled = rows.min(sample_rows(series.len()) - usize::from(has_header));
            let middle = Vec::from_iter(series.iter().map(|series| series.text(sampled / 2)));
            let middle = Vec::from_iter(middle.iter().map(|text| text.as_bytes()));
            let first = |row| Notation::PLAIN.parse_wide(series[0].text(row).as_bytes());
            let names = if has_header { &layout.names[..] } else { &[] };
            layout.clock = Clock::in_columns(names, &middle, sampled, first);
        }
        Ok(layout)
    }

    /// What comes before each row, and the sample rates, as the `clock` shows them.
    pub(super) fn timing(&self, clock: Option<Clock>) -> (Vec<Gap>, Vec<SampleRate>) {
        let mut gaps = vec![Gap::None; self.rows()];
        gaps[0] = Gap::Break;
        let Some((clock, at)) = clock.and_then(|clock| Some((clock, clock.column()?))) else {
            return (gaps, Vec::new());
        };
        let (series, mut timeline) = (self.series()[at], Timeline::new(clock));
        let time = |row| clock.read_cell(series.text(row).as_bytes(), Notation::PLAIN);
        timeline.preview((0..gaps.len()).map(time));
        for (row, gap) in gaps.iter_mut().enumerate() {
            if timeline.advance(time(row), line(row), row == 0) {
                *gap = Gap::Break;
            }
        }
        let placed =
            |rate: SampleRate| SampleRate { place: format!("{NAME}{}", rate.place), ..rate };
        (gaps, timeline.rates().map(placed).collect())
    }
}

/// What stands for the line of a frame's row.
pub fn line(row: usize) -> u64 {
    row as u64 + 1
}

/// The error for a fault of a frame whose columns have these `names`.
pub fn error(fault: Fault, names: &[String]) -> Error {
    fault.error(Path::new(NAME), names)
}

/// The error for a fault on a frame's `line`.
pub fn error_on(line: u64, fault: Fault, names: &[String]) -> Error {
    fault.error(Path::new(&format!("row index {}", line - 1)), names)
}
