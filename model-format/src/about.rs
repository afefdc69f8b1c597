//! The section of a model file that is for people. It need not reach the chip.
//!
//! postcard encodes these types in the order in which they are declared, so this file is part of
//! the format.

use alloc::{string::String, vec::Vec};

use serde::{Deserialize, Serialize};

use crate::spec::Test;
use crate::{LoadError, Model};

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
    /// Checks that this describes `model`, so that its indices can be used without further checks.
    pub fn check(&self, model: &Model<'_>) -> Result<(), LoadError> {
        let (columns, found) = (self.columns.len(), &self.findings);
        let features = model.columns();
        let importances = [&found.impurity_importance, &found.permutation_importance];
        let fits = columns == model.sample_len()
            && self.classes.len() == model.classes()
            && importances.iter().all(|list| list.is_empty() || list.len() == features)
            && found.weights.iter().all(|row| row.len() == found.terms.len() + 1)
            && rules_form_a_tree(&found.rules, features, model.classes().max(1));
        if fits { Ok(()) } else { Err(LoadError::About) }
    }
}

fn rules_form_a_tree(rules: &[Rule], features: usize, values: usize) -> bool {
    let mut open = usize::from(!rules.is_empty());
    for rule in rules {
        if open == 0 || rule.values.iter().any(|&(index, _)| usize::from(index) >= values) {
            return false;
        }
        match rule.split {
            Some((column, _)) if usize::from(column) >= features => return false,
            Some(_) => open += 1,
            None => open -= 1,
        }
    }
    open == 0
}
