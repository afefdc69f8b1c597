//! `arbusto push`.

use std::path::PathBuf;

use serde_json::json;

use super::terminal::{Terminal, printable, shell_word};
use crate::device::{Device, find_port};
use crate::{ModelFile, Result};

/// Replace a board's model over its serial line; a power cut leaves the old one or the new one
#[derive(clap::Args)]
#[command(after_help = "Example:\n  arbusto push model.arb --port /dev/ttyACM0")]
pub struct Args {
    /// The model
    model: PathBuf,
    /// The serial port of a board that has Arbusto's firmware [default: the only one on USB]
    #[arg(long)]
    port: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, terminal: &Terminal) -> Result<()> {
    let file = ModelFile::open(&args.model)?;
    let port = find_port(args.port.as_deref())?;
    let mut device = Device::open(&port)?;
    device.push(&file, terminal)?;
    let (board, bytes) = (device.board(), file.device_bytes().len());
    if args.json {
        return terminal.json(&json!({ "board": board, "bytes": bytes }));
    }
    let (model, port) = (shell_word(&args.model), shell_word(&port));
    terminal
        .print(printable(&format!("The {board} on {port} now has {model} ({bytes} bytes).")))?;
    terminal.next(&match file.model().window() {
        Some(_) => format!("arbusto monitor --port {port}"),
        None => format!("arbusto run {model} DATA.csv --port {port}"),
    });
    Ok(())
}
