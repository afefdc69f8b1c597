//! `arbusto monitor`.

use std::path::PathBuf;
use std::time::Duration;

use arbusto_model::about::{About, ColumnInfo};
use arbusto_model::{Anomaly, Prediction};
use serde_json::{Value, json};

use super::ending::Ending;
use super::terminal::{Terminal, printable};
use crate::device::text::{Answers, Connection, PortOptions, TextBoard};
use crate::device::{AXES, Board, Device, Event};
use crate::predict::unknown_label;
use crate::{Error, ModelFile, Progress, Result};

const EXAMPLES: &str = "\
Examples:
  arbusto monitor --model model.arb
  arbusto monitor --port /dev/ttyACM0 --count 20 --json";

const TOO_SLOW: &str = "Samples are lost after each prediction, so the model seems to take longer \
    than a sample period. Train it with --max-instructions or --bands, or at a lower rate.";

const WRONG_RATE: &str = "print at that rate, or record and train at this one. If the lines come \
    late or in batches, print millis() as a column `time_ms`, or give --ignore-times";

/// The width of the bar that shows a probability of 1.
const BAR_WIDTH: f32 = 20.0;

/// Show live predictions or events, until a limit or Ctrl-C
///
/// With --model, this computer runs the model over the lines of numbers that any board prints.
/// Without it, the board has Arbusto's firmware and runs its own model.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    port: PortOptions,
    /// The model to run over the board's lines
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// Answer even if the lines do not come at the model's sample rate
    #[arg(long, requires = "model")]
    ignore_times: bool,
    #[command(flatten)]
    ending: Ending,
    /// Print one JSON object at the end
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, terminal: &Terminal) -> Result<()> {
    let file = args.model.as_ref().map(ModelFile::open).transpose()?;
    let silence = file.is_none().then_some(Duration::ZERO);
    match (args.port.connect(silence, args.ending.watch()?, terminal)?, &file) {
        (Connection::Firmware(device), None) => on_board(&args, *device, terminal),
        (Connection::Text(mut board), Some(file)) => on_host(&args, &mut board, file, terminal),
        (Connection::Firmware(_), Some(_)) => Err(Error::Device(
            "the board has Arbusto's firmware, which runs a model itself: put the model there with \
             `arbusto push`, and leave out --model"
                .to_owned(),
        )),
        (Connection::Text(board), None) => Err(Error::Device(format!(
            "{} prints lines of numbers: give --model to run a model over them",
            board.name()
        ))),
    }
}

fn on_board(args: &Args, mut device: Device, terminal: &Terminal) -> Result<()> {
    let About { classes, columns, normal, .. } = device.about()?;
    let detector = normal.map(|_| device.model_file()).transpose()?.flatten();
    let features = detector.map_or(Vec::new(), |file| file.features());
    let caveat = foreign_axes(&columns, device.board());
    let stream = device.monitor()?;
    caveat.iter().for_each(|caveat| terminal.note(caveat));
    let mut output = Output::new(classes, features, args.json, terminal);
    let (mut lost, mut gaps_in_a_row) = (0, 0);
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
        output.show(event)
    })?;
    output.finish(json!({ "dropped": lost }))
}

fn on_host(
    args: &Args,
    board: &mut TextBoard<'_>,
    file: &ModelFile,
    terminal: &Terminal,
) -> Result<()> {
    let mut answers = Answers::new(file, board, terminal)?;
    let mut output =
        Output::new(file.about().classes.clone(), file.features(), args.json, terminal);
    let millihertz = file.model().window().map(|window| window.millihertz);
    if millihertz == Some(0) {
        terminal.note("The model has no sample rate, so the board's cannot be checked against it.");
    }
    let millihertz = millihertz.filter(|&rate| rate > 0 && !args.ignore_times);
    let mut gaps = 0;
    args.ending.follow_text(board, |board, sample| {
        if let Some(millihertz) = millihertz {
            board.require_rate(f64::from(millihertz) / 1e3, "the model", WRONG_RATE)?;
        }
        gaps += u64::from(sample.follows_gap);
        if sample.follows_gap && gaps == 1 && file.model().window().is_some() {
            terminal.note("The samples have a gap. No window spans one, so answers may be late.");
        }
        let answer = answers.push(sample)?;
        answer.map_or(Ok(false), |event| output.show(event).map(|()| true))
    })?;
    output
        .finish(json!({ "dropped": board.dropped + answers.refused, "sample_rate": board.hertz() }))
}

/// A warning for a model that did not learn from `record`'s columns. A board feeds any model of
/// three axes, and cannot know what they measured or in which unit.
fn foreign_axes(columns: &[ColumnInfo], board: &str) -> Option<String> {
    let measures = Board::named(board)?.sensor?.measures;
    let names: Vec<_> = columns.iter().map(|column| column.name.as_str()).collect();
    names.iter().any(|name| !AXES.contains(name)).then(|| {
        format!(
            "The board gives the model {measures}. If {} held anything else, or another unit, \
             its answers are wrong: train on samples from `arbusto record`.",
            names.join(", ")
        )
    })
}

/// Prints answers as they come, or keeps them for `--json`.
struct Output<'a> {
    labels: Vec<String>,
    unknown: String,
    features: Vec<ColumnInfo>,
    objects: Option<Vec<Value>>,
    terminal: &'a Terminal,
}

impl<'a> Output<'a> {
    fn new(
        labels: Vec<String>,
        features: Vec<ColumnInfo>,
        is_json: bool,
        terminal: &'a Terminal,
    ) -> Self {
        let unknown = unknown_label(&labels);
        Self { labels, unknown, features, objects: is_json.then(Vec::new), terminal }
    }

    fn show(&mut self, event: Event) -> Result<()> {
        let (object, line) = match event {
            Event::Detection { index, is_anomaly, found, .. } => {
                self.detection(index, is_anomaly, found)
            }
            Event::Decision { index, prediction: Prediction::Value(value), .. } => {
                (json!({ "sample": index, "prediction": value }), format!("{index:>8}  {value}"))
            }
            Event::Decision { index, prediction, probability, .. } => {
                self.class(index, prediction.class(), probability)
            }
            Event::Sample { .. } | Event::NoEvent { .. } | Event::Fault => return Ok(()),
        };
        match &mut self.objects {
            Some(objects) => objects.push(object),
            None => self.terminal.print(line)?,
        }
        Ok(())
    }

    /// The class of the window that ends at `index`, as JSON and as a line.
    fn class(&self, index: u32, class: Option<u16>, probability: f32) -> (Value, String) {
        let label = |class: u16| self.labels.get(usize::from(class)).cloned();
        let name = class.map(|it| label(it).unwrap_or_else(|| format!("class {it}")));
        let widths = self.labels.iter().map(|label| label.chars().count());
        let width = widths.fold(self.unknown.len(), usize::max);
        let bar = "#".repeat((probability.clamp(0.0, 1.0) * BAR_WIDTH).round() as usize);
        let shown = printable(name.as_deref().unwrap_or(&self.unknown));
        let line = format!("{index:>8}  {shown:width$}  {probability:.2} {bar}");
        (json!({ "sample": index, "prediction": name, "probability": probability }), line)
    }

    /// What a detector has found in the window that ends at `index`, as JSON and as a line.
    fn detection(&self, index: u32, is_anomaly: bool, found: Anomaly) -> (Value, String) {
        let Anomaly { score, furthest } = found;
        let answer = if is_anomaly { "anomaly" } else { "normal" };
        let name = self.features.get(usize::from(furthest)).map(|feature| feature.name.clone());
        let name = name.unwrap_or_else(|| format!("feature {furthest}"));
        let line = format!("{index:>8}  {answer:7}  {score:>10}  {}", printable(&name));
        (json!({ "sample": index, "prediction": answer, "score": score, "furthest": name }), line)
    }

    /// With `--json`, prints the answers beside the `totals`.
    fn finish(self, mut totals: Value) -> Result<()> {
        let Some(objects) = self.objects else { return Ok(()) };
        totals["predictions"] = objects.into();
        self.terminal.json(&totals)
    }
}
