//! Logistic and linear regression, against a textbook, scikit-learn and known answers.

use std::fmt::Write;

use arbusto::model::Prediction;
use arbusto::train::from_weights;
use arbusto::{Evaluator, ModelFile};
use arbusto_tests::{Folder, reference};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde_json::Value;

const IRIS: &str = "data/iris_two_class_uci.csv --model logistic";

fn numbers(list: &Value) -> Vec<f64> {
    list.as_array().unwrap().iter().map(|number| number.as_f64().unwrap()).collect()
}

/// Trains on `rows` lines that `line` makes from its number and from random numbers in -1..1.
#[track_caller]
fn train_on(
    header: &str,
    rows: usize,
    line: impl Fn(usize, [f64; 3]) -> String,
    arguments: &str,
) -> (Folder, ModelFile) {
    let (mut random, mut text) = (Xoshiro256PlusPlus::seed_from_u64(1), format!("{header}\n"));
    for row in 0..rows {
        let noise = [(); 3].map(|()| (random.random_range(-1.0..1.0f64) * 64.0).round() / 64.0);
        writeln!(text, "{}", line(row, noise)).unwrap();
    }
    let folder = Folder::new();
    folder.write("t.csv", text);
    let file = folder.fit(&format!("t.csv {arguments}"));
    (folder, file)
}

fn weights(file: &ModelFile) -> &[f64] {
    &file.about().findings.weights[0]
}

fn probability(file: &ModelFile, row: &[f32]) -> f64 {
    let mut evaluator = Evaluator::new(file.model());
    evaluator.load(row.iter().copied()).unwrap().probabilities().unwrap()[1].into()
}

fn predict(file: &ModelFile, row: &[f32]) -> Prediction {
    Evaluator::new(file.model()).load(row.iter().copied()).unwrap().predict().unwrap()
}

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    let near = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(near && found.len() == expected.len(), "{found:?} is not {expected:?}");
}

fn reproduces_the_text(experiment: &str, arguments: &str) {
    let (folder, text) = (Folder::new(), &reference("logistic")[experiment]);
    let file = folder.fit(&format!("{IRIS} --solver gd --no-scale --l2 0 {arguments}"));
    assert_near(weights(&file), &numbers(&text["printed"]["weights"]), 1e-4);
    let printed = numbers(&text["printed"]["probabilities"]);
    assert_near(&[probability(&file, &[6.0, 2.0])], &printed[..1], 1e-7);
    assert_near(&[probability(&file, &[4.0, 3.0]) / printed[1]], &[1.0], 1e-4);

    let curve = &file.about().findings.cost_curve;
    let cost = text["iris_two_class_uci.csv"]["cost_by_formula"].as_f64().unwrap();
    assert_near(&[curve[0].1, curve[curve.len() - 1].1], &[2f64.ln(), cost], 1e-6);
    assert_eq!(curve[curve.len() - 1].0, text["iterations"]);
}

#[test]
fn gradient_descent_gives_the_texts_straight_boundary() {
    reproduces_the_text("linear", "--rate 0.1 --steps 10000");
}

#[test]
fn gradient_descent_gives_the_texts_curved_boundary() {
    reproduces_the_text("x2_squared", "--terms x1,x2^2 --rate 0.01 --steps 1000000");
}

#[test]
fn given_weights_draw_the_texts_line_and_ellipse() {
    let build = |terms, weights: [f64; 3]| {
        from_weights(&["x1", "x2"], terms, &[weights.into()], &["0", "1"]).unwrap()
    };
    let class = |file, row: [f32; 2]| predict(file, &row).class().unwrap();
    let line = build("x1,x2", [-3.0, 0.8, 1.0]);
    let rows = [[1.1, 1.8], [1.5, 1.0], [2.4, 2.2], [2.6, 2.5], [0.0, 3.0]];
    assert_eq!(rows.map(|row| class(&line, row)), [0, 0, 1, 1, 1]);
    assert_eq!(probability(&line, &[0.0, 3.0]), 0.5);
    // Its half axes are 0.632 and 2.
    let ellipse = build("x1^2,x2^2", [-1.2, 3.0, 0.3]);
    let rows = [[0.63, 0.0], [-0.64, 0.0], [0.0, -1.99], [0.0, 2.01]];
    assert_eq!(rows.map(|row| class(&ellipse, row)), [0, 1, 0, 1]);
    assert!(from_weights(&["x"], "x", &[vec![1.0]], &[]).is_err());
}

#[test]
fn without_scaling_both_solvers_reach_scikit_learns_weights() {
    let folder = Folder::new();
    let expected = numbers(&reference("logistic")["l2_optimum"]["iris_two_class_uci.csv"]);
    assert_near(weights(&folder.fit(&format!("{IRIS} --no-scale"))), &expected, 1e-4);
    let descent = format!("{IRIS} --no-scale --solver gd --rate 0.3 --steps 100000");
    assert_near(weights(&folder.fit(&descent)), &expected, 1e-4);
}

#[test]
fn the_default_solver_reaches_scikit_learns_cost_and_accuracy() {
    for name in ["breast_cancer", "digits"] {
        let expected = &reference("sklearn")["sets"][name]["logistic_regression"];
        let folder = Folder::new();
        let file = folder.fit(&format!("data/{name}_train.csv --model logistic"));
        let cost = file.about().findings.cost_curve.last().unwrap().1;
        assert_near(&[cost], &[expected["train_objective"].as_f64().unwrap()], 1e-7);
        let test = format!("data/{name}_test.csv");
        let found = ["accuracy", "balanced_accuracy"].map(|key| folder.score(&test, key));
        let expected = ["score", "balanced_accuracy"].map(|key| expected[key].as_f64().unwrap());
        assert_near(&found, &expected, 1e-5);
    }
}

#[test]
fn separable_classes_give_finite_weights_without_a_penalty() {
    let folder = Folder::new();
    let file = folder.fit(&format!("{IRIS} --l2 0"));
    assert!(weights(&file).iter().all(|weight| weight.abs() < 1e4), "{:?}", weights(&file));
    assert_eq!(folder.score("data/iris_two_class_uci.csv", "accuracy"), 1.0);
    assert_eq!([f32::MAX, f32::MIN].map(|x| probability(&file, &[x, 3.0])), [1.0, 0.0]);
}

#[test]
fn a_threshold_moves_the_class_and_not_the_probability() {
    let folder = Folder::new();
    let (plain, strict) = (folder.fit(IRIS), folder.fit(&format!("{IRIS} --threshold 0.9")));
    for row in (0..100).map(|step| [4.0 + step as f32 / 30.0, 3.0]) {
        let share = probability(&plain, &row);
        assert_eq!(probability(&strict, &row), share);
        assert_eq!(predict(&strict, &row), Prediction::Class((share >= 0.9).into()));
    }
}

#[test]
fn raw_values_of_very_different_sizes_work_on_the_device() {
    let line = |row: usize, _| {
        format!("{},{},{}e-3,7,{}", 100 + row, 1_000_000 + row, row + 1, ["a", "b"][row / 2])
    };
    let arguments = "--model logistic --features x,big,small,fixed";
    let (folder, file) = train_on("x,big,small,fixed,label", 4, line, arguments);
    assert_eq!(folder.score("t.csv", "accuracy"), 1.0);
    assert_eq!(weights(&file)[4], 0.0);
}

#[test]
fn a_large_constant_part_costs_no_digits() {
    for terms in ["--degree 1", "--degree 3", "--terms p,p^2,q,p*q"] {
        let [centred, offset] = [0.0, 101_325.0].map(|base| {
            let line = |_, [p, q, noise]: [f64; 3]| {
                format!("{},{q},{}", base + 10.0 * p, p + p * p + 0.2 * noise > 0.3)
            };
            let (_, file) = train_on("p,q,label", 300, line, &format!("--model logistic {terms}"));
            [-9.0, 0.0, 2.5, 4.0].map(|p| probability(&file, &[base as f32 + p, 0.5]))
        });
        assert_near(&offset, &centred, 2e-3);
    }
}

#[test]
fn polynomial_weights_are_in_the_users_units() {
    let line = |_, [a, b, _]: [f64; 3]| {
        let (a, b) = (5.0 + 4.0 * a, b - 2.0);
        format!("{a},{b},{}", 7.0 - 2.0 * a + 0.5 * b * b + 3.0 * a * b)
    };
    let (_, full) = train_on("a,b,label", 50, line, "--model linear --degree 2");
    assert_eq!(full.about().findings.terms, ["a", "b", "a^2", "a*b", "b^2"]);
    assert_near(weights(&full), &[7.0, -2.0, 0.0, 0.0, 3.0, 0.5], 1e-4);
    let (_, chosen) = train_on("a,b,label", 50, line, "--model linear --terms B*a,1,a,b^2");
    assert_near(weights(&chosen), &[7.0, 3.0, -2.0, 0.5], 1e-4);
    assert_near(&[predict(&chosen, &[2.0, 4.0]).value().unwrap().into()], &[35.0], 1e-3);
}

#[test]
fn collinear_columns_share_their_weight() {
    let line = |_, [a, b, _]: [f64; 3]| format!("{a},{a},{b},3,{}", 1.0 + 4.0 * a - b);
    let arguments = "--model linear --features a,copy,b,fixed";
    let (_, file) = train_on("a,copy,b,fixed,label", 40, line, arguments);
    assert_near(weights(&file), &[1.0, 2.0, 2.0, -1.0, 0.0], 1e-5);
}

#[test]
fn a_penalty_shrinks_a_slope_as_ridge_regression_says() {
    // The slope is 3 * sum(x²) / (sum(x²) + l2), with x = ±2 as it is or ±1 once standardised.
    let line = |row: usize, _| ["-2,-6", "2,6"][row % 2].to_owned();
    for (options, slope) in [("", 0.6), ("--no-scale", 1.5), ("--no-scale --solver gd", 1.5)] {
        let (_, file) = train_on("x,label", 4, line, &format!("--model linear --l2 16 {options}"));
        assert_near(weights(&file), &[0.0, slope], 1e-9);
    }
}

#[test]
fn a_missing_number_counts_as_the_median() {
    let line = |row: usize, _| ["1,a", "2,a", ",a", "4,b", "100,b"][row].to_owned();
    let (_, file) = train_on("x,label", 5, line, "--model logistic --features x");
    assert_eq!(probability(&file, &[f32::NAN]), probability(&file, &[3.0]));
    assert_ne!(probability(&file, &[f32::NAN]), probability(&file, &[4.0]));
}

#[test]
fn a_category_a_missing_one_and_an_unseen_one_are_three_cases() {
    let line = |row: usize, _| ["green,10", "red,20", ",60"][row % 3].to_owned();
    let (_, file) = train_on("colour,label", 30, line, "--model linear");
    assert_eq!(file.about().findings.terms, ["colour=green", "colour=red", "colour is missing"]);
    let found = [0.0, 1.0, f32::NAN, 2.0].map(|x| predict(&file, &[x]).value().unwrap().into());
    assert_near(&found, &[10.0, 20.0, 60.0, 30.0], 1e-4);
}

#[test]
fn three_hundred_classes_are_told_apart() {
    let line = |row: usize, _| {
        let bits = (0..9).map(|bit| format!("{},", (row % 300) >> bit & 1));
        format!("{}c{}", bits.collect::<String>(), row % 300)
    };
    let (folder, _) = train_on("a,b,c,d,e,f,g,h,i,label", 900, line, "--model logistic");
    assert_eq!(folder.score("t.csv", "accuracy"), 1.0);
}

#[test]
fn faulty_terms_and_rates_are_refused_with_their_cause() {
    let folder = Folder::new();
    for (status, arguments, cause) in [
        (2, "--terms x1,x11", "x11"),
        (2, "--terms x1^0.5", "power"),
        (2, "--terms x1*x2,x2*x1", "twice"),
        (2, "--terms x1,", "lacks a column"),
        (2, "--terms x1^9*x2^9", "16 factors"),
        (1, "--solver gd --no-scale --rate 1e6", "--rate"),
    ] {
        let (_, error) = folder.expect(status, &format!("train {IRIS} {arguments} -o m.arb"));
        assert!(error.contains(cause), "{arguments}: {error}");
    }
    let error = folder.fails("train data/digits_train.csv --degree 16 -o m.arb");
    assert!(error.contains("16384 terms"), "{error}");
}
