//! `arbusto record`.

use std::path::PathBuf;

use serde_json::json;

use super::grid::Grid;
use super::monitor::Ending;
use super::terminal::{Terminal, shell_word};
use crate::device::{Board, Device, Event, Recording};
use crate::{Error, Progress, Result};

const EXAMPLES: &str = "\
Examples:
  arbusto record --port /dev/ttyACM0 --label walk --seconds 30 -o walk.csv
  arbusto record --port /dev/ttyACM0 --label idle --sample-rate 100 -o moves.csv";

/// Collect labelled samples from a board's sensor, until a limit or Ctrl-C
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The serial port of a board that has Arbusto's firmware
    #[arg(long)]
    port: String,
    /// What is going on during the recording
    #[arg(long)]
    label: String,
    /// The CSV file; the samples are added to any recordings that it holds
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Samples in a second
    #[arg(long, value_name = "HZ", default_value_t = 50.0)]
    sample_rate: f64,
    #[command(flatten)]
    ending: Ending,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, terminal: &Terminal) -> Result<()> {
    let (hertz, path) = (args.sample_rate, args.output.display());
    if !(hertz.is_finite() && hertz > 0.0) {
        return Err(Error::Options("--sample-rate must be a positive number".to_owned()));
    }
    let mut recording = Recording::open(&args.output, &args.label)?;
    let mut device = Device::open(&args.port)?;
    let sensor = Board::named(device.board()).and_then(|board| board.sensor);
    let stream = device.record((hertz * 1000.0).round() as u32)?;
    terminal.note(&format!(
        "Recording {} at {hertz} Hz {} {path}. Ctrl-C ends it.",
        sensor.map_or("samples", |sensor| sensor.measures),
        if recording.is_appending() { "after what is in" } else { "into" },
    ));

    let (mut samples, mut lost) = (0, 0);
    let result = args.ending.follow(stream, terminal, |event| {
        if let Event::Sample { reading, dropped } = event {
            recording.add(reading, dropped)?;
            (samples, lost) = (samples + 1, lost + u64::from(dropped));
        }
        Ok(())
    });
    if result.is_err() && samples > 0 {
        terminal.note(&format!("{path} has the {samples} samples so far; {lost} were dropped."));
    }
    result?;
    if samples == 0 {
        return Err(Error::Device("the recording ended before its first sample".to_owned()));
    }
    if args.json {
        return terminal
            .json(&json!({ "samples": samples, "dropped": lost, "sample_rate": hertz }));
    }
    let length = format!("{samples} ({:.1} s at {hertz} Hz)", samples as f64 / hertz);
    terminal.print(Grid::new().fact("samples", length).fact("dropped", lost))?;
    terminal.next(&format!(
        "record the other labels; then arbusto train {} --window 64 --sample-rate {hertz} \
         --input i16 -o model.arb",
        shell_word(&args.output)
    ));
    Ok(())
}
