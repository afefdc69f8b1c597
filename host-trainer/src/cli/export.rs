//! `arbusto export`.

use std::path::{Path, PathBuf};

use super::terminal::Terminal;
use crate::cost::Cost;
use crate::export::{
    ExportOptions, Language, Optimize, SelfTest, arduino_library, export, name_from_path,
};
use crate::table::{self, LabelOptions, Labels, ReadOptions, Rows};
use crate::text::{counted, listed};
use crate::{ModelFile, Progress, Result, output};

const EXAMPLES: &str = "\
Examples:
  arbusto export model.arb --lang c -o gesture.h
  arbusto export model.arb --lang rust --optimize speed -o src/gesture.rs
  arbusto export model.arb --lang arduino --self-test recordings.csv -o gesture.zip";

/// Write a model as C, as Rust or as an Arduino library, for your own firmware
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The model file
    model: PathBuf,
    /// The file to write, or - for standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// What to write
    #[arg(long = "lang", value_name = "LANGUAGE", help_heading = "Export")]
    form: Form,
    /// Add NAME_self_test(), which checks a few rows or windows of these files on your chip
    #[arg(long, value_name = "DATA", num_args = 1.., help_heading = "Export")]
    self_test: Vec<PathBuf>,
    #[command(flatten)]
    options: ExportOptions,
    #[command(flatten)]
    labels: LabelOptions,
    #[command(flatten)]
    reading: ReadOptions,
}

/// What an export is written as.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Form {
    /// One header for C99 or C++
    C,
    /// One module that depends on the arbusto-model crate
    Rust,
    /// A ZIP file for the Arduino IDE or PlatformIO, with the header and three sketches
    Arduino,
}

pub fn run(mut args: Args, terminal: &Terminal) -> Result<()> {
    let data = if args.self_test.is_empty() { Vec::new() } else { table::files(&args.self_test)? };
    output::check(&args.output, data.iter().chain([&args.model]))?;
    let file = ModelFile::open(&args.model)?;
    if !data.is_empty() {
        let Args { self_test, reading, labels, .. } = &args;
        let mut rows = Rows::open(self_test, &file, reading, labels, Labels::Ignore, terminal)?;
        args.options.self_test = Some(SelfTest::from_rows(&file, &mut rows)?);
    }
    write(&file, &args.output, args.form, args.options, terminal)
}

/// Writes the export of `file` to `path`, and tells how to use it.
pub fn write(
    file: &ModelFile,
    path: &Path,
    form: Form,
    mut options: ExportOptions,
    progress: &dyn Progress,
) -> Result<()> {
    options.language = if form == Form::Rust { Language::Rust } else { Language::C };
    let name = options.name.get_or_insert_with(|| name_from_path(path)).clone();
    let bytes = match form {
        Form::C | Form::Rust => export(file, &options)?.into_bytes(),
        Form::Arduino => arduino_library(file, &options)?,
    };
    output::write(path, &bytes)?;

    progress.note(&format!("Wrote {}: {}.", path.display(), usage(file, form, &name)));
    if options.optimize == Optimize::Size {
        let flash = Cost::of(&file.model()).flash_bytes;
        progress.note(&format!(
            "A prediction adds at most {flash} bytes of flash on a Cortex-M, built for size."
        ));
    }
    match &options.self_test {
        Some(test) => describe(test, file, progress),
        None if form == Form::Arduino => progress.note(
            "The self-test has made-up inputs. With --self-test DATA it has yours, of every class.",
        ),
        None => {}
    }
    Ok(())
}

/// How to use what was written.
fn usage(file: &ModelFile, form: Form, name: &str) -> String {
    let model = file.model();
    let (prefix, state) = match model.events() {
        Some(_) => (format!("{name}_events"), "Events"),
        None => (name.to_owned(), "State"),
    };
    let module = "add it as a module, depend on arbusto-model and call";
    let call = match (form, model.window()) {
        (Form::Arduino, _) => {
            return format!(
                "add it with Sketch > Include Library > Add .ZIP Library, and open \
                 File > Examples > {name} > SelfTest"
            );
        }
        (Form::C, Some(_)) => {
            format!("include it, call {prefix}_init(&state), then {prefix}_push(&state, x)")
        }
        (Form::C, None) => format!("include it and call {name}_predict(x)"),
        (Form::Rust, Some(_)) => format!("{module} {state}::push(&x)"),
        (Form::Rust, None) => format!("{module} predict(&x)"),
    };
    format!("{call} with {} {} values", model.sample_len(), model.sample_type().name())
}

fn describe(test: &SelfTest, file: &ModelFile, progress: &dyn Progress) {
    let cases = counted(test.cases() as u64, file.row_noun().trim_end_matches('s'));
    progress.note(&format!(
        "The self-test has {cases} in {} bytes, which take flash only if you call it.",
        test.input_bytes()
    ));
    let classes = file.about().classes.iter().enumerate();
    let absent = Vec::from_iter(classes.filter(|&(at, _)| !test.covers(at)).map(|(_, name)| name));
    if !absent.is_empty() {
        progress.note(&format!("None of them has the answer {}.", listed(absent)));
    }
}
