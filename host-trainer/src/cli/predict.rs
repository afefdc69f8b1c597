//! `arbusto predict`.

use std::path::{Path, PathBuf};

use super::inputs::Inputs;
use super::terminal::Terminal;
use crate::predict::{PredictOptions, predict_with};
use crate::table::Labels;
use crate::{Result, output};

const EXAMPLES: &str = "\
Examples:
  arbusto predict model.arb readings.csv
  arbusto predict model.arb readings.csv --proba -o predictions.csv
  arbusto predict gait.arb walk.csv --positions
  arbusto predict gestures.arb day.csv --events
  cat /dev/ttyUSB0 | arbusto predict model.arb -";

/// Write the model's answer for each row, as CSV
///
/// The answers come from the code that runs on the chip. Columns match by name; the label column
/// and any others are not needed.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    options: PredictOptions,
    /// Write to this file, whole or not at all [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    inputs: Inputs,
}

pub fn run(args: Args, terminal: &Terminal) -> Result<()> {
    let path = args.output.as_deref().unwrap_or(Path::new("-"));
    output::check(path, args.inputs.paths()?)?;
    let model = args.inputs.open()?;
    let mut rows = args.inputs.rows(&model, Labels::Ignore, terminal)?;
    output::write_with(path, |out| predict_with(&model, &mut rows, args.options, out))?;
    Ok(())
}
