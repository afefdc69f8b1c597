//! Anomaly detectors that learn from healthy data as people bring it.

use crate::{Job, on_each_seed};

/// A pump that is off or on: its speed, its current and its temperature.
fn pump(job: &mut Job, at: usize) -> String {
    let [speed, current] = [[0.0, 0.1], [3000.0, 4.0]][at / 40 % 2];
    let [speed, current] = [job.normal(speed, 10.0), job.normal(current, 0.05)];
    format!("{speed},{current},{},normal", job.normal(40.0, 1.0))
}

/// A jammed pump. Each value is normal on its own.
fn jam(job: &mut Job, _: usize) -> String {
    format!("{},{},{},jam", job.normal(0.0, 10.0), job.normal(4.0, 0.05), job.normal(40.0, 1.0))
}

#[test]
fn false_alarms_come_at_the_rate_that_was_asked_for_and_printed() {
    on_each_seed(|job| {
        let lines = job.lines(3000, pump);
        for (option, rate) in [("", 0.01), ("--false-alarms 0.1 --flash 1KiB", 0.1)] {
            let printed = job.train(&lines, &format!("--task anomaly {option}"));
            let printed = printed["validation_false_alarm_rate"].as_f64().unwrap();
            let found = job.score("false_alarm_rate", 10_000, pump);
            for share in [printed, found] {
                assert!((0.4 * rate..1.7 * rate).contains(&share), "{printed} and then {found}");
            }
            assert_eq!(job.score("recall", 100, jam), 1.0);
        }
    });
}

#[test]
fn a_moved_constant_a_new_gap_and_a_new_category_are_found_and_named() {
    let mut job = Job::new(0);
    let line = |job: &mut Job, at: usize| {
        let optional = if at.is_multiple_of(5) { ",".to_owned() } else { job.cells(1, 7.0) };
        format!("0,101.5,ok,{},{optional}{}normal", ["slow", "fast"][at % 2], job.cells(20, 0.0))
    };
    let lines = job.lines(1000, line);
    job.train(&lines, "--task anomaly");
    let changed = |column: usize, cell: &'static str| {
        let typical = format!("0,101.5,ok,slow,7,{}normal", "0,".repeat(20));
        let mut cells = Vec::from_iter(typical.split(','));
        cells[column] = cell;
        job.answers(&[cells.join(",")]).remove(0)
    };
    for (column, cell) in [(0, "1"), (1, "101.6"), (2, "error"), (3, "reverse"), (5, ""), (6, "15")]
    {
        let found = changed(column, cell);
        assert_eq!([&found[0], &found[2]], ["anomaly", &format!("c{column}")]);
    }
    for (column, cell) in [(3, "fast"), (4, "")] {
        assert_eq!(changed(column, cell)[0], "normal");
    }
}

#[test]
fn a_meter_of_hours_is_not_learned_as_normal_unless_it_is_asked_for() {
    let mut job = Job::new(0);
    let lines = job.lines(500, |job, at| format!("{},{}", 1200 + at / 20, pump(job, at)));
    job.write("train.csv", &lines);
    let error = job.folder.fails("train train.csv --task anomaly -o m.arb");
    assert!(error.contains("--ignore \"c0\""), "{error}");
    job.train(&lines, "--task anomaly --features c0,c1");
}

#[test]
fn a_few_faults_among_the_healthy_rows_are_not_learned_as_normal() {
    on_each_seed(|job| {
        let mut lines = job.lines(2000, pump);
        for line in &mut lines[700..725] {
            *line = jam(job, 0).replace("jam", "normal");
        }
        (lines[5], lines[9]) = ("65535,4,40,normal".into(), "3000,,40,normal".into());
        let found = job.train(&lines, "--task anomaly");
        assert!(found["notes"].to_string().contains("such as row 6 "), "{found}");
        assert_eq!(job.score("recall", 100, jam), 1.0);
        assert_eq!(job.share("anomaly", &lines[9..10]), 1.0);
        assert!(job.score("false_alarm_rate", 5000, pump) < 0.015);
    });
}

#[test]
fn labels_are_optional_and_of_several_the_normal_one_must_be_named() {
    let mut job = Job::new(0);
    let lines = [job.lines(400, pump), job.lines(200, jam)].concat();
    job.write("both.csv", &lines);
    let error = job.folder.expect(2, "train both.csv --task anomaly -o m.arb").1;
    assert!(error.contains("--background"), "{error}");
    let found = job.folder.json("train both.csv --task anomaly --background normal -o m.arb");
    assert!(found["rows"].as_u64().unwrap() <= 400 && found["validation_recall"] == 1.0, "{found}");

    job.folder.write(
        "bare.csv",
        format!("c0,c1,c2\n{}\n", lines[..400].join("\n").replace(",normal", "")),
    );
    let found = job.folder.json("train bare.csv --task anomaly --test both.csv -o m.arb");
    assert!(found["features"].as_array().unwrap().len() == 3 && found["validation_auc"] == 1.0);
    assert!(job.folder.score("bare.csv", "false_alarm_rate") < 0.02);
    job.write("coded.csv", &Vec::from_iter(lines.iter().map(|it| it.replace("normal", "0"))));
    assert_eq!(job.folder.score("coded.csv --background 0", "auc"), 1.0);
    let tested = "train bare.csv --task anomaly --test coded.csv -o coded.arb";
    assert!(job.folder.expect(0, tested).1.contains("all count as anomalies"));
    assert_eq!(job.folder.json(&format!("{tested} --background 0"))["validation_auc"], 1.0);
    let page = job.folder.ok("report m.arb both.csv -o -");
    assert!(page.contains("Scores over time") && page.contains("Causes of alarms"));
}

#[test]
fn a_windowed_detector_keeps_its_budget_and_finds_another_motion_and_a_stuck_axis() {
    let mut job = Job::new(0);
    let lines = job.motion("normal", 4.63, 1500.0, 12_000);
    job.write("train.csv", &lines);
    let options = "train.csv --task anomaly --window 64 --input i16 --flash 3KiB";
    let file = job.folder.train_on_any_threads(options);
    assert!(arbusto::cost::Cost::of(&file.model()).flash_bytes <= 3072);
    let usual = job.motion("normal", 4.63, 1500.0, 12_000);
    assert!(job.share("anomaly", &usual) < 0.04);
    let slower = job.motion("normal", 3.7, 1500.0, 2000);
    let stuck = |line: &String| format!("{},1000,normal", line.rsplitn(3, ',').last().unwrap());
    assert_eq!(job.share("anomaly", &slower), 1.0);
    let answers = job.answers(&Vec::from_iter(usual[..2000].iter().map(stuck)));
    assert!(answers.iter().all(|it| it[0] == "anomaly" && it[2].starts_with("c2_")), "{answers:?}");
}

#[test]
fn what_cannot_be_learned_or_stored_is_refused_with_its_cause() {
    let mut job = Job::new(0);
    let lines = job.lines(100, pump);
    job.write("train.csv", &lines);
    job.write("few.csv", &lines[..3]);
    let mut marked = Vec::from_iter(lines.iter().map(|line| line.replace("normal", "")));
    marked.extend(job.lines(20, jam));
    job.write("marked.csv", &marked);
    for (status, arguments, cause) in [
        (1, "few.csv", "at least 8"),
        (1, "marked.csv", "only the faults"),
        (1, "train.csv --flash 200", "smallest budget"),
        (2, "train.csv --model forest", "--model"),
        (2, "train.csv --background nromal", "did you mean \"normal\""),
    ] {
        let (_, error) =
            job.folder.expect(status, &format!("train {arguments} --task anomaly -o m.arb"));
        assert!(error.contains(cause), "{error}");
    }
}
