//! The estimators that each `--model` stands for. A new learner is registered here.

use std::sync::Arc;

use arbusto_model::InputType;

use super::options::{TrainOptions, Validate};
use crate::dataset::{Dataset, Supervised};
use crate::learn::boost::{self, Boosted};
use crate::learn::integer::{self, Integer, Terms};
use crate::learn::linear::{Float, LinearOptions, Polynomial};
use crate::learn::network::{self, Network};
use crate::learn::tree::{GivenTrees, Grid, Kind, Ranked, Resolution, Shape, SizedTrees};
use crate::learn::{Estimator, Learner};

/// The penalty where an integer model only has to copy a float one or a table.
const COPY_L2: f64 = 0.01;

/// The highest degree of a polynomial, and the most terms that it may choose from.
const HIGHEST_DEGREE: u32 = 5;
const MOST_POLYNOMIAL_TERMS: usize = 300;

/// Logistic regression without a penalty is tried with at most this many weights, since it is slow
/// to converge, and with at least this many rows for each, since it would otherwise separate any.
const MOST_FREE_WEIGHTS: usize = 200;
const ROWS_PER_FREE_WEIGHT: usize = 10;

/// The noise on a network's inputs: little for many rows, and much for few rows or unseen subjects.
const NOISES: [f32; 3] = [0.05, 0.2, 0.5];

/// The penalty on a model with products. Two, a light and a heavy one, took half of a search's time
/// and gained nothing over this one.
const CURVED_L2: f64 = 1.5;

/// With more classes, only lines and one tree are tried. A boosted leaf helps one class, and each
/// product needs a weight for every class.
const MANY_CLASSES: usize = 255;

/// With more classes not even lines are, since they keep a score for each class and row.
const MOST_LINEAR_CLASSES: usize = 2048;

/// On a table with more values, `auto` has no exact thresholds. Two-byte ones are nearly as fine, and
/// the boosted trees have those columns in memory anyway.
const MOST_EXACT_VALUES: usize = 1 << 22;

/// Some estimators.
pub type Estimators<'a> = Vec<Box<dyn Estimator + 'a>>;

/// What `auto` may try.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Any model.
    All,
    /// Lines and one tree, for a handful of rows of classes.
    Simple,
    /// Any model, and also straight lines between the set points of a quantity.
    SetPoints,
    /// Those lines, and polynomials up to this degree. No fold would show that others are wrong
    /// between the few points at which a quantity is known.
    Smooth(u32),
}

/// The estimator whose size the options fix. With a budget, only options of its own do so.
pub fn given<'a>(data: &Dataset, options: &'a TrainOptions) -> Option<Box<dyn Estimator + 'a>> {
    let unlimited = !options.budget.is_set();
    if options.model.is_linear() && (unlimited || options.linear.terms.is_some()) {
        return Some(Box::new(Float { task: data.task(), options: options.linear.clone() }));
    }
    let kind =
        Kind::of(options.model).filter(|_| unlimited || options.tree.first_given().is_some())?;
    let out_of_bag =
        unlimited && (options.always_explain || options.validate != Some(Validate::None));
    Some(Box::new(GivenTrees {
        kind,
        options: &options.tree,
        ranked: Ranked::new(&data.columns),
        out_of_bag,
    }))
}

/// The estimators that a search tries for the learner that `options` name.
///
/// They learn from the columns of `own`, and their list depends on `data` alone. So folds that have
/// each selected their own features have the same list.
pub fn searched<'a>(
    [data, own]: [&'a Dataset; 2],
    options: &'a TrainOptions,
    scope: Scope,
) -> Estimators<'a> {
    use Resolution::{Byte, Exact, Word};
    use Shape::{Deep, Shallow, Varied};
    let mut list = List { data, own, options, grids: Vec::new(), estimators: Vec::new() };
    match options.model {
        Learner::Auto => list.auto(scope),
        Learner::Boosted if !options.budget.is_set() => {
            list.boosted(&[(Deep, Exact), (Varied, Exact), (Shallow, Exact)]);
        }
        Learner::Boosted => {
            list.boosted(&[
                (Deep, Byte),
                (Varied, Byte),
                (Shallow, Byte),
                (Deep, Exact),
                (Varied, Word),
            ]);
        }
        Learner::Logistic | Learner::Linear => list.copies(),
        Learner::Network => list.networks(),
        Learner::Tree => list.trees(Kind::Tree),
        Learner::Bagging => list.trees(Kind::Bagging),
        Learner::Forest => list.trees(Kind::Forest),
        Learner::ExtraTrees => list.trees(Kind::ExtraTrees),
    }
    list.estimators
}

/// The terms of a plain linear model of `data`: about one for each column and category.
pub fn linear_terms(data: &Dataset) -> usize {
    data.columns.iter().map(|column| column.info.categories.len() + 1).sum()
}

/// Estimators, and the rounded columns that those of trees share.
struct List<'a> {
    data: &'a Dataset,
    own: &'a Dataset,
    options: &'a TrainOptions,
    grids: Vec<Arc<Grid<'a>>>,
    estimators: Estimators<'a>,
}

impl<'a> List<'a> {
    fn auto(&mut self, scope: Scope) {
        use Resolution::{Byte, Word};
        use Shape::{Deep, Shallow, Varied};
        let data = self.data;
        // Integer scores cannot stand for labels of every size.
        let classes = data.classes().len();
        let in_reach = boost::can_reach(&data.target) && classes <= MOST_LINEAR_CLASSES;
        if !matches!(scope, Scope::Smooth(_)) {
            self.trees(Kind::Tree);
        }
        if in_reach {
            // A light penalty suits many rows, and a heavy one few rows or unseen subjects.
            [0.3, 10.0].into_iter().for_each(|l2| self.integer(Terms::Keyed, l2, false, None));
            self.integer(Terms::InPlace, 2.0, false, None);
        }
        if in_reach && matches!(scope, Scope::SetPoints | Scope::Smooth(2..)) {
            self.integer(Terms::Hinged, COPY_L2, false, None);
        }
        if in_reach && matches!(scope, Scope::All | Scope::SetPoints) && classes <= MANY_CLASSES {
            // For classes, a few deep trees win only where there is no time for more.
            if classes == 0 || self.options.budget.max_instructions.is_some() {
                self.boosted(&[(Deep, Byte)]);
            }
            self.boosted(&[(Varied, Byte), (Shallow, Byte), (Varied, Word)]);
            // A rare class often lies beyond a few sharp limits, which one-byte thresholds miss.
            if classes == 2 {
                self.boosted(&[(Shallow, Word)]);
            }
            self.integer(Terms::Curved, CURVED_L2, false, None);
            self.networks();
        }
        let terms = linear_terms(data);
        match data.task() {
            Supervised::Classify => {
                let weights = terms * (data.classes().len() - 1);
                let enough_rows = data.rows() >= ROWS_PER_FREE_WEIGHT * weights;
                if scope == Scope::All && weights <= MOST_FREE_WEIGHTS && enough_rows {
                    self.float(LinearOptions { l2: Some(0.0), ..LinearOptions::default() });
                }
            }
            Supervised::Regress if terms > integer::MOST_TERMS => {}
            Supervised::Regress => {
                let highest = if let Scope::Smooth(degree) = scope { degree } else { u32::MAX };
                // There are (columns + degree) choose degree products of up to that many columns.
                let mut products = 1;
                for degree in 1..=highest.min(HIGHEST_DEGREE) {
                    products = products * (data.columns.len() + degree as usize) / degree as usize;
                    if degree > 1 && products > MOST_POLYNOMIAL_TERMS {
                        break;
                    }
                    self.estimators.push(Box::new(Polynomial { degree }));
                }
            }
        }
    }

    /// Integer copies of the linear model that the options describe, and that model itself.
    fn copies(&mut self) {
        let linear = &self.options.linear;
        let curved = linear.terms.is_some() || linear.degree > Some(1);
        let terms = if curved { Terms::Curved } else { Terms::Keyed };
        self.integer(terms, COPY_L2, false, Some(linear));
        if self.data.classes().len() > 2 {
            self.integer(terms, COPY_L2, true, Some(linear));
        }
        if !curved {
            self.integer(Terms::InPlace, COPY_L2, false, Some(linear));
        }
        self.float(linear.clone());
    }

    fn networks(&mut self) {
        // On a wide table each would first have to rank all columns.
        let noises = if self.is_wide() { &NOISES[1..2] } else { &NOISES };
        for &noise in noises.iter().filter(|_| self.data.classes().len() <= network::MOST_CLASSES) {
            self.estimators.push(Box::new(Network { noise }));
        }
    }

    fn is_wide(&self) -> bool {
        linear_terms(self.data) > network::MOST_INPUTS
    }

    fn float(&mut self, options: LinearOptions) {
        self.estimators.push(Box::new(Float { task: self.data.task(), options }));
    }

    fn integer(&mut self, terms: Terms, l2: f64, wide: bool, teacher: Option<&'a LinearOptions>) {
        let data = self.data;
        // A row can be multiplied as it is if it has only whole numbers, and none is missing.
        let can_be_read_in_place = data.input != InputType::F32
            && data.reserved_values().is_empty()
            && data.columns.len() <= integer::MOST_TERMS
            && !data.columns.iter().any(|column| column.is_categorical());
        if terms != Terms::InPlace || can_be_read_in_place {
            let settings = integer::Settings { terms, l2, wide };
            self.estimators.push(Box::new(Integer { task: data.task(), settings, teacher }));
        }
    }

    fn trees(&mut self, kind: Kind) {
        let (options, cautious) = (&self.options.tree, self.options.model == Learner::Auto);
        let mut variants = vec![(Shape::Deep, Resolution::Exact), (Shape::Deep, Resolution::Byte)];
        if kind != Kind::Tree && options.trees.is_none() {
            variants.push((Shape::Varied, Resolution::Byte));
        }
        for (shape, resolution) in variants {
            if let Some(grid) = self.grid(resolution) {
                self.estimators.push(Box::new(SizedTrees { kind, shape, options, grid, cautious }));
            }
        }
    }

    fn boosted(&mut self, variants: &[(Shape, Resolution)]) {
        for &(shape, resolution) in variants {
            if let Some(grid) = self.grid(resolution) {
                self.estimators.push(Box::new(Boosted {
                    shape,
                    options: &self.options.tree,
                    grid,
                }));
            }
        }
    }

    /// The columns at a resolution, unless one-byte thresholds are already exact or will do.
    fn grid(&mut self, resolution: Resolution) -> Option<Arc<Grid<'a>>> {
        let is_large = self.data.rows() * self.data.columns.len() > MOST_EXACT_VALUES;
        let resolution = match (self.options.model == Learner::Auto && is_large, resolution) {
            // Among so many columns, finer thresholds mostly fit noise.
            (true, Resolution::Exact | Resolution::Word) if self.is_wide() => return None,
            (true, Resolution::Exact) => Resolution::Word,
            _ => resolution,
        };
        let mut values = self.data.columns.iter().flat_map(|column| &column.values);
        let is_redundant = resolution != Resolution::Byte
            && self.options.budget_in_force().is_set()
            && self.data.input != InputType::F32
            && values.all(|value| !(*value < 0.0 || *value > 255.0));
        if !is_redundant && self.grids.iter().all(|grid| grid.resolution != resolution) {
            self.grids.push(Arc::new(Grid::new(self.own, resolution)));
        }
        self.grids.iter().find(|grid| grid.resolution == resolution).cloned()
    }
}
