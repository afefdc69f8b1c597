//! Boosted trees as an estimator, and the settings that suit each size.

use std::sync::Arc;

use super::{Settings, fit};
use crate::dataset::Supervised;
use crate::error::{Error, Result};
use crate::learn::tree::{self, Grid, Growth, Kind, Resolution, Shape, Size, TreeOptions};
use crate::learn::{Complexity, Estimator, Fit, Fitter, Learner, Training};

/// With fewer rows each may be the only one of its kind, so none is left out of a tree.
const FEW_ROWS: usize = 30;

/// Boosted trees of one shape.
pub struct Boosted<'a> {
    pub shape: Shape,
    pub options: &'a TreeOptions,
    pub grid: Arc<Grid<'a>>,
}

impl Estimator for Boosted<'_> {
    fn learner(&self) -> Learner {
        Learner::Boosted
    }

    fn smallest(&self, training: Training<'_>) -> Result<Fit> {
        let settings = self.settings(Size::SMALLEST, training);
        let fit = fit(training, &self.grid, &settings, &|_| Ok(Some(0)))?;
        fit.ok_or_else(|| Error::Data("boosting found no tree".to_owned()))
    }

    fn fitter<'a>(&'a self, training: Training<'a>) -> Fitter<'a> {
        Box::new(move |constraint| {
            let settings = self.settings(Size::of(constraint)?, training);
            fit(training, &self.grid, &settings, &|fit| constraint.spare_flash(fit))
        })
    }

    fn describe(&self, fit: &Fit) -> String {
        tree::describe(Learner::Boosted, fit)
    }

    fn complexity(&self, _: &Fit) -> Complexity {
        Complexity::Steps
    }

    fn needs_sampling(&self) -> bool {
        true
    }
}

impl Boosted<'_> {
    fn settings(&self, size: Size, training: Training<'_>) -> Settings {
        let Self { shape, options, .. } = *self;
        let (trees, depth) = size.trees_and_depth(shape, options);
        let (columns, classes) = (training.data.columns.len(), training.data.classes().len());
        // A few deep trees must each take a long step and see everything. Many small ones gain
        // from seeing different rows and columns, and their noisy leaves from a larger penalty.
        let (step, l2, row_share, column_share) = match shape {
            Shape::Deep => (3.0, 1.0, 1.0, 1.0),
            Shape::Varied => (2.0, 1.0, 0.7, 0.3),
            Shape::Shallow => (2.0, 2.0, 0.7, 0.4),
        };
        // One Newton step removes all of a squared error, but only part of a log loss.
        let step = match training.data.task() {
            Supervised::Regress => step / 2.0,
            Supervised::Classify => step,
        };
        let mut growth = Growth::new(Kind::Bagging, options, training.data);
        // Refinement recurses.
        growth.max_depth = depth.min(64);
        if options.max_features.is_none() && trees > 1 {
            // The cap keeps the time for a very wide table near the square root of its columns.
            let drawn = (column_share * columns as f64).ceil() as usize;
            growth.max_features = drawn.min(4 * columns.isqrt() + 16).max(2);
        }
        // A tree with fewer leaves than there are classes helps only this share of them.
        let reach = ((size.splits / trees + 1) as f64 / classes.max(1) as f64).min(1.0);
        let few_rows = training.rows.len() < FEW_ROWS;
        // Refinement moves splits without counting rows, so it could break the user's limits.
        let limited =
            options.min_leaf.or(options.min_split).is_some() || options.min_gain.is_some();
        let refines = (shape, self.grid.resolution) == (Shape::Deep, Resolution::Byte) && !limited;
        // The more of the flash the keys of all columns would take, the less a new column gains.
        let keys = (8 * columns) as f64 / (tree::SPLIT_BYTES as usize * size.splits) as f64;
        Settings {
            trees,
            growth,
            rate: (step / (trees as f64 * reach).sqrt()).min(2.0) as f32,
            l2: if few_rows { 0.1 } else { l2 },
            row_share: if few_rows { 1.0 } else { row_share },
            refinements: if refines { 2 } else { 0 },
            focus: shape == Shape::Shallow,
            new_column: (1.0 / (1.0 + keys)).max(0.3) as f32,
        }
    }
}
