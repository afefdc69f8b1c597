//! One tree: the textbook's results, the stopping rules and pruning.

use arbusto::model::about::{Findings, Rule};
use arbusto::model::spec::Test;
use arbusto_tests::Folder;

use crate::{predict, reference, score, table, train};

const RING: &str = "data/ring_train.csv --model tree --validate none";
const TEXTBOOK: &str = "--criterion entropy --min-split 10 --min-leaf 5 --min-gain 0.01";

fn leaves(findings: &Findings) -> impl Iterator<Item = &Rule> {
    findings.rules.iter().filter(|rule| rule.split.is_none())
}

#[test]
fn the_ring_trees_are_the_textbooks_node_for_node() {
    let folder = Folder::new();
    for (name, size) in [("full", "--prune none"), ("pruned", "--leaves 15")] {
        let rules = train(&folder, &format!("{RING} {TEXTBOOK} {size}")).rules;
        let printed = reference(&format!("ring_tree_{name}"));
        let printed = printed["nodes"].as_array().unwrap();
        assert_eq!(rules.len(), printed.len());
        for (rule, node) in rules.iter().zip(printed) {
            assert_eq!(rule.rows, node["n"], "{node}");
            for &(class, share) in &rule.values {
                let expected = node["probabilities"][usize::from(class)].as_f64().unwrap();
                assert_eq!(share, expected as f32, "{node}");
            }
            if let Some((column, Test::AtMost { threshold, .. })) = rule.split {
                assert_eq!(node["feature"], format!("x{}", column + 1));
                assert!((f64::from(threshold) - node["threshold"].as_f64().unwrap()).abs() < 1e-6);
            } else {
                assert!(node["feature"].is_null(), "{node}");
            }
        }
        let scores = &reference("ring")["trees"][name];
        assert_eq!(score(&folder, "data/ring_train.csv"), scores["train_accuracy"]);
        assert_eq!(score(&folder, "data/ring_test.csv"), scores["test_accuracy"]);
    }
}

#[test]
fn each_stopping_rule_gives_the_references_number_of_leaves() {
    let (folder, variants) = (Folder::new(), &reference("ring")["growth_variants"]);
    for (variant, old, new) in [
        ("gini instead of deviance", "entropy", "gini"),
        ("mindev=0.011", "0.01", "0.011"),
        ("mindev=0.0105", "0.01", "0.0105"),
        ("mincut=9", "leaf 5", "leaf 9"),
        ("mincut=10", "leaf 5", "leaf 10"),
        ("minsize=23", "split 10", "split 23"),
        ("minsize=24", "split 10", "split 24"),
    ] {
        let found = train(&folder, &format!("{RING} {} --prune none", TEXTBOOK.replace(old, new)));
        assert_eq!(leaves(&found).count(), variants[variant]["leaves"], "{variant}");
    }
    assert_eq!(leaves(&train(&folder, &format!("{RING} --max-depth 1 --prune none"))).count(), 2);
}

#[test]
fn pruning_to_a_size_follows_the_weakest_link_path() {
    let folder = Folder::new();
    for step in reference("ring")["pruning_path"].as_array().unwrap() {
        let found = train(&folder, &format!("{RING} {TEXTBOOK} --leaves {}", step["leaves"]));
        let deviance = |rule: &Rule| {
            let shares = rule.values.iter().map(|&(_, share)| f64::from(share));
            -2.0 * rule.rows as f64 * shares.map(|share| share * share.ln()).sum::<f64>()
        };
        let deviance: f64 = leaves(&found).map(deviance).sum();
        assert!((deviance - step["deviance"].as_f64().unwrap()).abs() < 1e-3, "{step}");
    }
    // The path has no tree of this size.
    assert_eq!(leaves(&train(&folder, &format!("{RING} {TEXTBOOK} --leaves 13"))).count(), 13);
}

#[test]
fn cross_validation_tries_the_sizes_of_the_path() {
    let curve = train(&Folder::new(), &format!("{RING} {TEXTBOOK}")).pruning_curve;
    let sizes: Vec<u64> = curve.iter().rev().map(|&(leaves, _)| leaves).collect();
    assert_eq!(serde_json::json!(sizes), reference("ring")["cross_validation"]["leaves"]);
}

#[test]
fn by_default_a_tree_is_pruned_back_to_its_signal() {
    // Every eleventh label is wrong.
    let label = |x: usize| usize::from((x >= 300) != (x % 11 == 5));
    let folder = table("x,label", (0..600).map(|x| format!("{x},{}", label(x))));
    assert_eq!(leaves(&train(&folder, "t.csv --model tree")).count(), 2);
    assert!(leaves(&train(&folder, "t.csv --model tree --prune none")).count() > 100);
}

#[test]
fn every_criterion_learns_exclusive_or() {
    let folder = table("a,b,label", ["0,0,n", "0,1,y", "1,0,y", "1,1,n"]);
    for criterion in ["gini", "entropy", "error"] {
        train(&folder, &format!("t.csv --model tree --criterion {criterion}"));
        assert_eq!(score(&folder, "t.csv"), 1.0, "{criterion}");
    }
}

#[test]
fn a_regression_leaf_is_the_mean_of_its_rows() {
    let folder = table("x,label", ["1,1.5", "2,2.5", "3,10.25", "4,12.25"]);
    let found = train(&folder, "t.csv --model tree --task regress --leaves 2");
    assert_eq!(found.impurity_importance, [1.0]);
    let answers = predict(&folder, "x", &["2.5", "2.6"]);
    assert_eq!(
        answers.iter().map(|text| text.parse().unwrap()).collect::<Vec<f32>>(),
        [2.0, 11.25]
    );
}

#[test]
fn options_out_of_range_or_at_odds_are_refused_by_name() {
    let folder = Folder::new();
    for (options, message) in [
        ("forest --trees 0", "--trees must be at least 1"),
        ("forest --trees 10001", "--trees must be at most 10000"),
        ("forest --max-depth 100001", "--max-depth must be at most 100000"),
        ("forest --max-features 1.5", "--max-features"),
        ("forest --prune cv", "--prune cv is for --model tree"),
        ("tree --min-gain 2", "--min-gain is a share"),
        ("tree --trees 5", "one tree"),
        ("tree --prune cv --leaves 4", "give only one"),
    ] {
        let command = format!("train data/ring_train.csv -o m.arb --model {options}");
        let (_, error) = folder.expect(2, &command);
        assert!(error.contains(message), "{error}");
    }
}
