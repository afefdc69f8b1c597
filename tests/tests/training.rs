//! `train`, `evaluate` and `inspect`: validation, scores, and options that do not go together.

use arbusto::dataset::{Column, Groups, Target};
use arbusto::train::TrainOptions;
use arbusto::{Dataset, Silent};
use arbusto_tests::{Folder, csv};
use serde_json::{Value, json};

/// A folder whose `t.csv` has a line for each number below `rows`.
fn table(header: &str, rows: usize, line: impl Fn(usize) -> String) -> Folder {
    let folder = Folder::new();
    folder.write("t.csv", csv(header, rows, line));
    folder
}

#[track_caller]
fn train(folder: &Folder, arguments: &str) -> Value {
    folder.json(&format!("train {arguments} -o m.arb"))
}

fn number(object: &Value, key: &str) -> f64 {
    object[key].as_f64().unwrap_or_else(|| panic!("no {key} in {object}"))
}

#[test]
fn train_reports_what_it_learned_from() {
    let found = train(&Folder::new(), "data/iris_two_class.csv --model logistic");
    let keys = ["model", "rows", "features", "classes", "baseline_score"];
    let expected = json!(["logistic", 100, ["x1", "x2"], ["0", "1"], 0.5]);
    assert_eq!(json!(keys.map(|key| &found[key])), expected);
    assert!(number(&found, "validation_score") > 0.95 && number(&found, "flash_bytes") > 0.0);
}

#[test]
fn blocks_are_not_flattered_by_a_slow_drift() {
    // The sensor only drifts, and the label changes every 100 rows.
    let line = |row| format!("{}.5,{}", row / 2, ["a", "b"][row / 100 % 2]);
    let folder = table("drift,label", 1000, line);
    let arguments = "t.csv --features drift --model tree --prune none";
    let score = |how| number(&train(&folder, &format!("{arguments} {how}")), "validation_score");
    assert!(score("--validate shuffle") > 0.95);
    assert!(score("") < 0.6);
}

#[test]
fn groups_stay_on_one_side_and_the_worst_is_named() {
    // Dee wears the sensor upside down.
    let line = |row: usize| {
        let (subject, class) = (["ann", "bo", "cy", "dee"][row / 20], row % 2);
        format!("{subject},{},{class}", if subject == "dee" { 1 - class } else { class })
    };
    let folder = table("subject,x,label", 80, line);
    let found = train(&folder, "t.csv --model logistic --group subject --label label");
    let keys = ["features", "validation_score", "worst_group", "worst_group_score"];
    assert_eq!(json!(keys.map(|key| &found[key])), json!([["x"], 0.75, "dee", 0.0]));
}

#[test]
fn a_class_that_only_one_group_has_is_named() {
    let line =
        |row: usize| ["ann,0,a", "ann,1,b", "bo,0,a", "bo,1,b", "bo,2,c"][row % 5].to_owned();
    let folder = table("subject,x,label", 20, line);
    let (_, notes) = folder.expect(0, "train t.csv --model tree --group subject -o m.arb");
    assert!(notes.contains(r#"The class "c" has rows in only one group"#), "{notes}");
}

#[test]
fn a_test_file_gives_the_score_that_evaluate_gives() {
    let folder = Folder::new();
    let found = train(&folder, "data/ring_train.csv --model tree --test data/ring_test.csv");
    let evaluated = folder.json("evaluate m.arb data/ring_test.csv");
    assert_eq!(found["validation_score"], evaluated["accuracy"]);
    folder.write("other.csv", "p,q,label\n1,2,0\n");
    folder.fails("train data/ring_train.csv --test other.csv -o new.arb");
    assert!(!folder.path("new.arb").exists());
}

#[test]
fn a_training_file_is_refused_as_a_test_file_under_another_link() {
    let folder = table("x,label", 12, |row| format!("{},{}", row % 4, row % 2));
    std::fs::hard_link(folder.path("t.csv"), folder.path("other.csv")).unwrap();
    let (_, error) = folder.expect(2, "train t.csv --test other.csv -o m.arb");
    assert!(error.contains("also a training file"), "{error}");
}

#[test]
fn the_out_of_bag_score_is_near_the_references() {
    let found = train(&Folder::new(), "data/ring_train.csv --model bagging --validate oob");
    assert!((0.92..0.95).contains(&number(&found, "validation_score")), "{found}");
}

#[test]
fn tiny_files_train_with_whatever_score_can_be_had() {
    for model in ["logistic", "tree", "forest", "auto"] {
        let folder = table("x,label", 2, |row| format!("{row},{}", ["a", "b"][row]));
        let arguments = format!("t.csv --features x --model {model}");
        assert_eq!(train(&folder, &arguments)["validation_score"], Value::Null);
        folder.write("t.csv", "x,label\n0,a\n0,a\n5,b\n5,b\n9,lone\n");
        let (_, notes) = folder.expect(0, &format!("train {arguments} -o m.arb"));
        assert!(notes.contains(r#""lone" has too few rows"#), "{notes}");
    }
}

#[test]
fn one_class_is_refused() {
    let folder = table("x,label", 5, |row| format!("{},idle", row % 3));
    assert!(folder.fails("train t.csv -o m.arb").contains("idle"));
}

#[test]
fn any_number_of_threads_gives_the_same_bytes() {
    let folder = Folder::new();
    for model in ["logistic", "linear", "forest --trees 5"] {
        let options = format!("--model {model} --validate shuffle");
        folder.train_on_any_threads(&format!("data/digits_train.csv {options}"));
    }
    for model in ["auto", "boosted"] {
        let options = format!("--model {model} --flash 1KiB");
        folder.train_on_any_threads(&format!("data/breast_cancer_train.csv {options}"));
    }
}

#[test]
fn balanced_weights_give_a_rare_class_its_say() {
    // Where x is 1, `rare` has 10 rows of 30; it has no others.
    let line = |row| format!("{},{}", u8::from(row < 30), if row < 10 { "rare" } else { "usual" });
    let folder = table("x,label", 200, line);
    for model in ["logistic", "tree --prune none", "forest"] {
        let balanced_accuracy = |weights| {
            train(&folder, &format!("t.csv --model {model} --class-weight {weights}"));
            number(&folder.json("evaluate m.arb t.csv"), "balanced_accuracy")
        };
        assert_eq!(balanced_accuracy("none"), 0.5, "{model}");
        assert_eq!(balanced_accuracy("balanced"), (1.0 + 170.0 / 190.0) / 2.0, "{model}");
    }
}

#[test]
fn evaluate_counts_unknown_answers_and_unseen_labels_as_wrong() {
    let line = |row: usize| ["0,a", "0,a", "1,a", "1,b", "2,b", "2,b"][row].to_owned();
    let folder = table("x,label", 6, line);
    train(&folder, "t.csv --model tree --prune none --min-confidence 0.8");
    folder.write("test.csv", "x,label\n0,a\n1,a\n2,b\n2,new\n");
    let found = folder.json("evaluate m.arb test.csv");
    let keys = ["rows", "accuracy", "balanced_accuracy", "unknown"];
    assert_eq!(json!(keys.map(|key| &found[key])), json!([4, 0.5, 0.5, 0.25]));
    assert!((number(&found, "log_loss") + 0.5e-15f64.ln() / 4.0).abs() < 1e-6);
    let text = folder.ok("evaluate m.arb test.csv");
    let row = |words| text.lines().any(|line| line.split_whitespace().eq(str::split(words, ' ')));
    assert!(row("a 1 . 1 50.0%") && row("new . 1 . 0.0%"), "{text}");
}

#[test]
fn evaluate_gives_r2_and_rmse_for_regression() {
    let folder = table("x,label", 12, |row| format!("{},{}", row % 4, 2 * (row % 4)));
    assert_eq!(train(&folder, "t.csv --model linear")["classes"], json!([]));
    folder.write("test.csv", "x,label\n0,1\n2,3\n4,8\n");
    let found = folder.json("evaluate m.arb test.csv");
    assert!((number(&found, "r2") - (1.0 - 2.0 / 26.0)).abs() < 1e-6);
    assert!((number(&found, "rmse") - (2.0f64 / 3.0).sqrt()).abs() < 1e-6);
}

#[test]
fn with_auto_an_option_of_one_learner_chooses_it() {
    let folder = Folder::new();
    for (options, model) in [
        ("--degree 2", "logistic"),
        ("--l2 2 --task regress", "linear"),
        ("--max-depth 3", "tree"),
        ("--trees 3 --max-depth 3", "forest"),
    ] {
        assert_eq!(train(&folder, &format!("data/iris_two_class.csv {options}"))["model"], model);
    }
}

#[test]
fn options_that_do_not_go_together_are_refused_before_any_file_is_read() {
    let folder = Folder::new();
    for (options, named) in [
        ("--model forest --l2 1", "--l2"),
        ("--model logistic --max-depth 3", "--max-depth"),
        ("--degree 2 --trees 5", "--trees"),
        ("--model tree --trees 5", "--trees"),
        ("--model logistic --rate 0.1", "--solver gd"),
        ("--terms x --degree 2", "--degree"),
        ("--model extra-trees --validate oob", "--validate oob"),
        ("--model forest --validate oob --min-confidence 0.9", "--min-confidence"),
        ("--model boosted --leaves 1", "--leaves"),
        ("--l2 -1", "--l2"),
        ("--threshold 1", "--threshold"),
        ("--false-alarms 1", "--false-alarms"),
        ("--false-alarms 0.1 --threshold 0.3", "--false-alarms"),
        ("--min-confidence 80", "--min-confidence"),
        ("--min-confidence -0.5", "--min-confidence"),
        ("--threshold -0.1", "--threshold"),
        ("--min-gain -1", "--min-gain"),
        ("--model boosted --prune cv", "--prune"),
        ("--threads 0", "--threads"),
        ("--test absent.csv", "--test"),
    ] {
        let (_, error) = folder.expect(2, &format!("train absent.csv {options} -o m.arb"));
        assert!(error.contains(named), "{options}: {error}");
    }
    assert!(folder.fails("train absent.csv -o no/folder/m.arb").contains("no/folder"));
}

#[test]
fn options_that_do_not_suit_the_task_are_refused() {
    let folder = table("x,g,label", 30, |row| format!("{},{},{}", row % 7, row % 2, row % 3));
    for (options, named) in [
        ("--task regress --class-weight balanced", "--class-weight"),
        ("--task regress --min-confidence 0.5", "--min-confidence"),
        ("--task regress --criterion gini", "--criterion"),
        ("--task regress --model logistic", "--model logistic"),
        ("--task classify --model linear", "--model linear"),
        ("--model logistic --threshold 0.3", "--threshold"),
        ("--task classify --false-alarms 0.1", "--false-alarms"),
        ("--task classify --validate oob --group g", "--group"),
    ] {
        let (_, error) = folder.expect(2, &format!("train t.csv {options} -o m.arb"));
        assert!(error.contains(named), "{options}: {error}");
    }
}

#[test]
fn logistic_regression_does_not_make_a_class_of_each_measurement() {
    let folder = table("x,label", 30, |row| format!("{},{row}.5", row % 7));
    let error = folder.fails("train t.csv --model logistic -o m.arb");
    assert!(error.contains("--model linear"), "{error}");
}

#[test]
fn a_faulty_data_set_built_by_hand_is_refused_with_its_cause() {
    let values = || vec![0.0, 1.0, 2.0];
    let refusal = |spoil: fn(&mut Dataset)| {
        let mut data = Dataset::new(vec![Column::numeric("x", values())], Target::Values(values()));
        spoil(&mut data);
        arbusto::train::train(&data, &TrainOptions::default(), &Silent).unwrap_err().to_string()
    };
    assert!(refusal(|data| data.columns[0].values.truncate(2)).contains("2 values for 3"));
    assert!(refusal(|data| data.columns[0].values[1] = f32::INFINITY).contains("infinite"));
    assert!(refusal(|data| data.columns[0].info.categories.push("red".into())).contains("index"));
    assert!(refusal(|data| data.target = Target::Values(vec![f32::NAN; 3])).contains("missing"));
    let groups = refusal(|data| data.groups = Some(Groups { names: vec![], ids: vec![0; 3] }));
    assert!(groups.contains("groups"));
}

/// What a command prints, with one space for each run of them.
fn printed(folder: &Folder, command: &str) -> String {
    folder.ok(command).split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn the_baseline_of_a_quantity_is_a_plain_zero() {
    let folder = table("x,label", 30, |row| format!("{},{}.1", row % 7, row % 7));
    let text = printed(&folder, "train t.csv --model linear -o m.arb");
    assert!(text.contains("baseline 0.0000"), "{text}");
}

#[test]
fn inspect_prints_rules_with_rows_and_shares() {
    let line = |row: usize| ["0,a", "0,a", "0,a", "0,b", "2,b"][row].to_owned();
    let folder = table("x,label", 5, line);
    train(&folder, "t.csv --model tree");
    let text = printed(&folder, "inspect m.arb");
    let rules = "all rows 5 a: 0.600, b: 0.400 x <= 1 * 4 a a: 0.750, b: 0.250 x > 1 1 b b: 1.000";
    assert!(text.contains(rules), "{text}");
}

#[test]
fn inspect_prints_what_decides_besides_the_weights() {
    let folder = Folder::new();
    train(&folder, "data/iris_two_class.csv --threshold 0.9 --min-confidence 0.7");
    let text = printed(&folder, "inspect m.arb");
    assert!(text.contains("threshold 1 from a probability of 0.9 "), "{text}");
    assert!(text.contains("unknown below a probability of 0.7 "), "{text}");
}

#[test]
fn the_printed_rules_of_a_tree_follow_its_threshold() {
    let folder = table("x,label", 5, |row| ["0,a", "0,a", "0,a", "0,b", "2,b"][row].to_owned());
    train(&folder, "t.csv --model tree --threshold 0.25");
    assert!(printed(&folder, "inspect m.arb").contains("x <= 1 * 4 b a: 0.750"));
    assert_eq!(folder.ok("predict m.arb t.csv").lines().nth(1), Some("b"));
}

#[test]
fn inspect_prints_the_out_of_bag_error() {
    let folder = Folder::new();
    let found = train(&folder, "data/ring_train.csv --trees 20 --validate oob");
    let error = format!("out of bag error {:.4}", 1.0 - number(&found, "validation_score"));
    assert!(printed(&folder, "inspect m.arb").contains(&error));
}

#[test]
fn the_printed_start_and_leaf_of_a_boosted_tree_add_up_to_its_answer() {
    let folder = table("x,label", 40, |row| format!("{},{}", row % 2, 100 + 10 * (row % 2)));
    train(&folder, "t.csv --model boosted --trees 1 --task regress");
    let text = printed(&folder, "inspect m.arb").replace(" *", "");
    let after = |mark: &str, skipped: usize| -> f64 {
        let word = text.split_once(mark).and_then(|(_, rest)| rest.split(' ').nth(skipped));
        word.expect(&text).trim_end_matches('.').parse().expect(&text)
    };
    let answer: f64 = folder.ok("predict m.arb t.csv").lines().nth(1).unwrap().parse().unwrap();
    assert!((after("starts at ", 0) + after("x <= ", 1) - answer).abs() < 1e-3, "{text}");
}
