//! Decoded networks. In a speed export their weights are constants, and zeros take no code.

use arbusto_model::InputType;
use arbusto_model::record::layers::{LayerHeader, Scale};
use arbusto_model::record::{KeyKind, NarrowKey};
use arbusto_model::schema::Parts;
use arbusto_model::spec::{Layer, Network};

use crate::codegen::Code;
use crate::stage::dot::{MOST_WEIGHTS, narrow_key, sums_into};
use crate::stage::interface::{DecodedHead, Description};

impl DecodedHead for &Network {
    fn describe(&self) -> Description<'_> {
        let widths = Vec::from_iter(self.widths().map(|width| width.to_string())).join("-");
        Description::Parameters(format!("{widths} units, {} weights of 4 bits", weights(self)))
    }

    fn write_score(&self, code: &mut Code, parts: &Parts<'_>) {
        if weights(self) > MOST_WEIGHTS {
            return;
        }
        code.score_function(|code| {
            // Input `at` of layer `depth` is the variable `a{depth}_{at}`.
            for (depth, layer) in self.layers.iter().enumerate() {
                for at in 0..layer.input_rows().len() {
                    code.declare(format_args!("a{depth}_{at}"), false, 0);
                    code.either(format_args!("(void)a{depth}_{at};"), "");
                    if depth == 0 {
                        let input = first_input(code, self, parts.input, at);
                        activate(code, &format!("a0_{at}"), &input, layer.header);
                    }
                }
            }
            (0..self.layers.len()).for_each(|depth| write_layer(code, self, depth));
        });
    }
}

fn weights(network: &Network) -> usize {
    let weights = |layer: &Layer| layer.input_rows().len() * usize::from(layer.header.units);
    network.layers.iter().map(weights).sum()
}

/// The expression for what the first layer is given at place `at`.
fn first_input(code: &Code, network: &Network, input: InputType, at: usize) -> String {
    let scale = network.scales.get(at).copied().unwrap_or_default();
    let Scale { shift, offset } = scale;
    let term = match &network.keys {
        Some(keys) => narrow_key(code, &keys[at], network.limit),
        None if input == InputType::F32 => {
            let (column, kind, missing) = (at as u16, KeyKind::Value, network.missing.into());
            let key = NarrowKey { column, kind, shift, offset: offset.into(), missing };
            return narrow_key(code, &key, i16::MAX);
        }
        None => code.read(at),
    };
    if scale == Scale::default() {
        return term;
    }
    // Rounding up is rounding the negated term down.
    let term = code.pick(format!("(int32_t)({term})"), format!("({term})"));
    format!("-((-{term} * 16384) >> {}) - ({offset})", shift + 14)
}

/// Sets the variable `name` to what the weights of a layer with `header` multiply for `input`.
fn activate(code: &mut Code, name: &str, input: &str, header: LayerHeader) {
    // An input is an `i16`, so a large shift leaves it below the top.
    let top = i16::from(header.top).min(i16::MAX >> header.shift);
    code.line(format_args!("{name} = ({input}) >> {};", header.shift));
    code.when(format_args!("{name} < 0"), |code| code.line(format_args!("{name} = 0;")));
    code.when(format_args!("{name} > {top}"), |code| code.line(format_args!("{name} = {top};")));
}

/// Computes the inputs of the layer after the one at `depth`, or else the scores.
fn write_layer(code: &mut Code, network: &Network, depth: usize) {
    let (layer, next) = (&network.layers[depth], network.layers.get(depth + 1));
    let (units, base) = (layer.header.units.into(), next.map_or(network.base, |_| 0));
    let bias = |unit: usize| {
        let steps = i32::from(layer.weights[unit]) + 16 * i32::from(layer.weights[units + unit]);
        base + steps * i32::from(layer.header.constant)
    };
    let row = |unit| layer.input_rows().map(move |row| i32::from(row[unit]));
    let (weights, bias) = (Vec::from_iter((0..units).flat_map(row)), (0..units).map(bias));
    let store = |code: &mut Code, unit: usize, sum: &str| match next {
        Some(next) => activate(code, &format!("a{}_{unit}", depth + 1), sum, next.header),
        None => code.line(format_args!("scores[{unit}] = {sum};")),
    };
    let input = |_: &Code, at| format!("a{depth}_{at}");
    sums_into(code, &weights, &Vec::from_iter(bias), input, true, store);
}
