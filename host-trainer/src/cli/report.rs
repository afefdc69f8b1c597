//! `arbusto report`.

use std::path::PathBuf;

use super::terminal::Terminal;
use crate::report::{ReportOptions, report};
use crate::table::{LabelOptions, Labels, ReadOptions, Rows};
use crate::{ModelFile, Progress, Result, output};

/// Draw a model and its answers on one self-contained HTML page
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  arbusto report model.arb test.csv -o report.html
  arbusto report model.arb test.csv --plot temperature,pressure -o report.html")]
pub struct Args {
    /// The model
    model: PathBuf,
    /// Tables of labelled rows; - is standard input
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// The page to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    options: ReportOptions,
    #[command(flatten)]
    labels: LabelOptions,
    #[command(flatten)]
    reading: ReadOptions,
}

pub fn run(args: Args, terminal: &Terminal) -> Result<()> {
    let Args { model, data, output, mut options, labels, reading } = args;
    output::check(&output, data.iter().chain([&model]))?;
    let file = ModelFile::open(&model)?;
    let name = model.file_name().map(|name| name.to_string_lossy().into_owned());
    options.title = options.title.or(name);
    let mut rows = Rows::open(&data, &file, &reading, &labels, Labels::Required, terminal)?;
    output::write(&output, report(&file, &mut rows, &options, terminal)?.as_bytes())?;
    terminal.note(&format!("Wrote {}; open it in a browser.", output.display()));
    Ok(())
}
