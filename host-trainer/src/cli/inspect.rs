//! `arbusto inspect`, and the description of a model that other commands print too.

use std::path::PathBuf;

use arbusto_model::about::{About, Findings};
use serde_json::json;

use super::grid::Grid;
use super::terminal::{Terminal, printable};
use crate::dataset::Task;
use crate::inspect::{Branch, Inspection, outline, starting_scores};
use crate::stage::window::{sample_rate, used_features};
use crate::text::{first_of, four_decimals, significant};
use crate::{Error, ModelFile, Result, score};

/// Deeper rules are not indented any further, so that the output stays linear in size.
const MAX_INDENT: usize = 32;
/// The most columns whose importance is shown.
const MAX_LISTED: usize = 20;
/// The most class shares on one line of rules.
const MAX_SHARES: usize = 4;

/// Show a model's rules or weights in your own units, and what it costs
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  arbusto inspect model.arb
  arbusto inspect forest.arb --tree 3")]
pub struct Args {
    /// The model file
    model: PathBuf,
    /// Also show the rules of this tree of an ensemble, counted from 1
    #[arg(long, value_name = "N", conflicts_with = "json")]
    tree: Option<usize>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, terminal: &Terminal) -> Result<()> {
    let file = ModelFile::open(&args.model)?;
    let inspection = Inspection::of(&file)?;
    if args.json {
        return terminal.json(&object(&file, &inspection));
    }
    if let Some(tree) = args.tree.filter(|tree| !(1..=inspection.trees).contains(tree)) {
        let trees = inspection.trees;
        return Err(Error::Data(format!("there is no tree {tree}: the model has {trees}")));
    }
    terminal.print(facts(&file, &inspection))?;
    let findings = &file.about().findings;
    if !findings.weights.is_empty() {
        terminal.heading("Weights")?;
        terminal.print(weights(file.about()))?;
    }
    if !findings.impurity_importance.is_empty() {
        terminal.heading("Importance")?;
        terminal.print(importance(&file, findings))?;
    }
    if let Some(tree) = args.tree.or((inspection.trees == 1).then_some(1)) {
        let branches = outline(&file, &inspection.spec, tree - 1);
        terminal.heading("Rules")?;
        terminal.print(rules(&branches, file.about()))?;
        if branches.iter().any(|branch| branch.takes_missing) {
            terminal.print("* A missing value goes this way.")?;
        }
        if let Some(start) = starting_scores(&file, &inspection.spec) {
            let start = printable(&start);
            terminal.print(format_args!(
                "Each tree adds one leaf to a total that starts at {start}."
            ))?;
        }
    }
    Ok(())
}

/// Prints a model's summary, or the object of `inspect --json`.
pub fn print(file: &ModelFile, json: bool, terminal: &Terminal) -> Result<()> {
    let inspection = Inspection::of(file)?;
    if json {
        terminal.json(&object(file, &inspection))
    } else {
        terminal.print(facts(file, &inspection))
    }
}

/// What `inspect --json` prints.
pub fn object(file: &ModelFile, inspection: &Inspection) -> serde_json::Value {
    let (about, cost) = (file.about(), inspection.cost);
    let found = &about.findings;
    let categorical = about.columns.iter().filter(|column| !column.categories.is_empty());
    let categories = categorical.map(|column| (column.name.clone(), json!(column.categories)));
    json!({
        "model": about.learner,
        "features": about.columns.iter().map(|column| &column.name).collect::<Vec<_>>(),
        "classes": about.classes,
        "categories": categories.collect::<serde_json::Map<_, _>>(),
        "input": file.model().sample_type().name(),
        "window": file.model().window().map(|window| json!({
            "length": window.length,
            "hop": window.hop,
            "sample_rate": sample_rate(window),
            "state_bytes": 2 * window.state_len(),
            "features": file.features().iter().map(|feature| &feature.name).collect::<Vec<_>>(),
            "used_features": used_features(file, &inspection.spec),
        })),
        "anomaly_threshold": file.model().anomaly_threshold(),
        "guard": file.model().parts().optional.guard.is_some(),
        "event_rule": file.model().events().map(|rule| json!({
            "background": about.classes[usize::from(rule.background)],
            "start": rule.start,
            "end": rule.end,
        })),
        "rows": about.rows,
        "validation_score": about.validation.as_ref().map(|validation| validation.score),
        "trees": inspection.trees,
        "splits": inspection.splits,
        "leaves": inspection.leaves(),
        "terms": found.terms,
        "weights": found.weights,
        "impurity_importance": found.impurity_importance,
        "permutation_importance": found.permutation_importance,
        "cost_curve": found.cost_curve,
        "pruning_curve": found.pruning_curve,
        "out_of_bag_curve": found.out_of_bag_curve,
        "trade_off": found.trade_off,
        "checksum": format!("{:#010x}", file.checksum()),
        "file_bytes": inspection.file_bytes,
        "flash_bytes": cost.flash_bytes,
        "probability_flash_bytes": cost.probability_flash_bytes,
        "ram_bytes": cost.ram_bytes,
        "max_instructions": cost.max_instructions,
    })
}

fn facts(file: &ModelFile, inspection: &Inspection) -> Grid {
    let (about, cost, mut grid) = (file.about(), inspection.cost, Grid::new());
    grid.fact("model", inspection.headline(about));
    let names: Vec<_> = about.columns.iter().map(|column| column.name.clone()).collect();
    let input = file.model().sample_type().name();
    grid.fact("input", format_args!("{} x {input}: {}", names.len(), first_of(&names)));
    for column in about.columns.iter().filter(|column| !column.categories.is_empty()) {
        let codes =
            column.categories.iter().enumerate().map(|(code, name)| format!("{name} = {code}"));
        grid.fact("", format_args!("{}: {}", column.name, first_of(&codes.collect::<Vec<_>>())));
    }
    for (name, text) in &inspection.facts {
        grid.fact(name, text);
    }
    if about.rows > 0 {
        let rows = file.row_noun();
        grid.fact("trained on", format_args!("{} {rows}", about.rows));
    }
    if let Some((name, score, method)) = score::validation(file) {
        grid.fact(name, format_args!("{score} ({method})"));
    }
    if let Some(&(_, loss)) = about.findings.out_of_bag_curve.last() {
        let text = match Task::of(about) {
            Task::Classify | Task::Anomaly => format!("error {}", four_decimals(loss)),
            Task::Regress => format!("RMSE {}", significant(loss.sqrt(), 5)),
        };
        grid.fact("out of bag", text);
    }
    grid.fact("flash", format_args!("at most {} bytes, code included", cost.flash_bytes));
    if cost.probability_flash_bytes > 0 {
        grid.fact("", format_args!("{} more for probabilities", cost.probability_flash_bytes));
    }
    grid.fact("", format_args!("{} more for names", name_bytes(about)));
    grid.fact("RAM", format_args!("at most {} bytes, stack included", cost.ram_bytes));
    grid.fact("instructions", format_args!("at most {} on a Cortex-M0", cost.max_instructions));
    grid.fact("checksum", format_args!("{:#010x}", file.checksum()));
    let device = file.device_bytes().len();
    grid.fact(
        "file",
        format_args!("{} bytes, {device} of them for the chip", inspection.file_bytes),
    );
    grid
}

/// The flash that a model's names take, each with a pointer and a length or terminator.
fn name_bytes(about: &About) -> usize {
    let columns =
        about.columns.iter().flat_map(|column| column.categories.iter().chain([&column.name]));
    columns.chain(&about.classes).map(|name| name.len() + 8).sum()
}

fn weights(about: &About) -> Grid {
    let Findings { terms, weights, .. } = &about.findings;
    let outputs = match (Task::of(about), &about.classes[..]) {
        (Task::Classify, [_, second]) if weights.len() == 1 => vec![format!("for {second}")],
        (Task::Classify | Task::Anomaly, classes) => classes.to_vec(),
        (Task::Regress, _) => vec![about.label.clone()],
    };
    // Terms come last, since one with products may be longer than a line.
    let mut grid = Grid::with_header(outputs.into_iter().chain(["term".to_owned()]));
    let digits = if weights.len() == 1 { 7 } else { 4 };
    for (index, term) in
        std::iter::once("(intercept)").chain(terms.iter().map(String::as_str)).enumerate()
    {
        let rounded = |row: &Vec<f64>| significant(row[index], digits);
        grid.row(weights.iter().map(rounded).chain([term.to_owned()]));
    }
    grid
}

fn importance(file: &ModelFile, findings: &Findings) -> Grid {
    let (impurity, permutation) = (&findings.impurity_importance, &findings.permutation_importance);
    let header = ["column", "impurity", "permutation"];
    let mut grid = Grid::with_header(&header[..2 + usize::from(!permutation.is_empty())]);
    let mut order: Vec<_> = (0..impurity.len()).filter(|&column| impurity[column] > 0.0).collect();
    order.sort_by(|&a, &b| impurity[b].total_cmp(&impurity[a]));
    let features = file.features();
    for &column in order.iter().take(MAX_LISTED) {
        let shares = [impurity.get(column), permutation.get(column)].into_iter().flatten();
        let shares = shares.copied().map(four_decimals);
        grid.row(std::iter::once(features[column].name.clone()).chain(shares));
    }
    if order.len() > MAX_LISTED {
        grid.row([format!("and {} more", order.len() - MAX_LISTED)]);
    }
    grid
}

fn rules(branches: &[Branch], about: &About) -> Grid {
    let classes = &about.classes;
    let has_rows = branches.iter().any(|branch| branch.rows.is_some());
    let has_shares = branches.iter().any(|branch| !branch.shares.is_empty());
    let header =
        [Some("if"), has_rows.then_some("rows"), Some("then"), has_shares.then_some("shares")];
    let mut grid = Grid::with_header(header.into_iter().flatten());
    for branch in branches {
        let indent = match branch.depth {
            depth @ ..=MAX_INDENT => "| ".repeat(depth.saturating_sub(1)),
            depth => format!("{}({depth}) ", "| ".repeat(MAX_INDENT - 1)),
        };
        let share = |&(class, share): &(usize, f32)| format!("{}: {share:.3}", classes[class]);
        let mut shares: Vec<_> = branch.shares.iter().take(MAX_SHARES).map(share).collect();
        shares.extend((branch.shares.len() > MAX_SHARES).then(|| "...".to_owned()));
        let answer = match Task::of(about) {
            Task::Classify | Task::Anomaly if !branch.is_leaf => "",
            Task::Classify | Task::Anomaly | Task::Regress => &branch.answer,
        };
        let star = if branch.takes_missing { " *" } else { "" };
        let cells = [
            Some(indent + format!("{} {}{star}", branch.column, branch.condition).trim_start()),
            branch.rows.map(|rows| rows.to_string()),
            Some(answer.to_owned()),
            Some(shares.join(", ")),
        ];
        grid.row(cells.into_iter().flatten());
    }
    grid
}
