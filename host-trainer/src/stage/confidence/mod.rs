//! The stage that applies a minimum confidence to integer scores.

use arbusto_model::schema::Confidence;
use minijinja::context;

use super::interface::{Stage, Table, Templates};
use super::kernel::{Usage, kernels};

kernels! {
    CONFIDENCE_RANGE: flash 26, stack 0, once 9, each 0;
    /// An item is a score.
    CONFIDENCE_SOFTMAX: flash 136, stack 0, once 25, each 41;
}

/// The test, in a model with this many scores.
pub struct ConfidenceStage(pub Confidence, pub usize);

impl Stage for ConfidenceStage {
    fn tables(&self) -> Vec<Table<'_>> {
        vec![]
    }

    fn count_kernels(&self, usage: &mut Usage) {
        match self.0 {
            Confidence::Range { .. } => usage.add(CONFIDENCE_RANGE, 0),
            Confidence::Softmax { .. } => usage.add(CONFIDENCE_SOFTMAX, self.1),
        }
    }

    fn templates(&self) -> Templates {
        let constants = match self.0 {
            Confidence::Range { first, last } => {
                context! { kind => "Range", first => first as u32, last => last as u32 }
            }
            Confidence::Softmax { far, shift, rate, most } => {
                context! { kind => "Softmax", far, shift, rate, most }
            }
        };
        Templates {
            c: include_str!("twin.h"),
            rust: "const CONFIDENCE: Confidence = Confidence::{{ value }};",
            constants: context! { value => format!("{:?}", self.0), ..constants },
        }
    }
}
