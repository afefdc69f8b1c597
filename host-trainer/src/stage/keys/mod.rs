//! The stage that turns a row into the keys that trees compare and weights multiply.

use arbusto_model::InputType;
use arbusto_model::schema::{Keys, Parts, Scorer};
use minijinja::{Value, context};

use super::arithmetic::{ADD, CONVERT, MULTIPLY};
use super::interface::{Fact, Stage, Table, Templates};
use super::kernel::{Usage, kernels};
use crate::ModelFile;
use crate::text::first_of;

/// The C functions that compute one key, for size and speed exports alike.
pub const C_FUNCTIONS: &str = concat!(include_str!("values.h"), include_str!("functions.h"));

// An item is a key.
kernels! {
    NARROW_INTEGERS: flash 168, stack 4, once 115, each 76;
    NARROW_FLOATS: flash 240, stack 8, once 116, each 103;
    /// Saturation at a limit above 255.
    WIDE_LIMIT: flash 6, stack 0, once 0, each 3;
    EXACT: flash 232, stack 0, once 103, each 78;
    SCALED: flash 0, stack 0, once 45, each 120;
    /// What scaled keys take more if the input is integers.
    SCALED_INTEGERS: flash 0, stack 0, once 0, each 0;
    /// An item is one comparison with a value that means "missing".
    RESERVED: flash 84, stack 0, once 0, each 17;
    /// Counts and offsets that no longer fit into a Thumb instruction.
    LARGE: flash 24, stack 0, once 27, each 0;
}

/// The keys of one of a model's scorers.
pub struct KeyStage<'a> {
    pub parts: &'a Parts<'a>,
    pub scorer: &'a Scorer<'a>,
}

impl KeyStage<'_> {
    /// The number of keys and products.
    fn terms(&self) -> usize {
        self.scorer.keys.count(self.parts.columns) + self.scorer.head.products()
    }

    /// What the template of the head is told: the type of a `term`, whether terms are read
    /// `in_place`, and the C statements that `declare_terms`. The scorer's names start with `own`.
    pub fn constants_for_head(&self, own: &str) -> Value {
        let term = c_type(self.scorer.keys.key_type(self.parts.input));
        let declare_terms = match self.scorer.keys {
            Keys::InPlace => format!("const {term} *terms = x;"),
            Keys::Narrow { .. } | Keys::Exact { .. } | Keys::Scaled { .. } => {
                format!("{term} terms[{}];\n    {own}fill_keys(x, terms);", self.terms().max(1))
            }
        };
        context! { term, declare_terms, in_place => self.scorer.keys == Keys::InPlace }
    }
}

impl Stage for KeyStage<'_> {
    fn tables(&self) -> Vec<Table<'_>> {
        match self.scorer.keys {
            Keys::InPlace => vec![],
            Keys::Narrow { table, .. } | Keys::Exact { table } | Keys::Scaled { table } => {
                vec![("keys", table)]
            }
        }
    }

    fn count_kernels(&self, usage: &mut Usage) {
        let (parts, keys) = (self.parts, self.scorer.keys.count(0));
        let large = self.terms() > 100 || parts.columns > 100 || self.scorer.outputs > 32;
        usage.add_if(large, LARGE, 0);
        let from_floats = parts.input == InputType::F32;
        match self.scorer.keys {
            Keys::InPlace => {}
            Keys::Narrow { limit, .. } => {
                usage.add(if from_floats { NARROW_FLOATS } else { NARROW_INTEGERS }, keys);
                usage.add_if(limit > 255, WIDE_LIMIT, keys);
            }
            Keys::Exact { .. } => usage.add(EXACT, keys),
            Keys::Scaled { .. } => {
                for kernel in [SCALED, MULTIPLY, ADD] {
                    usage.add(kernel, keys);
                }
                usage.add_if(!from_floats, SCALED_INTEGERS, keys);
                usage.add_if(!from_floats, CONVERT, keys);
            }
        }
        usage.add_if(!parts.missing.is_empty(), RESERVED, keys * parts.missing.len() / 4);
        usage.table_bytes += parts.missing.len() as u64;
    }

    fn templates(&self) -> Templates {
        let (kind, limit, rust) = match self.scorer.keys {
            Keys::InPlace => {
                return Templates { c: "", rust: "Keys::InPlace", constants: context! {} };
            }
            Keys::Narrow { limit, .. } => {
                ("Narrow", limit, "Keys::Narrow { table: {{ own }}KEYS, limit: {{ limit }} }")
            }
            Keys::Exact { .. } => ("Exact", 0, "Keys::Exact { table: {{ own }}KEYS }"),
            Keys::Scaled { .. } => ("Scaled", 0, "Keys::Scaled { table: {{ own }}KEYS }"),
        };
        let constants = context! { kind, limit, keys => self.scorer.keys.count(0) };
        Templates { c: include_str!("twin.h"), rust, constants }
    }
}

/// C's name for a type of input.
pub fn c_type(input: InputType) -> &'static str {
    match input {
        InputType::U8 => "uint8_t",
        InputType::I16 => "int16_t",
        InputType::F32 => "float",
    }
}

/// The values that mean "missing", if there are any.
pub fn facts(file: &ModelFile) -> Vec<Fact> {
    let missing = &file.about().missing;
    Vec::from_iter((!missing.is_empty()).then(|| ("missing", first_of(missing))))
}
