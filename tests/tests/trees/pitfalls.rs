//! Inputs on which other tools give wrong answers in silence.

use arbusto_tests::{Folder, pitfalls};

use crate::{predict, score, table, train};

const LEARNERS: [&str; 2] = ["tree", "extra-trees"];

/// A folder whose table has these values of `x`, and a label for each letter.
fn labelled(values: &str, labels: &str) -> Folder {
    table("x,label", values.split(',').zip(labels.chars()).map(|(x, y)| format!("{x},{y}")))
}

#[test]
fn tiny_files_get_every_training_row_right() {
    let folder = Folder::new();
    for rows in pitfalls::all() {
        folder.write("t.csv", pitfalls::file(rows, 1));
        for model in LEARNERS {
            train(&folder, &format!("t.csv --task classify --model {model}"));
            assert_eq!(score(&folder, "t.csv"), 1.0, "{model} on {rows}");
        }
    }
}

#[test]
fn a_value_at_the_threshold_goes_left() {
    let folder = labelled("0,2", "ab");
    train(&folder, "t.csv --model tree");
    assert_eq!(predict(&folder, "x", &["0.99999994", "1", "1.0000001"]), ["a", "a", "b"]);
    let folder = labelled("-1,1", "ab");
    train(&folder, "t.csv --model tree");
    assert_eq!(predict(&folder, "x", &["-0.0", "0", "1e-45"]), ["a", "a", "b"]);
}

#[test]
fn adjacent_floats_are_told_apart_in_a_large_table() {
    let x = |row: u32| f32::from_bits(1.0_f32.to_bits() + row);
    let folder =
        table("x,label", (0..5000).map(|row| format!("{},{}", x(row), u8::from(row > 3137))));
    train(&folder, "t.csv --model tree --max-depth 1");
    assert_eq!(score(&folder, "t.csv"), 1.0);
}

#[test]
fn a_missing_value_follows_training() {
    for (labels, expected) in [("llhhll", "l"), ("llhhhh", "h"), ("llllhh", "h")] {
        let folder = labelled("0,1,10,11,,", labels);
        for model in LEARNERS {
            train(&folder, &format!("t.csv --model {model}"));
            assert_eq!(predict(&folder, "x", &["NaN"]), [expected], "{model} on {labels}");
            assert_eq!(score(&folder, "t.csv"), 1.0);
        }
    }
}

#[test]
fn a_value_that_was_never_missing_in_training_is_taken_for_the_median() {
    for (labels, expected) in [("aaaab", "a"), ("abbbb", "b")] {
        let folder = labelled("1,2,3,4,5", labels);
        train(&folder, "t.csv --model tree");
        assert_eq!(predict(&folder, "x", &["NaN"]), [expected]);
    }
}

#[test]
fn an_empty_cell_is_no_category_and_an_unseen_category_is_not_missing() {
    let folder = labelled("red,red,green,green,,,", "rrggmmm");
    train(&folder, "t.csv --model tree");
    let answers = predict(&folder, "x,other", &["red,0", "green,0", ",0", "blue,0"]);
    assert_eq!(answers[..3], ["r", "g", "m"]);
    assert_ne!(answers[3], "m");
}

#[test]
fn a_tree_has_70_000_leaves() {
    let folder = table("x,label", (0..70_000).map(|x| format!("{x},{x}.5")));
    train(&folder, "t.csv --model tree --task regress --prune none --validate none");
    let scores = folder.json("evaluate m.arb t.csv");
    assert_eq!(scores["rmse"], 0.0);
}

#[test]
fn a_tree_is_thousands_of_splits_deep() {
    let folder = table("x,label", (0..6000).map(|x| format!("{x},{}", x % 2)));
    train(&folder, "t.csv --model tree --prune none --validate none");
    assert_eq!(score(&folder, "t.csv"), 1.0);
}

#[test]
fn the_signal_is_found_in_any_of_300_columns_and_for_300_classes() {
    let header: String = (0..300).map(|column| format!("x{column},")).collect();
    for (signal, classes) in [(128, 40), (256, 300)] {
        let line = |class: usize| {
            let cells =
                (0..300).map(|column| format!("{},", if column == signal { class } else { 0 }));
            format!("{}c{class}", cells.collect::<String>())
        };
        let folder = table(&format!("{header}label"), (0..2 * classes).map(|row| line(row / 2)));
        for model in ["tree", "extra-trees --trees 3"] {
            train(&folder, &format!("t.csv --model {model} --validate none"));
            assert_eq!(score(&folder, "t.csv"), 1.0, "{model}, {classes} classes");
        }
    }
}

#[test]
fn a_thousand_trees_that_agree_give_probability_one() {
    let folder = table("x,label", (0..80).map(|row| format!("{0},{0}", row % 2)));
    train(&folder, "t.csv --model forest --trees 1000");
    let answers = folder.ok("predict m.arb t.csv --proba");
    let first = answers.lines().nth(1).unwrap().split(',').map(|cell| cell.parse().unwrap());
    assert_eq!(first.collect::<Vec<f32>>(), [0.0, 1.0, 0.0]);
}

#[test]
fn constant_columns_and_samples_of_one_class_still_give_a_model() {
    for values in ["5,5,5", "1,2,9"] {
        let folder = labelled(values, "aab");
        for model in ["tree", "bagging", "forest", "extra-trees"] {
            train(&folder, &format!("t.csv --model {model}"));
            assert_eq!(predict(&folder, "x", &["1"]), ["a"], "{model} on {values}");
        }
    }
}

#[test]
fn a_forests_sum_neither_overflows_nor_loses_digits() {
    for [low, high] in [[1e38_f32, 3e38], [1_000_000.06, 1_000_000.3]] {
        let line = |row: usize| format!("{},{}", row % 2, [low, high][row % 2]);
        let folder = table("x,label", (0..60).map(line));
        train(&folder, "t.csv --model forest --task regress");
        for (answer, expected) in predict(&folder, "x", &["0", "1"]).iter().zip([low, high]) {
            let error = (answer.parse::<f32>().unwrap() - expected).abs();
            assert!(error <= (high - low) / 3.0, "{answer} for {expected}");
        }
    }
}
