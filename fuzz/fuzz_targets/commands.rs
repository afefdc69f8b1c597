//! Any model file that opens can be inspected and exported, or is refused with an error.
#![no_main]

use arbusto::ModelFile;
use arbusto::export::{ExportOptions, Language, Optimize, export};
use arbusto::inspect::{Inspection, outline};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(file) = ModelFile::from_bytes(arbusto_fuzz::repaired(bytes)) else { return };
    if let Ok(inspection) = Inspection::of(&file) {
        outline(&file, &inspection.spec, 0);
    }
    let mut options = ExportOptions::default();
    options.language = [Language::C, Language::Rust][usize::from(bytes[0] & 1)];
    options.optimize = [Optimize::Size, Optimize::Speed][usize::from(bytes[1] & 1)];
    let _ = export(&file, &options);
});
