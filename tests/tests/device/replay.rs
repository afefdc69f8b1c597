//! The chip gives the host's answers.

use arbusto_tests::{Folder, csv};

use crate::bench::{EMULATED, train};

/// Trains on `data`, and replays its first rows on every board.
fn agrees_everywhere(folder: &Folder, data: &str, learners: &[&str]) {
    let text = String::from_utf8(folder.read(data)).unwrap();
    folder.write("some.csv", text.lines().take(25).collect::<Vec<_>>().join("\n"));
    for learner in learners {
        train(folder, "m.arb", &format!("{data} --model {learner}"));
        for board in EMULATED {
            let run = folder.json(&format!("run m.arb some.csv --board {board}"));
            assert_eq!((&run["rows"], &run["mismatches"]), (&24.into(), &0.into()), "{learner}");
        }
    }
}

#[test]
fn every_classifier_agrees_on_every_board() {
    let learners = [
        "logistic",
        "logistic --flash 1KiB",
        "tree",
        "bagging --trees 5",
        "forest --trees 9 --min-confidence 0.8",
        "extra-trees --trees 5",
        "boosted --trees 8",
    ];
    agrees_everywhere(&Folder::new(), "data/breast_cancer_test.csv", &learners);
}

#[test]
fn integer_inputs_and_many_classes_agree_on_every_board() {
    let learners = ["logistic --input u8", "forest --trees 5 --input i16"];
    agrees_everywhere(&Folder::new(), "data/digits_test.csv", &learners);
}

#[test]
fn every_regressor_agrees_on_every_board() {
    let folder = Folder::new();
    let row = |at: usize| {
        let (a, b) = ((at as f32 * 0.37).sin(), (at * 7 % 13) as f32);
        format!("{a},{b},{}", 3.5 * a - 0.21 * b * b)
    };
    folder.write("values.csv", csv("a,b,label", 120, row));
    agrees_everywhere(&folder, "values.csv", &["linear", "forest --trees 5", "boosted --trees 8"]);
}

#[test]
fn raw_samples_give_the_hosts_windows_on_every_board() {
    let folder = Folder::new();
    let row = |at: usize| {
        let (pace, label) = if at < 100 { (0.3, "slow") } else { (1.1, "fast") };
        let [x, y] = [1.0, 1.7].map(|factor: f32| (at as f32 * pace * factor).sin() * 2.5);
        format!(
            "{x},{y},{},{label}",
            if at % 37 == 5 { String::new() } else { (x * y).to_string() }
        )
    };
    folder.write("raw.csv", csv("x,y,z,label", 200, row));
    train(&folder, "m.arb", "raw.csv --window 20 --hop 10 --model logistic");
    for board in EMULATED {
        let run = folder.json(&format!("run m.arb raw.csv --board {board}"));
        // Each label's 100 samples hold 9 windows.
        assert_eq!((&run["rows"], &run["mismatches"]), (&18.into(), &0.into()), "{board}");
    }
}

#[test]
fn a_small_forest_stays_cheap_and_scores_as_on_the_host() {
    let folder = Folder::new();
    let forest = "data/digits_train.csv --model forest --trees 10 --max-depth 8 --input u8";
    train(&folder, "m.arb", forest);
    let host = folder.json("evaluate m.arb data/digits_test.csv");
    for (board, instructions) in [("microbit", 900.0), ("netduinoplus2", 720.0)] {
        let run = folder.json(&format!("run m.arb data/digits_test.csv --board {board}"));
        assert_eq!((&run["rows"], &run["accuracy"]), (&540.into(), &host["accuracy"]));
        assert!(run["instructions_mean"].as_f64().unwrap() <= instructions, "{run}");
        assert!((8..=128).contains(&run["stack_bytes"].as_u64().unwrap()), "{run}");
    }
}

#[test]
fn boards_says_where_each_has_run() {
    let list = Folder::new().ok("boards");
    let line = |name: &str| list.lines().find(|line| line.starts_with(name)).unwrap().to_owned();
    assert!(line("microbit-v2").ends_with("run in Renode"));
    assert!(line("netduinoplus2").ends_with("run in QEMU and Renode"));
    assert!(line("microbit ").ends_with("run in QEMU"));
}
