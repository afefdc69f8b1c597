//! With `--min-confidence`, input that is unlike the training data is "unknown".

use crate::{Job, on_each_seed};

fn gestures(job: &mut Job, samples: usize) -> Vec<String> {
    let kinds = [("idle", 1.0, 0.0), ("shake", 5.0, 1500.0), ("circle", 1.0, 500.0)];
    kinds.map(|(label, hertz, amplitude)| job.motion(label, hertz, amplitude, samples)).concat()
}

/// Three temperatures, of which the first decides the class.
fn reading(job: &mut Job, _: usize) -> String {
    let first = job.normal(20.0, 2.0);
    let label = if job.normal(first, 0.2) > 22.0 { "alarm" } else { "ok" };
    format!("{first},{}{label}", job.cells(2, 20.0))
}

#[test]
fn noise_and_a_new_gesture_are_unknown_and_the_known_gestures_are_not() {
    on_each_seed(|job| {
        let lines = gestures(job, 1500);
        let found = job.train(&lines, "--window 64 --input i16 --flash 8KiB --min-confidence 0.8");
        assert!(found["flash_bytes"].as_u64().unwrap() <= 8192);
        let noise = job.lines(3000, |job, _| {
            let [x, y, z] = [(); 3].map(|()| job.uniform(-8000.0, 8000.0).round());
            format!("{x},{y},{z},idle")
        });
        let new = job.motion("idle", 2.5, 900.0, 3000);
        assert_eq!([noise, new].map(|lines| job.share("unknown", &lines)), [1.0; 2]);
        let known = gestures(job, 3000);
        job.write("test.csv", &known);
        assert!(job.folder.score("test.csv", "accuracy") > 0.95);
    });
}

#[test]
fn a_fast_gesture_is_familiar_wherever_the_samples_fall_in_it() {
    let mut job = Job::new(0);
    let lines = gestures(&mut job, 1500);
    job.train(&lines, "--window 64 --input i16 --model logistic --flash 8KiB --min-confidence 0.8");
    // Each recording has another phase, and exactly ten samples in a period.
    for _ in 0..12 {
        let shake = job.motion("shake", 5.0, 1500.0, 1500);
        assert!(job.share("unknown", &shake) < 0.1);
    }
}

#[test]
fn a_stuck_axis_is_unknown_though_it_says_nothing_of_the_classes() {
    let mut job = Job::new(0);
    let lines = gestures(&mut job, 600);
    job.train(&lines, "--window 32 --input i16 --model tree --flash 2500 --min-confidence 0.5");
    let stuck = |line: &String| {
        let cells = Vec::from_iter(line.split(','));
        [cells[0], cells[1], "1000", cells[3]].join(",")
    };
    assert_eq!(job.share("unknown", &Vec::from_iter(lines.iter().map(stuck))), 1.0);
    assert!(job.share("unknown", &lines) < 0.1);
}

#[test]
fn a_dead_sensor_and_other_units_are_unknown_whatever_the_learner_and_only_with_the_option() {
    let mut job = Job::new(0);
    let [lines, usual] = [1000, 1000].map(|count| job.lines(count, reading));
    let dead = job.lines(50, |job, _| format!(",{}ok", job.cells(2, 20.0)));
    let kelvin = job.lines(50, |job, _| format!("{}ok", job.cells(3, 293.15)));
    for model in ["auto --flash 2KiB", "tree", "forest --trees 9", "logistic"] {
        job.train(&lines, &format!("--model {model} --min-confidence 0.8"));
        assert_eq!([&dead, &kelvin].map(|lines| job.share("unknown", lines)), [1.0; 2], "{model}");
        assert!(job.share("unknown", &usual) < 0.1, "{model}");
    }
    job.train(&lines, "--model logistic");
    assert_eq!(job.share("unknown", &[dead, kelvin].concat()), 0.0);
}

#[test]
fn a_gap_that_training_saw_and_a_rare_class_far_from_the_rest_are_familiar() {
    let mut job = Job::new(0);
    let line = |job: &mut Job, at: usize| match at % 100 {
        0 => format!("{},{}fault", job.normal(900.0, 50.0), job.cells(2, 0.0)),
        1..10 => format!("{},ok", job.cells(2, 0.0)),
        _ => format!("{}ok", job.cells(3, 0.0)),
    };
    let lines = job.lines(3000, line);
    job.train(&lines, "--model tree --min-confidence 0.6");
    assert!(job.score("balanced_accuracy", 10_000, line) > 0.95);
}

#[test]
fn the_printed_score_counts_what_the_guard_refuses() {
    let mut job = Job::new(0);
    // The classes are far apart, so only the guard can refuse a row, for the long tail of its noise.
    let line = |job: &mut Job, at: usize| {
        let noise = job.lines(12, |job, _| job.normal(0.0, 1.0).powi(3).to_string()).join(",");
        format!("{},{noise},{}", job.normal((at % 2) as f64 * 20.0, 1.0), ["a", "b"][at % 2])
    };
    let lines = job.lines(3000, line);
    let printed = job.printed(&lines, "--model tree --min-confidence 0.6");
    let found = job.score("accuracy", 10_000, line);
    assert!(printed < 0.985 && (printed - found).abs() < 0.012, "{printed} and then {found}");
}

#[test]
fn the_least_budget_that_a_refusal_names_has_room_for_the_guard() {
    let mut job = Job::new(0);
    let lines = job.lines(300, reading);
    job.write("train.csv", &lines);
    let error = job.folder.fails("train train.csv --flash 300 --min-confidence 0.8 -o m.arb");
    let least: u64 = error.split_whitespace().last().unwrap().parse().unwrap();
    let found = job.train(&lines, &format!("--flash {least} --min-confidence 0.8"));
    assert!(found["flash_bytes"].as_u64().unwrap() <= least);
    assert_eq!(job.share("unknown", &["293,293,293,ok".to_owned()]), 1.0);
}
