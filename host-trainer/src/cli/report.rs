//! `arbusto report`.

use std::path::PathBuf;

use super::inputs::Inputs;
use super::terminal::Terminal;
use crate::device::Script;
use crate::report::{MEASURED_ROWS, ReportOptions, report};
use crate::table::Labels;
use crate::{Progress, Result, Silent, output};

/// Draw a model and its answers to labelled rows on one self-contained HTML page
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  arbusto report model.arb test.csv -o report.html
  arbusto report model.arb test.csv --plot temperature,pressure -o report.html")]
pub struct Args {
    /// The page to write, or - for standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    options: ReportOptions,
    #[command(flatten)]
    inputs: Inputs,
}

pub fn run(args: Args, terminal: &Terminal) -> Result<()> {
    let Args { output, mut options, inputs } = args;
    output::check(&output, inputs.paths()?)?;
    let file = inputs.open()?;
    let name = inputs.model.file_name().map(|name| name.to_string_lossy().into_owned());
    options.title = options.title.or(name);
    let mut rows = inputs.rows(&file, Labels::Required, terminal)?;
    // The first rows are read twice, which a pipe does not allow.
    let script = inputs.paths()?.iter().all(|path| path.is_file()).then(|| {
        let mut first = inputs.rows(&file, Labels::Required, &Silent)?;
        Script::read_first(&file, &mut first, MEASURED_ROWS)
    });
    let page = report(&file, &mut rows, script.transpose()?.as_ref(), &options, terminal)?;
    output::write(&output, page.as_bytes())?;
    if output.as_os_str() != "-" {
        terminal.note(&format!("Wrote {}; open it in a browser.", output.display()));
    }
    Ok(())
}
