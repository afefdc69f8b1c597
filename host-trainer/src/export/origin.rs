//! What an export says of the model and the release that it came from.

use minijinja::{Value, context};

use super::options::Optimize;
use crate::cost::Cost;
use crate::text::four_decimals;
use crate::{ModelFile, score};

/// The version of Arbusto.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The `lines` of the opening comment, the `version` and the `checksum`. None holds a user's text.
pub fn constants(file: &ModelFile, optimize: Optimize) -> Value {
    let (about, checksum) = (file.about(), format!("{:#010x}", file.checksum()));
    let Cost { flash_bytes, ram_bytes, max_instructions, .. } = Cost::of(&file.model());
    // Exports are plain ASCII.
    let name = score::name(about).replace('²', "2");
    let score = about.validation.as_ref().map(|found| four_decimals(found.score));
    let mut lines = vec![
        format!("version     Arbusto {VERSION}"),
        format!("checksum    {checksum}"),
        format!("validation  {}", score.map_or("none".to_owned(), |it| format!("{name} {it}"))),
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
