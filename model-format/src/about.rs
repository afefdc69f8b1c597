//! The section of a model file that is for people. It need not reach the chip.
//!
//! postcard encodes these types in the order in which they are declared, so this file is part of
//! the format.

use alloc::{string::String, vec::Vec};

use serde::{Deserialize, Serialize};

use crate::error::{LoadError, SpecError, ensure, load_error, require};
use crate::file;
use crate::model::Model;
use crate::spec::Test;

/// Names, and what is known about a model's training.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct About {
    /// The learner, as `--model` names it.
    pub learner: String,
    /// The name of the label column.
    pub label: String,
    /// The columns that the model is given, in order. With a window, they are its axes.
    pub columns: Vec<ColumnInfo>,
    /// The model was imported without names, so a file's columns are always matched by position.
    pub by_position: bool,
    /// How the training files were laid out.
    pub source: Provenance,
    /// The label of each class; empty for regression.
    pub classes: Vec<String>,
    /// The cell values that mean "missing", as the user gave them.
    pub missing: Vec<String>,
    /// The number of rows that it learned from; 0 if that is not known.
    pub rows: u64,
    /// Its score on rows that it did not learn from.
    pub validation: Option<Validation>,
    /// What the learner found on the way.
    pub findings: Findings,
    /// The pattern by which the paths of the training files gave labels or groups.
    pub paths: Option<String>,
    /// Of two classes, the one that was rarer in training.
    pub positive: Option<u16>,
    /// The values that training saw in the columns that the model reads.
    pub ranges: Vec<ColumnRange>,
    /// For an anomaly detector, the label that normal rows have in files.
    pub normal: Option<String>,
}

/// The values that training saw in one column. With a window, the column is one of its features.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ColumnRange {
    /// The column.
    pub column: u16,
    /// Its least value.
    pub low: f32,
    /// Its greatest value.
    pub high: f32,
    /// Whether it was ever missing.
    pub has_gaps: bool,
}

/// How the training files were laid out, so that later files are read alike.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Provenance {
    /// The name of every column, used or not; empty if that is not known.
    pub header: Vec<String>,
    /// The files had no header, so a later file that lacks these names is matched by position.
    pub headerless: bool,
    /// The one-hot label columns, in the order of the classes.
    pub one_hot: Vec<String>,
    /// The labels were the names of the files.
    pub label_from_filename: bool,
    /// The column that told recordings apart.
    pub recording: Option<String>,
    /// The column that told groups apart.
    pub group: Option<String>,
}

/// One column of a model's input.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ColumnInfo {
    /// Its name.
    pub name: String,
    /// Its categories; empty for a numeric column. The device is given a category's index, and
    /// for one that is not listed, the length of this list.
    pub categories: Vec<String>,
}

/// A score from rows that the model did not learn from: accuracy, or R² for regression.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Validation {
    /// How the rows were held out, in words.
    pub method: String,
    /// The score.
    pub score: f64,
    /// The score of always answering with the majority class or the mean.
    pub baseline: f64,
    /// The group with the lowest score, and that score.
    pub worst_group: Option<(String, f64)>,
}

/// What a learner can tell about its model. Each part is empty where it does not apply. With a
/// window, the columns here are its features.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Findings {
    /// A single tree's nodes, each followed by its left and then its right subtree.
    pub rules: Vec<Rule>,
    /// The name of each term of a linear model.
    pub terms: Vec<String>,
    /// For each score, the intercept and then each term's weight, in the user's units.
    pub weights: Vec<Vec<f64>>,
    /// Each column's share of the drop in impurity.
    pub impurity_importance: Vec<f64>,
    /// For each column, how far the out-of-bag score falls when it is shuffled.
    pub permutation_importance: Vec<f64>,
    /// The training cost after a number of solver steps.
    pub cost_curve: Vec<(u64, f64)>,
    /// The cross-validated error for a number of leaves.
    pub pruning_curve: Vec<(u64, f64)>,
    /// The out-of-bag error for a number of trees.
    pub out_of_bag_curve: Vec<(u64, f64)>,
    /// The best models that a search found, by rising flash.
    pub trade_off: Vec<TradeOff>,
}

/// A node of a single tree, with the training rows that reached it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    /// The column and the test; `None` for a leaf.
    pub split: Option<(u16, Test)>,
    /// The number of rows.
    pub rows: u64,
    /// The share of each class that is present or, for regression, the mean under index 0.
    pub values: Vec<(u16, f32)>,
}

/// What a model of one size can do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TradeOff {
    /// The model, in words.
    pub model: String,
    /// Its flash.
    pub flash_bytes: u64,
    /// The most instructions that a prediction takes on a Cortex-M0.
    pub instructions: u64,
    /// Its cross-validated score.
    pub score: f64,
    /// Whether it is the one that was kept.
    pub chosen: bool,
}

impl About {
    /// Writes the section that follows the device section in a file.
    pub fn to_bytes(&self) -> Result<Vec<u8>, SpecError> {
        // The fields after `findings`. Left out while they are empty, they change no older file.
        const ADDED_FIELDS: usize = 4;
        file::seal(Vec::new(), self, ADDED_FIELDS)
    }

    /// Reads what follows the device section in a file.
    ///
    /// Releases add fields only at the end of [`About`], and only of types whose empty value is one
    /// zero byte. So fields that this release does not know are skipped, and fields that the file
    /// lacks are read from zeros.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, LoadError> {
        const ABSENT_FIELDS: [u8; 16] = [0; 16];
        let (payload, rest) = file::section(bytes, 0)?;
        ensure!(Length, rest.len(), == 0, "{} bytes after the last section");
        postcard::from_bytes(&[payload, &ABSENT_FIELDS].concat()).map_err(|_| {
            load_error!(
                Envelope,
                "expected a description, found {} bytes that are none",
                payload.len()
            )
        })
    }

    /// Checks that this describes `model`, so that its indices can be used without further checks.
    pub fn check(&self, model: &Model<'_>) -> Result<(), LoadError> {
        ensure!(About, self.columns.len(), == model.sample_len(), "{} column names");
        ensure!(About, self.classes.len(), == model.classes(), "{} class names");
        require!(
            self.normal.is_some() == model.anomaly_threshold().is_some(),
            About,
            "expected a normal label and an anomaly detector together, found only one"
        );
        let (columns, findings) = (model.columns(), &self.findings);
        for list in [&findings.impurity_importance, &findings.permutation_importance] {
            if !list.is_empty() {
                ensure!(About, list.len(), == columns, "{} importances");
            }
        }
        if let Some(class) = self.positive {
            ensure!(About, model.classes(), == 2, "{} classes beside a positive one");
            ensure!(About, usize::from(class), < 2, "a positive class below {}");
        }
        for range in &self.ranges {
            ensure!(About, usize::from(range.column), < columns, "the range of a column below {}");
        }
        for row in &findings.weights {
            ensure!(About, row.len(), == findings.terms.len() + 1, "rows of {} weights");
        }
        check_rules(&findings.rules, columns, model.classes().max(1))
    }
}

/// Checks that `rules` are empty or exactly one tree, on these numbers of columns and values.
fn check_rules(rules: &[Rule], columns: usize, values: usize) -> Result<(), LoadError> {
    let mut open = usize::from(!rules.is_empty());
    for rule in rules {
        require!(open > 0, About, "expected one tree of rules, found more");
        for &(class, _) in &rule.values {
            ensure!(About, usize::from(class), < values, "a rule's class below {}");
        }
        if let Some((column, _)) = rule.split {
            ensure!(About, usize::from(column), < columns, "a rule's column below {}");
            open += 2;
        }
        open -= 1;
    }
    require!(open == 0, About, "expected {} more rules to complete the tree, found none", open);
    Ok(())
}
