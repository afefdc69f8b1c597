//! Raw samples through `train`, `predict`, `evaluate`, `inspect` and `run`.

use std::fmt::Write;

use arbusto::cost::Cost;
use arbusto::table::{self, ColumnOptions, LabelOptions, ReadOptions};
use arbusto::train::Validate;
use arbusto::train::folds::Folding;
use arbusto::window::{WindowOptions, prepare};
use arbusto::{Dataset, Silent};
use arbusto_tests::{Folder, csv, data, root};

const WATCH: &str = "data/watch_excerpt_train.csv --recording recording --group subject";

fn watch_windows(window: u32, hop: u32) -> Dataset {
    let labels = LabelOptions { recording: Some("recording".into()), ..LabelOptions::default() };
    let columns =
        ColumnOptions { labels, group: Some("subject".into()), ..ColumnOptions::default() };
    let paths = [data("watch_excerpt_train.csv")];
    let samples = table::read(&paths, &ReadOptions::default(), &columns, &Silent).unwrap().data;
    let options =
        WindowOptions { window: Some(window), hop: Some(hop), ..WindowOptions::default() };
    prepare(&samples, &options, &Silent).unwrap().unwrap()
}

/// Lines of `x,label`: a wave of some size about `centre`.
fn wave(samples: usize, centre: f64, size: f64, label: &str) -> String {
    (0..samples).fold(String::new(), |mut text, at| {
        writeln!(text, "{},{label}", centre + (size * (at as f64 * 0.9).sin()).round()).unwrap();
        text
    })
}

/// A folder whose `log.csv` has 100 calm samples and 100 that shake.
fn calm_and_shaking(centre: f64) -> Folder {
    let folder = Folder::new();
    let (calm, shaking) = (wave(100, centre, 1.0, "calm"), wave(100, centre, 9.0, "shaking"));
    folder.write("log.csv", format!("x,label\n{calm}{shaking}"));
    folder
}

#[test]
fn features_agree_with_numpys_to_within_their_steps() {
    let windows = watch_windows(128, 64);
    let plan = windows.window.as_ref().unwrap();
    let path = root().join("tests/reference/watch_excerpt_features.csv");
    let expected =
        table::read(&[path], &ReadOptions::default(), &ColumnOptions::default(), &Silent);
    let expected = expected.unwrap().data;
    assert_eq!((&windows.target, expected.columns.len()), (&expected.target, 30));
    for column in &expected.columns {
        let place = windows.columns.iter().position(|own| own.info == column.info).unwrap();
        let (step, constant) = plan.unit(plan.features().nth(place).unwrap());
        assert!(step <= 0.001, "the file has three decimals");
        for (&own, &value) in windows.columns[place].values.iter().zip(&column.values) {
            let error = f64::from(own) * step + constant - f64::from(value);
            assert!(error.abs() <= 1.5 * step, "{}: {error} in steps of {step}", column.info.name);
        }
    }
}

#[test]
fn no_fold_has_a_subject_or_a_sample_on_both_sides() {
    let mut windows = watch_windows(50, 20);
    let rows: Vec<_> = (0..windows.rows() as u32).collect();
    // Each recording of 256 samples has 11 windows, and each subject has 7 recordings.
    let samples = |row: u32| (row / 11, row % 11 * 20);
    for grouped in [true, false] {
        windows.groups = windows.groups.filter(|_| grouped);
        let ways = [Validate::Auto, Validate::Blocks, Validate::Shuffle]
            .map(|way| Folding::new(&windows, &rows, way, 0).unwrap().folds(&windows, &rows));
        assert!(ways.iter().all(|folds| folds.len() >= 3));
        for fold in ways.concat() {
            for (&a, &b) in
                fold.learn.iter().flat_map(|a| fold.held_out.iter().map(move |b| (a, b)))
            {
                let ((recording, start), (other, other_start)) = (samples(a), samples(b));
                assert!(recording != other || start.abs_diff(other_start) >= 50);
                assert!(!grouped || recording / 7 != other / 7);
            }
        }
    }
}

#[test]
fn every_command_takes_raw_samples_and_counts_windows() {
    let folder = Folder::new();
    let trained = folder.json(&format!("train {WATCH} --window 128 --model logistic -o watch.arb"));
    assert_eq!((trained["rows"].as_u64(), trained["features"][5].as_str()), (Some(63), Some("gz")));
    let test = "watch.arb data/watch_excerpt_test.csv";
    let scores = folder.json(&format!("evaluate {test}"));
    assert_eq!(scores["rows"], 21);
    assert!(scores["accuracy"].as_f64().unwrap() > 0.4, "one in seven is chance: {scores}");
    assert_eq!(folder.ok(&format!("predict {test} --proba")).lines().count(), 1 + 21);
    let window = &folder.json("inspect watch.arb")["window"];
    assert_eq!([&window["length"], &window["hop"]], [128, 64]);
}

#[test]
fn the_firmware_agrees_with_the_host_within_the_stated_bounds() {
    let folder = Folder::new();
    let mut log = "x,y,z,label\n".to_owned();
    // Zeros take the longest way through a magnitude, a rising line through a maximum, and a swing
    // at every sample through the crossings.
    for (label, size) in [("zero", 0), ("ramp", 1), ("wild", 13_577), ("swing", 32_767)] {
        for at in 0..160 {
            let [x, y, z] = [1, -2, 3].map(|slope: i32| (at * slope * size) as i16);
            writeln!(log, "{x},{y},{z},{label}").unwrap();
        }
    }
    folder.write("log.csv", log);
    for options in [
        "--window 128 --input i16 --model logistic",
        "--window 7 --hop 30 --missing -999 --model logistic",
        "--window 35 --input i16 --model forest --trees 5",
        "--window 64 --model tree",
        "--window 2 --hop 150 --input i16 --terms x_max",
        "--window 2 --hop 150 --input i16 --terms x_max,z_min",
        "--window 2 --hop 150 --input i16 --missing 3 --terms x_max,y_max,z_max",
        "--window 2 --hop 150 --terms x_max,y_max,z_max",
        "--window 3 --hop 3 --input i16 --model logistic",
        "--window 128 --input i16 --model logistic --terms x_band1,z_band32",
        "--window 128 --input i16 --model logistic --terms x_crossings,x_z_corr",
    ] {
        let cost = folder.json(&format!("train log.csv {options} --validate none -o m.arb"));
        let run = folder.json("run m.arb log.csv --board microbit");
        assert_eq!([&run["rows"], &run["mismatches"]], [&cost["rows"], &0.into()], "{options}");
        let state = folder.json("inspect m.arb")["window"]["state_bytes"].as_u64().unwrap();
        let number = |value: &serde_json::Value| value.as_f64().unwrap() as u64;
        assert!(
            number(&run["instructions_max"]) <= number(&cost["max_instructions"]),
            "{run} {cost}"
        );
        assert!(number(&run["stack_bytes"]) + state <= number(&cost["ram_bytes"]), "{run} {cost}");
    }
}

#[test]
fn the_time_domain_features_of_three_axes_fit_their_instructions_and_ram() {
    let folder = Folder::new();
    let line = |at: usize| {
        let [x, y, z] = [0.21, 0.13, 0.34].map(|pace| (9000.0 * (pace * at as f64).sin()) as i16);
        format!("{x},{y},{},{}", z + 16_000, at / 1280 % 2)
    };
    folder.write("log.csv", csv("x,y,z,label", 2560, line));
    let file = folder.fit("log.csv --window 128 --bands 0 --input i16 --model forest --trees 12");
    // The magnitude, two passes over each of four channels, and three correlations: all there is.
    assert_eq!(file.model().window().unwrap().feature_records().count(), 1 + 4 + 4 + 3);
    let run = folder.json("run m.arb log.csv --board microbit");
    assert!(run["instructions_mean"].as_f64().unwrap() < 30_000.0, "{run}");
    assert!(Cost::of(&file.model()).ram_bytes < 2048);
}

#[test]
fn a_label_a_blank_line_and_a_files_end_each_end_a_recording() {
    let folder = Folder::new();
    let [a, b, short] = [(25, 1.0, "a"), (25, 9.0, "b"), (9, 9.0, "b")]
        .map(|(n, size, label)| wave(n, 0.0, size, label));
    folder.write("1.csv", format!("x,label\n{a}{b}\n{b}\n{short}"));
    folder.write("2.csv", format!("x,label\n{b}"));
    let (json, notes) =
        folder.expect(0, "train 1.csv 2.csv --window 10 --hop 10 --model tree -o m.arb --json");
    assert!(json.parse::<serde_json::Value>().unwrap()["rows"] == 8, "{json}");
    assert!(notes.contains("1 of 5 recordings is too short"), "{notes}");
    let (predictions, notes) = folder.expect(0, "predict m.arb 1.csv");
    assert_eq!(predictions, "prediction\na\na\nb\nb\nb\nb\n");
    assert!(
        notes.contains("1 of 4 recordings is too short") && notes.contains("line 79"),
        "{notes}"
    );
    let (_, notes) = folder.expect(0, "run m.arb 1.csv --board microbit");
    assert!(notes.contains("1 of 4 recordings is too short"), "{notes}");
    folder.write("short.csv", format!("x,label\n{short}"));
    assert!(folder.fails("evaluate m.arb short.csv").contains("the longest has 9"));
}

#[test]
fn a_small_movement_far_from_zero_is_seen_and_shown_in_the_users_units() {
    let folder = calm_and_shaking(101_325.0);
    folder.ok("train log.csv --window 20 --model logistic --terms x_max -o m.arb");
    assert_eq!(folder.json("evaluate m.arb log.csv")["accuracy"], 1.0);
    let weights = &folder.json("inspect m.arb")["weights"][0];
    let boundary = -weights[0].as_f64().unwrap() / weights[1].as_f64().unwrap();
    assert!((101_326.0..101_334.0).contains(&boundary), "{weights}");
}

#[test]
fn samples_beyond_the_models_range_are_reported() {
    let folder = calm_and_shaking(101_325.0);
    folder.ok("train log.csv --window 20 --model tree -o m.arb");
    assert!(!folder.expect(0, "predict m.arb log.csv").1.contains("saturate"));
    folder.write("uphill.csv", format!("x,label\n{}", wave(30, 90_000.0, 9.0, "shaking")));
    for command in ["predict", "evaluate"] {
        let (_, notes) = folder.expect(0, &format!("{command} m.arb uphill.csv"));
        assert!(notes.contains("\"x\" saturate") && notes.contains(": 30."), "{notes}");
    }
}

#[test]
fn whole_numbers_that_keep_changing_are_not_learned_as_the_few_classes_that_last() {
    let folder = Folder::new();
    let lengths = [30, 5, 5, 5, 30].into_iter().zip(1..);
    let rows =
        lengths.map(|(samples, speed)| wave(samples, 0.0, f64::from(speed), &format!("{speed}")));
    folder.write("log.csv", format!("x,label\n{}", rows.collect::<String>()));
    let train = "train log.csv --window 10 --model tree -o m.arb";
    assert!(folder.fails(train).contains("--task regress"));
    assert_eq!(folder.json(&format!("{train} --task regress"))["rows"], 14);
}

#[test]
fn every_input_type_learns_through_missing_samples() {
    let folder = calm_and_shaking(50.0);
    let log = String::from_utf8(folder.read("log.csv")).unwrap();
    folder.write("gaps.csv", log.replacen("\n50,", "\n255,", 9));
    for input in ["f32", "i16", "u8"] {
        let train = format!(
            "train gaps.csv --window 20 --input {input} --missing 255 --model tree -o m.arb"
        );
        assert!(folder.expect(0, &train).1.contains("repeat the one before: 9"));
        assert_eq!(folder.json("evaluate m.arb gaps.csv")["accuracy"], 1.0);
    }
}

#[test]
fn a_regression_window_has_the_value_of_its_last_sample() {
    let folder = Folder::new();
    let rows: String = (0..300).map(|at| format!("{at},{}.5\n", 2 * at)).collect();
    folder.write("log.csv", format!("x,label\n{rows}"));
    folder.ok("train log.csv --window 10 --hop 5 --model linear --terms x_max -o m.arb");
    let first: f64 = folder.ok("predict m.arb log.csv").lines().nth(1).unwrap().parse().unwrap();
    assert!((first - 18.5).abs() < 0.5, "{first}");
}

#[test]
fn what_cannot_make_windows_is_refused_by_name() {
    let folder = calm_and_shaking(0.0);
    for (options, cause) in [
        ("--hop 4", "--hop needs --window"),
        ("--window 1", "--window is from 2"),
        ("--window 8 --hop 0", "--hop is from 1"),
        ("--window 8 --sample-rate nan", "--sample-rate is from"),
        ("--window 8 --bands 3", "--bands is at most 2"),
    ] {
        assert!(folder.expect(2, &format!("train log.csv {options} -o m.arb")).1.contains(cause));
    }
    assert!(folder.fails("train log.csv --window 101 -o m.arb").contains("the longest has 100"));
    assert!(folder.fails("train log.csv --window 8 --categorical x -o m.arb").contains("\"x\""));
    folder.write(
        "log.csv",
        format!("x,label\n{}{}", wave(30, 0.0, 1.0, "a"), wave(5, 0.0, 9.0, "tap")),
    );
    assert!(folder.fails("train log.csv --window 8 -o m.arb").contains("no recording of \"tap\""));
}
