//! Which column is the label, and what its cells mean.

use arbusto::table::ColumnOptions;
use arbusto_tests::{Folder, csv};

use crate::{read, read_with, refused};

fn classes(labels: &[&str]) -> Vec<String> {
    let text = csv("x,label", labels.len(), |row| format!("{},{}", row % 3, labels[row]));
    read(text).data.classes().to_vec()
}

#[test]
fn numeric_labels_match_and_sort_by_value_with_all_their_digits() {
    assert_eq!(classes(&["10", "1.0", "9", "01", "1"]), ["1", "9", "10"]);
    let large = ["9007199254740992", "9007199254740993"];
    assert_eq!(classes(&[large[1], large[0]]), large);
}

#[test]
fn none_is_a_label_and_na_among_codes_is_asked_about() {
    assert_eq!(classes(&["None", "walk", "NA", "?", "null"]), ["None", "null", "walk"]);
    let places = "x,label\n1,EU\n2,NA\n3,AS\n";
    refused(places, &["--categorical", "--missing NA"]);
    let columns =
        ColumnOptions { categorical: vec!["label".to_owned()], ..ColumnOptions::default() };
    assert_eq!(
        read_with(places, &Default::default(), &columns).unwrap().data.classes(),
        ["AS", "EU", "NA"]
    );
}

#[test]
fn accents_are_composed_and_only_a_rare_spelling_is_merged() {
    assert_eq!(classes(&["cafe\u{301}", "café", "a", "A"]), ["A", "a", "café"]);
    assert_eq!(classes(&[&["walk"; 12][..], &["Walk", "run"]].concat()), ["run", "walk"]);
    assert_eq!(classes(&[&["CO"; 12][..], &["Co"]].concat()), ["CO", "Co"]);
}

#[test]
fn a_doubtful_label_names_the_option_that_settles_it() {
    refused("x,at\n1,10:00:01\n2,10:00:02\n", &["timestamp", "--label"]);
    refused("x,a,b\n1.5,0,1\n2.5,1,0\n", &["0 and 1", "--label"]);
    refused(csv("x,label", 200, |row| format!("1,{}", 18 + row % 40)), &["--task"]);
}

#[test]
fn a_label_that_the_end_of_the_file_cuts_short_is_no_class() {
    let text = csv("x,label", 30, |row| format!("1,{}", ["walk", "run"][row % 2]));
    refused(text + "1,wa", &["line 32", "cut short"]);
}

#[test]
fn one_hot_and_file_name_labels_are_found_again_by_evaluate() {
    let folder = Folder::new();
    folder.write("hot.csv", "x,up,down\n1,1,0\n2,1,0\n8,0,1\n9,0,1\n5,0,0\n");
    folder.write("up.csv", "x\n1\n2\n");
    folder.write("down.2.csv", "x\n8\n9\n");
    for (files, option) in
        [("hot.csv", "--label 2-3"), ("up.csv down.2.csv", "--label-from-filename")]
    {
        let trained =
            folder.json(&format!("train {files} {option} {} -o m.arb", crate::predict::TREE));
        assert_eq!(trained["classes"], serde_json::json!(["down", "up"]));
        let scores = folder.json(&format!("evaluate m.arb {files}"));
        assert_eq!((scores["rows"].as_u64(), scores["accuracy"].as_f64()), (Some(4), Some(1.0)));
    }
}

#[test]
fn the_hash_key_of_a_keypad_is_a_label_and_no_comment() {
    let table = read("label,x\n1,697\n2,770\n#,941\n3,852\n#4,1\n*,940\n");
    assert_eq!(table.data.classes(), ["#", "#4", "*", "1", "2", "3"]);
}

#[test]
fn a_remark_in_the_last_column_is_no_label() {
    refused("x,state,remark\n1,a,checked\n2,b,checked\n", &["\"remark\"", "--label"]);
}

#[test]
fn labels_that_hardly_repeat_are_refused() {
    refused(csv("x,label", 12, |row| format!("{row}.5,c{}", row % 7)), &["7 classes in 12 rows"]);
}

#[test]
fn two_quantities_need_a_model_each() {
    let folder = Folder::new();
    folder.write("t.csv", "x,left,right\n1,4.5,2.5\n2,5.5,3.5\n");
    assert!(folder.fails("train t.csv --label left,right -o m.arb").contains("one model for each"));
}
