//! `arbusto evaluate`.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::grid::Grid;
use super::inputs::Inputs;
use super::terminal::Terminal;
use crate::dataset::Task;
use crate::predict::unknown_label;
use crate::score::{self, Detection, EventCounts, Tally};
use crate::table::Labels;
use crate::text::significant;
use crate::{Error, ModelFile, Progress, Result};

const EXAMPLES: &str = "\
Examples:
  arbusto evaluate model.arb test.csv
  arbusto evaluate model.arb test.csv --at-least 0.95
  arbusto evaluate gait.arb walk.2.csv run.2.csv --json";

/// With more classes than this the confusion matrix is too wide to read, and this many of its
/// largest mistakes are listed.
const MATRIX_CLASSES: usize = 30;

/// Score a model on labelled rows, and print its confusion matrix
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Exit with 1 if the score is lower: accuracy, R² for a quantity, balanced accuracy for an
    /// anomaly detector, or F1 for events
    #[arg(long, value_name = "SCORE", allow_negative_numbers = true, value_parser = least_score)]
    at_least: Option<f64>,
    #[command(flatten)]
    inputs: Inputs,
}

pub fn run(args: Args, terminal: &Terminal) -> Result<()> {
    let file = args.inputs.open()?;
    let mut rows = args.inputs.rows(&file, Labels::Required, terminal)?;
    let tally = score::evaluate(&file, &mut rows)?;
    tally.warning(file.about()).iter().for_each(|warning| terminal.note(warning));
    let printed = if args.json {
        let mut object = object(&tally, &file, rows.classes());
        [object["out_of_range"], object["new_gaps"]] = rows.ranges.counts().map(Value::from);
        terminal.json(&object)
    } else {
        print(&tally, &file, rows.classes(), terminal)
    };
    // A closed pipe counts as success, so it must not hide a low score.
    args.at_least.map_or(Ok(()), |least| require(least, &tally, &file, terminal)).and(printed)
}

fn least_score(text: &str) -> Result<f64, &'static str> {
    let score = text.parse().ok().filter(|&score| score <= 1.0);
    score.ok_or("a score is a number up to 1, such as 0.95")
}

/// Fails unless the model's score reaches `least`.
fn require(least: f64, tally: &Tally, file: &ModelFile, terminal: &Terminal) -> Result<()> {
    // Where anomalies or events are rare, a model that never finds one has a high accuracy.
    let (name, score) = match (&tally.events, Task::of(file.about())) {
        (Some(events), _) => {
            let EventCounts { events, found, false_alarms, .. } = events.total();
            let f1 = 2.0 * found as f64 / (events + found + false_alarms) as f64;
            ("F1 score of the events", Some(f1).filter(|f1| f1.is_finite()))
        }
        (None, Task::Anomaly) => ("balanced accuracy", tally.balanced_accuracy()),
        (None, Task::Classify | Task::Regress) => (score::name(file.about()), tally.score()),
    };
    let Some(score) = score else {
        return Err(Error::Data(format!(
            "--at-least needs the {name}, which this data does not define"
        )));
    };
    let shown = significant(score, 6);
    if score < least {
        return Err(Error::Data(format!("the {name} is {shown}, which is below {least}")));
    }
    terminal.note(&format!("The {name} is {shown}, which is at least {least}."));
    Ok(())
}

fn print(tally: &Tally, file: &ModelFile, names: &[String], terminal: &Terminal) -> Result<()> {
    let count = [("rows", Some(tally.rows().to_string()))];
    let facts = tally
        .events_as_text()
        .chain(count)
        .chain(tally.as_text(file))
        .chain([("unknown", unknown(tally))]);
    terminal.print(Grid::of_facts(facts))?;
    if let Some(events) = &tally.events {
        let mut lines = events.as_table(names).into_iter();
        let mut grid = Grid::with_header(lines.next().unwrap_or_default());
        lines.for_each(|line| _ = grid.row(line));
        terminal.heading("Events")?;
        terminal.print(grid)?;
    }
    match tally.classes().len() {
        0 => Ok(()),
        1..=MATRIX_CLASSES => {
            terminal.heading("Confusion matrix: a row for each label, a column for each answer")?;
            terminal.print(matrix(tally, names, file.about().classes.len()))
        }
        _ => {
            terminal.heading("The most frequent mistakes (--json has all)")?;
            terminal.print(mistakes(tally, names))
        }
    }
}

/// How often the answer was "unknown", if it ever was.
pub fn unknown(tally: &Tally) -> Option<String> {
    let share = tally.unknown().filter(|&share| share > 0.0)?;
    let rest = tally.accuracy_when_known().map(|rest| format!("; accuracy on the rest {rest:.4}"));
    Some(format!("{share:.4} of the rows, counted as wrong{}", rest.unwrap_or_default()))
}

fn answer_name(answer: Option<u16>, names: &[String]) -> String {
    answer.map_or_else(|| unknown_label(names), |class| names[usize::from(class)].clone())
}

/// The first `known` of `names` are the model's classes, and only these can be answers.
fn matrix(tally: &Tally, names: &[String], known: usize) -> Grid {
    let classes = tally.classes();
    let cells: BTreeMap<_, _> = tally.confusion().map(|(a, b, rows)| ((a, b), rows)).collect();
    let answerable = classes.keys().filter(|&&class| (class as usize) < known);
    let mut answers: Vec<_> = answerable.map(|&class| Some(class as u16)).collect();
    answers.extend(unknown(tally).map(|_| None));
    let titles = answers.iter().map(|&answer| answer_name(answer, names));
    let mut grid =
        Grid::with_header([String::new()].into_iter().chain(titles).chain(["right".to_owned()]));
    for (&truth, class) in classes.iter().filter(|(_, class)| class.rows > 0) {
        let count = |&answer| cells.get(&(truth, answer)).map_or(".".to_owned(), u64::to_string);
        let recall = format!("{:.1}%", 100.0 * class.right as f64 / class.rows as f64);
        let name = names[truth as usize].clone();
        grid.row([name].into_iter().chain(answers.iter().map(count)).chain([recall]));
    }
    grid
}

fn mistakes(tally: &Tally, names: &[String]) -> Grid {
    let wrong =
        tally.confusion().filter(|&(truth, answer, _)| answer.map(u32::from) != Some(truth));
    let mut wrong: Vec<_> = wrong.collect();
    wrong.sort_by_key(|&(.., rows)| Reverse(rows));
    let mut grid = Grid::with_header(["label", "answer", "rows"]);
    for (truth, answer, rows) in wrong.into_iter().take(MATRIX_CLASSES) {
        grid.row([names[truth as usize].clone(), answer_name(answer, names), rows.to_string()]);
    }
    grid
}

/// The scores that only a regression, a model of two classes or one of events has, with `prefix` before each key.
pub fn task_scores(tally: &Tally, file: &ModelFile, prefix: &str) -> Map<String, Value> {
    let scores = match (Task::of(file.about()), Detection::of(tally, file)) {
        (Task::Regress, _) => vec![
            ("rmse", json!(tally.rmse())),
            ("bias", json!(tally.bias())),
            ("worst_error", json!(tally.worst_error())),
        ],
        (Task::Classify | Task::Anomaly, Some(found)) => vec![
            ("auc", json!(found.auc())),
            ("average_precision", json!(found.average_precision())),
            ("recall", json!(found.recall)),
            ("precision", json!(found.precision)),
            ("false_alarm_rate", json!(found.false_alarm_rate)),
        ],
        (Task::Classify | Task::Anomaly, None) => Vec::new(),
    };
    let events = tally.events.iter().flat_map(|events| {
        let total = events.total();
        let counts = [
            ("events", total.events),
            ("found", total.found),
            ("false_alarms", total.false_alarms),
        ];
        let rate =
            events.false_alarms_per_hour().map(|rate| ("false_alarms_per_hour", json!(rate)));
        counts.map(|(key, count)| (key, json!(count))).into_iter().chain(rate)
    });
    let mut object: Map<_, _> = scores
        .into_iter()
        .chain(events)
        .map(|(key, score)| (format!("{prefix}{key}"), score))
        .collect();
    if let Some(found) = Detection::of(tally, file) {
        object.insert(
            "positive".to_owned(),
            json!(file.about().classes[usize::from(found.positive)]),
        );
        object.insert("threshold".to_owned(), json!(found.threshold));
    }
    object
}

/// The scores that `evaluate --json` prints.
pub fn object(tally: &Tally, file: &ModelFile, names: &[String]) -> Value {
    let cell = |(truth, answer, rows): (u32, Option<u16>, u64)| {
        let prediction = answer.map(|class| &names[usize::from(class)]);
        json!({ "label": names[truth as usize], "prediction": prediction, "rows": rows })
    };
    let main = match Task::of(file.about()) {
        Task::Regress => json!({ "rows": tally.rows(), "r2": tally.r2() }),
        Task::Classify | Task::Anomaly => json!({
            "rows": tally.rows(),
            "accuracy": tally.accuracy(),
            "balanced_accuracy": tally.balanced_accuracy(),
            "log_loss": tally.log_loss(),
            "unknown": tally.unknown(),
            "confusion": tally.confusion().map(cell).collect::<Vec<_>>(),
        }),
    };
    joined(main, task_scores(tally, file, ""))
}

/// A JSON object with `more` keys.
pub fn joined(mut object: Value, more: Map<String, Value>) -> Value {
    more.into_iter().for_each(|(key, value)| object[key] = value);
    object
}
