//! The envelope of a model: small numbers around flat tables.
//!
//! postcard encodes these types in the order in which they are declared, so this module is part of
//! the format. Tables are little-endian, have no padding and need no alignment;
//! `docs/model-format.md` gives their records. Nothing here has been checked: [`Model`] is the
//! proof that it has.
//!
//! [`Model`]: crate::Model

mod centres;
mod forest;
mod layers;
mod optional;
pub(crate) mod window;

use serde::{Deserialize, Serialize};

pub use self::centres::Centres;
pub use self::forest::{Forest, Node, Width};
pub use self::layers::Layers;
pub use self::optional::{Confidence, EventRule, Guard, Optional};
use self::window::Window;
pub use crate::input::InputType;
use crate::record::{FLOAT_PRODUCT_BYTES, NarrowKey, Product, ScaledKey};

/// Everything that the device needs in order to predict.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parts<'a> {
    /// The type of each value in a row.
    pub input: InputType,
    /// The number of values in a row.
    pub columns: u16,
    /// Input values that mean "missing", besides NaN: 4 bytes each, an `i32` or an `f32`'s bits.
    pub missing: &'a [u8],
    /// Computes the rows from raw samples, if the model is given those.
    #[serde(borrow)]
    pub window: Option<Window<'a>>,
    /// Computes the scores from which the answer is taken.
    #[serde(borrow)]
    pub scorer: Scorer<'a>,
    /// What the scores mean.
    pub output: EncodedOutput,
    /// Computes the probabilities, where `scorer` alone cannot: a single tree's leaf frequencies.
    #[serde(borrow)]
    pub frequencies: Option<Scorer<'a>>,
    /// The stages that most models lack. They are written and read after the other fields.
    #[serde(skip)]
    pub optional: Optional<'a>,
}

/// The two stages from a row to its scores.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scorer<'a> {
    /// Turns the row into keys.
    #[serde(borrow)]
    pub keys: Keys<'a>,
    /// Turns the keys into scores.
    #[serde(borrow)]
    pub head: EncodedHead<'a>,
    /// The number of scores.
    pub outputs: u16,
    /// A score divided by this is a share, a logit or a regression value.
    pub divisor: f32,
}

/// How a row becomes the keys that trees compare and weights multiply.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Keys<'a> {
    /// The row itself, read where it lies.
    InPlace,
    /// `i16` keys, by a shift and an offset in integer arithmetic.
    Narrow {
        /// A [`NarrowKey`] for each key.
        table: &'a [u8],
        /// Keys saturate at `-limit - 1` and `limit`.
        limit: i16,
    },
    /// `f32` keys that are copies of columns or tests on them.
    Exact {
        /// A [`NarrowKey`] for each key.
        table: &'a [u8],
    },
    /// `f32` keys that are centred and scaled, in floating point.
    Scaled {
        /// A [`ScaledKey`] for each key.
        table: &'a [u8],
    },
}

/// How keys become scores: a `spec::Head` as it is stored.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum EncodedHead<'a> {
    /// Each tree adds one to the score that its leaf names.
    Vote {
        /// The trees.
        #[serde(borrow)]
        forest: Forest<'a>,
        /// With fewer votes than this for the winner, the answer is "unknown".
        quorum: u16,
    },
    /// Each tree adds the low `bits` bits of its leaf to the score that the other bits name.
    WeightedVote {
        /// The trees.
        #[serde(borrow)]
        forest: Forest<'a>,
        /// How many bits of a leaf are its weight.
        bits: u8,
        /// The starting `i32` of each score.
        bias: &'a [u8],
    },
    /// Each tree adds the row of `values` that its leaf names to the next `width` scores,
    /// starting again at the first score after the last.
    Sum {
        /// The trees.
        #[serde(borrow)]
        forest: Forest<'a>,
        /// The type of `values`, `bias` and the scores.
        number: Number,
        /// The numbers in a row of `values`; it divides the number of scores.
        width: u16,
        /// A row for each leaf.
        #[serde(serialize_with = "forest::as_bytes")]
        values: &'a [u8],
        /// The starting value of each score.
        bias: &'a [u8],
    },
    /// Each score is a weighted sum of the keys and of products of keys.
    Dot {
        /// A product record for each extra term.
        products: &'a [u8],
        /// The type of `weights`. Scores and `bias` are `f32` if they are, and otherwise `i32`.
        weight: Weight,
        /// A row for each score, with a weight for each key and then each product.
        weights: &'a [u8],
        /// The starting value of each score.
        bias: &'a [u8],
    },
    /// Each score is a sum of the last of some layers.
    Layers(#[serde(borrow)] Layers<'a>),
    /// The first score is the distance from the nearest centre. A second one, if there is one, is
    /// the column of the key that adds most to that distance.
    Centres(#[serde(borrow)] Centres<'a>),
}

/// The type of scores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Number {
    /// `i32`.
    Integer,
    /// `f32`.
    Float,
}

/// The type of a linear model's weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Weight {
    /// `i8`.
    I8,
    /// `i16`.
    I16,
    /// `f32`.
    F32,
}

/// What the scores mean: a `spec::Output` as it is stored.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum EncodedOutput {
    /// The class with the highest score; of equals, the first.
    Class {
        /// The number of classes.
        classes: u16,
        /// How scores become probabilities.
        probability: Probability,
        /// Where two classes share one score, the second wins from this score upwards. It has
        /// the scores' type: an `i32`, or an `f32`'s bits.
        cut: i32,
        /// With a lower probability for the winner, the answer is "unknown". 0 never is.
        /// A vote ignores this, and so does a model with a [`Confidence`]: the writer has worked it
        /// into the quorum, the leaves or that stage.
        min_confidence: f32,
    },
    /// The one score is a regression value.
    Value,
    /// The two scores are those of centres. Class 0 is "normal", and class 1 "anomaly".
    Anomaly {
        /// A row is an anomaly if its distance is above this.
        threshold: i32,
    },
}

/// How scores, once divided by the divisor, become probabilities.
///
/// Where two classes share one score, it is the second class's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Probability {
    /// They are the probabilities.
    Shares,
    /// Softmax, which for a single score is the sigmoid.
    Softmax,
    /// The sigmoid of each, scaled so that they add up to 1 (one against the rest).
    Sigmoids,
}

impl Weight {
    /// The bytes in one weight.
    pub const fn bytes(self) -> usize {
        match self {
            Self::I8 => 1,
            Self::I16 => 2,
            Self::F32 => 4,
        }
    }
}

impl Keys<'_> {
    /// The type of the keys, for rows of `input`.
    #[inline(always)]
    pub const fn key_type(&self, input: InputType) -> InputType {
        match self {
            Self::InPlace => input,
            Self::Narrow { .. } => InputType::I16,
            Self::Exact { .. } | Self::Scaled { .. } => InputType::F32,
        }
    }

    /// The number of keys, for rows of `columns` values.
    #[inline(always)]
    pub const fn count(&self, columns: u16) -> usize {
        match self {
            Self::InPlace => columns as usize,
            Self::Narrow { table, .. } | Self::Exact { table } => table.len() / NarrowKey::BYTES,
            Self::Scaled { table } => table.len() / ScaledKey::BYTES,
        }
    }
}

impl<'a> EncodedHead<'a> {
    /// The trees, if there are any.
    #[inline(always)]
    pub const fn forest(&self) -> Option<&Forest<'a>> {
        match self {
            Self::Vote { forest, .. }
            | Self::WeightedVote { forest, .. }
            | Self::Sum { forest, .. } => Some(forest),
            Self::Dot { .. } | Self::Layers(_) | Self::Centres(_) => None,
        }
    }

    /// The type of the scores.
    #[inline(always)]
    pub const fn number(&self) -> Number {
        match self {
            Self::Sum { number, .. } => *number,
            Self::Dot { weight: Weight::F32, .. } => Number::Float,
            Self::Dot { weight: Weight::I8 | Weight::I16, .. }
            | Self::Vote { .. }
            | Self::WeightedVote { .. }
            | Self::Layers(_)
            | Self::Centres(_) => Number::Integer,
        }
    }

    /// The number of terms that are products of others.
    #[inline(always)]
    pub const fn products(&self) -> usize {
        match self {
            Self::Dot { products, weight: Weight::F32, .. } => products.len() / FLOAT_PRODUCT_BYTES,
            Self::Dot { products, .. } => products.len() / Product::BYTES,
            Self::Vote { .. }
            | Self::WeightedVote { .. }
            | Self::Sum { .. }
            | Self::Layers(_)
            | Self::Centres(_) => 0,
        }
    }

    /// The words of scratch memory that the head itself works in.
    #[inline(always)]
    pub(crate) const fn scratch_words(&self) -> usize {
        if let Self::Layers(layers) = self { layers.scratch_words() } else { 0 }
    }
}

impl Scorer<'_> {
    /// The 32-bit words of scratch memory for its scores, its head, and its keys and products.
    pub const fn scratch_words(&self) -> usize {
        let terms = self.keys.count(0) + self.head.products();
        self.outputs as usize
            + self.head.scratch_words()
            + match self.keys {
                Keys::Narrow { .. } => terms.div_ceil(2),
                Keys::InPlace | Keys::Exact { .. } | Keys::Scaled { .. } => terms,
            }
    }
}

impl<'a> Guard<'a> {
    /// The scorer whose one score the guard compares with its threshold.
    #[inline(always)]
    pub const fn scorer(&self) -> Scorer<'a> {
        let keys = Keys::Narrow { table: self.keys, limit: Centres::KEY_LIMIT };
        Scorer { keys, head: EncodedHead::Centres(self.centres), outputs: 1, divisor: 1.0 }
    }

    /// The 32-bit words of scratch memory for its keys.
    #[inline(always)]
    pub const fn scratch_words(&self) -> usize {
        (self.keys.len() / NarrowKey::BYTES).div_ceil(2)
    }
}
