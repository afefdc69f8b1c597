//! The kinds of model that a search tries. Each can be made in any size.

use arbusto_model::InputType;
use arbusto_model::spec::Head;

use crate::dataset::Dataset;
use crate::learn::boost::Resolution;
use crate::learn::quantised::{self, Style, Terms};
use crate::learn::tree::Kind;
use crate::learn::{Fit, Learner};
use crate::text::counted;
use crate::train::TrainOptions;

/// The penalty where an integer model only has to copy a float one.
const IMITATION_L2: f64 = 0.01;

/// A way to make a model for any budget.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Recipe {
    /// One tree, or trees that are grown independently.
    Trees(Kind, Build, Resolution),
    /// Trees that correct one another.
    Boosted(Build, Resolution),
    /// The linear learner's own model, in floating point.
    Float,
    /// An integer linear model of the labels.
    Integer(Style),
    /// An integer linear model that copies [`Recipe::Float`].
    Imitation(Style),
}

/// How splits are shared out among trees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Build {
    /// A few large trees: the most detail for the bytes, and the fewest instructions.
    Deep,
    /// More and smaller trees, each seeing few columns, which average out noise.
    Varied,
    /// Many trees of a few splits, for effects that mostly add up.
    Shallow,
}

impl Recipe {
    /// What is worth trying for the learner that `options` name.
    pub fn all(data: &Dataset, options: &TrainOptions) -> Vec<Self> {
        use Build::{Deep, Shallow, Varied};
        use Resolution::{Byte, Exact, Word};
        let style = |terms, l2| Style { terms, l2, wide: false };
        let in_place = can_be_read_in_place(data);
        let boosted =
            |resolution| [Deep, Varied, Shallow].map(|build| Self::Boosted(build, resolution));
        // Where every value is a byte, all resolutions are alike.
        let mut values = data.columns.iter().flat_map(|column| &column.values);
        let bytes =
            data.input != InputType::F32 && values.all(|value| !(*value < 0.0 || *value > 255.0));
        let mut recipes = Vec::new();
        match options.model {
            Learner::Auto => {
                recipes.extend([Exact, Byte].map(|at| Self::Trees(Kind::Tree, Deep, at)));
                recipes.extend(boosted(Byte));
                recipes.push(Self::Boosted(Varied, Word));
                recipes.extend([0.3, 10.0].map(|l2| Self::Integer(style(Terms::Keyed, l2))));
                recipes.extend([0.3, 5.0].map(|l2| Self::Integer(style(Terms::Curved, l2))));
                recipes.extend(in_place.then_some(Self::Integer(style(Terms::InPlace, 2.0))));
                let narrow = data.columns.len() <= quantised::MOST_TERMS;
                recipes.extend((data.classes().is_empty() && narrow).then_some(Self::Float));
            }
            Learner::Boosted if !options.budget.is_set() => recipes.extend(boosted(Exact)),
            Learner::Boosted => {
                recipes.extend(boosted(Byte));
                recipes.extend([Self::Boosted(Deep, Exact), Self::Boosted(Varied, Word)]);
            }
            Learner::Logistic | Learner::Linear => {
                let curved = options.linear.terms.is_some() || options.linear.degree > Some(1);
                let terms = if curved { Terms::Curved } else { Terms::Keyed };
                recipes.push(Self::Imitation(style(terms, IMITATION_L2)));
                if data.classes().len() > 2 {
                    recipes
                        .push(Self::Imitation(Style { wide: true, ..style(terms, IMITATION_L2) }));
                }
                if in_place && !curved {
                    recipes.push(Self::Imitation(style(Terms::InPlace, IMITATION_L2)));
                }
                recipes.push(Self::Float);
            }
            Learner::Tree | Learner::Bagging | Learner::Forest | Learner::ExtraTrees => {
                let kind = options.model.tree_kind().unwrap_or(Kind::Tree);
                recipes.extend([Exact, Byte].map(|at| Self::Trees(kind, Deep, at)));
                if kind != Kind::Tree && options.tree.trees.is_none() {
                    recipes.push(Self::Trees(kind, Varied, Byte));
                }
            }
        }
        if bytes && (options.budget.is_set() || options.model == Learner::Auto) {
            recipes.retain(|recipe| recipe.resolution().is_none_or(|at| at == Byte));
        }
        recipes
    }

    /// How finely its trees, if it has any, can place a threshold.
    pub fn resolution(self) -> Option<Resolution> {
        match self {
            Self::Trees(.., resolution) | Self::Boosted(_, resolution) => Some(resolution),
            Self::Float | Self::Integer(_) | Self::Imitation(_) => None,
        }
    }

    /// Whether it takes two bytes for weights that would fit one.
    pub fn is_wide(self) -> bool {
        matches!(self, Self::Integer(style) | Self::Imitation(style) if style.wide)
    }

    /// One of its models in a few words.
    pub fn describe(self, fit: &Fit, data: &Dataset) -> String {
        let (learner, trees) = (self.learner(data), fit.head.trees());
        let (name, splits) =
            (learner.name(), trees.iter().map(|tree| tree.splits.len() as u64).sum());
        let terms = |weights: usize, scores: usize| counted((weights / scores) as u64, "term");
        match &fit.head {
            Head::Linear(it) => format!("{name}, {}", terms(it.weights.len(), it.bias.len())),
            Head::IntegerLinear(it) => {
                format!("integer {name}, {}", terms(it.weights.len(), it.bias.len()))
            }
            _ if learner == Learner::Tree => format!("{name}, {}", counted(splits, "split")),
            _ => format!(
                "{name}, {}, {}",
                counted(trees.len() as u64, "tree"),
                counted(splits, "split")
            ),
        }
    }

    /// The learner that a user would name.
    pub fn learner(self, data: &Dataset) -> Learner {
        match self {
            Self::Trees(Kind::Tree, ..) => Learner::Tree,
            Self::Trees(Kind::Bagging, ..) => Learner::Bagging,
            Self::Trees(Kind::Forest, ..) => Learner::Forest,
            Self::Trees(Kind::ExtraTrees, ..) => Learner::ExtraTrees,
            Self::Boosted(..) => Learner::Boosted,
            _ if data.classes().is_empty() => Learner::Linear,
            _ => Learner::Logistic,
        }
    }
}

/// Whether a linear model can multiply the row as it is: all whole numbers, and none missing.
fn can_be_read_in_place(data: &Dataset) -> bool {
    data.input != InputType::F32
        && data.reserved_values().is_empty()
        && data.columns.len() <= quantised::MOST_TERMS
        && !data.columns.iter().any(|column| column.is_categorical())
}
