//! Inputs on which generated code has been known to go wrong, and trained models of each kind.

use std::sync::LazyLock;

use arbusto::Evaluator;
use arbusto::export::{Language, Optimize};
use arbusto_model::spec::{Head, Link, Output, Spec, Split, Sum, Test, Tree};
use arbusto_model::{Goal, InputType, Probability};
use arbusto_tests::{Folder, data, pitfalls};

use crate::answers::{C_BUILDS, Case, RUST_BUILDS, check};
use crate::layouts::named;
use crate::toolchain::Core;

const NAN: f32 = f32::NAN;

/// Learns one of [`pitfalls::NUMBERS`] or the like, and asks for its values, their neighbours and
/// the edges of the floats.
fn separates(options: &str, rows: &str) -> Case {
    let folder = Folder::new();
    let pairs = || rows.split(' ').filter_map(|row| row.split_once(','));
    let labelled = || pairs().map(|(x, label)| (x.parse().unwrap_or(NAN), u16::from(label == "b")));
    folder.write("rows.csv", pitfalls::file(rows, 4));
    let file = folder.fit(&format!("rows.csv {options}"));
    for (x, class) in labelled() {
        let answer = Evaluator::new(file.model()).load([x]).unwrap().predict().unwrap();
        assert_eq!(answer.class(), Some(class), "{x} with {options}");
    }
    let edges = [0.0, 1.0, 1e-45, f32::MAX, f32::INFINITY, NAN].into_iter().flat_map(|x| [x, -x]);
    let values = edges.chain(labelled().map(|row| row.0));
    let rows = values.flat_map(|x| [x.next_down(), x, x.next_up()]).map(|x| vec![x]).collect();
    Case { file, rows }
}

/// A model of a bundled data set, and some of its test rows.
fn trained(set: &str, options: &str) -> Case {
    let file = Folder::new().fit(&format!("data/{set}_train.csv {options}"));
    let text = std::fs::read_to_string(data(&format!("{set}_test.csv"))).unwrap();
    let columns = file.model().columns();
    let row =
        |line: &str| line.split(',').take(columns).map(|cell| cell.parse().unwrap()).collect();
    let rows = text.lines().skip(1).take(150).map(row).collect();
    Case { file, rows }
}

/// A vote on column 256 of 300.
fn vote(trees: Vec<Tree>, classes: u16, values: &[f32]) -> Case {
    with_head(Head::Vote { trees }, classes, values)
}

fn with_head(head: Head, classes: u16, values: &[f32]) -> Case {
    let output =
        Output::Class { classes, probability: Probability::Shares, cut: 0.0, min_confidence: 0.0 };
    let input = InputType::F32;
    let spec = Spec { input, columns: 300, missing: vec![], window: None, head, output };
    let row = |&value: &f32| (0..300).map(|at| if at == 256 { value } else { -1.0 }).collect();
    Case {
        file: named(spec.encode(Goal::Balanced).unwrap()),
        rows: values.iter().map(row).collect(),
    }
}

/// Soft votes of two trees for 12 classes, where each leaf speaks for one class or two.
fn sparse_sum(head: impl Fn(Vec<Tree>, Vec<i32>) -> Head) -> Case {
    let value = |at: i32| i32::from(at % 12 == at / 12 || at % 29 == 0) * (at + 1);
    let head = head(vec![chain(11, 12), chain(30, 7)], (0..144).map(value).collect());
    with_head(head, 12, &[0.0, 2.0, 7.0, 11.0, 29.0, NAN])
}

/// A chain whose leaf for a whole number is that number, modulo `classes`.
fn chain(splits: u32, classes: u32) -> Tree {
    let split = |at: u32| Split {
        column: 256,
        test: Test::AtMost { threshold: at as f32, missing_left: false },
        left: Link::Leaf(at % classes),
        right: if at + 1 < splits { Link::Split(at + 1) } else { Link::Leaf(splits % classes) },
    };
    Tree { root: Link::Split(0), splits: (0..splits).map(split).collect() }
}

static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| {
    let trees = pitfalls::NUMBERS.map(|rows| separates("--model tree --prune none", rows));
    let others = [
        separates("--model logistic", "100,a 101,a 102,b 103,b"),
        separates("--model logistic", "101330,a 101335,a 101315,b 101320,b"),
        trained("digits", "--model forest --trees 6 --max-depth 5 --input u8"),
        trained("ring", "--model forest --trees 8 --max-depth 5 --min-confidence 0.7"),
        trained("ring", "--model logistic --degree 3 --min-confidence 0.8"),
        sparse_sum(|trees, values| {
            Head::IntegerSum(Sum { trees, width: 12, values, bias: vec![0; 12], divisor: 512.0 })
        }),
        sparse_sum(|trees, values| {
            let values = values.into_iter().map(|value| value as f32 / 300.0).collect();
            Head::FloatSum(Sum { trees, width: 12, values, bias: vec![0.0; 12], divisor: 1.0 })
        }),
        vote(vec![Tree::leaf(1)], 2, &[0.0]),
        vote(vec![Tree::leaf(1); 300], 2, &[0.0]),
        vote(vec![chain(300, 300)], 300, &[0.0, 127.0, 128.0, 255.5, 299.0, 1e9, NAN]),
    ];
    trees.into_iter().chain(others).collect()
});

fn in_both_forms(language: Language, builds: &[(Core, &str)]) {
    for optimize in [Optimize::Size, Optimize::Speed] {
        check(&Vec::from_iter(&*CASES), language, optimize, builds);
    }
}

#[test]
fn c_exports_survive_the_known_pitfalls() {
    in_both_forms(Language::C, &C_BUILDS);
}

#[test]
fn rust_exports_survive_the_known_pitfalls() {
    in_both_forms(Language::Rust, &RUST_BUILDS);
}

#[test]
fn no_index_or_counter_overflows_in_a_very_large_model() {
    let leaves = vote(vec![chain(70_000, 3)], 3, &[0.0, 65_535.0, 65_536.0, 69_999.0, 1e9]);
    let trees = vote(vec![chain(1, 2); 1000], 2, &[0.0, 1.0]);
    check(&[&leaves, &trees], Language::C, Optimize::Size, &C_BUILDS[1..]);
    let deep = vote(vec![chain(4000, 3); 2], 3, &[0.0, 128.0, 2047.0, 3999.0, 1e9]);
    check(&[&deep, &trees], Language::C, Optimize::Speed, &[(Core::Host, "-O0")]);
}
