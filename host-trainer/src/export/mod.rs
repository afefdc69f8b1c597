//! Source code for the user's own firmware.
//!
//! A size export is the model's tables and a small loop: in Rust the evaluator itself, and in C
//! the twin of each stage. A speed export replaces the tables and loops of keys and head by code,
//! and keeps the other stages.

mod names;
mod options;
mod render;

pub use crate::codegen::Language;
use crate::{Error, ModelFile, Result, stage};
#[cfg(feature = "cli")]
pub(crate) use names::name_from_path;
pub use options::{ExportOptions, Optimize};

/// Writes a model as source code. Without a name, C names start with `model`.
pub fn export(file: &ModelFile, options: &ExportOptions) -> Result<String> {
    let name = options.name.as_deref().unwrap_or("model");
    names::check(name)?;
    let speed_code = match options.optimize {
        Optimize::Size => String::new(),
        Optimize::Speed => stage::speed_code(&file.model(), options.language)?,
    };
    let text = render::whole_file(file, options, &speed_code)
        .map_err(|error| Error::Data(format!("cannot write the export: {error:#}")))?;
    Ok(names::prefixed(&text, name))
}
