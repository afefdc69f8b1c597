//! `arbusto train`.

use std::path::PathBuf;

use arbusto_model::about::TradeOff;
use serde_json::json;

use super::evaluate::{joined, task_scores, unknown};
use super::grid::Grid;
use super::terminal::{Terminal, shell_word};
use crate::cost::Cost;
use crate::dataset::Task;
use crate::table::{self, ColumnOptions, ReadOptions};
use crate::text::four_decimals;
use crate::train::{Files, TrainOptions, Trained, TrainedOnFiles, train_on_files};
use crate::{Error, ModelFile, Result, output};

const EXAMPLES: &str = "\
Examples:
  arbusto train readings.csv --flash 2KiB -o model.arb
  arbusto train digits.csv --model forest --trees 10 --max-depth 8 --input u8 -o digits.arb
  arbusto train iris.csv --model logistic --terms 'x1,x2^2' -o iris.arb
  arbusto train walk.csv run.csv --label-from-filename --window 128 -o gait.arb
  arbusto train gestures.csv --window 64 --background idle -o gestures.arb
  arbusto train healthy.csv --task anomaly --flash 3KiB -o pump.arb";

/// Train a model, and print its score on unseen rows and its cost on a chip
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Files of labelled rows, folders of them, or patterns; - is standard input
    #[arg(required_unless_present = "test")]
    data: Vec<PathBuf>,
    /// Where to save the model
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: TrainOptions,
    /// Score the model on these files or folders, in place of held-out rows
    #[arg(long, value_name = "DATA", num_args = 1.., help_heading = "Validation")]
    test: Vec<PathBuf>,
    #[command(flatten)]
    columns: ColumnOptions,
    #[command(flatten)]
    reading: ReadOptions,
}

pub fn run(mut args: Args, terminal: &Terminal) -> Result<()> {
    args.find_data()?;
    args.options.check()?;
    output::check_model(&args.output, table::files(&[&args.data[..], &args.test].concat())?)?;
    let Args { data, test, reading, columns, .. } = &args;
    let TrainedOnFiles { summary, trained, tested } =
        train_on_files(Files { data, test, reading, columns }, &args.options, terminal)?;
    let last = tested.as_ref().unwrap_or(&trained);
    last.model.save(&args.output)?;

    let cost = Cost::of(&last.model.model());
    if args.json {
        let mut object = object(last, &trained, &cost);
        object["left_out"] = json!(summary.left_out);
        object["notes"] = json!(*terminal.notes());
        return terminal.json(&object);
    }
    terminal.print(format_args!("{summary}\n"))?;
    print_trade_off(&last.model.about().findings.trade_off, terminal)?;
    let mut facts = Grid::new();
    facts.fact("model", description(&last.model));
    [Some(&trained), tested.as_ref()].into_iter().flatten().for_each(|t| scores(t, &mut facts));
    facts.fact("flash", format_args!("at most {} bytes", cost.flash_bytes));
    facts.fact("RAM", format_args!("at most {} bytes", cost.ram_bytes));
    facts.fact("time", format_args!("at most {} Cortex-M0 instructions", cost.max_instructions));
    facts.fact("saved as", args.output.display());
    terminal.print(facts)?;
    terminal.next(&args.next_command());
    Ok(())
}

impl Args {
    /// Reads `--test TEST DATA` as one file of each. `--test` takes every name up to the next option,
    /// so that what a shell makes of `test/*.csv` is never trained on.
    fn find_data(&mut self) -> Result<()> {
        if self.data.is_empty() && self.test.len() == 2 {
            self.data.extend(self.test.pop());
        }
        if self.data.is_empty() {
            return Err(Error::Options(
                "--test took every file: name the training files before it".to_owned(),
            ));
        }
        Ok(())
    }

    fn next_command(&self) -> String {
        let data = shell_word(self.test.first().unwrap_or(&self.data[0]));
        let command = format!("arbusto run {} {data} --board microbit", shell_word(&self.output));
        self.reading.arguments().iter().fold(command, |line, word| line + " " + &shell_word(word))
    }
}

fn description(file: &ModelFile) -> String {
    let about = file.about();
    let task = match Task::of(about) {
        Task::Regress => format!("{:?} as a quantity", about.label),
        Task::Classify => format!("{} classes", about.classes.len()),
        Task::Anomaly => "anomalies".to_owned(),
    };
    let rows = file.row_noun();
    format!("{}, for {task}, from {} {rows}", about.learner, about.rows)
}

fn scores(Trained { model, held_out, .. }: &Trained, facts: &mut Grid) {
    let Some(found) = &model.about().validation else { return };
    for (name, score) in held_out.events_as_text() {
        score.iter().for_each(|score| _ = facts.fact(name, score));
    }
    let mut scores = held_out.as_text(model).into_iter();
    let Some((name, score)) = scores.next() else { return };
    facts.fact(name, format_args!("{} on {}", score.as_deref().unwrap_or("unknown"), found.method));
    let guess = match Task::of(model.about()) {
        Task::Regress => Some("the mean"),
        Task::Classify => Some("the most frequent class"),
        Task::Anomaly => None,
    };
    if let Some(guess) = guess {
        let baseline = four_decimals(found.baseline);
        facts.fact("  baseline", format_args!("{baseline} by always answering {guess}"));
    }
    for (name, score) in scores {
        if let Some(score) = score {
            facts.fact(&format!("  {name}"), score);
        }
    }
    if let Some(unknown) = unknown(held_out) {
        facts.fact("  unknown", unknown);
    }
    if let Some((group, score)) = &found.worst_group {
        facts.fact("  worst group", format_args!("{} for {group:?}", four_decimals(*score)));
    }
}

fn print_trade_off(models: &[TradeOff], terminal: &Terminal) -> Result<()> {
    if models.is_empty() {
        return Ok(());
    }
    let mut grid = Grid::with_header(["", "flash", "instructions", "search score", "model"]);
    for found in models {
        grid.row([
            if found.chosen { ">" } else { "" }.to_owned(),
            found.flash_bytes.to_string(),
            found.instructions.to_string(),
            four_decimals(found.score),
            found.model.clone(),
        ]);
    }
    let chosen = models.iter().find(|found| found.chosen);
    let beats =
        |kept: &TradeOff, it: &TradeOff| it.flash_bytes < kept.flash_bytes && it.score > kept.score;
    if chosen.is_some_and(|kept| models.iter().any(|it| beats(kept, it))) {
        return terminal.print(format_args!(
            "{grid}\nThe better score above is within chance, and the marked model is the safer choice.\n"
        ));
    }
    terminal.print(format_args!("{grid}\n"))
}

/// The worst group comes from the `validated` model, since a test file has one score only.
pub fn object(
    Trained { model, held_out, .. }: &Trained,
    validated: &Trained,
    cost: &Cost,
) -> serde_json::Value {
    let about = model.about();
    let validation = about.validation.as_ref();
    let worst =
        validated.model.about().validation.as_ref().and_then(|found| found.worst_group.as_ref());
    let object = json!({
        "model": about.learner,
        "rows": about.rows,
        "features": about.columns.iter().map(|column| &column.name).collect::<Vec<_>>(),
        "classes": about.classes,
        "flash_bytes": cost.flash_bytes,
        "ram_bytes": cost.ram_bytes,
        "max_instructions": cost.max_instructions,
        "validation_score": validation.map(|found| found.score),
        "validation_method": validation.map(|found| &found.method),
        "validation_balanced_accuracy": held_out.balanced_accuracy(),
        "baseline_score": validation.map(|found| found.baseline),
        "worst_group": worst.map(|(name, _)| name),
        "worst_group_score": worst.map(|(_, score)| score),
        "trade_off": about.findings.trade_off,
    });
    joined(object, task_scores(held_out, model, "validation_"))
}
