//! What is to be predicted.

use arbusto_model::Prediction;
use arbusto_model::about::About;

/// What kind of answer is learned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Task {
    /// The label is one of several classes
    Classify,
    /// The label is a quantity
    Regress,
    /// Learn what is normal, and find the rows that are not; a label is optional
    Anomaly,
}

impl Task {
    /// The task of the model that `about` describes.
    pub fn of(about: &About) -> Self {
        match about.normal {
            Some(_) => Self::Anomaly,
            None if about.classes.is_empty() => Self::Regress,
            None => Self::Classify,
        }
    }
}

/// The tasks that learn from labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Supervised {
    /// The label is one of several classes.
    Classify,
    /// The label is a quantity.
    Regress,
}

/// The label of each row.
#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    /// Classification.
    Classes {
        /// The user's labels: by value if all are numbers, otherwise by text.
        names: Vec<String>,
        /// An index into `names` for each row.
        labels: Vec<u16>,
    },
    /// Regression: a finite value for each row.
    Values(Vec<f32>),
}

impl Target {
    /// The number of rows of each class; empty for regression.
    pub fn class_sizes(&self) -> Vec<u64> {
        let Self::Classes { names, labels } = self else { return Vec::new() };
        let mut sizes = vec![0; names.len()];
        labels.iter().for_each(|&label| sizes[usize::from(label)] += 1);
        sizes
    }

    /// How much a row counts, if each class has one of `class_weights`.
    pub fn weight(&self, class_weights: Option<&[f64]>, row: u32) -> f64 {
        match (self, class_weights) {
            (Self::Classes { labels, .. }, Some(of)) => of[usize::from(labels[row as usize])],
            _ => 1.0,
        }
    }
}

/// The right answer for a row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Truth {
    /// A class. An index past the model's classes stands for a label that it has never seen.
    Class(u32),
    /// A regression value.
    Value(f32),
}

impl Truth {
    /// The label of one row of `target`.
    pub fn of(target: &Target, row: u32) -> Self {
        match target {
            Target::Classes { labels, .. } => Self::Class(labels[row as usize].into()),
            Target::Values(values) => Self::Value(values[row as usize]),
        }
    }

    /// What `prediction` costs: 0 for the right class and otherwise 1, or the squared error.
    pub fn loss(self, prediction: Prediction) -> f64 {
        match self {
            Self::Class(class) => f64::from(prediction.class().map(u32::from) != Some(class)),
            Self::Value(value) => {
                (f64::from(prediction.value().unwrap_or(f32::NAN)) - f64::from(value)).powi(2)
            }
        }
    }
}
