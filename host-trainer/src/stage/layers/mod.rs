//! The head of a network: layers of 4-bit weights.

mod decoded;

use arbusto_model::InputType;
use arbusto_model::record::layers::{BIAS_ROWS, EncodedLayer};
use arbusto_model::schema::Layers;
use minijinja::context;

use super::interface::{Stage, Table, Templates};
use super::kernel::{Usage, kernels};

kernels! {
    /// An item is one row's weights for a group of units.
    ROWS: flash 0, stack 0, once 0, each 25;
    /// An item is a group of units.
    GROUPS: flash 0, stack 0, once 0, each 81;
    /// An item is an input of any layer.
    ACTIVATIONS: flash 304, stack 96, once 0, each 20;
    /// An item is a score.
    LAYER_SCORES: flash 0, stack 0, once 0, each 0;
    // For the others, an item is a term.
    PLAIN_INTEGERS: flash 0, stack 0, once 18, each 18;
    PLAIN_FLOATS: flash 82, stack 8, once 48, each 63;
    SCALED_INTEGER_TERMS: flash 60, stack 0, once 0, each 40;
    SCALED_FLOAT_TERMS: flash 126, stack 8, once 58, each 77;
}

/// See `EncodedHead::Layers`.
pub struct LayerStage<'a> {
    pub layers: Layers<'a>,
    pub terms: usize,
    pub term_type: InputType,
}

impl Stage for LayerStage<'_> {
    fn tables(&self) -> Vec<Table<'_>> {
        let Layers { scales, table, .. } = self.layers;
        let scales = (!scales.is_empty()).then_some(("term_scales", scales));
        scales.into_iter().chain([("layers", table)]).collect()
    }

    fn count_kernels(&self, usage: &mut Usage) {
        let mut scores = 0;
        for layer in EncodedLayer::all(self.layers.table, self.terms) {
            scores = usize::from(layer.header.units);
            let groups = scores.div_ceil(Layers::GROUP);
            usage.add(ROWS, groups * (BIAS_ROWS + layer.inputs));
            usage.add(GROUPS, groups);
            usage.add(ACTIVATIONS, layer.inputs);
        }
        usage.add(LAYER_SCORES, scores);
        let kernel = match (self.term_type, self.layers.scales.is_empty()) {
            (InputType::U8 | InputType::I16, true) => PLAIN_INTEGERS,
            (InputType::U8 | InputType::I16, false) => SCALED_INTEGER_TERMS,
            (InputType::F32, true) => PLAIN_FLOATS,
            (InputType::F32, false) => SCALED_FLOAT_TERMS,
        };
        usage.add(kernel, self.terms);
    }

    fn templates(&self) -> Templates {
        let Layers { scales, missing, widest, base, .. } = self.layers;
        Templates {
            c: concat!(include_str!("../keys/values.h"), include_str!("twin.h")),
            rust: "EncodedHead::Layers(Layers { \
                   scales: {{ own ~ 'TERM_SCALES' if scaled else '&[]' }}, missing: {{ missing }}, \
                   table: {{ own }}LAYERS, widest: {{ widest }}, base: {{ base }} })",
            constants: context! {
                missing, widest, base,
                terms => self.terms,
                scaled => !scales.is_empty(),
                term_type => self.term_type.name(),
            },
        }
    }
}
