//! Trees and their ensembles.

mod ensembles;
mod pitfalls;
mod single;

use arbusto::model::about::Findings;
use arbusto_tests::{Folder, reference};

/// A folder with these lines in `t.csv`, under a header.
fn table(header: &str, lines: impl IntoIterator<Item = impl Into<String>>) -> Folder {
    let folder = Folder::new();
    write(&folder, "t.csv", header, lines);
    folder
}

fn write(
    folder: &Folder,
    name: &str,
    header: &str,
    lines: impl IntoIterator<Item = impl Into<String>>,
) {
    let lines: String = lines.into_iter().map(|line| line.into() + "\n").collect();
    folder.write(name, format!("{header}\n{lines}"));
}

/// Trains `m.arb`, and returns what the learner found.
#[track_caller]
fn train(folder: &Folder, arguments: &str) -> Findings {
    folder.train(arguments).about().findings.clone()
}

/// The accuracy or R² of `m.arb` on a file.
#[track_caller]
fn score(folder: &Folder, file: &str) -> f64 {
    let scores = folder.json(&format!("evaluate m.arb {file}"));
    scores["accuracy"].as_f64().or(scores["r2"].as_f64()).unwrap()
}

/// What `m.arb` predicts for these rows.
#[track_caller]
fn predict(folder: &Folder, header: &str, lines: &[&str]) -> Vec<String> {
    write(folder, "ask.csv", header, lines.iter().copied());
    folder.ok("predict m.arb ask.csv").lines().skip(1).map(String::from).collect()
}
