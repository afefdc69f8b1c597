//! `predict`, and the files that commands write.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;
use std::time::Duration;

use arbusto_tests::{Folder, csv};

pub const TREE: &str = "--model tree --prune none --validate none";
const LOG: &str = "at,a,b,label\n10:00,1,7,low\n10:01,2,6,low\n10:02,8,7,high\n10:03,9,6,high\n";
const ANSWERS: &str = "prediction\nlow\nhigh\n";

/// A folder with `t.csv` and its model, `m.arb`.
fn trained(text: &str, options: &str) -> Folder {
    let folder = Folder::new();
    folder.write("t.csv", text);
    folder.ok(&format!("train t.csv {TREE} {options} -o m.arb"));
    folder
}

#[test]
fn columns_match_by_name_or_without_a_header_as_in_training() {
    let folder = trained(LOG, "");
    for text in [
        "more, B ,A\nx,9,1\ny,1,9\n",
        "11:00,1,9,low\n11:01,9,1,low\n",
        "11:00,1,9\n11:01,9,1\n",
        "1,9\n9,1\n",
    ] {
        folder.write("new.csv", text);
        assert_eq!(folder.ok("predict m.arb new.csv"), ANSWERS, "{text}");
    }
    folder.write("new.csv", "a,bb\n1,2\n");
    assert!(folder.fails("predict m.arb new.csv").contains("needs the column \"b\""));
}

#[test]
fn probabilities_follow_the_prediction_from_standard_input_too() {
    let folder = trained(LOG, "");
    folder.write("new.csv", "a,b\n1,7\n");
    let rows = File::open(folder.path("new.csv")).unwrap();
    let output = folder.command("predict m.arb - --proba").stdin(rows).output().unwrap();
    assert_eq!(output.stdout, b"prediction,p_high,p_low\nlow,0,1\n");
}

#[test]
fn a_value_that_meant_missing_in_training_still_does() {
    let folder = trained("x,label\n1,low\n2,low\n8,high\n9,high\n-200,high\n", "--missing -200");
    folder.write("new.csv", "x\n-199\n-2e2\n");
    assert_eq!(folder.ok("predict m.arb new.csv"), ANSWERS);
}

#[test]
fn a_likely_sentinel_is_pointed_out() {
    let folder = trained("x,label\n1,low\n2,low\n9,high\n-999,high\n", "");
    let (_, notes) = folder.expect(0, &format!("train t.csv {TREE} -o m.arb"));
    assert!(notes.contains("--missing -999"), "{notes}");
}

#[test]
fn too_little_confidence_gives_unknown() {
    let folder = trained("x,label\n1,a\n1,b\n2,b\n", "--min-confidence 0.9");
    assert_eq!(folder.ok("predict m.arb t.csv"), "prediction\nunknown\nunknown\nb\n");
}

#[test]
fn a_formula_is_guarded_and_reads_back_as_the_same_label() {
    let folder = trained("x,label\n1,=1+1\n2,-5\n3,\"a,b\"\n", "");
    assert_eq!(folder.ok("predict m.arb t.csv"), "prediction\n'=1+1\n-5\n\"a,b\"\n");
    folder.write("back.csv", "x,label\n1,'=1+1\n2,-5\n3,\"a,b\"\n");
    assert_eq!(folder.json("evaluate m.arb back.csv")["accuracy"], 1.0);
}

#[test]
fn a_failed_command_leaves_the_old_output_and_no_input_is_overwritten() {
    let folder = trained(LOG, "");
    folder.write("bad.csv", csv("a,b", 400_000, |_| "1,2".to_owned()) + "inf,2\n");
    folder.write("out.csv", "old");
    assert!(folder.fails("predict m.arb bad.csv -o out.csv").contains("line 400002, column 1"));
    assert_eq!(folder.read("out.csv"), b"old");
    symlink("t.csv", folder.path("link.csv")).unwrap();
    assert!(folder.fails("predict m.arb t.csv -o link.csv").contains("is an input"));
    assert_eq!(folder.read("t.csv"), LOG.as_bytes());
}

#[test]
fn an_output_keeps_its_link_and_permissions() {
    let folder = trained(LOG, "");
    folder.write("out.csv", "old");
    fs::set_permissions(folder.path("out.csv"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("out.csv", folder.path("link.csv")).unwrap();
    folder.ok("predict m.arb t.csv -o link.csv");
    assert_eq!(folder.read("out.csv"), folder.ok("predict m.arb t.csv -o /dev/stdout").as_bytes());
    assert_eq!(fs::metadata(folder.path("out.csv")).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let folder = trained(LOG, "");
    folder.write("long.csv", csv("a,b", 100_000, |_| "1,2".to_owned()));
    let mut child =
        folder.command("predict m.arb long.csv").stdout(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    assert!(child.wait().unwrap().success());
}

#[test]
fn rows_that_are_commented_out_are_counted() {
    let folder = trained(LOG, "");
    folder.write("new.csv", "a,b\n# 5,5\n1,9\n# restart\n//3,4\n9,1\n");
    let (answers, notes) = folder.expect(0, "predict m.arb new.csv");
    assert_eq!(answers, ANSWERS);
    assert!(notes.contains("2 rows commented out") && notes.contains("line 2"), "{notes}");
}

#[test]
fn a_name_that_starts_with_a_hash_matches_in_any_place() {
    let files =
        ["# of cycles,b,label\n1,5,low\n9,5,high\n", "b,# of cycles,label\n5,1,low\n5,9,high\n"];
    for [first, second] in [files, [files[1], files[0]]] {
        let folder = trained(first, "");
        folder.write("new.csv", second);
        assert_eq!(folder.ok("predict m.arb new.csv"), ANSWERS);
    }
}

#[test]
fn a_doubtful_mark_matters_only_in_a_column_that_is_used() {
    let folder = trained("a,cost,label\n1,\"1,234\",low\n9,\"2,345\",high\n", "--ignore cost");
    assert_eq!(folder.ok("predict m.arb t.csv"), ANSWERS);
    folder.write("new.csv", "cost,a\n\"1,234\",\"2,345\"\n");
    assert!(folder.fails("predict m.arb new.csv").contains("column 2"));
}

#[test]
fn labels_that_the_model_lacks_are_named() {
    let folder = trained(LOG, "");
    folder.write("new.csv", "a,b,label\n1,7,0\n9,6,1\n");
    let (_, notes) = folder.expect(0, "evaluate m.arb new.csv");
    assert!(notes.contains("\"0\", \"1\"") && notes.contains("\"high\", \"low\""), "{notes}");
}

#[test]
fn the_suggested_command_reads_the_file_as_training_did() {
    let folder = Folder::new();
    folder.write("t.csv", b"x;label\n1.234;caf\xe9\n12;tea\n");
    let options = "--delimiter ; --decimal , --encoding latin-1 --skip-bad-rows";
    let (_, notes) = folder.expect(0, &format!("train t.csv {TREE} {options} -o m.arb"));
    let options = options.replace(';', "';'");
    assert!(notes.contains(&format!("--board microbit {options}\n")), "{notes}");
}

#[test]
fn the_rules_say_unknown_where_predict_does() {
    let folder = trained("x,label\n1,a\n1,b\n2,b\n", "--min-confidence 0.9");
    let rules = folder.ok("inspect m.arb");
    assert!(rules.lines().any(|line| line.contains("x <=") && line.contains("unknown")), "{rules}");
}

#[test]
fn repeated_names_get_one_note() {
    let names: String = (0..100).map(|column| format!("c{},", column / 2)).collect();
    let folder = trained(
        &csv(&(names + "label"), 2, |row| format!("{row},").repeat(100) + ["a", "b"][row]),
        "",
    );
    let (_, notes) = folder.expect(0, &format!("train t.csv {TREE} -o m.arb"));
    assert_eq!(notes.matches("several columns").count(), 1, "{notes}");
}

#[test]
fn the_worst_group_is_given_beside_the_score_of_a_test_file() {
    let folder = Folder::new();
    let text = csv("who,x,label", 60, |row| format!("p{},{},c{}", row / 20, row % 2, row % 2));
    ["t.csv", "new.csv"].iter().for_each(|name| folder.write(name, &text));
    let found = folder.json("train t.csv --model tree --group who --test new.csv -o m.arb");
    assert_eq!(found["worst_group_score"], 1.0);
}

#[test]
fn a_title_that_mentions_a_column_is_not_taken_for_the_header() {
    let folder = Folder::new();
    folder.write("t.csv", "Sensor,temp\ntemp,label\n1,cold\n2,cold\n8,warm\n9,warm\n");
    folder.fit("t.csv --model tree");
    assert_eq!(folder.ok("predict m.arb t.csv"), "prediction\ncold\ncold\nwarm\nwarm\n");
}

#[test]
fn an_empty_row_within_the_table_gets_an_empty_answer() {
    let folder = trained(LOG, "");
    folder.write("new.csv", "a,b\n,\n1,9\n\n,\n9,1\n,\n");
    assert_eq!(folder.ok("predict m.arb new.csv"), "prediction\n\"\"\nlow\n\"\"\nhigh\n");
    let single = trained(LOG, "--features a");
    for text in ["\n1\n9\n", "booting\n\na: 1\na: 9\n"] {
        single.write("new.csv", text);
        assert_eq!(single.ok("predict m.arb new.csv"), ANSWERS, "{text}");
    }
    single.write("new.csv", "a\n1\n\n9\n\n");
    assert_eq!(
        single.ok("predict m.arb new.csv --proba"),
        "prediction,p_high,p_low\nlow,0,1\n\"\",,\nhigh,1,0\n"
    );
}

#[test]
fn a_live_pipe_is_answered_line_by_line() {
    let folder = trained(LOG, "");
    for (top, form) in [
        ("a,b\n", "A,5"),
        ("booting\n", "A.0,5"),
        ("rate: 10\n", "a:A b:5"),
        ("", r#"{"a":A,"b":5}"#),
    ] {
        let mut child = folder
            .command("predict m.arb -")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (mut input, output) =
            (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
        let (sender, answers) = std::sync::mpsc::channel();
        std::thread::spawn(move || {
            output.lines().skip(1).try_for_each(|line| sender.send(line.unwrap()))
        });
        input.write_all(top.as_bytes()).unwrap();
        for (value, answer) in [("1", "low"), ("9", "high"), ("2", "low")] {
            std::thread::sleep(Duration::from_millis(50));
            input.write_all((form.replace('A', value) + "\r\n").as_bytes()).unwrap();
            assert_eq!(
                answers.recv_timeout(Duration::from_secs(30)).as_deref(),
                Ok(answer),
                "{form}"
            );
        }
        input.write_all(if top == "a,b\n" { b"Total,12\n" } else { b"" }).unwrap();
        drop(input);
        assert!(child.wait().unwrap().success());
    }
}

#[test]
fn a_model_replaces_no_other_kind_of_file() {
    let folder = trained(LOG, "");
    folder.write("walk.csv", LOG);
    let onnx = arbusto_tests::root().join("tests/onnx/tree_two.onnx");
    for command in [format!("train t.csv {TREE}"), format!("import {}", onnx.display())] {
        assert!(
            folder
                .fails(&format!("{command} -o walk.csv"))
                .contains("walk.csv: this file is not a model")
        );
        folder.ok(&format!("{command} -o m.arb"));
    }
    assert_eq!(folder.read("walk.csv"), LOG.as_bytes());
}

#[test]
fn a_command_that_is_stopped_while_writing_leaves_no_draft() {
    let folder = trained(LOG, "");
    let files = || fs::read_dir(folder.path("")).unwrap().count();
    let before = files();
    let mut child =
        folder.command("predict m.arb - -o out.csv").stdin(Stdio::piped()).spawn().unwrap();
    // This is more than a pipe holds, so the command is at work when the write returns.
    let rows = csv("a,b", 400_000, |_| "1,2".to_owned());
    child.stdin.as_ref().unwrap().write_all(rows.as_bytes()).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(files(), before);
}

#[test]
fn a_comma_in_an_unused_column_changes_no_number() {
    let folder = trained("volts,label\n1.2,low\n2.1,low\n4.9,high\n", "");
    for delimiter in [",", "\t"] {
        let text = "volts|remark\n1.912|\n4.912|\"1,2\"\n1.100|\n".replace('|', delimiter);
        folder.write("new.csv", text);
        assert_eq!(folder.ok("predict m.arb new.csv"), "prediction\nlow\nhigh\nlow\n");
    }
}
