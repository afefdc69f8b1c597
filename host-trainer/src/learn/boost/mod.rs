//! Trees that correct one another, grown into a number of bytes.
//!
//! This is gradient boosting in which one tree serves all classes and a leaf takes no flash: it is
//! a class and a small weight, held in the link that leads to it.

mod errors;
mod estimator;
mod prune;
mod refine;
mod route;

use arbusto_model::spec::Tree;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

pub use self::errors::can_reach;
use self::errors::{Errors, Shrinkage};
pub use self::estimator::Boosted;
use self::prune::UnprunedTree;
use self::refine::Refiner;
use self::route::withdraw;
use super::tree::{Grid, Grower, Growth, SPLIT_BYTES, TreeTarget};
use super::{Fit, Training};
use crate::dataset::Target;
use crate::error::Result;

/// A tree is grown on at most about this many rows for each of its splits. Its leaves still come
/// from all rows.
const ROWS_PER_SPLIT: usize = 1000;

/// How often the whole model is measured while it grows, at least.
const MEASUREMENTS: usize = 16;

/// Growth ends after this many trees in a row that found nothing to correct.
const PATIENCE: usize = 6;

/// How to spend the bytes.
#[derive(Clone, Debug)]
struct Settings {
    /// The number of trees. They share the bytes equally.
    pub trees: usize,
    /// How each tree grows. Its `max_splits` is an upper limit.
    pub growth: Growth,
    /// The share of a Newton step that a leaf takes.
    pub rate: f32,
    /// The penalty on a leaf's squared weight.
    pub l2: f32,
    /// The share of the rows that each tree is grown on.
    pub row_share: f32,
    /// How often every split and leaf is refitted at the end. It needs one-byte thresholds.
    pub refinements: usize,
    /// The factor on the gain of a column that no tree uses yet, and that so costs a key.
    pub new_column: f32,
    /// Whether each tree is grown for one class. Its leaves may still serve any.
    pub focus: bool,
}

/// Gives the flash that a model leaves unused, or `None` if it exceeds any limit.
type Spare<'a> = &'a dyn Fn(&Fit) -> Result<Option<u64>>;

/// Boosts trees on `grid`, which holds `training.data`, until the flash is spent.
///
/// `spare` accepts the result. There is none if it does not accept a single split.
fn fit(
    training: Training<'_>,
    grid: &Grid<'_>,
    settings: &Settings,
    spare: Spare<'_>,
) -> Result<Option<Fit>> {
    let mut booster = Booster {
        training,
        grid,
        settings,
        grower: Grower::new(&grid.ranked),
        random: Xoshiro256PlusPlus::seed_from_u64(training.seed),
        errors: Errors::new(training, Shrinkage { rate: settings.rate, l2: settings.l2 }),
        residuals: Vec::new(),
        used: vec![false; grid.columns.len()],
        trees: Vec::new(),
    };
    let Some(grown) = booster.grow(spare)? else { return Ok(None) };
    Ok(booster.refine(spare)?.or(Some(grown)))
}

struct Booster<'a> {
    training: Training<'a>,
    grid: &'a Grid<'a>,
    settings: &'a Settings,
    grower: Grower<'a>,
    random: Xoshiro256PlusPlus,
    errors: Errors,
    /// What a tree for one score should predict, for each row of the data set.
    residuals: Vec<f32>,
    /// Whether a tree tests each column.
    used: Vec<bool>,
    trees: Vec<Tree>,
}

impl Booster<'_> {
    fn grow(&mut self, spare: Spare<'_>) -> Result<Option<Fit>> {
        let Some(mut bytes) = spare(&self.errors.fit(&[Tree::leaf(0)]))? else { return Ok(None) };
        let (mut new_column, mut idle) = (self.settings.new_column, 0);
        while self.trees.len() < self.settings.trees && idle < PATIENCE {
            let left = self.settings.trees - self.trees.len();
            let most = self.settings.growth.max_splits.unwrap_or(usize::MAX);
            let splits = ((bytes / SPLIT_BYTES) as usize / left).clamp(1, most.max(1));
            let unpruned = self.unpruned(splits, new_column, self.settings.focus || idle > 0);
            let (tree, _) = unpruned.prune(splits);
            let mut splits = tree.splits.len();
            if splits == 0 && !self.trees.is_empty() {
                idle += 1;
                continue;
            }
            let adds_column = tree.splits.iter().any(|split| !self.used[usize::from(split.column)]);
            bytes = bytes.saturating_sub(SPLIT_BYTES * splits as u64 + 2);
            self.trees.push(tree);
            if adds_column
                || left == 1
                || left.is_multiple_of(self.settings.trees.div_ceil(MEASUREMENTS))
            {
                let mut found = spare(&self.errors.fit(&self.trees))?;
                if found.is_none()
                    && adds_column
                    && new_column > 0.0
                    && self.trees.len() > 1
                    && left > 1
                {
                    // Perhaps there is room for more splits, though not for more keys.
                    bytes += SPLIT_BYTES * splits as u64;
                    new_column = 0.0;
                    self.trees.pop();
                    continue;
                }
                while found.is_none() && splits > 1 {
                    splits -= splits.div_ceil(24);
                    self.trees.pop();
                    self.trees.push(unpruned.prune(splits).0);
                    found = spare(&self.errors.fit(&self.trees))?;
                }
                let Some(found) = found else {
                    self.trees.pop();
                    break;
                };
                bytes = found;
            }
            for (place, leaf) in unpruned.prune(splits).1.enumerate() {
                self.errors.apply(place, leaf, false);
            }
            for split in self.trees.last().into_iter().flat_map(|tree| &tree.splits) {
                self.used[usize::from(split.column)] = true;
            }
            idle = 0;
        }
        while let Some(last) = self.trees.last() {
            let fit = self.errors.fit(&self.trees);
            if spare(&fit)?.is_some() {
                return Ok(Some(fit));
            }
            withdraw(last, self.grid, self.training.rows, &mut self.errors);
            self.trees.pop();
        }
        Ok(None)
    }

    /// Grows a tree that has more than `splits` splits to choose from.
    ///
    /// It parts the classes of the rows that are still wrong. A small tree among many classes would
    /// part the same groups of classes again and again, so with `focus` it follows the loss's slope
    /// for just one class, drawn by how often that is missed.
    fn unpruned(&mut self, splits: usize, new_column: f32, focus: bool) -> UnprunedTree {
        let Training { data, rows, .. } = self.training;
        let sample = self.sample(ROWS_PER_SPLIT * (splits + 10));
        let score = match &data.target {
            Target::Values(_) => Some(0),
            Target::Classes { names, labels } if focus && names.len() > 2 => {
                let drawn = sample.choose_weighted(&mut self.random, |row| row.1).ok();
                drawn.map(|&(row, _)| usize::from(labels[row as usize]))
            }
            Target::Classes { .. } => None,
        };
        if let Some(score) = score {
            self.residuals.resize(data.rows(), 0.0);
            for (place, &row) in rows.iter().enumerate() {
                self.residuals[row as usize] = self.errors.residual(place, score);
            }
        }
        let target =
            score.map_or(TreeTarget::of(&data.target), |_| TreeTarget::Values(&self.residuals));
        let growth = Growth {
            max_splits: Some(2 * splits + 1),
            preference: self.used.iter().map(|&used| if used { 1.0 } else { new_column }).collect(),
            ..self.settings.growth.clone()
        };
        let grown = self.grower.grow(target, sample, &growth, self.random.random());
        UnprunedTree::new(&grown, self.grid, rows, &self.errors)
    }

    /// Draws rows and their weights. A row that is nearly right is seldom drawn, and then weighs
    /// more, so late trees cost little time.
    fn sample(&mut self, most: usize) -> Vec<(u32, f32)> {
        let rows = self.training.rows;
        let error_weight = |place| self.errors.error_weight(place).unwrap_or(1.0);
        let mean =
            (0..rows.len()).map(|at| f64::from(error_weight(at))).sum::<f64>() / rows.len() as f64;
        let floor = (mean as f32 * (rows.len() as f32 / most as f32).max(0.5)).max(1e-6);
        let mut sample = Vec::new();
        for (place, &row) in rows.iter().enumerate() {
            let error_weight = error_weight(place);
            if self.random.random::<f32>()
                < self.settings.row_share * (error_weight / floor).min(1.0)
            {
                sample.push((row, error_weight.max(floor) / floor));
            }
        }
        sample
    }

    fn refine(mut self, spare: Spare<'_>) -> Result<Option<Fit>> {
        if self.settings.refinements == 0 {
            return Ok(None);
        }
        let (grid, rows) = (self.grid, self.training.rows);
        let columns = (0..).zip(&self.used).filter(|(_, used)| **used).map(|(at, _)| at).collect();
        let mut refiner = Refiner { grid, rows, columns, errors: &mut self.errors };
        let mut best = None;
        for _ in 0..self.settings.refinements {
            self.trees.iter_mut().for_each(|tree| refiner.refine(tree));
            let fit = refiner.errors.fit(&self.trees);
            best = spare(&fit)?.map(|_| fit).or(best);
        }
        Ok(best)
    }
}
