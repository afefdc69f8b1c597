//! For each of the loader's checks, a hand-made model that only this check refuses.
//!
//! Each case changes a valid model as little as it can, and names the message that it must get.

mod centres;
mod files;
mod layers;
mod scorers;
mod windows;

use std::path::Path;

use arbusto_model::schema::Parts;
use arbusto_model::{LoadError, Model};

/// The result of loading a faulty model, and what its error must say was expected and found.
type Case = (Result<(), LoadError>, &'static str);

/// Loads `parts` after `change`. They must be valid before it.
#[track_caller]
fn changed<'a>(mut parts: Parts<'a>, change: impl FnOnce(&mut Parts<'a>)) -> Result<(), LoadError> {
    Model::new(parts).unwrap();
    change(&mut parts);
    Model::load(&parts.to_bytes().unwrap()).map(drop)
}

fn cases() -> Vec<Case> {
    let groups = [
        centres::cases,
        files::framing,
        files::descriptions,
        scorers::keys,
        scorers::trees,
        scorers::tables,
        scorers::outputs,
        layers::tables,
        windows::events,
        windows::sizes,
        windows::records,
        windows::shapes,
        windows::spectra,
    ];
    groups.iter().flat_map(|group| group()).collect()
}

/// The phrase of every check in the source files under `path`. `error.rs` has only their macros.
fn phrases(path: &Path) -> Vec<String> {
    if path.is_dir() {
        return path
            .read_dir()
            .unwrap()
            .flat_map(|entry| phrases(&entry.unwrap().path()))
            .collect();
    }
    if path.ends_with("error.rs") {
        return Vec::new();
    }
    let source = std::fs::read_to_string(path).unwrap();
    let literal = |rest: &str, index| rest.split('"').nth(index).unwrap().to_owned();
    let whole = source.split("\"expected ").skip(1).map(|rest| literal(rest, 0));
    let compared = source.split("ensure!(").skip(1).map(|rest| literal(rest, 1) + ", found {}");
    whole.chain(compared).map(|phrase| format!("expected {phrase}")).collect()
}

/// Whether `message` is `phrase` with a number for each `{}`.
fn fills_in(message: &str, phrase: &str) -> bool {
    let Some((before, after)) = phrase.split_once("{}") else { return message == phrase };
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.' || c == '-';
    let Some(rest) = message.strip_prefix(before) else { return false };
    let digits = rest.chars().take_while(|&c| is_numeric(c)).count();
    (1..=digits).any(|length| fills_in(&rest[length..], after))
}

#[test]
fn each_fault_is_refused_with_what_was_expected_and_found() {
    for (result, expected) in cases() {
        let message = result.expect_err(expected).to_string();
        assert!(message.ends_with(&format!(" ({expected})")), "{message}\nis not: {expected}");
    }
}

#[test]
fn each_check_has_a_phrase_of_its_own_and_a_case() {
    let (cases, phrases) = (cases(), phrases(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src")));
    assert!(phrases.len() > 60, "only {} checks were found", phrases.len());
    for phrase in &phrases {
        assert_eq!(phrases.iter().filter(|&other| other == phrase).count(), 1, "{phrase}");
        assert!(cases.iter().any(|(_, message)| fills_in(message, phrase)), "no case: {phrase}");
    }
}
