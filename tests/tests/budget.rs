//! `--model auto`, `--model boosted`, and fitting every learner into a budget.

use arbusto::ModelFile;
use arbusto::cost::Cost;
use arbusto::model::spec::Head;
use arbusto_tests::{Folder, csv, pitfalls};

const CANCER: &str = "data/breast_cancer_train.csv";

/// Trains `m.arb`. Gives its cost, worked out from the saved file.
fn train(folder: &Folder, arguments: &str) -> Cost {
    Cost::of(&folder.train(arguments).model())
}

/// The budget that the refusal of a tiny one names.
fn least_budget(folder: &Folder, arguments: &str, flag: &str) -> u64 {
    let message = folder.fails(&format!("train {arguments} {flag} 3 -o m.arb"));
    message.split_whitespace().last().unwrap().parse().expect(&message)
}

/// A number from 0 to 1 that looks random.
fn noise(row: usize, column: usize) -> f64 {
    let mixed = (row as u64 * 1009 + column as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 44) as f64 / f64::from(1 << 20)
}

/// Writes `train.csv` and `test.csv`, each with `rows` rows.
fn tables(folder: &Folder, header: &str, rows: usize, line: impl Fn(usize) -> String) {
    for (name, first) in [("train.csv", 0), ("test.csv", rows)] {
        folder.write(name, csv(header, rows, |row| line(first + row)));
    }
}

#[test]
fn every_learner_stays_within_each_limit_and_still_learns() {
    let folder = Folder::new();
    for learner in
        ["auto", "logistic", "tree", "bagging", "forest", "extra-trees", "boosted", "network"]
    {
        let limits = "--flash 1000 --ram 500 --max-instructions 2000";
        let cost = train(&folder, &format!("{CANCER} --model {learner} {limits}"));
        assert!(cost.flash_bytes <= 1000 && cost.ram_bytes <= 500, "{learner}: {cost:?}");
        assert!(cost.max_instructions <= 2000, "{learner}: {cost:?}");
        // One full tree of scikit-learn scores 0.905, with a standard error of 0.022 on these rows.
        assert!(folder.score("data/breast_cancer_test.csv", "accuracy") > 0.87, "{learner}");
    }
}

#[test]
fn an_impossible_budget_is_refused_with_the_smallest_that_works() {
    let folder = Folder::new();
    for learner in ["auto", "logistic", "forest", "boosted", "network"] {
        for flag in ["--flash", "--ram", "--max-instructions"] {
            let arguments = format!("data/iris_two_class.csv --model {learner}");
            let least = least_budget(&folder, &arguments, flag);
            train(&folder, &format!("{arguments} {flag} {least}"));
            folder.fails(&format!("train {arguments} {flag} {} -o m.arb", least - 1));
        }
    }
}

#[test]
fn digits_in_two_kibibytes_match_an_emlearn_forest_in_eight() {
    let folder = Folder::new();
    let cost = train(&folder, "data/digits_train.csv --input i16 --flash 2KiB");
    assert!(cost.flash_bytes <= 2048);
    assert!(folder.score("data/digits_test.csv", "accuracy") >= 0.958);

    let file = ModelFile::open(folder.path("m.arb")).unwrap();
    let lines = &file.about().findings.trade_off;
    assert!(lines.len() > 2 && lines.is_sorted_by_key(|line| line.flash_bytes), "{lines:?}");
    let chosen: Vec<_> = lines.iter().filter(|line| line.chosen).collect();
    assert!(matches!(chosen[..], [line] if line.flash_bytes == cost.flash_bytes));
}

#[test]
fn logistic_regression_in_a_budget_needs_no_floats_and_loses_no_accuracy() {
    let folder = Folder::new();
    train(&folder, "data/digits_train.csv --input u8 --model logistic --flash 1500");
    let file = ModelFile::open(folder.path("m.arb")).unwrap();
    assert!(matches!(Head::decode(&file.model()), Ok(Head::IntegerLinear(_))));
    // scikit-learn's float model scores 0.974.
    assert!(folder.score("data/digits_test.csv", "accuracy") > 0.96);
}

#[test]
fn the_search_does_not_find_skill_in_noise() {
    let folder = Folder::new();
    let header: Vec<_> = (0..20).map(|column| format!("x{column}")).collect();
    let mut total = 0.0;
    for table in 0..32 {
        tables(&folder, &format!("{},label", header.join(",")), 100, |row| {
            let cells = (0..20).map(|column| format!("{},", noise(row + 200 * table, column)));
            cells.chain([["a", "b"][row % 2].to_owned()]).collect()
        });
        let found = folder.json("train train.csv --flash 1KiB -o m.arb");
        total += found["validation_score"].as_f64().unwrap();
    }
    // Folds share their training rows, so one table's score deviates by about 0.075, and not by
    // the 0.05 of 100 coin tosses. This is three standard errors.
    assert!(total / 32.0 < 0.54, "{}", total / 32.0);
}

#[test]
fn awkward_values_are_learned_in_tiny_and_in_longer_files() {
    let folder = Folder::new();
    for (case, copies) in pitfalls::all().flat_map(|case| [(case, 1), (case, 20)]) {
        folder.write("t.csv", pitfalls::file(case, copies));
        for learner in ["auto", "boosted"] {
            train(&folder, &format!("t.csv --task classify --model {learner}"));
            assert_eq!(folder.score("t.csv", "accuracy"), 1.0, "{learner}, {copies} of {case}");
        }
    }
}

#[test]
fn three_hundred_classes_are_told_apart() {
    let folder = Folder::new();
    tables(&folder, "x,label", 900, |row| format!("{},c{}", row % 300, row % 300));
    train(&folder, "train.csv --flash 4KiB");
    assert_eq!(folder.score("test.csv", "accuracy"), 1.0);
}

#[test]
fn a_curved_quantity_is_learned_from_categories_and_missing_values() {
    let folder = Folder::new();
    tables(&folder, "x,y,kind,label", 600, |row| {
        let (x, y, kind) = (noise(row, 0), noise(row, 1), row % 3);
        let (cell, effect) =
            if row % 7 == 0 { (String::new(), 3.0) } else { (y.to_string(), x * y) };
        let value = 101_325.0 + (6.0 * x).sin() + 2.0 * effect + [0.0, 2.0, -1.0][kind];
        format!("{x},{cell},{},{value}", ["p", "q", "r"][kind])
    });
    for learner in ["auto", "boosted"] {
        assert!(
            train(&folder, &format!("train.csv --model {learner} --flash 2KiB")).flash_bytes
                <= 2048
        );
        assert!(folder.score("test.csv", "r2") > 0.97, "{learner}");
    }
}

#[test]
fn balanced_weights_find_a_rare_class_that_is_never_the_likelier() {
    let folder = Folder::new();
    tables(&folder, "x,label", 1000, |row| {
        let x = noise(row, 0);
        format!("{x},{}", if x > 0.8 && noise(row, 1) < 0.25 { "fault" } else { "fine" })
    });
    train(&folder, "train.csv --flash 1KiB --class-weight balanced");
    // The best rule catches every fault and passes 84% of the rest.
    assert!(folder.score("test.csv", "balanced_accuracy") > 0.87);
}

#[test]
fn the_smallest_budget_works_even_where_a_fold_needs_more() {
    let folder = Folder::new();
    // A split on the category costs more than one on the number, and some folds choose it.
    tables(&folder, "kind,y,label", 90, |row| {
        let kind = row * 7 % 30;
        format!("k{kind},{},{}", noise(row, 0), ["a", "b"][usize::from(kind % 5 < 2)])
    });
    for seed in 0..6 {
        let arguments = format!("train.csv --model forest --seed {seed}");
        let least = least_budget(&folder, &arguments, "--flash");
        assert!(train(&folder, &format!("{arguments} --flash {least}")).flash_bytes <= least);
    }
}

#[test]
fn terms_that_fit_the_budget_are_the_terms_of_the_model() {
    let folder = Folder::new();
    tables(&folder, "x,y,label", 100, |row| {
        let (x, y) = (noise(row, 0) - 0.5, noise(row, 1) - 0.5);
        format!("{x},{y},{}", if x * x + y * y < 0.15 { "in" } else { "out" })
    });
    train(&folder, "train.csv --terms x^2,y^2 --flash 8KiB");
    assert_eq!(folder.json("inspect m.arb")["weights"][0].as_array().unwrap().len(), 3);

    let (_, notes) = folder.expect(0, "train train.csv --terms x^2,y^2 --flash 1200 -o m.arb");
    assert!(notes.contains("--terms do not fit"), "{notes}");
    assert!(folder.score("test.csv", "accuracy") > 0.85);
}

#[test]
fn a_small_budget_for_windows_is_not_all_spent_on_features() {
    let folder = Folder::new();
    let watch = "data/watch_excerpt_train.csv --window 100 --recording recording --ignore subject";
    for (flag, more) in [("--flash", 600), ("--max-instructions", 23_000)] {
        let least = least_budget(&folder, watch, flag);
        train(&folder, &format!("{watch} {flag} {least} --validate none"));
        let cost = train(&folder, &format!("{watch} {flag} {} --validate none", least + more));
        let used = if flag == "--flash" { cost.flash_bytes } else { cost.max_instructions };
        assert!(used <= least + more, "{flag}: {cost:?}");
        // There are seven exercises, so a model of three splits is right at most 57% of the time.
        assert!(folder.score("data/watch_excerpt_train.csv", "accuracy") > 0.8, "{flag}");
    }
}

#[test]
fn a_score_for_windows_is_given_also_where_the_budget_rules_features_out() {
    let watch = "data/watch_excerpt_train.csv --window 100 --recording recording --group subject";
    let file = Folder::new().train(&format!("{watch} --max-instructions 60000"));
    assert!(Cost::of(&file.model()).max_instructions <= 60_000);
    // One in seven is chance.
    assert!(file.about().validation.as_ref().is_some_and(|found| found.score > 0.3));
}

#[test]
fn boosting_refuses_labels_beyond_the_reach_of_its_leaves() {
    let folder = Folder::new();
    for unit in ["e33", "e-33"] {
        folder.write("t.csv", csv("x,label", 50, |row| format!("{row},{row}.5{unit}")));
        let (_, message) = folder.expect(2, "train t.csv --task regress --model boosted -o m.arb");
        assert!(message.contains("another unit"), "{message}");
    }
}
