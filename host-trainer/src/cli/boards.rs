//! `arbusto boards`.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::json;

use super::grid::Grid;
use super::terminal::Terminal;
use crate::Result;
use crate::device::{self, BOARDS, Board};

const LEGEND: &str = "
model: the largest for `run` and `flash`; `push` takes half that. RAM: what a model may use.
`run --board` needs a board that QEMU has; for the others, give `--port`.
No firmware has run on real hardware yet.";

/// The boards whose images `scripts/test-renode` runs.
const IN_RENODE: [&str; 4] = ["netduinoplus2", "microbit-v2", "nucleo-f411re", "nrf52840-dk"];

/// List the boards, their memory, and how far each has been tested
#[derive(clap::Args)]
#[command(after_help = "Example:\n  arbusto boards --json")]
pub struct Args {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// Parses `--board`, and lists the choices in help and completions.
pub fn parser() -> impl TypedValueParser<Value = &'static Board> {
    PossibleValuesParser::new(BOARDS.iter().map(|board| board.name))
        .try_map(|name| device::board(&name))
}

pub fn run(args: Args, terminal: &Terminal) -> Result<()> {
    if args.json {
        return terminal.json(&json!({ "boards": BOARDS.iter().map(object).collect::<Vec<_>>() }));
    }
    let mut grid = Grid::with_header(["board", "core", "model", "RAM", "chip", "sensor", "tested"]);
    for board in BOARDS {
        grid.row([
            board.name,
            board.core,
            &size(board.slots.bytes),
            &size(board.limits().work_bytes),
            board.chip.unwrap_or("-"),
            board.sensor.map_or("-", |sensor| sensor.name),
            tested(board),
        ]);
    }
    terminal.print(format_args!("{grid}\n{LEGEND}"))
}

fn tested(board: &Board) -> &'static str {
    match (board.emulation.is_some(), IN_RENODE.contains(&board.name)) {
        (true, true) => "run in QEMU and Renode",
        (true, false) => "run in QEMU",
        (false, true) => "run in Renode",
        (false, false) => "built but not run",
    }
}

fn size(bytes: u32) -> String {
    match bytes / 1024 {
        kibibytes if kibibytes % 1024 == 0 => format!("{} MiB", kibibytes / 1024),
        kibibytes => format!("{kibibytes} KiB"),
    }
}

fn object(board: &Board) -> serde_json::Value {
    json!({
        "name": board.name,
        "core": board.core,
        "chip": board.chip,
        "model_bytes": board.model_bytes(),
        "slot_bytes": board.limits().slot_bytes,
        "ram_bytes": board.limits().work_bytes,
        "sensor": board.sensor.map(|sensor| sensor.name),
        "qemu": board.emulation.is_some(),
        "renode": IN_RENODE.contains(&board.name),
        "tested": tested(board),
    })
}
