//! What became of each column of the training files.

use std::fmt::{self, Display};

use crate::Dataset;
use crate::text::{counted, listed, quoted};

/// Why a column is not learned from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Omission {
    /// It holds dates or times.
    Timestamp,
    /// It counts the rows, or names each one.
    Id,
    /// It names the subject or the recording of a stretch of rows.
    Stretch,
    /// It is the label under another code.
    Label,
    /// It has the same text in every row.
    Constant,
    /// It has no values.
    Empty,
    /// It is named `label`, but labels come from the files' paths.
    OtherLabel,
    /// `--group` names it.
    Group,
    /// `--recording` names it.
    Recording,
    /// `--ignore` names it.
    Ignored,
    /// `--features` does not name it.
    NotListed,
}

impl Display for Omission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Timestamp => "a timestamp",
            Self::Id => "an id or a counter",
            Self::Stretch => "the id of a run, for --group or --recording",
            Self::Label => "the label under another code",
            Self::Constant => "always the same text",
            Self::Empty => "no values",
            Self::OtherLabel => "labels come from the paths",
            Self::Group => "--group",
            Self::Recording => "--recording",
            Self::Ignored => "--ignore",
            Self::NotListed => "not in --features",
        })
    }
}

impl serde::Serialize for Omission {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A column that is not learned from.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct LeftOut {
    /// Its name.
    pub column: String,
    /// Why. It is serialised as the words that it displays.
    pub reason: Omission,
}

/// Which columns were used, as what, and which were left out. It displays as a few lines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Summary {
    /// The rows that are learned from.
    pub rows: usize,
    /// The rows that were left out because they have no label.
    pub unlabelled: usize,
    /// Where the labels came from and what they are, in words.
    pub label: String,
    /// The numeric features.
    pub numbers: Vec<String>,
    /// The features that are categories.
    pub categories: Vec<String>,
    /// The cells of features that have no value.
    pub missing_cells: usize,
    /// The other columns.
    pub left_out: Vec<LeftOut>,
}

impl Summary {
    pub(crate) fn new(data: &Dataset, unlabelled: usize, left_out: Vec<LeftOut>) -> Self {
        let names = |categorical: bool| {
            let columns =
                data.columns.iter().filter(|column| column.is_categorical() == categorical);
            columns.map(|column| column.info.name.clone()).collect()
        };
        let place = if data.source.label_from_filename {
            "the file names".to_owned()
        } else if let Some(pattern) = data.paths.as_ref().filter(|it| it.contains("{label}")) {
            format!("the paths {}", quoted(pattern))
        } else if data.source.one_hot.is_empty() {
            quoted(&data.label)
        } else {
            "one-hot columns".to_owned()
        };
        let label = match data.classes() {
            [] => format!("{place}, a quantity"),
            [_] if place == quoted(&data.label) && !data.source.header.contains(&data.label) => {
                "none, so every row is taken for normal".to_owned()
            }
            [class] => format!("{place}, one class: {}", quoted(class)),
            classes => format!("{place}, {} classes: {}", classes.len(), listed(classes)),
        };
        let missing = data
            .columns
            .iter()
            .map(|column| column.values.iter().filter(|value| value.is_nan()).count());
        Self {
            rows: data.rows(),
            unlabelled,
            label,
            numbers: names(false),
            categories: names(true),
            missing_cells: missing.sum(),
            left_out,
        }
    }

    /// Notes on the rows and columns that were left out though no option says so, for a caller who
    /// does not display the summary.
    pub fn surprises(&self) -> Vec<String> {
        let rows = (self.unlabelled > 0)
            .then(|| format!("{} without a label", counted(self.unlabelled as u64, "row")));
        let columns = self.omissions(|reason| reason < Omission::Group);
        rows.into_iter().chain(columns).map(|what| format!("left out {what}")).collect()
    }

    /// For each reason that is `shown`, the columns that were left out and why.
    fn omissions(&self, shown: impl Fn(Omission) -> bool) -> Vec<String> {
        let mut omitted: Vec<_> = self.left_out.iter().filter(|it| shown(it.reason)).collect();
        omitted.sort_by_key(|it| it.reason);
        let line = |alike: &[&LeftOut]| {
            let omission = alike[0].reason;
            let remedy =
                if omission <= Omission::Label { "; --features can ask for it" } else { "" };
            format!("{} ({omission}{remedy})", listed(alike.iter().map(|it| &it.column)))
        };
        omitted.chunk_by(|a, b| a.reason == b.reason).map(line).collect()
    }
}

impl Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "rows        {}", self.rows)?;
        if self.missing_cells > 0 {
            write!(f, ", with {}", counted(self.missing_cells as u64, "missing value"))?;
        }
        if self.unlabelled > 0 {
            write!(f, "; left out {} without a label", counted(self.unlabelled as u64, "row"))?;
        }
        write!(f, "\nlabel       {}", self.label)?;
        for (kind, names) in [("numbers", &self.numbers), ("categories", &self.categories)] {
            if !names.is_empty() {
                write!(f, "\n{kind:12}{}", listed(names))?;
            }
        }
        self.omissions(|_| true).iter().try_for_each(|columns| write!(f, "\nleft out    {columns}"))
    }
}
