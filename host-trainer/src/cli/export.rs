//! `arbusto export`.

use std::path::PathBuf;

use super::terminal::Terminal;
use crate::cost::Cost;
use crate::export::{ExportOptions, Language, Optimize, export, name_from_path};
use crate::{ModelFile, Progress, Result, output};

const EXAMPLES: &str = "\
Examples:
  arbusto export model.arb --lang c -o gesture.h
  arbusto export model.arb --lang rust --optimize speed -o src/gesture.rs";

/// Write a model as C or Rust source for your own firmware
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The model file
    model: PathBuf,
    /// The source file to write, or - for standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    options: ExportOptions,
}

pub fn run(mut args: Args, terminal: &Terminal) -> Result<()> {
    output::check(&args.output, [&args.model])?;
    let file = ModelFile::open(&args.model)?;
    let name = args.options.name.get_or_insert_with(|| name_from_path(&args.output)).clone();
    output::write(&args.output, export(&file, &args.options)?.as_bytes())?;

    let model = file.model();
    let (path, columns, input) =
        (args.output.display(), model.sample_len(), model.sample_type().name());
    let function = match args.options.language {
        Language::C if model.window().is_some() => {
            format!("include it, call {name}_init(&state), then {name}_push(&state, x)")
        }
        Language::Rust if model.window().is_some() => {
            "add it as a module, depend on arbusto-model and call State::push(&x)".into()
        }
        Language::C => format!("include it and call {name}_predict(x)"),
        Language::Rust => "add it as a module, depend on arbusto-model and call predict(&x)".into(),
    };
    terminal.note(&format!("Wrote {path}: {function} with {columns} {input} values."));
    if args.options.optimize == Optimize::Size {
        let flash = Cost::of(&model).flash_bytes;
        terminal.note(&format!("The call adds at most {flash} bytes of flash, built for size."));
    }
    Ok(())
}
