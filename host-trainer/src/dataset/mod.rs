//! Labelled rows in memory: what learners see.

mod batch;
mod target;

use std::sync::Arc;

use arbusto_model::InputType;
use arbusto_model::about::{About, ColumnInfo, Provenance};
use arbusto_model::window::Plan;

pub use self::batch::{Batch, Position};
pub use self::target::{Supervised, Target, Task, Truth};
pub use crate::signal::Signal;
use crate::text::{did_you_mean, listed, quoted, row_noun};
pub use crate::timing::{SampleRate, Timing};
use crate::{Error, Result};

/// Labelled rows, stored column by column.
#[derive(Clone, Debug, PartialEq)]
pub struct Dataset {
    /// The type that the device is given. Every value that is not missing fits it.
    pub input: InputType,
    /// The features. All have a value for every row.
    pub columns: Vec<Column>,
    /// The name of the label column.
    pub label: String,
    /// What is to be predicted.
    pub target: Target,
    /// The cell values that meant "missing", as the user gave them.
    pub missing: Vec<String>,
    /// The group of each row; validation keeps a group on one side.
    pub groups: Option<Groups>,
    /// The first row of each recording, ascending from 0.
    pub recordings: Vec<u32>,
    /// How many rows on either side of a row, in its recording, share samples with it.
    pub overlap: u32,
    /// The windows, ascending, that hold so much of an occurrence that either answer will do. They are
    /// not learned from, and are held out with the window before them.
    pub unsure: Vec<u32>,
    /// If each row holds the features of a window of samples, how they were computed.
    pub window: Option<Plan>,
    /// With a window, the samples behind the rows.
    pub signal: Option<Arc<Signal>>,
    /// How the files were laid out.
    pub source: Provenance,
    /// The pattern by which the files' paths gave labels or groups.
    pub paths: Option<String>,
    /// What the files show about when their rows were taken.
    pub timing: Timing,
}

/// One feature.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    /// Its name and, if it is not numeric, its categories.
    pub info: ColumnInfo,
    /// A finite number or a category's index for each row; NaN where it is missing.
    pub values: Vec<f32>,
}

/// Rows that belong together, such as one subject's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Groups {
    /// The name of each group.
    pub names: Vec<String>,
    /// An index into `names` for each row.
    pub ids: Vec<u32>,
}

impl Dataset {
    /// One recording of `f32` rows, without groups.
    pub fn new(columns: Vec<Column>, target: Target) -> Self {
        Self {
            input: InputType::F32,
            columns,
            label: "label".to_owned(),
            target,
            missing: Vec::new(),
            groups: None,
            recordings: vec![0],
            overlap: 0,
            unsure: Vec::new(),
            window: None,
            signal: None,
            source: Provenance::default(),
            paths: None,
            timing: Timing::default(),
        }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        match &self.target {
            Target::Classes { labels, .. } => labels.len(),
            Target::Values(values) => values.len(),
        }
    }

    /// The kind of answer that its labels are: classes or a quantity.
    pub fn task(&self) -> Supervised {
        match self.target {
            Target::Classes { .. } => Supervised::Classify,
            Target::Values(_) => Supervised::Regress,
        }
    }

    /// Whether a row is one of [`Dataset::unsure`].
    pub(crate) fn is_unsure(&self, row: u32) -> bool {
        self.unsure.binary_search(&row).is_ok()
    }

    /// What its rows are called in messages.
    pub(crate) fn row_noun(&self) -> &'static str {
        row_noun(self.window.is_some())
    }

    /// The labels of the classes; empty for regression.
    pub fn classes(&self) -> &[String] {
        match &self.target {
            Target::Classes { names, .. } => names,
            Target::Values(_) => &[],
        }
    }

    /// The class that `--background` names. A number may be spelt another way, such as 0 for 0.0.
    pub(crate) fn background_class(&self, given: &str) -> Result<u16> {
        let names = self.classes();
        let is_named = |name: &String| {
            name == given || name.parse::<f64>().is_ok_and(|value| given.parse() == Ok(value))
        };
        names.iter().position(is_named).map(|at| at as u16).ok_or_else(|| {
            Error::Options(format!(
                "--background {} is none of the labels in {}, which are {}{}",
                quoted(given),
                quoted(&self.label),
                listed(names),
                did_you_mean(given, names)
            ))
        })
    }

    /// Checks that the fields hold what their documentation says, for a data set built by hand.
    pub fn check(&self) -> Result<()> {
        let (rows, most) = (self.rows(), usize::from(u16::MAX));
        self.columns.iter().try_for_each(|column| column.check(rows))?;
        let strays = |groups: &Groups| {
            groups.ids.len() != rows
                || groups.ids.iter().any(|&id| id as usize >= groups.names.len())
        };
        Err(Error::Data(match &self.target {
            _ if self.columns.len().max(self.classes().len()) > most => {
                format!("a model can have at most {most} columns and {most} classes")
            }
            Target::Classes { names, labels }
                if labels.iter().any(|&label| usize::from(label) >= names.len()) =>
            {
                "a label is not an index into the names of the classes".to_owned()
            }
            Target::Values(values) if !values.iter().all(|value| value.is_finite()) => {
                format!("the label {:?} is missing or infinite in some rows", self.label)
            }
            _ if self.groups.as_ref().is_some_and(strays) => {
                "each row needs an index into the names of the groups".to_owned()
            }
            _ => return Ok(()),
        }))
    }

    /// Refuses labels that hardly repeat. In a handful of rows, they need not.
    pub(crate) fn check_classes(&self) -> Result<()> {
        let (classes, rows, noun) = (self.classes().len(), self.rows(), self.row_noun());
        if rows < 10 || 2 * classes <= rows {
            return Ok(());
        }
        Err(Error::Data(format!(
            "the label {} has {classes} classes in {rows} {noun}, which is too few to learn them; give \
             the right labels with --label or --paths, or for a quantity --task regress or --model linear",
            quoted(&self.label)
        )))
    }

    /// The values of one row.
    pub fn row(&self, row: usize) -> impl Iterator<Item = f32> {
        self.columns.iter().map(move |column| column.values[row])
    }

    /// What a model keeps about the files that it learned from. The learner's part is empty.
    pub fn about(&self) -> About {
        About {
            label: self.label.clone(),
            columns: self.columns.iter().map(|column| column.info.clone()).collect(),
            classes: self.classes().to_vec(),
            missing: self.missing.clone(),
            rows: self.rows() as u64,
            source: self.source.clone(),
            paths: self.paths.clone(),
            ..About::default()
        }
    }

    /// The numbers that mean "missing" on the device: those of `missing` that the input can hold.
    pub fn reserved_values(&self) -> Vec<f32> {
        let numbers = self.missing.iter().filter_map(|text| text.trim().parse::<f32>().ok());
        numbers.filter(|&value| !value.is_nan() && self.input.holds(value)).collect()
    }
}

impl Column {
    /// A numeric column.
    pub fn numeric(name: impl Into<String>, values: Vec<f32>) -> Self {
        Self { info: ColumnInfo { name: name.into(), categories: Vec::new() }, values }
    }

    /// Whether the values are indices of categories.
    pub fn is_categorical(&self) -> bool {
        !self.info.categories.is_empty()
    }

    fn check(&self, rows: usize) -> Result<()> {
        let Self { info: ColumnInfo { name, categories }, values } = self;
        let is_index =
            |value: f32| (value as usize) < categories.len() && value as usize as f32 == value;
        let fault = if values.len() != rows {
            format!("{} values for {rows} labels", values.len())
        } else if values.iter().fold(false, |found, value| found | value.is_infinite()) {
            "an infinite value".to_owned()
        } else if self.is_categorical() && !values.iter().all(|&v| v.is_nan() || is_index(v)) {
            "a value that is not an index into its categories".to_owned()
        } else {
            return Ok(());
        };
        Err(Error::Data(format!("the column {name:?} has {fault}")))
    }
}
