//! A model's answers for rows, as CSV or as numbers.

use std::borrow::Cow;
use std::io::Write;
use std::ops::Range;
use std::sync::Mutex;

use arbusto_model::event::{EventRule, EventState};
use arbusto_model::{Anomaly, Model, Need, Prediction};
use rayon::prelude::*;

use crate::dataset::{Batch, Position, Task};
use crate::evaluator::task_rows;
use crate::output::csv_cell;
use crate::table::Rows;
use crate::text::push_number;
use crate::{Error, Evaluator, ModelFile, Result};

/// The most cells that wait to be written, however many classes there are.
const PENDING_CELLS: usize = 1 << 20;

/// What is written where no class is probable enough: `unknown`, unless that names a class.
pub fn unknown_label(classes: &[String]) -> String {
    let mut label = "unknown".to_owned();
    while classes.contains(&label) {
        label = format!("({label})");
    }
    label
}

/// What is written beside the answers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[non_exhaustive]
pub struct PredictOptions {
    /// Add a column p_LABEL with the probability of each class; for an anomaly detector, the score
    /// and the column that is furthest from normal
    #[cfg_attr(feature = "cli", arg(long = "proba"))]
    pub probabilities: bool,
    /// Start each line with the recording and the sample, from 0, at which its window ends
    #[cfg_attr(feature = "cli", arg(long))]
    pub positions: bool,
    /// Write a line for each event, with its position; for a model trained with --background
    #[cfg_attr(feature = "cli", arg(long))]
    pub events: bool,
}

impl PredictOptions {
    /// Refuses what `file` cannot give. Returns its rule for events, if those are asked for.
    fn check(self, file: &ModelFile) -> Result<Option<EventRule>> {
        let rule = file.model().events().copied().filter(|_| self.events);
        let cause = if self.events && rule.is_none() {
            "--events needs a model that was trained with --window and --background"
        } else if self.positions && file.model().window().is_none() {
            "--positions needs a model with a window, and this one answers each row"
        } else if self.probabilities && Task::of(file.about()) == Task::Regress {
            "--proba needs a model with classes, and this one predicts a quantity"
        } else {
            return Ok(rule);
        };
        Err(Error::Data(cause.to_owned()))
    }
}

/// A model's answers as numbers.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Answers {
    /// Each regression value or index of a class. "Unknown" is the number of classes.
    pub predictions: Vec<f64>,
    /// With `probabilities`, those of each answer's classes in turn, or a detector's score for each.
    pub scores: Vec<f64>,
    /// With `positions` or `events`, the line of the sample that completes each window.
    pub lines: Vec<u64>,
}

/// [`predict_with`] for a caller that wants numbers.
pub fn answers(file: &ModelFile, rows: &mut Rows<'_>, options: PredictOptions) -> Result<Answers> {
    let (rule, mut state, mut all) = (options.check(file)?, EventState::new(), Answers::default());
    let evaluators = Evaluators::new(file);
    while let Some(mut batch) = rows.next_batch()? {
        if let Some(rule) = rule {
            batch = event_windows(file, &batch, rule, &mut state)?;
        }
        let task = |rows| {
            let mut found = Answers::default();
            evaluators.ask(&batch, rows, options.probabilities, |_, evaluator| {
                found.predictions.push(match evaluator.predict()? {
                    Prediction::Class(class) => class.into(),
                    Prediction::Unknown => file.about().classes.len() as f64,
                    Prediction::Value(value) => value.into(),
                });
                if options.probabilities {
                    found.scores.extend(evaluator.anomaly()?.map(|it| f64::from(it.score)));
                    found.scores.extend(evaluator.probabilities()?.iter().map(|&it| f64::from(it)));
                }
                Ok(())
            })?;
            Ok(found)
        };
        let tasks = pieces(0..batch.lines.len(), task_rows(batch.lines.len()).max(1));
        for found in tasks.into_par_iter().map(task).collect::<Result<Vec<_>>>()? {
            all.predictions.extend(found.predictions);
            all.scores.extend(found.scores);
        }
        if options.positions || options.events {
            all.lines.extend(batch.lines);
        }
    }
    Ok(all)
}

/// Writes a header and then a line for each of `rows`: the column `prediction` and, with
/// `probabilities`, a column `p_LABEL` for each class or a detector's `score` and `furthest`. An
/// empty row of the table gets empty cells. Returns the number of answers.
///
/// Nothing is written before the first rows have been read.
pub fn predict(
    file: &ModelFile,
    rows: &mut Rows<'_>,
    probabilities: bool,
    out: &mut dyn Write,
) -> Result<u64> {
    predict_with(file, rows, PredictOptions { probabilities, ..PredictOptions::default() }, out)
}

/// [`predict`] with more options.
pub fn predict_with(
    file: &ModelFile,
    rows: &mut Rows<'_>,
    options: PredictOptions,
    out: &mut dyn Write,
) -> Result<u64> {
    let (classes, rule) = (&file.about().classes, options.check(file)?);
    let (probabilities, positions) = (options.probabilities, options.positions || options.events);
    let mut state = EventState::new();
    let lines = Lines {
        evaluators: Evaluators::new(file),
        classes: classes.iter().map(|class| csv_cell(class)).collect(),
        unknown: unknown_label(classes),
        columns: file.features().iter().map(|it| csv_cell(&it.name).into_owned()).collect(),
        probabilities,
        positions,
    };
    let shown = match Task::of(file.about()) {
        _ if !probabilities => Vec::new(),
        Task::Anomaly => vec!["score".to_owned(), "furthest".to_owned()],
        Task::Classify | Task::Regress => {
            classes.iter().map(|class| format!("p_{class}")).collect()
        }
    };
    let names: String = shown.iter().flat_map(|name| [",".into(), csv_cell(name)]).collect();
    let position = if positions { "recording,sample," } else { "" };
    let mut header = Some(format!("{position}prediction{names}\n"));
    // The quotes keep a reader of CSV from passing over the line.
    let no_answer = format!("\"\"{}\n", ",".repeat(shown.len()));
    let (mut count, rows_at_once) = (0, (PENDING_CELLS / (shown.len() + 1)).max(1));
    while let Some(mut batch) = rows.next_batch()? {
        let mut write = |text: &str| out.write_all(text.as_bytes()).map_err(Error::Output);
        header.take().map_or(Ok(()), |header| write(&header))?;
        if let Some(rule) = rule {
            batch = event_windows(file, &batch, rule, &mut state)?;
        }
        let mut start = 0;
        for (end, empty) in batch.empty.iter().copied().chain([(batch.lines.len(), 0)]) {
            for pending in pieces(std::mem::replace(&mut start, end)..end, rows_at_once) {
                let tasks = pieces(pending.clone(), task_rows(pending.len())).into_par_iter();
                let texts = tasks.map(|task| lines.of(&batch, task)).collect::<Result<Vec<_>>>()?;
                texts.iter().try_for_each(|text| write(text))?;
            }
            (0..empty).try_for_each(|_| write(&no_answer))?;
        }
        // The rows may come from a live pipe.
        out.flush().map_err(Error::Output)?;
        count += batch.lines.len() as u64;
    }
    Ok(count)
}

/// Those of the `windows` that start an event.
fn event_windows(
    file: &ModelFile,
    windows: &Batch,
    rule: EventRule,
    state: &mut EventState,
) -> Result<Batch> {
    let mut evaluator = Evaluator::new(file.model());
    let mut events = Batch { width: windows.width, ..Batch::default() };
    for (at, row) in windows.rows().enumerate() {
        if windows.starts.binary_search(&at).is_ok() {
            *state = EventState::new();
        }
        if rule.step(evaluator.load(row.iter().copied())?.predict()?, state).is_some() {
            events.positions.push((events.lines.len(), windows.positions[at].1.clone()));
            events.lines.push(windows.lines[at]);
            events.values.extend(row);
        }
    }
    Ok(events)
}

/// Cuts `rows` into ranges of at most `length`.
fn pieces(rows: Range<usize>, length: usize) -> Vec<Range<usize>> {
    rows.clone().step_by(length).map(|start| start..rows.end.min(start + length)).collect()
}

/// Evaluators for the tasks of several threads.
struct Evaluators<'a> {
    model: Model<'a>,
    /// Those that no task is using. New ones would fetch a batch's memory from the system again.
    idle: Mutex<Vec<Evaluator<'a>>>,
}

impl<'a> Evaluators<'a> {
    fn new(file: &'a ModelFile) -> Self {
        Self { model: file.model(), idle: Mutex::default() }
    }

    /// Calls `ask` for each of these `rows` of `batch`, with its number among them.
    fn ask(
        &self,
        batch: &Batch,
        rows: Range<usize>,
        needs_scores: bool,
        ask: impl FnMut(usize, &mut Evaluator<'a>) -> Result<()>,
    ) -> Result<()> {
        let idle = self.idle.lock().ok().and_then(|mut idle| idle.pop());
        let mut evaluator = idle.unwrap_or_else(|| Evaluator::new(self.model));
        let values = batch.rows().skip(rows.start).take(rows.len()).map(|row| row.iter().copied());
        let need = if needs_scores { Need::Scores } else { Need::Predictions };
        evaluator.map_rows(values, need, ask)?;
        if let Ok(mut idle) = self.idle.lock() {
            idle.push(evaluator);
        }
        Ok(())
    }
}

/// What it takes to write the lines.
struct Lines<'a> {
    evaluators: Evaluators<'a>,
    classes: Vec<Cow<'a, str>>,
    unknown: String,
    /// The cell that names each column of a row.
    columns: Vec<String>,
    probabilities: bool,
    positions: bool,
}

impl Lines<'_> {
    fn of(&self, batch: &Batch, rows: Range<usize>) -> Result<String> {
        let mut text = String::new();
        self.evaluators.ask(batch, rows.clone(), self.probabilities, |at, evaluator| {
            if self.positions {
                let (_, Position { recording, sample }) = &batch.positions[rows.start + at];
                text += &format!("{},{sample},", csv_cell(recording));
            }
            match evaluator.predict()? {
                Prediction::Class(class) => text.push_str(&self.classes[usize::from(class)]),
                Prediction::Unknown => text.push_str(&self.unknown),
                Prediction::Value(value) => push_number(&mut text, value),
            }
            if self.probabilities {
                if let Some(Anomaly { score, furthest }) = evaluator.anomaly()? {
                    text += &format!(",{score},{}", self.columns[usize::from(furthest)]);
                }
                for &probability in evaluator.probabilities()? {
                    text.push(',');
                    push_number(&mut text, probability);
                }
            }
            text.push('\n');
            Ok(())
        })?;
        Ok(text)
    }
}
