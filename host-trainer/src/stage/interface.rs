//! What every stage tells the rest of the host.

use arbusto_model::schema::Parts;
use minijinja::Value;

use super::kernel::Usage;
use crate::codegen::Code;

/// A table's name in an export, and its bytes.
pub type Table<'a> = (&'static str, &'a [u8]);

/// One stage of an encoded model.
pub trait Stage {
    /// The tables that a size export stores.
    fn tables(&self) -> Vec<Table<'_>>;

    /// Counts the kernels that one prediction runs, on the input that takes longest.
    fn count_kernels(&self, usage: &mut Usage);

    /// The stage as source code. The templates also see the constants that `export` gives them.
    fn templates(&self) -> Templates;
}

/// A stage's templates, in the language of Jinja. A branch on a kind ends in `unknown(kind)`,
/// which is an error.
pub struct Templates {
    /// The twin of its kernels in C.
    pub c: &'static str,
    /// The stage as a constant that the evaluator runs.
    pub rust: &'static str,
    /// What both are told about it.
    pub constants: Value,
}

/// A head in the user's units, as `Spec::decode` gives it.
pub trait DecodedHead {
    /// What `inspect` and `report` say of it.
    fn describe(&self) -> Description<'_>;

    /// Writes the function `score` of a speed export, or nothing if tables serve better.
    fn write_score(&self, code: &mut Code, parts: &Parts<'_>);
}

/// What a head consists of.
pub enum Description<'a> {
    /// Trees.
    Trees {
        /// The scores to which the leaves are added; empty if the leaves are answers.
        start: Vec<f32>,
        /// The meaning of a leaf, from the index of its tree and its own number.
        leaf: Box<dyn Fn(usize, usize) -> Leaf + 'a>,
    },
    /// Numbers without rules to show, summed up in a few words such as "12 float weights".
    Parameters(String),
}

/// What a row that reaches a leaf gets.
pub enum Leaf {
    /// A vote for a class. The index after the last class means "unknown".
    Class(usize),
    /// The share of each class.
    Shares(Vec<f32>),
    /// Amounts that are added to the scores, from the score with this index on.
    Amounts(usize, Vec<f32>),
}

/// A name and a text, which are one line in the summary of a model.
pub type Fact = (&'static str, String);
