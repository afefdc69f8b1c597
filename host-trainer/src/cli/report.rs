//! `arbusto report`.

use std::path::PathBuf;

use super::terminal::Terminal;
use crate::device::Script;
use crate::report::{ReportOptions, report};
use crate::table::{LabelOptions, Labels, ReadOptions, Rows};
use crate::{ModelFile, Progress, Result, Silent, output};

/// The rows that are replayed on each board.
const MEASURED_ROWS: usize = 20;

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
    // The first rows are read twice, which a pipe does not allow.
    let script = data.iter().all(|path| path.is_file()).then(|| {
        let mut first = Rows::open(&data, &file, &reading, &labels, Labels::Required, &Silent)?;
        Script::read_first(&file, &mut first, MEASURED_ROWS)
    });
    let page = report(&file, &mut rows, script.transpose()?.as_ref(), &options, terminal)?;
    output::write(&output, page.as_bytes())?;
    terminal.note(&format!("Wrote {}; open it in a browser.", output.display()));
    Ok(())
}
