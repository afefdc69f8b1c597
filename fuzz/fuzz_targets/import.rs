//! Any bytes are refused as ONNX, or give a model that can be evaluated.
#![no_main]

use arbusto::import::{ImportOptions, import_bytes};
use arbusto::{Silent, model::InputType};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let input = [InputType::F32, InputType::I16, InputType::U8][bytes.len() % 3];
    let mut options = ImportOptions::default();
    options.input = input;
    if let Ok(file) = import_bytes(bytes.to_vec(), &options, &Silent) {
        arbusto_fuzz::evaluate(&file.model(), bytes);
    }
});
