//! Bagging, forests and extra trees.

use arbusto::model::spec::Head;
use arbusto_tests::Folder;
use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::{RngExt, SeedableRng};
use serde_json::Value;

use crate::{reference, score, table, train};

/// Whether `found` is within three standard deviations of a reference, give or take `slack`.
fn is_near(found: f64, reference: &Value, slack: f64) -> bool {
    let [mean, sd] = ["mean", "sd"].map(|key| reference[key].as_f64().unwrap());
    (found - mean).abs() <= 3.0 * sd + slack
}

#[test]
fn bagging_and_a_forest_on_the_ring_land_in_the_references_range() {
    let (folder, known) = (Folder::new(), &reference("ring")["ensembles"]);
    for (model, name) in [("bagging", "r_bagging_mtry2"), ("forest", "r_forest_mtry1")] {
        let found = train(
            &folder,
            &format!("data/ring_train.csv --model {model} --trees 300 --validate oob"),
        );
        let curve = found.out_of_bag_curve;
        assert_eq!((curve.len(), curve[299].0), (300, 300));
        assert!(is_near(curve[299].1, &known[name]["oob_error"], 0.0), "{:?}", curve[299]);
        assert!(curve[..10].iter().map(|point| point.1).sum::<f64>() / 10.0 > curve[299].1);
        let error = 1.0 - score(&folder, "data/ring_test.csv");
        assert!(is_near(error, &known[name]["test_error"], 0.0051), "{model}: {error}");
        let leaves = folder.json("inspect m.arb")["leaves"].as_f64().unwrap() / 300.0;
        assert!((leaves - known[name]["mean_leaves"].as_f64().unwrap()).abs() < 2.0, "{leaves}");
    }
}

#[test]
fn forests_and_extra_trees_are_as_accurate_as_scikit_learns_forest() {
    let (folder, known) = (Folder::new(), &reference("sklearn")["sets"]);
    for (set, model) in
        [("digits", "forest"), ("breast_cancer", "forest"), ("digits", "extra-trees")]
    {
        train(&folder, &format!("data/{set}_train.csv --model {model} --validate none"));
        let found = score(&folder, &format!("data/{set}_test.csv"));
        let mean = known[set]["random_forest"]["mean"].as_f64().unwrap();
        assert!(found > mean - 0.015, "{model} on {set}: {found}");
    }
}

#[test]
fn both_importances_find_the_columns_that_matter() {
    let mut random = Random::seed_from_u64(1);
    let folder = table(
        "noise,strong,weak,label",
        (0..800).map(|_| {
            let [noise, strong, weak] = [(); 3].map(|()| random.random::<f32>());
            format!("{noise},{strong},{weak},{}", 3.0 * strong + weak)
        }),
    );
    let found = train(&folder, "t.csv --model forest --trees 30 --validate oob");
    // The columns hold 0, 9 and 1 tenths of the variance, and shuffling one adds twice its part.
    for (column, part) in [0.0, 0.9, 0.1].into_iter().enumerate() {
        assert!((found.impurity_importance[column] - part).abs() < 0.03, "{found:?}");
        assert!((found.permutation_importance[column] - 2.0 * part).abs() < 0.1, "{found:?}");
    }
    assert!(score(&folder, "t.csv") > 0.99);
}

#[test]
fn any_number_of_threads_gives_the_same_bytes_and_the_trees_differ() {
    let folder = Folder::new();
    for model in ["tree", "bagging --trees 9", "forest --trees 9", "extra-trees --trees 9"] {
        let arguments = format!("data/breast_cancer_train.csv --model {model}");
        let head = Head::decode(&folder.train_on_any_threads(&arguments).model()).unwrap();
        assert!(head.trees().windows(2).all(|pair| pair[0] != pair[1]), "{model}");
    }
}

#[test]
fn leaves_limits_each_tree_of_an_ensemble() {
    let folder = Folder::new();
    train(&folder, "data/digits_train.csv --model forest --trees 7 --leaves 6 --validate none");
    assert_eq!(folder.json("inspect m.arb")["leaves"], 42);
}
