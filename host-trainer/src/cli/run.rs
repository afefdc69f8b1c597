//! `arbusto run`.

use arbusto_model::Prediction;
use serde_json::json;

use super::grid::Grid;
use super::inputs::Inputs;
use super::terminal::{Terminal, shell_word};
use crate::cost::Cost;
use crate::device::{Board, Device, Qemu, Replay, Script, emulate};
use crate::predict::unknown_label;
use crate::table::Labels;
use crate::{Error, ModelFile, Progress, Result};

const EXAMPLES: &str = "\
Examples:
  arbusto run model.arb test.csv --board microbit
  arbusto run model.arb test.csv --board netduinoplus2 --json
  arbusto run model.arb test.csv --port /dev/ttyACM0";

/// Replay rows through the firmware, in QEMU or on a board, and compare with this computer
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The board to emulate, or to expect at --port
    #[arg(long, value_parser = super::boards::parser(), required_unless_present = "port")]
    board: Option<&'static Board>,
    /// The serial port of a real board, instead of QEMU
    #[arg(long)]
    port: Option<String>,
    /// If the board at --port has another model, replace it
    #[arg(long, requires = "port")]
    push: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    inputs: Inputs,
}

pub fn run(args: Args, terminal: &Terminal) -> Result<()> {
    let file = args.inputs.open()?;
    let emulated = args.board.filter(|_| args.port.is_none());
    if let Some(board) = emulated {
        // What cannot run there is refused before the rows are read.
        Qemu::new(board)?.model(&file)?;
    }
    let mut rows = args.inputs.rows(&file, Labels::Optional, terminal)?;
    let script = Script::read(&file, &mut rows)?;
    let (board, replay) = match emulated {
        Some(board) => (board.name.to_owned(), emulate(board, &file, &script, terminal)?),
        None => {
            let mut device = on_port(&args, &file, terminal)?;
            (device.board().to_owned(), device.replay(&script, terminal)?)
        }
    };

    replay.tally.label_warning(file.about()).iter().for_each(|warning| terminal.note(warning));
    let flash_bytes = Cost::of(&file.model()).flash_bytes;
    if args.json {
        let mut object = object(&replay, &board, flash_bytes);
        if file.model().events().is_some() {
            object["events"] = replay.events.into();
        }
        terminal.json(&object)?;
    } else {
        let place = args.port.as_deref().map_or("in QEMU".to_owned(), |port| format!("on {port}"));
        terminal.print(facts(&replay, &file, &format!("{board} {place}"), flash_bytes))?;
    }
    if let Some(first) = replay.first_mismatch {
        let [device, host] = [first.device, first.host].map(|answer| in_words(answer, &file));
        let advice = match args.port {
            Some(_) => ". If another release flashed the board, run `arbusto flash` again",
            None => "",
        };
        return Err(Error::Device(format!(
            "the device and this computer disagree on {} of {} rows, first in the {} of line {} \
             (device: {device}; computer: {host}){advice}",
            replay.mismatches, replay.rows, first.part, first.line
        )));
    }
    if let (false, None, Some(board)) = (args.json, &args.port, args.board) {
        let model = shell_word(&args.inputs.model);
        terminal.next(&match board.chip {
            Some(_) => format!("arbusto flash {model} --board {}", board.name),
            None => format!("arbusto export {model} --lang c -o model.h"),
        });
    }
    Ok(())
}

fn in_words(answer: Prediction, file: &ModelFile) -> String {
    match answer {
        Prediction::Class(class) => match file.about().classes.get(usize::from(class)) {
            Some(label) => format!("{label:?}"),
            None => format!("class {class}, which the model does not have"),
        },
        Prediction::Unknown => unknown_label(&file.about().classes),
        Prediction::Value(value) => value.to_string(),
    }
}

#[cfg(not(feature = "serial"))]
fn on_port(_: &Args, _: &ModelFile, _: &Terminal) -> Result<Device> {
    Err(Error::Options("--port needs a build with the `serial` feature".to_owned()))
}

/// Connects to a real board and makes sure that it has the model.
#[cfg(feature = "serial")]
fn on_port(args: &Args, file: &ModelFile, terminal: &Terminal) -> Result<Device> {
    let port = args.port.as_deref().unwrap_or_default();
    let mut device = Device::open(port)?;
    if let Some(Board { name, .. }) = args.board.filter(|board| board.name != device.board()) {
        let found = device.board();
        return Err(Error::Device(format!("the board on {port} is a {found}, not a {name}")));
    }
    if !device.holds(file) {
        if device.has_model() && !args.push {
            return Err(Error::Device(format!(
                "the board on {port} has another model: add --push to replace it with {}",
                args.inputs.model.display()
            )));
        }
        device.push(file, terminal)?;
        terminal.note(&format!("The board now has {}.", args.inputs.model.display()));
    }
    Ok(device)
}

/// The mean and the greatest of some values, if there are any.
fn summary(values: impl ExactSizeIterator<Item = f64>) -> Option<(f64, f64)> {
    let count = values.len() as f64;
    let totals = values.map(|it| (it, it)).reduce(|a, b| (a.0 + b.0, a.1.max(b.1)));
    totals.map(|(sum, most)| (sum / count, most))
}

fn instructions(replay: &Replay) -> Option<(f64, f64)> {
    summary(replay.instructions.iter().map(|&count| count as f64))
}

fn microseconds(replay: &Replay) -> Option<(f64, f64)> {
    summary(replay.times.iter().map(|time| time.as_nanos() as f64 / 1000.0))
}

fn facts(replay: &Replay, file: &ModelFile, board: &str, flash_bytes: u64) -> Grid {
    let count = |(mean, most)| format!("{mean:.0} on average, {most} at most");
    let time = |(mean, most)| format!("{mean:.1} µs on average, {most:.1} µs at most");
    let rows = file.row_noun();
    let place = [("board", Some(board.to_owned())), (rows, Some(replay.rows.to_string()))];
    let measures = [
        ("events", file.model().events().map(|_| replay.events.to_string())),
        ("mismatches", Some(replay.mismatches.to_string())),
        ("instructions", instructions(replay).map(count)),
        ("time", microseconds(replay).map(time)),
        ("flash", Some(format!("{flash_bytes} bytes"))),
        ("stack", Some(format!("{} bytes", replay.stack_bytes))),
    ];
    Grid::of_facts(place.into_iter().chain(replay.tally.as_text(file)).chain(measures))
}

/// What `run --json` prints.
pub fn object(replay: &Replay, board: &str, flash_bytes: u64) -> serde_json::Value {
    json!({
        "board": board,
        "rows": replay.rows,
        "mismatches": replay.mismatches,
        "accuracy": replay.tally.accuracy(),
        "r2": replay.tally.r2(),
        "rmse": replay.tally.rmse(),
        "instructions_mean": instructions(replay).map(|(mean, _)| mean),
        "instructions_max": replay.instructions.iter().max(),
        "microseconds_mean": microseconds(replay).map(|(mean, _)| mean),
        "microseconds_max": microseconds(replay).map(|(_, most)| most),
        "flash_bytes": flash_bytes,
        "stack_bytes": replay.stack_bytes,
    })
}
