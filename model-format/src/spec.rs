//! A model as learners and importers describe it: in the user's units, and independent of its
//! encoding.
//!
//! [`Spec::encode`] finds an encoding that gives exactly the same answer on every input, and
//! [`Spec::decode`] goes back.

use alloc::vec::Vec;

pub use crate::network::{Layer, Network};
use crate::record::{Coordinate, NarrowKey, Product, ScaledKey};
use crate::schema::{InputType, Probability};
use crate::window::Plan;

/// A whole model.
#[derive(Clone, Debug, PartialEq)]
pub struct Spec {
    /// The type of each value in a row.
    pub input: InputType,
    /// The number of values in a row.
    pub columns: u16,
    /// Input values that mean "missing", besides NaN.
    pub missing: Vec<f32>,
    /// How raw samples become rows, which then hold an `i16` for each of its features.
    pub window: Option<Plan>,
    /// What was learned.
    pub head: Head,
    /// What the head's scores mean.
    pub output: Output,
}

/// What a model answers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Output {
    /// A class.
    Class {
        /// The number of classes.
        classes: u16,
        /// How scores become probabilities.
        probability: Probability,
        /// Where two classes share one score, the second wins if `score / divisor >= cut`.
        cut: f64,
        /// With a lower probability for the winner, the answer is "unknown". 0 never is.
        min_confidence: f32,
    },
    /// A regression value: `score / divisor`. For integer scores the divisor is a power of two.
    Value,
    /// Class 0 for a normal row and class 1 for an anomaly, from [`Head::Centres`].
    Anomaly {
        /// A row is an anomaly if its distance from the nearest centre is above this.
        threshold: i32,
    },
}

/// The learned part of a model. There are as many scores as `bias` has entries.
#[derive(Clone, Debug, PartialEq)]
pub enum Head {
    /// A majority vote of trees whose leaves are classes.
    Vote {
        /// The trees.
        trees: Vec<Tree>,
    },
    /// One tree that answers with its leaf's most frequent class.
    Frequencies {
        /// The tree; a leaf is a row of `shares`.
        tree: Tree,
        /// For each leaf, the share of each class.
        shares: Vec<f32>,
    },
    /// Trees whose leaf `(score << bits) | weight` adds `weight` to that score. Leaves take no
    /// flash, and nodes keep one-byte links while `scores << bits` is well below 256.
    WeightedVote {
        /// The trees.
        trees: Vec<Tree>,
        /// How many bits of a leaf are its weight.
        bits: u8,
        /// The starting value of each score.
        bias: Vec<i32>,
        /// What scores are divided by.
        divisor: f32,
    },
    /// Trees that add up fixed-point numbers.
    IntegerSum(Sum<i32>),
    /// Trees that add up floats, in order, starting from the bias.
    FloatSum(Sum<f32>),
    /// A linear model in floating point.
    Linear(Linear),
    /// A linear model that needs no floating point for its class.
    IntegerLinear(IntegerLinear),
    /// Layers of 4-bit weights.
    Network(Network),
    /// The distance from the nearest centre, and the column that adds most to it.
    Centres(Clusters),
}

/// The clusters in which normal rows lie. A row's distance from a centre is its bias plus the
/// square of each key's deviation from it.
#[derive(Clone, Debug, PartialEq)]
pub struct Clusters {
    /// The keys, which saturate at [`Centres::KEY_LIMIT`](crate::schema::Centres::KEY_LIMIT).
    pub keys: Vec<NarrowKey>,
    /// A row for each centre, with a coordinate for each key.
    pub coordinates: Vec<Coordinate>,
    /// The starting value of each centre's distance.
    pub bias: Vec<u32>,
}

/// Trees whose leaves are rows of numbers.
///
/// Each tree adds its row to the next `width` scores, starting again at the first score after the
/// last: a soft vote has `width` equal to the number of classes, and boosting with a tree for each
/// class in turn has `width` 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Sum<N> {
    /// The trees; a leaf is a row of `values`.
    pub trees: Vec<Tree>,
    /// The numbers in a row.
    pub width: u16,
    /// The rows. Equal rows are stored once.
    pub values: Vec<N>,
    /// The starting value of each score.
    pub bias: Vec<N>,
    /// What scores are divided by.
    pub divisor: f32,
}

/// `score = bias + weights · terms` in `f32`, where the terms are the keys and then the products.
#[derive(Clone, Debug, PartialEq)]
pub struct Linear {
    /// The centred and scaled columns.
    pub keys: Vec<ScaledKey>,
    /// Each multiplies two earlier terms.
    pub products: Vec<[u16; 2]>,
    /// A row for each score, with a weight for each term.
    pub weights: Vec<f32>,
    /// The starting value of each score.
    pub bias: Vec<f32>,
}

/// `score = bias + weights · terms` in `i32`. The writer refuses one that could overflow.
#[derive(Clone, Debug, PartialEq)]
pub struct IntegerLinear {
    /// The keys, or `None` to read a row of integers in place, which allows no products.
    pub keys: Option<Vec<NarrowKey>>,
    /// Keys saturate at `-limit - 1` and `limit`.
    pub limit: i16,
    /// Each multiplies two earlier terms.
    pub products: Vec<Product>,
    /// A row for each score, with a weight for each term. They take one byte each if all fit.
    pub weights: Vec<i16>,
    /// The starting value of each score.
    pub bias: Vec<i32>,
    /// What scores are divided by.
    pub divisor: f32,
}

/// A binary tree. A split comes before its children in `splits` and has one parent.
#[derive(Clone, Debug, PartialEq)]
pub struct Tree {
    /// Where a walk starts.
    pub root: Link,
    /// The inner nodes.
    pub splits: Vec<Split>,
}

/// An inner node of a tree.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Split {
    /// The column that is tested.
    pub column: u16,
    /// The test that it makes.
    pub test: Test,
    /// Where to go if the test holds.
    pub left: Link,
    /// Where to go otherwise.
    pub right: Link,
}

/// Where a branch leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Link {
    /// To this entry of [`Tree::splits`].
    Split(u32),
    /// To a leaf, whose number the [`Head`] gives a meaning.
    Leaf(u32),
}

/// A test of one value. It is part of the format, in the rules of the section for people.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Test {
    /// `value <= threshold`.
    ///
    /// Thresholds that are multiples of a power of two, and span at most 256 or 65,536 such steps
    /// in a column, can be stored in one or two bytes.
    AtMost {
        /// Any float but NaN.
        threshold: f32,
        /// Whether the test holds for a missing value. A column needs only one key if all its
        /// splits treat a missing value like one and the same number, such as its median.
        missing_left: bool,
    },
    /// The value, rounded up to a whole number, is this category. A missing value is none.
    Is(u16),
    /// The value is missing.
    IsMissing,
}

impl Test {
    /// Whether the test holds for `value`, which is NaN if it is missing.
    #[inline]
    pub fn holds(self, value: f32) -> bool {
        match self {
            Self::AtMost { threshold, missing_left } => {
                value <= threshold || (missing_left && value.is_nan())
            }
            Self::Is(category) => libm::ceilf(value) == f32::from(category),
            Self::IsMissing => value.is_nan(),
        }
    }
}

impl Tree {
    /// A tree that is one leaf.
    pub fn leaf(leaf: u32) -> Self {
        Self { root: Link::Leaf(leaf), splits: Vec::new() }
    }

    /// The leaf for the row whose columns `value` gives, with NaN for a missing one.
    pub fn walk(&self, value: impl Fn(u16) -> f32) -> u32 {
        self.follow(self.root, |_, split| split.test.holds(value(split.column)))
    }

    /// The leaf that is reached from `link`. `goes_left` is given each split and its index.
    #[inline]
    pub fn follow(&self, mut link: Link, mut goes_left: impl FnMut(usize, &Split) -> bool) -> u32 {
        loop {
            match link {
                Link::Leaf(leaf) => return leaf,
                Link::Split(at) => {
                    let split = &self.splits[at as usize];
                    link = if goes_left(at as usize, split) { split.left } else { split.right };
                }
            }
        }
    }
}

impl Head {
    /// The trees; none for a head without any.
    pub fn trees(&self) -> &[Tree] {
        match self {
            Self::Vote { trees }
            | Self::WeightedVote { trees, .. }
            | Self::IntegerSum(Sum { trees, .. })
            | Self::FloatSum(Sum { trees, .. }) => trees,
            Self::Frequencies { tree, .. } => core::slice::from_ref(tree),
            Self::Linear(_) | Self::IntegerLinear(_) | Self::Network(_) | Self::Centres(_) => &[],
        }
    }

    /// For each of a row's `columns`, whether its value can change a score.
    pub fn reads(&self, columns: u16) -> Vec<bool> {
        let read: Vec<u16> = match self {
            Self::Linear(Linear { keys, .. }) => keys.iter().map(|key| key.column).collect(),
            Self::IntegerLinear(IntegerLinear { keys: Some(keys), .. })
            | Self::Centres(Clusters { keys, .. }) => keys.iter().map(|key| key.column).collect(),
            Self::IntegerLinear(IntegerLinear { weights, .. }) => {
                let terms = weights.iter().zip((0..columns).cycle());
                terms.filter(|&(&weight, _)| weight != 0).map(|(_, column)| column).collect()
            }
            Self::Network(network) => network.reads(),
            Self::Vote { .. }
            | Self::Frequencies { .. }
            | Self::WeightedVote { .. }
            | Self::IntegerSum(_)
            | Self::FloatSum(_) => {
                self.trees().iter().flat_map(|tree| &tree.splits).map(|at| at.column).collect()
            }
        };
        let mut reads = alloc::vec![false; columns.into()];
        for column in read.into_iter().filter(|&column| column < columns) {
            reads[usize::from(column)] = true;
        }
        reads
    }
}
