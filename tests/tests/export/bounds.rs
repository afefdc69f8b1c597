//! The bounds on flash, RAM and instructions, on other models than they were fitted to.

use arbusto::cost::Cost;
use arbusto_protocol::board::BOARDS;
use arbusto_tests::{Folder, model_count};
use rayon::prelude::*;

use crate::answers::{Case, wild_rows};
use crate::meter::{self, Measured};
use crate::toolchain::Core;
use crate::{centres, fit, signals, windows};

/// Checks each model on every core, in every build and on every emulated board. Returns its
/// bounds and the most that it took.
fn check(cases: &[Case]) -> Vec<(Cost, Measured)> {
    let exports = cases.par_chunks(16).flat_map(|cases| meter::exports(cases, &Core::CHIPS, false));
    let with_firmware = |(case, export): (&Case, Measured)| {
        let boards = BOARDS.iter().filter(|board| board.emulation.is_some());
        let boards = boards.map(|board| meter::firmware(case, board.name));
        (Cost::of(&case.file.model()), boards.fold(export, Measured::max))
    };
    let found: Vec<_> =
        cases.par_iter().zip(exports.collect::<Vec<_>>()).map(with_firmware).collect();
    let exceeds = |(_, (cost, most)): &(usize, &(Cost, Measured))| {
        most.flash > cost.flash_bytes
            || most.ram > cost.ram_bytes
            || most.instructions > cost.max_instructions
    };
    let faults: Vec<_> = found.iter().enumerate().filter(exceeds).collect();
    assert!(faults.is_empty(), "run scripts/measure-kernels: {faults:#?}");
    found
}

fn median(values: impl Iterator<Item = u64>) -> u64 {
    let mut values: Vec<_> = values.collect();
    values.sort_unstable();
    values[values.len() / 2]
}

#[test]
fn the_bounds_of_models_without_floats_hold_and_are_tight() {
    let cases = meter::slow_cases(2).filter(|case| !fit::uses_floats(case));
    let found = check(&Vec::from_iter(cases.take(model_count(24))));
    assert!(median(found.iter().map(|(cost, most)| cost.flash_bytes - most.flash)) <= 80);
    assert!(median(found.iter().map(|(cost, most)| cost.ram_bytes - most.ram)) <= 64);
    let percent = |(cost, most): &(Cost, Measured)| 100 * cost.max_instructions / most.instructions;
    assert!(median(found.iter().map(percent)) <= 125);
}

#[test]
fn the_bounds_of_models_with_floats_hold_on_subnormal_numbers_too() {
    check(&Vec::from_iter(meter::slow_cases(3).filter(fit::uses_floats).take(model_count(6))));
}

#[test]
fn the_bounds_of_models_with_a_window_hold() {
    check(&windows::cases(2, model_count(4)));
}

#[test]
fn the_bounds_of_detectors_and_guards_hold() {
    check(&Vec::from_iter(
        centres::slow_cases(5).take(model_count(4)).chain(centres::with_reserved(6).take(2)),
    ));
}

#[test]
fn the_bounds_of_models_of_events_hold() {
    check(&crate::events::cases()[1..3]);
}

#[test]
fn the_bounds_of_shapes_and_spectra_hold() {
    signals::cases(2, model_count(4)).chunks(8).for_each(|cases| drop(check(cases)));
}

#[test]
fn trained_models_with_a_guard_stay_within_their_bounds() {
    let folder = Folder::new();
    let case = |options| {
        let file = folder.fit(&format!("data/ring_train.csv --min-confidence 0.8 {options}"));
        Case { rows: wild_rows(&file, 8), file }
    };
    check(&["--model logistic", "--model tree --leaves 8"].map(case));
}

#[test]
fn trained_regression_models_stay_within_their_bounds_and_budget_without_an_fpu() {
    let folder = Folder::new();
    let row = |at: usize| {
        let (x, y) = ((at * 37 % 101) as f32 / 9.0, (at * at % 89) as f32 / 7.0);
        format!("{x},{y},{}", (x * y).sin() + x.cos() * y)
    };
    folder.write("rows.csv", arbusto_tests::csv("x,y,label", 600, row));
    let case = |options| {
        let file = folder.fit(&format!("rows.csv {options}"));
        Case { rows: wild_rows(&file, 8), file }
    };
    let found = check(&["--model boosted --flash 2KiB", "--model linear --degree 2"].map(case));
    assert!(found[0].1.flash <= 2048, "{found:?}");
}

#[test]
fn the_bounds_of_polynomials_hold_for_every_type_of_input() {
    check(&meter::polynomials(3));
}

#[test]
fn the_probabilities_add_no_more_flash_than_stated() {
    let cases = meter::slow_cases(4).filter(|case| case.file.model().classes() > 0);
    let cases: Vec<_> = cases.take(model_count(4)).collect();
    for (case, most) in cases.iter().zip(meter::exports(&cases, &Core::CHIPS, true)) {
        let cost = Cost::of(&case.file.model());
        assert!(most.flash <= cost.flash_bytes + cost.probability_flash_bytes, "{most:?} {cost:?}");
    }
}
