//! The code of a speed export: trees as branches, and dot products unrolled.
//!
//! It defines `score`, which gives the scores that the model reports, and for a vote `elect`,
//! which gives the winner as early as it is certain. One emitter writes both languages, through
//! [`syntax::Source`].

mod branches;
mod condition;
mod dot;
mod front;
mod profile;
mod sum;
mod syntax;
mod vote;
mod words;

use arbusto_model::Model;
use arbusto_model::schema::EncodedHead;
use arbusto_model::spec::{Head, Spec, Sum};

use super::Language;
use crate::Result;
use syntax::Source;
use words::Input;

/// The functions for `model`; none if it is a linear model too large to gain from unrolling.
pub(super) fn code(model: &Model<'_>, language: Language) -> Result<String> {
    let parts = model.parts();
    let input = Input::new(parts);
    let mut source = Source::new(language, parts.input);
    if let (EncodedHead::Vote { quorum, .. }, Some(forest)) =
        (parts.scorer.head, parts.scorer.head.forest())
    {
        let rule = vote::Rule {
            classes: parts.scorer.outputs.into(),
            trees: forest.trees(),
            quorum: quorum.into(),
        };
        vote::elect(&mut source, &input, Head::decode(model)?.trees(), rule);
    }
    match Spec::decode(model)?.head {
        Head::Vote { trees } => sum::votes(&mut source, &input, &trees, model.classes()),
        Head::Frequencies { tree, shares } => {
            let (width, bias) = (model.classes() as u16, vec![0.0; model.classes()]);
            let sum = Sum { trees: vec![tree], width, values: shares, bias, divisor: 1.0 };
            sum::rows(&mut source, &input, &sum);
        }
        Head::WeightedVote { trees, bits, bias, .. } => {
            sum::weighted_votes(&mut source, &input, &trees, bits, &bias);
        }
        Head::IntegerSum(sum) => sum::rows(&mut source, &input, &sum),
        Head::FloatSum(sum) => sum::rows(&mut source, &input, &sum),
        Head::Linear(linear) => dot::float(&mut source, &linear),
        Head::IntegerLinear(linear) => dot::integer(&mut source, &linear),
    }
    Ok(source.finish())
}
