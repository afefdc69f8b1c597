//! What the importer knows about each tensor of a graph.

use std::rc::Rc;

use super::ensemble::Ensemble;
use super::feature::Feature;
use super::linear::Affine;
use super::onnx::Tensor;

/// A tensor, as a function of one row of the input.
#[derive(Clone, Debug)]
pub enum Value<'a> {
    Constant(&'a Tensor),
    /// Columns that no model has seen yet; at least one.
    Features(Rc<[Feature]>),
    /// A function of a model's scores.
    Scores(Rc<Scorer>, Form),
    /// The outputs of several models, joined along an axis to be averaged along it.
    Members(Rc<[Rc<Scorer>]>, Form, i64),
    /// The winning class.
    Label(Label),
    /// Whether a total of sigmoids is above zero, which only underflow can make false.
    True,
    /// The opposite, as a truth value or a number.
    Zero,
}

/// What computes a model's raw scores.
#[derive(Clone, Debug)]
pub enum Scorer {
    Trees(Ensemble),
    Linear(Affine),
}

/// A function of the raw scores `s`. Two classes may share one score, which is the second's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// `s`.
    Raw,
    /// `-s`.
    Negated,
    /// `-s, s` for a shared score.
    Mirrored,
    /// `e^-s`.
    Decay,
    /// `1 + e^-s`.
    OnePlusDecay,
    /// The sigmoid of each score.
    Sigmoid,
    /// 1 less the sigmoid.
    Complement,
    /// The sum of the sigmoids.
    SigmoidTotal,
    /// The sum of probabilities, which is 1.
    Unit,
    /// A probability for each class.
    Probabilities(arbusto_model::Probability),
}

/// The class with the highest score.
#[derive(Clone, Debug)]
pub struct Label {
    pub scorer: Rc<Scorer>,
    /// Where two classes share one score, the second wins above this.
    pub cut: f32,
    /// The labels; `None` while the value is still an index.
    pub names: Option<Rc<[String]>>,
}

impl Scorer {
    /// The number of scores.
    pub fn scores(&self) -> usize {
        match self {
            Self::Trees(Ensemble { bias, .. }) | Self::Linear(Affine { bias, .. }) => bias.len(),
        }
    }

    /// The number of classes, if it is a classifier.
    pub fn classes(&self) -> usize {
        self.scores().max(2)
    }

    /// The number of columns that a function of its scores has.
    pub fn width(&self, form: Form) -> usize {
        match form {
            Form::Mirrored | Form::Probabilities(_) => self.classes(),
            Form::SigmoidTotal | Form::Unit => 1,
            _ => self.scores(),
        }
    }

    /// What a copy costs.
    pub fn size(&self) -> usize {
        match self {
            Self::Trees(ensemble) => ensemble.size(),
            Self::Linear(affine) => affine.weights.len() + affine.features.len(),
        }
    }
}

impl Value<'_> {
    /// What an operator may have to read or copy of it, other than a scorer.
    pub fn size(&self) -> usize {
        match self {
            Self::Constant(tensor) => prost::Message::encoded_len(*tensor) / 4,
            // A feature with its steps takes several times the memory of a split.
            Self::Features(features) => 4 * features.len(),
            Self::Members(members, ..) => members.len(),
            _ => 1,
        }
    }
}
