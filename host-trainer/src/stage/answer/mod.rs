//! The stage that turns scores into a class, probabilities or a regression value.

mod formula;

use arbusto_model::schema::{EncodedHead, EncodedOutput, Number, Parts};
use arbusto_model::spec::{Output, Spec};
use minijinja::context;

use super::arithmetic::DIVIDE;
use super::interface::{Fact, Stage, Table, Templates};
use super::kernel::{Usage, kernels};
use crate::ModelFile;
use crate::text::{first_of, significant};
pub use formula::{Formula, reported_scorer};

/// What a C header declares for an anomaly detector. It takes the constants of the stage's templates.
pub const C_ANOMALY_INTERFACE: &str = include_str!("anomaly_interface.h");

kernels! {
    /// What every model pays: checking the call, choosing the kernels and returning.
    CALL: flash 0, stack 0, once 88, each 0;
    /// The comparison of the one score that two classes share.
    CUT: flash 112, stack 144, once 147, each 0;
    /// An item is a score.
    HIGHEST_INTEGER: flash 152, stack 144, once 124, each 15;
    /// An item is a score.
    HIGHEST_FLOAT: flash 152, stack 140, once 220, each 19;
    INTEGER_VALUE: flash 296, stack 144, once 191, each 0;
    FLOAT_VALUE: flash 90, stack 144, once 0, each 0;
}

/// The answer of a model.
pub struct AnswerStage<'a>(pub &'a Parts<'a>);

impl AnswerStage<'_> {
    /// Whether the head names the class itself. Its quorum then stands for the minimum confidence.
    fn is_elected(&self) -> bool {
        matches!(self.0.scorer.head, EncodedHead::Vote { .. })
    }
}

impl Stage for AnswerStage<'_> {
    fn tables(&self) -> Vec<Table<'_>> {
        vec![]
    }

    fn count_kernels(&self, usage: &mut Usage) {
        let scorer = &self.0.scorer;
        let outputs = scorer.outputs.into();
        usage.add(CALL, 0);
        match (self.0.output, scorer.head.number()) {
            (EncodedOutput::Class { .. }, _) if self.is_elected() => {}
            (EncodedOutput::Class { min_confidence, .. }, number) => {
                match number {
                    _ if outputs == 1 => usage.add(CUT, 0),
                    Number::Integer => usage.add(HIGHEST_INTEGER, outputs),
                    Number::Float => usage.add(HIGHEST_FLOAT, outputs),
                }
                let needs_probability =
                    min_confidence > 0.0 && self.0.optional.confidence.is_none();
                if let Some(formula) = Formula::of(self.0).filter(|_| needs_probability) {
                    formula.count_confidence(scorer, usage);
                }
            }
            (EncodedOutput::Anomaly { .. }, _) => usage.add(CUT, 0),
            (EncodedOutput::Value, Number::Integer) => usage.add(INTEGER_VALUE, 0),
            (EncodedOutput::Value, Number::Float) => {
                usage.add(FLOAT_VALUE, 0);
                usage.add_if(scorer.divisor != 1.0, DIVIDE, 1);
            }
        }
    }

    fn templates(&self) -> Templates {
        match self.0.output {
            EncodedOutput::Class { classes, probability, cut, min_confidence } => Templates {
                c: concat!(include_str!("scores.h"), include_str!("class.h")),
                rust: concat!(include_str!("names.rs.jinja"), include_str!("class.rs.jinja")),
                constants: context! {
                    formula => Formula::of(self.0).map(|formula| format!("{formula:?}")),
                    probability => format!("{probability:?}"),
                    cut => cut as u32,
                    min_confidence => (min_confidence > 0.0).then(|| format!("{min_confidence:?}")),
                    integer_confidence => self.0.optional.confidence.is_some(),
                    elected => self.is_elected(),
                    unknown_leaf => self.0.scorer.outputs > classes,
                    quorum => matches!(self.0.scorer.head, EncodedHead::Vote { quorum: 1.., .. }),
                },
            },
            EncodedOutput::Value => Templates {
                c: concat!(include_str!("scores.h"), include_str!("value.h")),
                rust: include_str!("value.rs.jinja"),
                constants: context! {},
            },
            EncodedOutput::Anomaly { threshold } => Templates {
                c: include_str!("anomaly.h"),
                rust: concat!(include_str!("names.rs.jinja"), include_str!("anomaly.rs.jinja")),
                constants: context! { threshold },
            },
        }
    }
}

/// What the model predicts, and by which rules.
pub fn facts(file: &ModelFile, spec: &Spec) -> Vec<Fact> {
    let about = file.about();
    let min_confidence = match spec.output {
        Output::Class { min_confidence, .. } => min_confidence,
        Output::Value => return vec![("predicts", format!("a value of {}", about.label))],
        Output::Anomaly { threshold } => {
            return vec![(
                "predicts",
                format!("anomaly above a score of {threshold}, else normal"),
            )];
        }
    };
    let mut facts =
        vec![("classes", format!("{}: {}", about.classes.len(), first_of(&about.classes)))];
    if let Some((threshold, second)) = file.threshold().zip(about.classes.get(1)) {
        let threshold = significant(threshold, 6);
        facts.push(("threshold", format!("{second} from a probability of {threshold}")));
    }
    if min_confidence > 0.0 {
        facts.push(("unknown", format!("below a probability of {min_confidence}")));
    }
    facts
}
