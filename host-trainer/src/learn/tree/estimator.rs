//! One tree or independent trees as estimators: as the options describe them, or sized to a budget.

use std::sync::Arc;

use arbusto_model::spec::Head;

use super::grid::Grid;
use super::options::{Kind, TreeOptions};
use super::ranked::Ranked;
use super::single::Unpruned;
use super::size::{Shape, Size};
use super::{ensemble, out_of_bag, single};
use crate::error::Result;
use crate::learn::{Complexity, Constraint, Estimator, Fit, Fitter, Learner, Training};
use crate::text::counted;

/// Once some size fits, this many more are tried.
const RESIZES: usize = 3;

/// The trees that the user's options describe, whatever their size.
pub struct GivenTrees<'a> {
    pub kind: Kind,
    pub options: &'a TreeOptions,
    pub ranked: Ranked,
    /// Whether a model that is kept is also tested on the rows that each tree left out.
    pub out_of_bag: bool,
}

impl Estimator for GivenTrees<'_> {
    fn learner(&self) -> Learner {
        self.kind.learner()
    }

    fn smallest(&self, training: Training<'_>) -> Result<Fit> {
        let Self { kind, options, ref ranked, .. } = *self;
        if kind == Kind::Tree {
            return Ok(single::fit(training, ranked, options, false, &mut None));
        }
        let tests = self.out_of_bag && training.explain && kind.bootstraps();
        let members = ensemble::grow(training, ranked, kind, options, tests)?;
        let tested = tests.then(|| {
            let importance = out_of_bag::permutation_importance(&members, training);
            (out_of_bag::test(&members, training), importance)
        });
        let mut fit = ensemble::combine(members, training);
        if let Some((tested, importance)) = tested {
            // Where rows belong together, one that is out of the bag has near copies in it.
            if training.units.is_none() && training.data.overlap == 0 {
                fit.findings.out_of_bag_curve = tested.curve;
            }
            fit.findings.permutation_importance = importance;
            fit.out_of_bag = tested.answers;
        }
        Ok(fit)
    }

    fn describe(&self, fit: &Fit) -> String {
        describe(self.learner(), fit)
    }

    fn complexity(&self, _: &Fit) -> Complexity {
        Complexity::Steps
    }
}

/// One tree, or independent trees, resized until they just fit.
pub struct SizedTrees<'a> {
    pub kind: Kind,
    pub shape: Shape,
    pub options: &'a TreeOptions,
    pub grid: Arc<Grid<'a>>,
    /// Whether a single tree smooths its class shares and prefers wide gaps.
    pub cautious: bool,
}

impl Estimator for SizedTrees<'_> {
    fn learner(&self) -> Learner {
        self.kind.learner()
    }

    fn smallest(&self, training: Training<'_>) -> Result<Fit> {
        self.fit(training, Size::SMALLEST, 1, &mut None)
    }

    fn fitter<'a>(&'a self, training: Training<'a>) -> Fitter<'a> {
        let mut unpruned = None;
        Box::new(move |constraint| self.largest(training, constraint, &mut unpruned))
    }

    fn describe(&self, fit: &Fit) -> String {
        describe(self.learner(), fit)
    }

    fn complexity(&self, _: &Fit) -> Complexity {
        Complexity::Steps
    }
}

impl SizedTrees<'_> {
    /// The largest model that is found to be within `constraint`.
    fn largest(
        &self,
        training: Training<'_>,
        constraint: &Constraint<'_>,
        unpruned: &mut Unpruned,
    ) -> Result<Option<Fit>> {
        let (mut size, overhead) = (Size::of(constraint)?, constraint.overhead()?);
        let (mut best, mut fits, mut too_many, mut resizes) = (None, 0, usize::MAX, 0);
        // The number of trees stays as first planned while their size is adjusted.
        let (planned, budget) = (size.splits, constraint.budget);
        while resizes <= RESIZES && fits < size.splits {
            let fit =
                self.fit(training, Size { splits: planned, ..size }, size.splits, unpruned)?;
            let cost = constraint.encode(&fit)?.cost;
            // Each is the factor by which the model could grow before it reaches that limit.
            let headroom = |limit: Option<u64>, used: u64, fixed: u64| {
                limit.unwrap_or(u64::MAX).saturating_sub(fixed) as f64
                    / used.saturating_sub(fixed).max(1) as f64
            };
            let flash = headroom(budget.flash, cost.flash_bytes, overhead.flash_bytes);
            let time =
                headroom(budget.max_instructions, cost.max_instructions, overhead.max_instructions);
            if budget.allows(&cost) {
                let is_full_grown = 2 * splits(&fit) < size.splits;
                (best, fits) = (Some(fit), size.splits);
                if flash < 1.02 || is_full_grown {
                    break;
                }
            } else if time < 1.0 && size.steps > 1 && flash >= 1.0 {
                size.steps = ((size.steps as f64 * time) as usize).clamp(1, size.steps - 1);
                continue;
            } else {
                too_many = size.splits;
            }
            resizes += usize::from(best.is_some());
            let guess = (size.splits as f64 * flash.min(4.0) * 0.99) as usize;
            let within = fits < guess && guess < too_many;
            size.splits =
                if within { guess } else { fits + (too_many - fits).min(2 * size.splits) / 2 };
        }
        Ok(best)
    }

    /// Trains as many trees as suit `size`, with at most about `splits` splits among them.
    fn fit(
        &self,
        training: Training<'_>,
        size: Size,
        splits: usize,
        unpruned: &mut Unpruned,
    ) -> Result<Fit> {
        let Self { kind, shape, ref grid, .. } = *self;
        let trees = if kind == Kind::Tree { Some(1) } else { self.options.trees };
        let options = TreeOptions { trees, prune: None, ..self.options.clone() };
        let (trees, depth) = size.trees_and_depth(shape, &options);
        let leaves = (splits / trees).max(1) as u32 + 1;
        let options = TreeOptions {
            trees: Some(trees as u32),
            leaves: Some(leaves.min(options.leaves.unwrap_or(u32::MAX))),
            max_depth: Some(depth as u32),
            ..options
        };
        let mut fit = if kind == Kind::Tree {
            single::fit(training, &grid.ranked, &options, self.cautious, unpruned)
        } else {
            let members = ensemble::grow(training, &grid.ranked, kind, &options, false)?;
            ensemble::combine(members, training)
        };
        let trees = match &mut fit.head {
            Head::Frequencies { tree, .. } => std::slice::from_mut(tree),
            Head::Vote { trees } => trees,
            Head::FloatSum(sum) => &mut sum.trees,
            other => unreachable!("independent trees do not make {other:?}"),
        };
        for split in trees.iter_mut().flat_map(|tree| &mut tree.splits) {
            split.test = grid.test(split.column, split.test);
        }
        for (column, test) in fit.findings.rules.iter_mut().filter_map(|rule| rule.split.as_mut()) {
            *test = grid.test(*column, *test);
        }
        Ok(fit)
    }
}

/// A model of trees in a few words.
pub fn describe(learner: Learner, fit: &Fit) -> String {
    let (name, splits) = (learner.name(), counted(splits(fit) as u64, "split"));
    match learner {
        Learner::Tree => format!("{name}, {splits}"),
        _ => format!("{name}, {}, {splits}", counted(fit.head.trees().len() as u64, "tree")),
    }
}

fn splits(fit: &Fit) -> usize {
    fit.head.trees().iter().map(|tree| tree.splits.len()).sum()
}
