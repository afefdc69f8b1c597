//! Any bytes are refused, or are a model that is safe to evaluate and to decode.
#![no_main]

use arbusto_model::{Model, spec::Spec};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let bytes = arbusto_fuzz::repaired(bytes);
    if let Ok(model) = Model::load(&bytes) {
        arbusto_fuzz::evaluate(&model, &bytes);
        let _ = Spec::decode(&model);
    }
});
