//! `arbusto monitor`, and the way in which it and `record` follow a stream.

use std::num::NonZeroU64;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use arbusto_model::about::{About, ColumnInfo};
use arbusto_model::{Anomaly, Prediction};
use serde_json::json;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::terminal::{Terminal, printable};
use crate::device::{Board, Device, Event, SensorStream};
use crate::predict::unknown_label;
use crate::{Error, Progress, Result};

const EXAMPLES: &str = "\
Examples:
  arbusto monitor --port /dev/ttyACM0
  arbusto monitor --port /dev/ttyACM0 --count 20 --json";

const TOO_SLOW: &str = "Samples are lost after each prediction, so the model seems to take longer \
    than a sample period. Train it with --max-instructions or --bands, or at a lower rate.";

/// How long an interruption may go unnoticed.
const GLANCE: Duration = Duration::from_millis(50);

/// The width of the bar that shows a probability of 1.
const BAR_WIDTH: f32 = 20.0;

/// Show a board's live predictions or events, until a limit or Ctrl-C
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The serial port of a board that has Arbusto's firmware and a windowed model
    #[arg(long)]
    port: String,
    #[command(flatten)]
    ending: Ending,
    /// Print one JSON object at the end
    #[arg(long)]
    json: bool,
}

/// When to stop, besides at Ctrl-C.
#[derive(clap::Args)]
pub struct Ending {
    /// Stop after this many samples, predictions or events
    #[arg(long, value_name = "N")]
    count: Option<NonZeroU64>,
    /// Stop after this time
    #[arg(long, value_name = "S", value_parser = parse_seconds)]
    seconds: Option<Duration>,
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("expected a positive number")
}

impl Ending {
    /// Gives each sample or decision to `take`, and reports faults and gaps, until the end.
    pub fn follow(
        &self,
        mut stream: SensorStream<'_>,
        terminal: &Terminal,
        mut take: impl FnMut(Event) -> Result<()>,
    ) -> Result<()> {
        let interrupted = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, Arc::clone(&interrupted))
                .map_err(|error| Error::Device(format!("cannot watch for Ctrl-C: {error}")))?;
        }
        let (start, mut count) = (Instant::now(), 0);
        while !interrupted.load(Ordering::Relaxed)
            && self.count.is_none_or(|limit| count < limit.get())
            && self.seconds.is_none_or(|limit| start.elapsed() < limit)
        {
            match stream.next(GLANCE)? {
                Some(
                    event @ (Event::Sample { dropped, .. }
                    | Event::Decision { dropped, .. }
                    | Event::Detection { dropped, .. }
                    | Event::NoEvent { dropped }),
                ) => {
                    if dropped > 0 {
                        let noun = if dropped == 1 { "sample was" } else { "samples were" };
                        terminal
                            .note(&format!("{dropped} {noun} dropped; no window spans the gap."));
                    }
                    take(event)?;
                    count += u64::from(!matches!(event, Event::NoEvent { .. }));
                }
                Some(Event::Fault) => {
                    terminal.note("The sensor has failed; the board keeps trying.")
                }
                None => {}
            }
        }
        stream.stop()
    }
}

/// A warning for a model that did not learn from `record`'s columns. A board feeds any model of
/// three axes, and cannot know what they measured or in which unit.
fn foreign_axes(columns: &[ColumnInfo], board: &str) -> Option<String> {
    let measures = Board::named(board)?.sensor?.measures;
    let names: Vec<_> = columns.iter().map(|column| column.name.as_str()).collect();
    names.iter().any(|name| !["x", "y", "z"].contains(name)).then(|| {
        format!(
            "The board gives the model {measures}. If {} held anything else, or another unit, \
             its answers are wrong: train on samples from `arbusto record`.",
            names.join(", ")
        )
    })
}

/// What a detector has found in the window that ends at `index`, as JSON and as a line.
fn detection(
    index: u32,
    is_anomaly: bool,
    Anomaly { score, furthest }: Anomaly,
    features: &[ColumnInfo],
) -> (serde_json::Value, String) {
    let answer = if is_anomaly { "anomaly" } else { "normal" };
    let name = features.get(usize::from(furthest)).map(|feature| feature.name.clone());
    let name = name.unwrap_or_else(|| format!("feature {furthest}"));
    let line = format!("{index:>8}  {answer:7}  {score:>10}  {}", printable(&name));
    (json!({ "sample": index, "prediction": answer, "score": score, "furthest": name }), line)
}

pub fn run(args: Args, terminal: &Terminal) -> Result<()> {
    let mut device = Device::open(&args.port)?;
    let About { classes: labels, columns, normal, .. } = device.about()?;
    let detector = normal.map(|_| device.model_file()).transpose()?.flatten();
    let features = detector.map_or(Vec::new(), |file| file.features());
    let caveat = foreign_axes(&columns, device.board());
    let stream = device.monitor()?;
    caveat.iter().for_each(|caveat| terminal.note(caveat));
    let unknown = unknown_label(&labels);
    let width = labels.iter().map(|label| label.chars().count()).fold(unknown.len(), usize::max);
    let (mut objects, mut lost, mut gaps_in_a_row) = (Vec::new(), 0, 0);
    args.ending.follow(stream, terminal, |event| {
        let (Event::Decision { dropped, .. }
        | Event::Detection { dropped, .. }
        | Event::NoEvent { dropped }) = event
        else {
            return Ok(());
        };
        lost += u64::from(dropped);
        gaps_in_a_row = if dropped > 0 { gaps_in_a_row + 1 } else { 0 };
        if gaps_in_a_row == 2 {
            terminal.note(TOO_SLOW);
        }
        if let Event::Detection { index, is_anomaly, found, .. } = event {
            let (object, line) = detection(index, is_anomaly, found, &features);
            objects.extend(args.json.then_some(object));
            return if args.json { Ok(()) } else { terminal.print(line) };
        }
        let Event::Decision { index, prediction, probability, .. } = event else { return Ok(()) };
        let label = |class: u16| labels.get(usize::from(class)).cloned();
        let name = prediction.class().map(|it| label(it).unwrap_or_else(|| format!("class {it}")));
        let bar = "#".repeat((probability.clamp(0.0, 1.0) * BAR_WIDTH).round() as usize);
        match (prediction, args.json) {
            (Prediction::Value(value), true) => {
                objects.push(json!({ "sample": index, "prediction": value }));
            }
            (_, true) => objects
                .push(json!({ "sample": index, "prediction": name, "probability": probability })),
            (Prediction::Value(value), false) => {
                terminal.print(format_args!("{index:>8}  {value}"))?;
            }
            (_, false) => {
                let name = printable(name.as_deref().unwrap_or(&unknown));
                terminal
                    .print(format_args!("{index:>8}  {name:width$}  {probability:.2} {bar}"))?;
            }
        }
        Ok(())
    })?;
    if args.json {
        terminal.json(&json!({ "predictions": objects, "dropped": lost }))
    } else {
        Ok(())
    }
}
