//! What an export says of the model and the release that it came from.

use minijinja::{Value, context};

use super::options::Optimize;
use crate::cost::Cost;
use crate::{ModelFile, score};

/// The version of Arbusto.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The `lines` of the opening comment, the `version` and the `checksum`. None holds a user's text.
pub fn constants(file: &ModelFile, optimize: Optimize) -> Value {
    let checksum = format!("{:#010x}", file.checksum());
    let Cost { flash_bytes, ram_bytes, max_instructions, .. } = Cost::of(&file.model());
    // Exports are plain ASCII.
    let score =
        score::validation(file).map(|(name, it, _)| format!("{name} {it}").replace('²', "2"));
    let mut lines = vec![
        format!("version     Arbusto {VERSION}"),
        format!("checksum    {checksum}"),
        format!("validation  {}", score.as_deref().unwrap_or("none")),
        format!("flash       at most {flash_bytes} bytes"),
        format!("RAM         at most {ram_bytes} bytes"),
        format!("time        at most {max_instructions} instructions"),
    ];
    lines.push(match optimize {
        Optimize::Size => {
            "The bounds are those of a prediction on a Cortex-M, built for size.".into()
        }
        Optimize::Speed => {
            "The bounds are those of the model's size export, not of this file.".into()
        }
    });
    context! { lines, checksum, version => VERSION }
}
