//! Inputs on which other tools' devices have given wrong answers.

use arbusto::ModelFile;
use arbusto::model::about::{About, ColumnInfo};
use arbusto::model::spec::{Head, Link, Output, Spec, Split, Test, Tree};
use arbusto::model::{Goal, InputType, Probability};
use arbusto_tests::{Folder, csv, pitfalls};

use crate::bench::train;

/// The core with no floating point and no unaligned loads.
const M0: &str = "microbit";

/// Trains on `learn`, and expects `board` to give every label of `ask` and the host's bits.
#[track_caller]
fn is_right(board: &str, options: &str, learn: &str, ask: &str) {
    let folder = Folder::new();
    folder.write("learn.csv", learn);
    folder.write("ask.csv", ask);
    train(&folder, "m.arb", &format!("learn.csv --task classify --model {options}"));
    let run = folder.json(&format!("run m.arb ask.csv --board {board}"));
    assert_eq!((&run["accuracy"], &run["mismatches"]), (&1.0.into(), &0.into()), "{ask:.200}");
}

/// One column: rows of `value,label`, parted by spaces.
fn column(rows: &str) -> String {
    pitfalls::file(rows, 1)
}

#[test]
fn a_tree_gets_every_awkward_training_row_right() {
    for rows in pitfalls::all() {
        is_right(M0, "tree --prune none", &column(rows), &column(rows));
    }
}

#[test]
fn a_value_at_the_threshold_goes_left() {
    let ask = column("0.99999994,a 1,a 1.0000001,b -3e38,a 3e38,b");
    is_right(M0, "tree --prune none", &column("0,a 2,b"), &ask);
    is_right(M0, "tree --prune none", &column("-1,a 1,b"), &column("-0.0,a 0,a 1e-45,b"));
}

#[test]
fn a_logistic_model_takes_raw_values() {
    for rows in ["100,a 101,a 102,b 103,b", "101315,a 101320,a 101330,b 101335,b"] {
        is_right(M0, "logistic", &column(rows), &column(rows));
    }
    let scales = "big,small,same,label\n1000000,0.001,5,a\n1000010,0.002,5,a\n\
                  1000020,0.003,5,b\n1000030,0.004,5,b\n";
    let shuffled = "label,same,small,big\na,5,0.001,1000000\nb,5,0.004,1000030\n";
    is_right("netduinoplus2", "logistic", scales, shuffled);
    let iris = std::fs::read_to_string(arbusto_tests::data("iris_two_class.csv")).unwrap();
    is_right(M0, "logistic", &iris, &iris);
}

#[test]
fn a_constant_column_gives_the_majority() {
    is_right(M0, "tree", &column("5,a 5,a 5,a 5,b"), &column("5,a 7,a"));
}

#[test]
fn a_thousand_trees_can_agree() {
    let rows = csv("x,label", 40, |at| format!("{},{}", at % 2 * 10, at % 2));
    is_right(M0, "forest --trees 1000", &rows, &column("0,0 10,1"));
}

#[test]
fn wide_rows_and_hundreds_of_classes_fit_the_smallest_board() {
    let header: String = (0..300).map(|at| format!("c{at},")).chain(["label".into()]).collect();
    for signal in [128, 256] {
        let row = |class: usize| {
            let cells =
                (0..300).map(|at| if at == signal { class * 7 % 300 * 3 } else { class % 2 });
            cells.map(|cell| format!("{cell},")).collect::<String>() + &format!("k{class}")
        };
        let ask = csv(&header, 4, |at| row([0, 127, 256, 299][at]));
        is_right(M0, "tree --prune none", &csv(&header, 600, |at| row(at / 2)), &ask);
    }
}

#[test]
fn saturated_samples_do_not_overflow_a_window() {
    let row = |at: usize| match at {
        ..512 => format!("{0},{0},{0},wild", if at.is_multiple_of(2) { 32767 } else { -32768 }),
        _ => "32767,32767,32767,still".to_owned(),
    };
    let samples = csv("x,y,z,label", 1024, row);
    is_right(M0, "logistic --input i16 --window 128", &samples, &samples);
}

/// A full tree whose leaves answer whether `x` is odd, for `x` up to `2^depth`.
pub fn parity_tree(depth: u32) -> ModelFile {
    let inner = (1u32 << depth) - 1;
    let link = |at: u32| if at < inner { Link::Split(at) } else { Link::Leaf((at - inner) % 2) };
    let split = |at: u32| {
        let level = (at + 1).ilog2();
        let middle = (2 * (at + 1 - (1 << level)) + 1) << (depth - level - 1);
        let test = Test::AtMost { threshold: middle as f32 - 0.5, missing_left: false };
        Split { column: 0, test, left: link(2 * at + 1), right: link(2 * at + 2) }
    };
    let tree = Tree { root: Link::Split(0), splits: (0..inner).map(split).collect() };
    let probability = Probability::Shares;
    let spec = Spec {
        input: InputType::F32,
        columns: 1,
        missing: Vec::new(),
        window: None,
        head: Head::Vote { trees: vec![tree] },
        output: Output::Class { classes: 2, probability, cut: 0.0, min_confidence: 0.0 },
    };
    let about = About {
        label: "label".into(),
        columns: vec![ColumnInfo { name: "x".into(), categories: Vec::new() }],
        classes: vec!["even".into(), "odd".into()],
        ..About::default()
    };
    ModelFile::encode(&spec, Goal::Balanced, about).unwrap()
}

#[test]
fn a_tree_of_131072_leaves_runs_on_the_mps2_boards() {
    let (folder, file) = (Folder::new(), parity_tree(17));
    assert!(file.device_bytes().len() > 1 << 20);
    file.save(folder.path("m.arb")).unwrap();
    folder.write("ask.csv", column("0,even 65535,odd 65536,even 70001,odd 131071,odd"));
    for board in ["mps2-an385", "mps2-an505"] {
        assert_eq!(folder.json(&format!("run m.arb ask.csv --board {board}"))["accuracy"], 1.0);
    }
}
