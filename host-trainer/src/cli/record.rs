//! `arbusto record`.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::json;

use super::ending::Ending;
use super::grid::Grid;
use super::terminal::{Terminal, shell_word};
use crate::device::text::{Connection, PortOptions, TextBoard};
use crate::device::{AXES, Board, Device, Event, Recording};
use crate::text::{listed, significant};
use crate::{Error, Progress, Result};

const EXAMPLES: &str = "\
Examples:
  arbusto record --label walk --seconds 30 -o moves.csv
  arbusto record --port /dev/ttyUSB0 --baud 9600 --label idle -o moves.csv";

/// The rate of Arbusto's firmware, unless another is given.
const HERTZ: f64 = 50.0;

/// A board may reset when its port is opened, and then prints nothing for up to two seconds.
const BOOT_TIME: Duration = Duration::from_millis(2500);

/// Collect labelled samples from a board, until a limit or Ctrl-C
///
/// The board prints a line of numbers for each sample, such as `1.5,2,3` or `x:1.5 y:2`, or has
/// Arbusto's firmware and a sensor.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    port: PortOptions,
    /// What is going on during the recording
    #[arg(long)]
    label: String,
    /// The CSV file; the samples are added to any recordings that it holds
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Samples in a second, which Arbusto's firmware is set to, and any other board must keep to
    /// [default: 50, or as the board prints them]
    #[arg(long, value_name = "HZ")]
    sample_rate: Option<f64>,
    #[command(flatten)]
    ending: Ending,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// A recording under way.
struct Take<'a> {
    args: &'a Args,
    terminal: &'a Terminal,
    recording: Recording,
    samples: u64,
    dropped: u64,
    gaps: u64,
    hertz: Option<f64>,
}

pub fn run(args: Args, terminal: &Terminal) -> Result<()> {
    if args.sample_rate.is_some_and(|hertz| !(hertz.is_finite() && hertz > 0.0)) {
        return Err(Error::Options("--sample-rate must be a positive number".to_owned()));
    }
    let recording = Recording::open(&args.output, &args.label)?;
    let silence = match recording.earlier_columns() {
        Some(columns) if columns == AXES => Duration::ZERO,
        _ => BOOT_TIME,
    };
    let connection = args.port.connect(Some(silence), args.ending.watch()?, terminal)?;
    let (samples, dropped, gaps, hertz) = Default::default();
    let mut take = Take { args: &args, terminal, recording, samples, dropped, gaps, hertz };
    let is_firmware = matches!(connection, Connection::Firmware(_));
    let result = match connection {
        Connection::Firmware(device) => take.record_sensor(*device),
        Connection::Text(mut board) => take.record_text(&mut board),
    };
    let Take { samples, dropped, .. } = take;
    if result.is_err() && samples > 0 {
        let path = args.output.display();
        terminal.note(&format!("{path} has the {samples} samples so far; {dropped} were dropped."));
    }
    result?;
    if samples == 0 {
        return Err(Error::Device("the recording ended before its first sample".to_owned()));
    }
    take.report(is_firmware)
}

impl Take<'_> {
    fn record_sensor(&mut self, mut device: Device) -> Result<()> {
        let hertz = *self.hertz.insert(self.args.sample_rate.unwrap_or(HERTZ));
        let sensor = Board::named(device.board()).and_then(|board| board.sensor);
        let stream = device.record((hertz * 1000.0).round() as u32)?;
        self.announce(sensor.map_or("samples", |sensor| sensor.measures));
        self.args.ending.follow(stream, self.terminal, |event| {
            if let Event::Sample { reading, dropped } = event {
                self.recording.add(reading, dropped)?;
                self.gaps += u64::from(dropped > 0 && self.samples > 0);
                (self.samples, self.dropped) =
                    (self.samples + 1, self.dropped + u64::from(dropped));
            }
            Ok(())
        })
    }

    fn record_text(&mut self, board: &mut TextBoard<'_>) -> Result<()> {
        let result = self.args.ending.follow_text(board, |board, sample| {
            if let (Some(hertz), 0) = (self.args.sample_rate, self.samples) {
                let advice =
                    "the board's program sets the rate, so change that or leave the option out";
                board.require_rate(hertz, "--sample-rate", advice)?;
            }
            self.recording.add_cells(&board.columns, &sample.cells, sample.follows_gap)?;
            self.hertz = board.hertz();
            if self.samples == 0 {
                self.announce(&listed(&board.columns));
            }
            (self.samples, self.gaps) =
                (self.samples + 1, self.gaps + u64::from(sample.follows_gap));
            Ok(true)
        });
        self.dropped = board.dropped;
        result
    }

    fn announce(&self, what: &str) {
        self.terminal.note(&format!(
            "Recording {what}{} {} {}. Ctrl-C ends it.",
            self.hertz.map_or(String::new(), |hertz| format!(" at {} Hz", significant(hertz, 4))),
            if self.recording.is_appending() { "after what is in" } else { "into" },
            self.args.output.display()
        ));
    }

    fn report(&self, is_firmware: bool) -> Result<()> {
        let Self { args, terminal, samples, dropped, gaps, hertz, .. } = *self;
        if args.json {
            let object = json!({ "samples": samples, "dropped": dropped, "sample_rate": hertz, "gaps": gaps });
            return terminal.json(&object);
        }
        let length = match hertz {
            Some(hertz) => {
                format!("{:.1} s at {} Hz", samples as f64 / hertz, significant(hertz, 4))
            }
            None => "all at once, so without a rate".to_owned(),
        };
        let facts = Grid::new()
            .fact("samples", format!("{samples} ({length})"))
            .fact("dropped", dropped)
            .fact("gaps", gaps)
            .to_string();
        terminal.print(facts)?;
        // The times in the file give the rate of a board that prints lines.
        let options =
            hertz.filter(|_| is_firmware).map(|it| format!(" --sample-rate {it} --input i16"));
        terminal.next(&format!(
            "record the other labels; then arbusto train {} --window 64{} -o model.arb",
            shell_word(&args.output),
            options.unwrap_or_default()
        ));
        Ok(())
    }
}
