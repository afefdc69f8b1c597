//! Thresholds, rates of false alarms, and the scores of a detector.

use arbusto::ModelFile;
use arbusto::cost::Cost;

use crate::Job;

const LEARNERS: [&str; 6] = [
    "auto --flash 1KiB",
    "logistic",
    "tree",
    "forest",
    "extra-trees --trees 40",
    "boosted --flash 1KiB",
];

/// One row in twenty has the first of `names`.
fn line(job: &mut Job, names: [&str; 2]) -> String {
    let is_rare = job.uniform(0.0, 1.0) < 0.05;
    job.cells(3, if is_rare { 1.6 } else { 0.0 }) + names[usize::from(!is_rare)]
}

#[test]
fn every_learner_keeps_the_rate_of_false_alarms_whichever_class_is_rare() {
    for (names, learners) in [(["fault", "ok"], &LEARNERS[..]), (["worn", "ok"], &LEARNERS[1..3])] {
        let job = &mut Job::new(0);
        let lines = job.lines(3000, |job, _| line(job, names));
        for learner in learners {
            let found = job
                .train(&lines, &format!("--model {learner} --false-alarms 0.03 --validate none"));
            assert!(found["validation_score"].is_null());
            let rate = job.score("false_alarm_rate", 10_000, |job, _| line(job, names));
            // The best rule finds 81% at this rate, and 58% at the threshold of a half.
            let recall = job.folder.score("test.csv", "recall");
            let least = if *learner == "tree" { 0.45 } else { 0.65 };
            assert!(rate < 0.045 && recall > least, "{learner}: {recall} at {rate}");
        }
    }
}

#[test]
fn a_threshold_moves_the_answers_of_every_learner_on_the_chip_too() {
    let job = &mut Job::new(0);
    let lines = job.lines(400, |job, _| line(job, ["fault", "ok"]));
    for learner in LEARNERS {
        job.train(&lines, &format!("--model {learner} --threshold 0.9 --validate none"));
        let answers = job.folder.ok("predict m.arb train.csv --proba");
        for answer in answers.lines().skip(1) {
            let probability: f64 = answer.rsplit(',').next().unwrap().parse().unwrap();
            let is_on_the_edge = (probability - 0.9).abs() < 1e-6;
            assert!(
                answer.starts_with("ok") == (probability >= 0.9) || is_on_the_edge,
                "{learner}: {answer}"
            );
        }
        assert_eq!(job.folder.json("run m.arb train.csv --board microbit")["mismatches"], 0);
        assert!(
            job.folder.ok("inspect m.arb").contains("ok from a probability of 0.9"),
            "{learner}"
        );
    }
}

#[test]
fn a_threshold_changes_no_probability_and_links_none() {
    let job = &mut Job::new(0);
    let lines = job.lines(400, |job, _| line(job, ["fault", "ok"]));
    let [plain, moved, unsure] = ["", "--threshold 0.9", "--min-confidence 0.9"].map(|option| {
        job.train(&lines, &format!("--model forest --trees 9 {option}"));
        let flash =
            Cost::of(&ModelFile::open(job.folder.path("m.arb")).unwrap().model()).flash_bytes;
        (job.folder.score("train.csv", "log_loss"), flash)
    });
    assert!((plain.0 - moved.0).abs() < 1e-6 && plain.0 == unsure.0);
    assert!(moved.1 < plain.1 + 100, "{moved:?} against {plain:?}");
}

#[test]
fn train_evaluate_and_report_give_the_scores_of_the_rarer_class() {
    let job = &mut Job::new(0);
    // Where c0 is 2, 1 and 0, the fault is three rows of four, one of four, and none of eight.
    let cells = [("2,fault", 3), ("2,ok", 1), ("1,fault", 1), ("1,ok", 3), ("0,ok", 8)];
    let lines =
        Vec::from_iter(cells.into_iter().flat_map(|(line, rows)| vec![line.to_owned(); rows]));
    assert_eq!(job.train(&lines, "--model tree")["positive"], "fault");
    let found = job.folder.json("evaluate m.arb train.csv");
    let expected = [
        ("recall", 0.75),
        ("precision", 0.75),
        ("false_alarm_rate", 1.0 / 12.0),
        ("auc", (3.0 * 11.5 + 9.5) / 48.0),
        ("average_precision", 0.75 * 0.75 + 0.25 * 0.5),
    ];
    for (key, score) in expected {
        assert!((found[key].as_f64().unwrap() - score).abs() < 1e-9, "{key}: {found}");
    }
    job.folder.ok("report m.arb train.csv -o r.html");
    let page = String::from_utf8(job.folder.read("r.html")).unwrap();
    for text in [
        page,
        job.folder.ok("train train.csv --model tree -o m.arb"),
        job.folder.ok("evaluate m.arb train.csv"),
    ] {
        assert!(
            ["operating point", "recall", "precision", "AUC"]
                .iter()
                .all(|name| text.contains(name))
        );
    }
}

#[test]
fn a_rate_that_the_model_cannot_keep_is_refused() {
    let job = &mut Job::new(0);
    let lines = job.lines(1000, |job, _| line(job, ["fault", "ok"]));
    job.write("t.csv", &lines);
    let message =
        job.folder.fails("train t.csv --model tree --prune none --false-alarms 0.002 -o m.arb");
    assert!(message.contains("out of reach"), "{message}");
}
