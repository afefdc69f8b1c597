//! `arbusto import`.

use std::path::PathBuf;

use super::terminal::{Terminal, shell_word};
use crate::import::{ImportOptions, import};
use crate::{Result, output};

const EXAMPLES: &str = "\
Examples:
  arbusto import forest.onnx -o model.arb
  arbusto import forest.onnx --input i16 --features ax,ay,az --classes idle,walk -o model.arb

In Python, arbusto.convert(model, X) imports and checks a model. To make the file yourself:
  onx = skl2onnx.to_onnx(model, X[:1].astype(numpy.float32))
  pathlib.Path('forest.onnx').write_bytes(onx.SerializeToString())";

/// Convert a scikit-learn, XGBoost, LightGBM or CatBoost model from ONNX
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The ONNX file
    file: PathBuf,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// Print one JSON object, as `inspect` does
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: ImportOptions,
}

pub fn run(args: Args, terminal: &Terminal) -> Result<()> {
    output::check_model(&args.output, [&args.file])?;
    let file = import(&args.file, &args.options, terminal)?;
    file.save(&args.output)?;
    super::inspect::print(&file, args.json, terminal)?;
    terminal.next(&format!("arbusto evaluate {} DATA.csv", shell_word(&args.output)));
    Ok(())
}
