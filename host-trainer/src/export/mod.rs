//! Source code for the user's own firmware.
//!
//! A size export is the model's tables and a small loop: in Rust the evaluator itself, and in C a
//! twin of it, from `templates/`. A speed export replaces tables and loop by the code that
//! `speed` writes, and keeps everything around them.

mod names;
mod outline;
mod speed;
mod window;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior};

use crate::{Error, ModelFile, Result};
pub use names::name_from_path;
use outline::Outline;
pub(crate) use outline::tables;

/// The language of an export.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Language {
    /// One header for C99 or C++
    #[default]
    C,
    /// One module that depends on the arbusto-model crate
    Rust,
}

/// What an export is best at. Both give the same answers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Optimize {
    /// Tables and a small loop
    #[default]
    Size,
    /// Branching code: faster, and several times larger
    Speed,
}

/// How to write an export.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(next_help_heading = "Export"))]
pub struct ExportOptions {
    /// The language to write
    #[cfg_attr(feature = "cli", arg(long = "lang", value_name = "LANGUAGE"))]
    pub language: Language,
    /// What to make least of: flash or time
    #[cfg_attr(feature = "cli", arg(long, value_name = "GOAL", default_value = "size"))]
    pub optimize: Optimize,
    /// The prefix of every C name, as in NAME_predict [default: the output file's name]
    #[cfg_attr(feature = "cli", arg(long))]
    pub name: Option<String>,
}

/// The first template of each language is the file, and includes the others.
const C_TEMPLATES: &[(&str, &str)] = &[
    ("header.h", include_str!("templates/header.h")),
    ("numbers.h", include_str!("templates/numbers.h")),
    ("values.h", include_str!("templates/values.h")),
    ("keys.h", include_str!("templates/keys.h")),
    ("scorer.h", include_str!("templates/scorer.h")),
    ("speed.h", include_str!("templates/speed.h")),
    ("answer.h", include_str!("templates/answer.h")),
    ("window-api.h", include_str!("templates/window-api.h")),
    ("window.h", include_str!("templates/window.h")),
];
const RUST_TEMPLATES: &[(&str, &str)] = &[
    ("module.rs", include_str!("templates/module.rs.jinja")),
    ("window.rs", include_str!("templates/window.rs.jinja")),
];

/// Writes a model as source code. Without a name, C names start with `model`.
pub fn export(file: &ModelFile, options: &ExportOptions) -> Result<String> {
    let name = options.name.as_deref().unwrap_or("model");
    names::check(name)?;
    // The user's text is added only after this, so it can hold a `$`.
    let named = |text: &str| names::prefixed(text, name);
    let model = file.model();
    let code = match options.optimize {
        Optimize::Size => String::new(),
        Optimize::Speed => named(&speed::code(&model, options.language)?),
    };
    let outline = Outline::new(file, options, code);
    let templates = match options.language {
        Language::C => C_TEMPLATES,
        Language::Rust => RUST_TEMPLATES,
    };
    let render = || {
        let mut environment = Environment::new();
        let mut syntax = SyntaxConfig::builder();
        environment.set_syntax(syntax.trim_blocks(true).keep_trailing_newline(true).build()?);
        environment.set_auto_escape_callback(|_| AutoEscape::None);
        environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
        for &(name, source) in templates {
            environment.add_template_owned(name, named(source))?;
        }
        environment.get_template(templates[0].0)?.render(Serde(&outline))
    };
    render().map_err(|error| Error::Data(format!("cannot write the export: {error:#}")))
}
