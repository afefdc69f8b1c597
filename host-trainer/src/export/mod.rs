//! Source code for the user's own firmware.
//!
//! A size export is the model's tables and a small loop: in Rust the evaluator itself, and in C
//! the twin of each stage. A speed export replaces the tables and loops of keys and head by code,
//! and keeps the other stages.

mod arduino;
mod names;
mod options;
mod origin;
mod render;
mod self_test;

pub use crate::codegen::Language;
use crate::codegen::Written;
use crate::{ModelFile, Result, stage};
#[cfg(feature = "cli")]
pub(crate) use names::name_from_path;
pub use options::{ExportOptions, Optimize};
pub use self_test::SelfTest;

/// Writes a model as source code. Without a name, C names start with `model`.
pub fn export(file: &ModelFile, options: &ExportOptions) -> Result<String> {
    names::check(options.prefix())?;
    options.self_test.iter().try_for_each(|test| test.check(file))?;
    let speed_code = match options.optimize {
        Optimize::Size => Written::default(),
        Optimize::Speed => stage::speed_code(&file.model(), options.language)?,
    };
    let text = render::whole_file(file, options, &speed_code).map_err(render::failure)?;
    Ok(names::prefixed(&text, options.prefix()))
}

/// The bytes of a ZIP file for the Arduino IDE or PlatformIO: the model's C header, whatever the
/// language in `options`, and three sketches. Without a self-test, it gets [`SelfTest::made_up`].
pub fn arduino_library(file: &ModelFile, options: &ExportOptions) -> Result<Vec<u8>> {
    let self_test = Some(options.self_test.clone().map_or_else(|| SelfTest::made_up(file), Ok)?);
    let options = ExportOptions { language: Language::C, self_test, ..options.clone() };
    arduino::pack(file, options.prefix(), export(file, &options)?)
}
