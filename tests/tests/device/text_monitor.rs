//! `monitor --model` with boards that print lines. The expected answers are `predict`'s for a file.

use arbusto_tests::{Folder, csv};
use serde_json::Value;

use crate::bench::train;
use crate::sketch::{Sketch, lines};

/// A board that is still and then shaken, for 40 samples each.
fn readings(at: usize) -> [usize; 2] {
    [at * 7 % 5 + at / 40 % 2 * (at % 2) * 60, 10 + at * at % 3]
}

fn timed(at: usize) -> String {
    let [ax, ay] = readings(at);
    format!("{},{ax},{ay}", 20 * at)
}

/// The same as pairs, in another order, and `step` milliseconds apart.
fn pairs(step: usize) -> impl Fn(usize) -> String {
    move |at| format!("ay:{1} ax:{0} millis:{2}", readings(at)[0], readings(at)[1], step * at)
}

fn trained(options: &str) -> Folder {
    let folder = Folder::new();
    let label = |at: usize| format!("{},{}", timed(at), ["still", "shake"][at / 40 % 2]);
    folder.write("a.csv", csv("time_ms,ax,ay,label", 480, label));
    train(&folder, "m.arb", &format!("a.csv {options}"));
    folder
}

fn monitor(folder: &Folder, options: &str) -> Sketch {
    Sketch::start(folder, &format!("monitor --model m.arb {options}"))
}

/// The values of `keys` in each prediction, as a line of CSV.
fn answers(json: &Value, keys: &[&str]) -> Vec<String> {
    let cell = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let line = |it: &Value| keys.iter().map(|key| cell(&it[key])).collect::<Vec<_>>().join(",");
    json["predictions"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn tables_windows_detectors_and_events_are_answered_as_a_file_of_the_same_samples() {
    let kinds: [(&str, &str, &[&str]); 4] = [
        ("--model tree", "", &["prediction"]),
        ("--window 8 --model tree", "--positions", &["sample", "prediction"]),
        (
            "--window 8 --task anomaly --background still",
            "--proba",
            &["prediction", "score", "furthest"],
        ),
        ("--window 8 --background still --model tree", "--events", &["sample", "prediction"]),
    ];
    for (options, columns, keys) in kinds {
        let folder = trained(options);
        folder.write("new.csv", csv("time_ms,ax,ay", 160, timed));
        let host = folder.ok(&format!("predict m.arb new.csv {columns}"));
        let host: Vec<_> =
            host.lines().skip(1).map(|it| it.strip_prefix("1,").unwrap_or(it)).collect();
        assert!(host.len() >= 2 && host.iter().any(|line| *line != host[0]), "{options}");
        let sketch = monitor(&folder, &format!("--count {}", host.len()));
        let outcome = sketch.print("Ready\r\n").print(lines(0..160, pairs(20))).end(0);
        assert_eq!(answers(&outcome.json, keys), host, "{options}");
        assert!(outcome.sent.is_empty());
    }
}

#[test]
fn no_window_spans_a_reset() {
    let folder = trained("--window 8 --hop 8 --model tree");
    let sketch = monitor(&folder, "--count 4").print(lines(0..20, pairs(20)));
    let json = sketch.print(lines(0..20, pairs(20))).end(0).json;
    assert_eq!(answers(&json, &["sample"]), ["7", "15", "27", "35"]);
}

#[test]
fn another_rate_than_the_models_gets_no_answer() {
    let folder = trained("--window 8 --model tree");
    let error = |sketch: Sketch| sketch.end(1).notes;
    let slow = error(monitor(&folder, "--count 1").print(lines(0..40, pairs(25))));
    assert!(slow.contains("at 40 Hz, but the model has 50 Hz"), "{slow}");
    let untimed = |at| format!("ax:{},ay:10", at % 5);
    let fast = error(monitor(&folder, "--count 1").print_at(200, untimed));
    assert!(fast.contains("but the model has 50 Hz"), "{fast}");
    monitor(&folder, "--count 1 --ignore-times").print(lines(0..40, untimed)).end(0);

    let mut sketch = monitor(&folder, "").print(lines(0..40, pairs(20))).print("noise\r\n");
    sketch.await_note("Passed over");
    assert!(error(sketch.print(lines(80..200, pairs(10)))).contains("but the model has 50 Hz"));
}

#[test]
fn a_model_of_a_recording_without_names_or_times_follows_the_same_board() {
    let folder = Folder::new();
    let line = |level: usize| move |at: usize| format!("{} {} 1", level + at * 7 % 5, at % 3);
    for (label, level) in [("low", 0), ("high", 50)] {
        let record = format!("record --label {label} --count 20 -o a.csv");
        Sketch::start(&folder, &record).print(lines(0..30, line(level))).end(0);
    }
    train(&folder, "m.arb", "a.csv --features x1,x2 --model tree");
    let sketch = monitor(&folder, "--count 2").print("a b c\r\n50 0 1\r\n");
    let json = sketch.print(lines(0..20, line(0))).end(0).json;
    assert_eq!(answers(&json, &["prediction"]), ["high", "low"]);
}

#[test]
fn a_missing_column_or_model_is_named() {
    let folder = trained("--model tree");
    let other = lines(0..20, |at| format!("ax:{},az:1", at % 5));
    assert!(monitor(&folder, "").print(&other).end(1).notes.contains("the column \"ay\""));
    assert!(Sketch::start(&folder, "monitor").print(&other).end(1).notes.contains("give --model"));
}
