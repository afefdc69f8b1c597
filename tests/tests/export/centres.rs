//! Exports of anomaly detectors and of models with a guard.

use arbusto::export::{Language, Optimize};
use arbusto::{Evaluator, ModelFile};
use arbusto_model::record::{Coordinate, KeyKind, NarrowKey};
use arbusto_model::schema::Centres;
use arbusto_model::spec::{Clusters, Head, Output, Spec};
use arbusto_model::{Goal, Model};
use arbusto_tests::{Folder, csv};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus, seq::IndexedRandom};

use crate::answers::{C_BUILDS, Case, RUST_BUILDS, check};
use crate::layouts::named;
use crate::toolchain::{Core, WARNINGS, run};
use crate::{fit, meter, windows};

/// Random clusters for rows of `columns`. In the `slowest`, each centre is nearer than the one
/// before, so none is given up early.
fn clusters(rng: &mut Xoshiro256PlusPlus, columns: usize, slowest: bool) -> Clusters {
    let [keys, centres] =
        [[1, 2, 3, 9, 40, 140], [1, 1, 2, 3, 8, 30]].map(|counts| *counts.choose(rng).unwrap());
    let key = |_| NarrowKey {
        column: rng.random_range(0..columns as u16),
        kind: *[KeyKind::Value, KeyKind::Value, KeyKind::Value, KeyKind::Is].choose(rng).unwrap(),
        shift: rng.random_range(-3..4),
        offset: rng.random_range(-400..400),
        missing: *[77, i16::MAX, Centres::SKIPPED].choose(rng).unwrap(),
    };
    let keys = Vec::from_iter((0..keys).map(key));
    let (rows, highest) = if slowest { (1, 2) } else { (centres, *[8, 31].choose(rng).unwrap()) };
    let coordinate = |_| Coordinate {
        position: rng.random_range(Coordinate::POSITIONS),
        precision: rng.random_range(0..=highest),
    };
    let coordinates = Vec::from_iter((0..rows * keys.len()).map(coordinate)).repeat(centres / rows);
    Clusters { keys, coordinates, bias: (0..centres as u32).map(|at| 9999 - 99 * at).collect() }
}

fn detector(spec: &Spec, clusters: &Clusters, threshold: i32) -> ModelFile {
    let (head, output) = (Head::Centres(clusters.clone()), Output::Anomaly { threshold });
    named(Spec { head, output, ..spec.clone() }.encode(Goal::Flash).unwrap())
}

/// The median score of the rows of `case`, or of its windows.
fn median_score(file: &ModelFile, case: &Case) -> i32 {
    let mut rows = case.rows.clone();
    if let Some(mut stream) = file.stream() {
        let samples = case.rows.iter().flat_map(|row| row.chunks(file.model().sample_len()));
        let floats = |row: &[i16]| Vec::from_iter(row.iter().map(|&value| f32::from(value)));
        rows = samples.filter_map(|sample| stream.push(sample).unwrap().map(floats)).collect();
    }
    let mut evaluator = Evaluator::new(file.model());
    let score = |row| evaluator.load(row).unwrap().anomaly().unwrap().unwrap().score;
    let mut scores = Vec::from_iter(rows.into_iter().map(score));
    scores.sort_unstable();
    scores[scores.len() / 2]
}

/// Gives a guard to two in three models of classes, and puts a detector in the place of the rest.
/// About half of the rows pass the threshold, or all of them if it is to be `slowest`.
fn with_centres(cases: impl Iterator<Item = Case>, slowest: bool) -> impl Iterator<Item = Case> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let cases = cases.filter(|case| case.file.model().classes() < 100);
    cases.filter_map(move |case| {
        let model: Model<'_> = case.file.model();
        let mut spec = Spec::decode(&model).ok()?;
        spec.missing.retain(|&value| !value.is_nan() && model.input().holds(value));
        let clusters = clusters(&mut rng, model.columns(), slowest);
        let median = median_score(&detector(&spec, &clusters, 0), &case);
        let file = match model.classes() > 0 && rng.random_ratio(2, 3) {
            true => named(
                clusters
                    .guard(
                        &model,
                        spec.window.as_ref(),
                        if slowest { i32::MAX - 1 } else { median },
                    )
                    .ok()?,
            ),
            false => detector(&spec, &clusters, median),
        };
        Some(Case { file, ..case })
    })
}

/// Models without floats, on which the kernels of centres are measured and their bounds checked.
pub fn slow_cases(seed: u64) -> impl Iterator<Item = Case> {
    with_centres(meter::slow_cases(seed).filter(|case| !fit::uses_floats(case)), true)
}

/// Those of them that have a guard and values that mean "missing", which few have.
pub fn with_reserved(seed: u64) -> impl Iterator<Item = Case> {
    slow_cases(seed).filter(|case| {
        let parts = *case.file.model().parts();
        parts.optional.guard.is_some() && !parts.missing.is_empty()
    })
}

#[test]
fn detectors_and_guards_give_the_evaluators_answers_in_every_export() {
    let tables = Vec::from_iter(with_centres(meter::slow_cases(7), false).take(14));
    let windowed = Vec::from_iter(with_centres(windows::cases(7, 4).into_iter(), false));
    for cases in [tables, windowed] {
        let guards = cases.iter().filter(|it| it.file.model().parts().optional.guard.is_some());
        assert!((1..cases.len()).contains(&guards.count()));
        let cases = Vec::from_iter(&cases);
        for (optimize, builds) in [(Optimize::Size, 0..2), (Optimize::Speed, 2..3)] {
            check(&cases, Language::C, optimize, &C_BUILDS[builds.clone()]);
            check(&cases, Language::Rust, optimize, &RUST_BUILDS[builds.end - 1..builds.end]);
        }
    }
}

#[test]
fn both_exports_set_a_threshold_from_the_scores_of_a_units_first_readings() {
    let folder = Folder::new();
    let line = |at: usize| format!("{},{}", at * 37 % 101, at * at % 89);
    folder.write("rows.csv", csv("a,b", 300, line));
    folder.train("rows.csv --task anomaly --input i16");
    // On this unit `b` reads higher. Of 299 scores, the third highest is exceeded by one in 100.
    folder.write("unit.csv", csv("a,b", 299, |at| format!("{},{}", at % 100, 300 + at)));
    let printed = folder.ok("predict m.arb unit.csv --proba");
    let score = |line: &str| line.split(',').nth(1).unwrap().parse::<i32>().unwrap();
    let mut scores = Vec::from_iter(printed.lines().skip(1).map(score));
    scores.sort_unstable();
    // There is no threshold before the 99th reading, and `b` is column 1.
    let expected = format!("98 299 {}", scores[296]);

    folder.ok("export m.arb --lang c -o m.h");
    folder.write(
        "main.c",
        r#"#include <stdio.h>
        #include "m.h"
        int main(void) {
            m_calibration_t calibration;
            int at, waited = 0, columns = 0;
            m_calibration_init(&calibration);
            for (at = 0; at < 299; at++) {
                const m_feature_t x[2] = {(int16_t)(at % 100), (int16_t)(300 + at)};
                m_calibration_add(&calibration, m_anomaly(x).score);
                waited += m_calibration_threshold(&calibration, 100) < 0;
                columns += m_anomaly(x).furthest;
            }
            return printf("%d %d %d", waited, columns, m_calibration_threshold(&calibration, 100)) < 0;
        }"#,
    );
    run(&folder, &format!("gcc -std=c99 {WARNINGS} -Wconversion main.c -o program"));
    assert_eq!(Core::Host.execute(&folder, &folder.path("program")), expected);

    folder.ok("export m.arb --lang rust -o m.rs");
    let source = r#"#[allow(dead_code)] mod m;
        #[no_mangle]
        extern "C" fn main() -> i32 {
            let (mut calibration, mut waited, mut columns) = (<m::Calibration>::new(), 0, 0);
            for at in 0..299 {
                let found = m::anomaly(&[at % 100, 300 + at]);
                calibration.add(found.score);
                waited += i32::from(calibration.threshold(100).is_none());
                columns += found.furthest;
            }
            let threshold = calibration.threshold(100).unwrap();
            let model = m::MODEL.with_anomaly_threshold(threshold);
            assert_eq!(m::predict(&[50, 400]), Some(m::CLASS_ANOMALY));
            assert_eq!(model.predict(&[50i16, 400], &mut [0; 9]).unwrap().class(), Some(0));
            print!("{waited} {columns} {threshold}");
            std::io::Write::flush(&mut std::io::stdout()).map_or(1, |()| 0)
        }"#;
    Core::Host.rustc(&folder, source, "");
    Core::Host.link(&folder, "liblib.a", "main");
    assert_eq!(Core::Host.execute(&folder, &folder.path("program")), expected);
}
