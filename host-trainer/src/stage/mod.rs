//! All that the host knows of each stage of an encoded model, with a folder for each.
//!
//! ```text
//! samples ─▶ [window] ─▶ keys ─▶ head: vote | sum | dot | layers | centres ─▶ answer
//! ```
//!
//! `cost`, `export`, `inspect` and `report` fold over the stages and name no kind of head. A new
//! kind is a folder and an arm in each of [`head`] and [`decoded`]. Only a vote is named elsewhere
//! too, since it finds the class itself. `forest` is what the heads with trees share, and
//! `arithmetic` what all stages share.

pub mod answer;
pub mod arithmetic;
pub mod centres;
mod confidence;
mod dot;
pub mod event;
mod forest;
mod interface;
mod kernel;
pub mod keys;
mod layers;
mod sum;
mod vote;
pub mod window;

use arbusto_model::Model;
use arbusto_model::schema::{EncodedHead, Optional, Parts, Scorer};
use arbusto_model::spec::{Head, Spec};

use crate::codegen::{Code, Language, Written};
use crate::{ModelFile, Result};
pub use interface::{DecodedHead, Description, Fact, Leaf, Stage, Templates};
pub use kernel::{Kernel, Usage};
use keys::KeyStage;

/// The stage that turns a scorer's keys into scores.
pub fn head<'a>(parts: &Parts<'a>, scorer: &Scorer<'a>) -> Box<dyn Stage + 'a> {
    let outputs = scorer.outputs.into();
    match scorer.head {
        EncodedHead::Vote { forest, quorum } => {
            Box::new(vote::Vote { keys: scorer.keys, forest, quorum })
        }
        EncodedHead::WeightedVote { forest, bits, bias } => {
            Box::new(sum::TreeSum { forest, leaves: sum::Leaves::Weights { bits }, bias, outputs })
        }
        EncodedHead::Sum { forest, number, width, values, bias } => {
            let leaves = sum::Leaves::Rows { number, width, values };
            Box::new(sum::TreeSum { forest, leaves, bias, outputs })
        }
        EncodedHead::Dot { products, weight, weights, bias } => {
            let (keys, product_count) = (scorer.keys.count(parts.columns), scorer.head.products());
            Box::new(dot::Dot { keys, product_count, products, weight, weights, bias, outputs })
        }
        EncodedHead::Layers(layers) => {
            let (terms, term_type) =
                (scorer.keys.count(parts.columns), scorer.keys.key_type(parts.input));
            Box::new(layers::LayerStage { layers, terms, term_type })
        }
        EncodedHead::Centres(centres) => {
            Box::new(centres::NearestCentre { centres, keys: scorer.keys.count(parts.columns) })
        }
    }
}

/// The head of a decoded model.
pub fn decoded(spec: &Spec) -> Box<dyn DecodedHead + '_> {
    match &spec.head {
        Head::Vote { trees } => Box::new(sum::VoteCounts { trees }),
        Head::Frequencies { tree, shares } => {
            Box::new(sum::Frequencies { tree, shares, output: spec.output })
        }
        Head::WeightedVote { trees, bits, bias, divisor } => {
            Box::new(sum::WeightedLeaves { trees, bits: *bits, bias, divisor: *divisor })
        }
        Head::IntegerSum(sum) => Box::new(sum),
        Head::FloatSum(sum) => Box::new(sum),
        Head::Linear(linear) => Box::new(linear),
        Head::IntegerLinear(linear) => Box::new(linear),
        Head::Network(network) => Box::new(network),
        Head::Centres(clusters) => Box::new(clusters),
    }
}

/// The two stages of a scorer: its keys and its head.
pub fn of_scorer<'a>(parts: &'a Parts<'a>, scorer: &'a Scorer<'a>) -> [Box<dyn Stage + 'a>; 2] {
    [Box::new(KeyStage { parts, scorer }), head(parts, scorer)]
}

/// The optional stages that a model has, each with the name of its field in `Optional`. In a Rust
/// export, its template defines a constant with that name in capitals.
pub fn optional<'a>(parts: &'a Parts<'a>) -> Vec<(&'static str, Box<dyn Stage + 'a>)> {
    let Optional { guard, events, confidence } = &parts.optional;
    let mut stages: Vec<(_, Box<dyn Stage>)> = Vec::new();
    if let Some(guard) = guard {
        stages.push(("guard", Box::new(centres::GuardStage { parts, guard })));
    }
    if let Some(rule) = events {
        stages.push(("events", Box::new(*rule)));
    }
    if let Some(test) = *confidence {
        let scores = parts.scorer.outputs.into();
        stages.push(("confidence", Box::new(confidence::ConfidenceStage(test, scores))));
    }
    stages
}

/// The stages of a prediction.
pub fn of_prediction<'a>(parts: &'a Parts<'a>) -> Vec<Box<dyn Stage + 'a>> {
    let window = parts.window.map(|window| Box::new(window) as Box<dyn Stage>);
    let answer: Box<dyn Stage> = Box::new(answer::AnswerStage(parts));
    let optional = optional(parts).into_iter().map(|(_, stage)| stage);
    let scorer = of_scorer(parts, &parts.scorer);
    window.into_iter().chain(scorer).chain([answer]).chain(optional).collect()
}

/// The lines that the stages add to the summary of a model. `spec` is the decoded `file`.
pub fn facts(file: &ModelFile, spec: &Spec) -> Vec<Fact> {
    [
        window::facts(file, spec),
        keys::facts(file),
        answer::facts(file, spec),
        centres::guard_facts(file),
        event::facts(file),
    ]
    .concat()
}

/// The functions of a speed export: `score`, which gives the scores that the model reports, and
/// for a vote `elect`, which gives the winner. It is empty if the model is to keep its tables.
pub fn speed_code(model: &Model<'_>, language: Language) -> Result<Written> {
    let (spec, mut code) = (Spec::decode(model)?, Code::new(language, model.input()));
    if let EncodedHead::Vote { forest, quorum } = model.parts().scorer.head {
        let vote = vote::Vote { keys: model.parts().scorer.keys, forest, quorum };
        vote.write_elect(&mut code, model.parts(), Head::decode(model)?.trees());
    }
    decoded(&spec).write_score(&mut code, model.parts());
    Ok(code.finish())
}
