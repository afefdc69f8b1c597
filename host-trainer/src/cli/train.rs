//! `arbusto train`.

use std::path::PathBuf;

use arbusto_model::about::TradeOff;
use serde_json::json;

use super::grid::Grid;
use super::terminal::{Terminal, shell_word};
use crate::cost::Cost;
use crate::learn::Learner;
use crate::table::{self, ColumnOptions, ReadOptions, Table, Task};
use crate::text::{four_decimals, significant};
use crate::train::{TestFile, TrainOptions, Trained, Validate, train};
use crate::{Error, ModelFile, Result, output, score};

const EXAMPLES: &str = "\
Examples:
  arbusto train readings.csv --flash 2KiB -o model.arb
  arbusto train digits.csv --model forest --trees 10 --max-depth 8 --input u8 -o digits.arb
  arbusto train iris.csv --model logistic --terms 'x1,x2^2' -o iris.arb
  arbusto train walk.csv run.csv --label-from-filename --window 128 -o gait.arb";

/// Train a model, and print its score on unseen rows and its cost on a chip
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Files of labelled rows, folders of them, or patterns; - is standard input
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// Where to save the model
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: TrainOptions,
    /// Score the model on this file, in place of held-out rows
    #[arg(long, value_name = "FILE", help_heading = "Validation")]
    test: Option<PathBuf>,
    #[command(flatten)]
    columns: ColumnOptions,
    #[command(flatten)]
    reading: ReadOptions,
}

pub fn run(mut args: Args, terminal: &Terminal) -> Result<()> {
    args.settle()?;
    let Args { options, reading, columns, .. } = &args;
    let test = args.test.as_ref().map(|path| TestFile { path, reading, labels: &columns.labels });
    options.on_threads(|| {
        let Table { data, summary, .. } = table::read(&args.data, reading, columns, terminal)?;
        test.map_or(Ok(()), |test| test.check(&data))?;
        let trained = train(&data, options, terminal)?;
        let tested = test.map(|test| test.score(&trained.model, &data, terminal)).transpose()?;
        let last = tested.as_ref().unwrap_or(&trained);
        last.model.save(&args.output)?;

        let cost = Cost::of(&last.model.model());
        if args.json {
            return terminal.json(&object(last, &trained, &cost));
        }
        terminal.print(format_args!("{summary}\n"))?;
        print_trade_off(&last.model.about().findings.trade_off, terminal)?;
        let mut facts = Grid::new();
        facts.fact("model", description(&last.model));
        [Some(&trained), tested.as_ref()].into_iter().flatten().for_each(|t| scores(t, &mut facts));
        facts.fact("flash", format_args!("at most {} bytes", cost.flash_bytes));
        facts.fact("RAM", format_args!("at most {} bytes", cost.ram_bytes));
        facts
            .fact("time", format_args!("at most {} Cortex-M0 instructions", cost.max_instructions));
        facts.fact("saved as", args.output.display());
        terminal.print(facts)?;
        terminal.next(&args.next_command());
        Ok(())
    })
}

impl Args {
    /// Finds what is wrong before any work is done, and fills in what one option says of another.
    fn settle(&mut self) -> Result<()> {
        self.options.check()?;
        let files = table::files(&self.data)?;
        output::check_model(&self.output, files.iter().chain(&self.test))?;
        if let Some(test) = &self.test {
            let same = |data: &PathBuf| same_file::is_same_file(data, test).unwrap_or(data == test);
            if files.iter().any(same) {
                return Err(Error::Options(format!(
                    "--test {} is also a training file, so its score would flatter",
                    test.display()
                )));
            }
            self.options.always_explain = true;
            if self.columns.group.is_none() {
                self.options.validate.get_or_insert(Validate::None);
            }
        }
        self.columns.task = self.columns.task.or(match self.options.model {
            Learner::Logistic => Some(Task::Classify),
            Learner::Linear => Some(Task::Regress),
            _ => None,
        });
        Ok(())
    }

    fn next_command(&self) -> String {
        let data = shell_word(self.test.as_ref().unwrap_or(&self.data[0]));
        let command = format!("arbusto run {} {data} --board microbit", shell_word(&self.output));
        self.reading.arguments().iter().fold(command, |line, word| line + " " + &shell_word(word))
    }
}

fn description(file: &ModelFile) -> String {
    let about = file.about();
    let task = match about.classes.len() {
        0 => format!("{:?} as a quantity", about.label),
        classes => format!("{classes} classes"),
    };
    let rows = file.row_noun();
    format!("{}, for {task}, from {} {rows}", about.learner, about.rows)
}

fn scores(Trained { model, held_out }: &Trained, facts: &mut Grid) {
    let Some(found) = &model.about().validation else { return };
    let name = score::name(model.about());
    let guess =
        if model.about().classes.is_empty() { "the mean" } else { "the most frequent class" };
    facts.fact(name, format_args!("{} on {}", four_decimals(found.score), found.method));
    let baseline = four_decimals(found.baseline);
    facts.fact("  baseline", format_args!("{baseline} by always answering {guess}"));
    if let Some(balanced) = held_out.balanced_accuracy() {
        facts.fact("  balanced", format_args!("{balanced:.4} with every class counting the same"));
    }
    if let Some(rmse) = held_out.rmse() {
        facts.fact("  RMSE", significant(rmse, 5));
    }
    if let Some(unknown) = super::evaluate::unknown(held_out) {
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
            "{grid}\nThe better score above is within chance, and this model's probabilities are closer.\n"
        ));
    }
    terminal.print(format_args!("{grid}\n"))
}

/// The worst group comes from the `validated` model, since a test file has one score only.
fn object(
    Trained { model, held_out }: &Trained,
    validated: &Trained,
    cost: &Cost,
) -> serde_json::Value {
    let about = model.about();
    let validation = about.validation.as_ref();
    let worst =
        validated.model.about().validation.as_ref().and_then(|found| found.worst_group.as_ref());
    json!({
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
    })
}
