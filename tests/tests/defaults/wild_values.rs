//! A failed reading does no harm in training, and a row unlike the training rows is counted in use.

use crate::{Job, on_each_seed};

fn regression(job: &mut Job, _: usize) -> String {
    let (x, y) = (job.normal(20.0, 2.0), job.normal(20.0, 2.0));
    format!("{x},{y},{}", job.normal(3.0 * x + y, 0.3))
}

#[test]
fn one_wild_cell_does_not_ruin_logistic_regression() {
    let line = |job: &mut Job, _| {
        let x = job.normal(20.0, 2.0);
        format!(
            "{x},{}{}",
            job.cells(2, 20.0),
            if job.normal(x, 0.3) > 20.0 { "hot" } else { "cold" }
        )
    };
    on_each_seed(|job| {
        for (rows, options) in [(1000, "--model logistic"), (200, "--model logistic --flash 1KiB")]
        {
            let mut lines = job.lines(rows, line);
            lines[7] = "4294967295,20,20,cold".to_owned();
            job.train(&lines, options);
            assert!(job.score("accuracy", 3000, line) > 0.93, "{options}");
        }
    });
}

#[test]
fn one_wild_label_or_cell_ruins_neither_a_regression_nor_its_score() {
    on_each_seed(|job| {
        for wild in ["20,20,65535", "-9999,20,80"] {
            let mut lines = job.lines(300, regression);
            lines[7] = wild.to_owned();
            job.write("train.csv", &lines);
            let (_, notes) = job.folder.expect(0, "train train.csv --flash 4KiB -o m.arb");
            assert!(notes.contains("row 8 "), "{notes}");
            assert!(job.score("r2", 3000, regression) > 0.99, "{wild}");
            assert!(job.folder.json("inspect m.arb")["validation_score"].as_f64() > Some(0.99));
        }
    });
}

#[test]
fn several_failed_labels_of_different_sizes_are_all_left_out() {
    let job = &mut Job::new(0);
    let mut lines = job.lines(300, regression);
    for (row, label) in [(3, 9999), (50, 999), (70, -127), (90, 9999)] {
        lines[row] = format!("20,20,{label}");
    }
    assert_eq!(job.train(&lines, "--model linear")["rows"], 296);
}

#[test]
fn a_far_row_that_continues_the_line_is_learned_from() {
    let job = &mut Job::new(0);
    let mut lines = job.lines(300, regression);
    lines[7] = "1000,20,3020".to_owned();
    assert_eq!(job.train(&lines, "--model linear")["rows"], 300);
}

#[test]
fn every_command_counts_the_rows_that_training_did_not_prepare_for() {
    let job = &mut Job::new(0);
    let lines = job.lines(300, regression);
    job.train(&lines, "--model linear");
    job.write("t.csv", &["20,20,80", "293,20,80", "20,-40,80", ",20,80"].map(String::from));
    for command in ["predict", "evaluate", "report -o r.html", "run --board microbit"] {
        let (_, notes) = job.folder.expect(0, &format!("{command} m.arb t.csv"));
        assert!(
            notes.contains(r#"2 rows far outside the training range, such as 293 in "c0""#),
            "{notes}"
        );
        assert!(notes.contains("1 row with a missing value where training had none"), "{notes}");
    }
    let found = job.folder.json("evaluate m.arb t.csv");
    assert!(found["out_of_range"] == 2 && found["new_gaps"] == 1, "{found}");
    assert_eq!(job.folder.expect(0, "evaluate m.arb train.csv").1, "");
}
