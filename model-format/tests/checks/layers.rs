//! Faults in a network.

use arbusto_model::InputType;
use arbusto_model::schema::{EncodedHead, Keys, Layers, Parts, Scorer};

use crate::scorers::LINEAR;
use crate::{Case, changed};

/// One unit, with no bias and a weight of 7 on its one input.
const LAYERS: Layers<'_> = Layers {
    scales: &[],
    missing: 0,
    table: &[1, 0, 255, 1, 8, 8, 15, 0, 0, 0],
    widest: 1,
    base: 0,
};
const NETWORK: Parts<'_> = Parts {
    scorer: Scorer { head: EncodedHead::Layers(LAYERS), keys: Keys::InPlace, ..LINEAR.scorer },
    ..LINEAR
};

pub fn tables() -> Vec<Case> {
    let with = |layers| changed(NETWORK, |it| it.scorer.head = EncodedHead::Layers(layers));
    let table = |table| with(Layers { table, ..LAYERS });
    vec![
        (
            changed(NETWORK, |it| {
                (it.input, it.scorer.keys) = (InputType::F32, Keys::Exact { table: &[0; 8] })
            }),
            "expected a row or narrow keys for layers, found float keys",
        ),
        (
            with(Layers { scales: &[0; 6], ..LAYERS }),
            "expected 3 bytes of a network's scales, found 6",
        ),
        (
            with(Layers { scales: &[18, 0, 0], ..LAYERS }),
            "expected a shift from -14 to 17, found 18",
        ),
        (table(&[1, 16, 255, 1, 8, 8, 15, 0, 0, 0]), "expected a layer's shift below 16, found 16"),
        (table(&[1, 0, 0, 1, 8, 8, 15, 0, 0, 0]), "expected a layer's top of at least 1, found 0"),
        (
            table(&[1, 0, 255, 0, 8, 8, 15, 0, 0, 0]),
            "expected a layer's constant of at least 1, found 0",
        ),
        // A bias of -128 * 255, and then -8 * 17 from the input.
        (table(&[1, 0, 17, 255, 8, 0, 0, 0, 0, 0]), "expected sums within 16 bits, found -32776"),
        // A bias of 119 * 255, and then 7 * 255 from each of two inputs.
        (
            changed(NETWORK, |it| {
                let table = &[1, 0, 255, 255, 15, 15, 15, 15, 0, 0, 0];
                it.scorer.head = EncodedHead::Layers(Layers { table, widest: 2, ..LAYERS });
                it.columns = 2;
            }),
            "expected sums within 16 bits, found 33915",
        ),
        (
            table(&[1, 0, 255, 1, 8, 8, 15, 0, 0]),
            "expected whole layers and three zeros, found 2 other bytes",
        ),
        (table(&[0, 0, 0]), "expected whole layers and three zeros, found 3 other bytes"),
        (
            with(Layers { table: &[2, 0, 255, 1, 8, 8, 15, 0, 0, 0], widest: 2, ..LAYERS }),
            "expected 1 units in the last layer, found 2",
        ),
        (with(Layers { widest: 0, ..LAYERS }), "expected a greatest width of 1, found 0"),
        (
            with(Layers { base: i32::MAX, ..LAYERS }),
            "expected a base of at most 1073741824 in size, found 2147483647",
        ),
    ]
}
