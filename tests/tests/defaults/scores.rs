//! The score that `train` prints is one that the user will see again.

use crate::{Job, on_each_seed};

fn random_labels(job: &mut Job, rows: usize, share: f64) -> Vec<String> {
    job.lines(rows, |job, _| {
        job.cells(6, 0.0) + if job.uniform(0.0, 1.0) < share { "fault" } else { "ok" }
    })
}

#[test]
fn random_labels_do_not_look_learnable_because_every_row_comes_twice() {
    on_each_seed(|job| {
        let lines = random_labels(job, 300, 0.5);
        for options in ["", "--model forest --validate shuffle"] {
            assert!(job.printed(&[&lines[..], &lines].concat(), options) < 0.62, "{options}");
        }
    });
}

#[test]
fn nor_because_the_copies_were_rounded() {
    let job = &mut Job::new(0);
    let lines = random_labels(job, 300, 0.5);
    let round =
        |cell: &str| cell.parse::<f64>().map_or(cell.to_owned(), |value| format!("{value:.2}"));
    let rounded = lines.iter().map(|line| Vec::from_iter(line.split(',').map(round)).join(","));
    assert!(job.printed(&[lines.clone(), rounded.collect()].concat(), "--model forest") < 0.62);
}

#[test]
fn nor_because_a_rare_class_was_oversampled() {
    on_each_seed(|job| {
        let mut lines = random_labels(job, 1000, 0.05);
        let faults = Vec::from_iter(lines.iter().filter(|line| line.ends_with("fault")).cloned());
        (0..18).for_each(|_| lines.extend_from_slice(&faults));
        assert!(job.printed(&lines, "--flash 8KiB") < 0.7);
    });
}

#[test]
fn nor_because_each_recording_has_its_own_offset_and_gain() {
    let score = |seed| {
        let job = &mut Job::new(seed);
        let recordings = (0..9).flat_map(|recording| {
            let (gain, offset) = (job.uniform(400.0, 1600.0), job.uniform(-500.0, 500.0));
            job.lines(800, |job, sample| {
                let value = job.normal(offset + gain * (sample as f64 * 0.3).sin(), 20.0);
                format!("{value:.0},{recording},{}", ["a", "b", "c"][recording / 3])
            })
        });
        let lines = Vec::from_iter(recordings);
        job.printed(&lines, "--window 64 --recording c1")
    };
    let mean = (0..4).map(score).sum::<f64>() / 4.0;
    assert!(mean < 0.6, "{mean}, where chance is 0.33");
}

#[test]
fn nor_because_a_log_drifts() {
    on_each_seed(|job| {
        let mut drift = [0.0; 3];
        let lines = job.lines(2000, |job, row| {
            drift = drift.map(|before| job.normal(before, 1.0));
            format!("{},{},{},{}", drift[0], drift[1], drift[2], ["a", "b"][row / 100 % 2])
        });
        let found = job.train(&lines, "--model forest --trees 20");
        assert!(found["validation_score"].as_f64().unwrap() < 0.7, "{found}");
        assert!(found["validation_method"].to_string().contains("stretches"), "{found}");
    });
}

#[test]
fn one_recording_of_each_class_is_named_as_the_limit_of_the_score() {
    let job = &mut Job::new(0);
    let lines =
        job.lines(600, |job, row| job.cells(1, 5.0 * (row / 300) as f64) + ["a", "b"][row / 300]);
    let method = job.train(&lines, "--window 10")["validation_method"].to_string();
    assert!(method.contains("cannot tell") && method.contains("only one"), "{method}");
}

#[test]
fn a_truth_table_is_learned_exactly_and_the_score_says_so() {
    on_each_seed(|job| {
        let lines = job.lines(200, |job, _| {
            let [a, b] = [0; 2].map(|_| job.uniform(0.0, 2.0) as usize);
            format!("{a},{b},{}", ["off", "on"][a ^ b])
        });
        assert_eq!(
            (job.printed(&lines, ""), job.folder.score("train.csv", "accuracy")),
            (1.0, 1.0)
        );
    });
}

#[test]
fn a_reading_that_parts_the_classes_is_used() {
    on_each_seed(|job| {
        let lines = job.lines(600, |job, row| {
            job.cells(1, 10.0 * (row / 200) as f64)
                + &job.cells(1, 0.0)
                + ["a", "b", "c"][row / 200]
        });
        assert!(job.printed(&lines, "") > 0.99);
    });
}

#[test]
fn a_model_that_is_no_better_than_its_baseline_is_pointed_out() {
    let job = &mut Job::new(0);
    let noise = random_labels(job, 400, 0.2);
    let signal =
        job.lines(400, |job, row| job.cells(6, (row % 2) as f64) + ["fault", "ok"][row % 2]);
    for (lines, is_noise) in [(noise, true), (signal, false)] {
        job.write("t.csv", &lines);
        for command in ["train t.csv --model logistic -o m.arb", "evaluate m.arb t.csv"] {
            let (_, notes) = job.folder.expect(0, command);
            assert_eq!(notes.contains("no better than its baseline"), is_noise, "{notes}");
        }
    }
}

#[test]
fn json_keeps_the_notes_and_the_columns_that_were_left_out() {
    let job = &mut Job::new(0);
    let lines = job.lines(40, |job, row| job.cells(1, 0.0) + ["x,a", "x,b"][row % 2]);
    let found = job.train(&lines, "");
    assert_eq!(found["left_out"][0]["column"], "c1");
    assert!(
        found["left_out"][0]["reason"].is_string() && found["notes"].to_string().contains("32 KiB")
    );
}

#[test]
fn every_file_after_test_is_tested_on_and_none_is_learned_from() {
    let job = &mut Job::new(0);
    for name in ["learn.csv", "one.csv", "two.csv"] {
        let lines = random_labels(job, 60, 0.5);
        job.write(name, &lines);
    }
    for (files, tested) in [
        ("learn.csv --test one.csv two.csv", "120 rows"),
        ("learn.csv --test one.csv --test two.csv", "120 rows"),
        ("--test one.csv learn.csv", "60 rows"),
    ] {
        let found = job.folder.json(&format!("train {files} --model tree -o m.arb"));
        assert_eq!(found["rows"], 60);
        assert!(found["validation_method"].as_str().unwrap().starts_with(tested), "{found}");
    }
    job.folder.expect(2, "train --test one.csv two.csv learn.csv -o m.arb");
}
