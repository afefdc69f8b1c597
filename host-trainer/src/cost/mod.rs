//! What a model costs on a chip, worked out from its tables alone.

use arbusto_model::Model;
use arbusto_model::schema::{Answer, Combine, Forest, InputType, Keys, Number, Scorer};

/// Upper bounds on what a model needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    /// What the class or value function of a size export adds to a program: tables, code and
    /// runtime helpers, in either language, on a Cortex-M0 or M4F.
    pub flash_bytes: u64,
    /// The part of `flash_bytes` that is the model's tables.
    pub table_bytes: u64,
    /// What the probabilities add to `flash_bytes`, if they are used.
    pub probability_flash_bytes: u64,
    /// The scratch memory and the stack of that function.
    pub ram_bytes: u64,
    /// The instructions that the firmware takes for a prediction on a Cortex-M0, on any input.
    pub max_instructions: u64,
}

impl Cost {
    /// Works the bounds out, in time proportional to the model's size.
    pub fn of(model: &Model<'_>) -> Self {
        let parts = model.parts();
        let scorer = &parts.scorer;
        let float = scorer.combine.number() == Number::Float;
        let confidence =
            matches!(parts.answer, Answer::Class { min_confidence, .. } if min_confidence > 0.0);
        let keyed = match scorer.keys {
            Keys::InPlace => 0,
            _ if parts.input == InputType::F32 => 160,
            _ => 110,
        };
        let code = 140 + keyed + 1500 * u64::from(float) + 2600 * u64::from(confidence);
        let table_bytes = tables(scorer) + parts.missing.len() as u64;
        let (keys, outputs) = (scorer.keys.count(parts.columns) as u64, u64::from(scorer.outputs));
        let terms = keys + scorer.combine.products() as u64;
        let work = match scorer.combine.forest() {
            Some(forest) => 13 * longest_paths(forest) + 30 * forest.trees() as u64,
            None => outputs * terms * if float { 250 } else { 10 },
        };
        Self {
            flash_bytes: table_bytes + code,
            table_bytes,
            probability_flash_bytes: 3000 + parts.frequencies.as_ref().map_or(0, tables),
            ram_bytes: 4 * scorer.scratch_words() as u64 + 128,
            max_instructions: 100 + 15 * outputs + 60 * scorer.keys.count(0) as u64 + work,
        }
    }
}

fn tables(scorer: &Scorer<'_>) -> u64 {
    crate::export::tables(scorer).iter().map(|table| table.1.len() as u64).sum()
}

/// The nodes on the longest path of each tree, added up.
fn longest_paths(forest: &Forest<'_>) -> u64 {
    let mut depths = vec![0; forest.nodes.len() / forest.node_bytes()];
    for at in (0..depths.len()).rev() {
        let below =
            forest.node(at).links.map(|link| forest.target(at, link).map_or(0, |to| depths[to]));
        depths[at] = 1 + below[0].max(below[1]);
    }
    forest.tree_ranges().map(|tree| depths[tree.start]).sum()
}
