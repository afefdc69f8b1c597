//! `arbusto flash`.

use std::path::PathBuf;

use probe_rs::probe::list::Lister;
use serde_json::json;

use super::grid::Grid;
use super::terminal::{Terminal, shell_word};
use crate::device::{Board, Segment};
use crate::flash::{Plan, Unlock, open_probe};
use crate::{ModelFile, Result};

const EXAMPLES: &str = "\
Examples:
  arbusto flash model.arb --board microbit
  arbusto flash model.arb --chip STM32F405RG --address 0x080e0000 --dry-run";

/// Write a model, with Arbusto's firmware or beside your own, through a debug probe
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(group = clap::ArgGroup::new("target").required(true))]
pub struct Args {
    /// The model
    model: PathBuf,
    /// Write Arbusto's firmware and the model to this board
    #[arg(long, group = "target", value_parser = super::boards::parser())]
    board: Option<&'static Board>,
    /// Write the model alone to this chip, by its name in probe-rs
    #[arg(long, group = "target", value_name = "NAME", requires = "address")]
    chip: Option<String>,
    /// Where in the chip's flash the model goes, such as 0x080e0000
    #[arg(long, conflicts_with = "board", value_parser = address)]
    address: Option<u32>,
    /// The probe to use, if there are several: SERIAL, VID:PID or VID:PID:SERIAL
    #[arg(long)]
    probe: Option<String>,
    /// If the chip is locked, unlock it by erasing all its flash and settings
    #[arg(long)]
    allow_erase_all: bool,
    /// Hold the chip in reset while connecting, for firmware that sleeps deeply or uses the debug pins
    #[arg(long)]
    connect_under_reset: bool,
    /// Print what would be written; this needs no probe
    #[arg(long)]
    dry_run: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

fn address(text: &str) -> Result<u32, &'static str> {
    let digits = text.replace('_', "").to_lowercase();
    let number = match digits.strip_prefix("0x") {
        Some(hexadecimal) => u32::from_str_radix(hexadecimal, 16).ok(),
        // 00030000 is a hexadecimal address without its prefix, and 30000 is another place.
        None if digits.len() > 1 && digits.starts_with('0') => None,
        None => digits.parse().ok(),
    };
    number.ok_or("expected a 32-bit address, such as 0x080e0000")
}

pub fn run(args: Args, terminal: &Terminal) -> Result<()> {
    let file = ModelFile::open(&args.model)?;
    let plan = match (args.board, &args.chip, args.address) {
        (Some(board), ..) => Plan::for_board(board, &file)?,
        (None, Some(chip), Some(address)) => Plan::for_chip(chip, address, &file)?,
        _ => unreachable!("clap requires --board, or --chip with --address"),
    };
    let plan = if args.connect_under_reset { plan.under_reset() } else { plan };
    if !args.dry_run {
        let unlock = if args.allow_erase_all { Unlock::ByErasingAll } else { Unlock::Never };
        plan.write(open_probe(&Lister::new(), args.probe.as_deref())?, unlock, terminal)?;
    }
    if args.json {
        let object = |it: &Segment| json!({ "name": it.name, "address": it.address, "bytes": it.bytes.len() });
        let segments: Vec<_> = plan.segments().iter().map(object).collect();
        let written = !args.dry_run;
        return terminal
            .json(&json!({ "chip": plan.chip(), "segments": segments, "written": written }));
    }
    let mut grid = Grid::with_header(["part", "address", "bytes"]);
    for Segment { name, address, bytes } in plan.segments() {
        grid.row([name.to_string(), format!("{address:#010x}"), bytes.len().to_string()]);
    }
    let verb = if args.dry_run { "Would write to" } else { "Wrote, verified and restarted" };
    terminal.print(format_args!("{verb} the {}:\n{grid}", plan.chip()))?;
    if args.board.is_some() && !args.dry_run {
        terminal.next(&format!("arbusto run {} DATA.csv --port PORT", shell_word(&args.model)));
    }
    Ok(())
}
