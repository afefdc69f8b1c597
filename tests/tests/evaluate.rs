//! `evaluate --at-least`, with scores that are worked out by hand.

use arbusto_tests::{Folder, csv};

/// The gate on `test.csv` lets `score` pass, and nothing above it.
#[track_caller]
fn assert_gate(folder: &Folder, name: &str, score: f64) {
    folder.ok(&format!("evaluate m.arb test.csv --at-least {score}"));
    let above = format!("evaluate m.arb test.csv --json --at-least {}", score + 0.001);
    let (printed, error) = folder.expect(1, &above);
    assert!(printed.contains("\"rows\""), "{printed}");
    assert!(error.contains(&format!("the {name} is {score}, which is below")), "{error}");
}

#[test]
fn classes_are_gated_on_accuracy_and_a_quantity_on_r_squared() {
    let folder = Folder::new();
    folder.write("train.csv", csv("x,label", 20, |at| format!("{},{}", at % 2, at % 2 * 4)));
    folder.write("test.csv", "x,label\n0,0\n0,0\n1,4\n0,4\n");
    folder.fit("train.csv --model tree --task classify");
    assert_gate(&folder, "accuracy", 0.75);
    assert!(folder.expect(2, "evaluate m.arb test.csv --at-least 95").1.contains("up to 1"));
    folder.expect(2, "evaluate m.arb test.csv --at-least NaN");

    folder.fit("train.csv --model tree --task regress");
    folder.write("test.csv", "x,label\n0,0\n0,0\n1,4\n1,4\n0,4\n1,0\n0,4\n1,0\n");
    assert_gate(&folder, "R²", -1.0);
    folder.write("test.csv", "x,label\n0,0\n0,0\n");
    assert!(folder.fails("evaluate m.arb test.csv --at-least 0").contains("does not define"));
}

#[test]
fn a_detector_that_misses_a_rare_anomaly_does_not_pass_on_its_accuracy() {
    let folder = Folder::new();
    folder.write("train.csv", csv("x", 200, |at| (at * 37 % 101).to_string()));
    folder.fit("train.csv --task anomaly");
    folder.write("test.csv", csv("x,label", 98, |_| "50,normal".into()) + "9999,worn\n50,loose\n");
    assert_gate(&folder, "balanced accuracy", 0.75);
}

#[test]
fn events_are_gated_on_those_missed_and_on_false_alarms() {
    let folder = Folder::new();
    // Each block of 60 samples has a burst in its middle, a label for one, both or neither.
    let stream = |blocks: &[(bool, bool)]| {
        csv("x,label", 60 * blocks.len(), |at| {
            let ((burst, labelled), middle) = (blocks[at / 60], (24..36).contains(&(at % 60)));
            let label = if labelled && middle { "tap" } else { "idle" };
            format!("{},{label}", at * 7 % 5 + 100 * usize::from(burst && middle))
        })
    };
    folder.write("train.csv", stream(&[(true, true); 12]));
    folder.train("train.csv --model tree --window 8 --hop 2 --background idle");
    let (found, missed, false_alarm) = ((true, true), (false, true), (true, false));
    folder.write("test.csv", stream(&[found, missed, found, false_alarm, found]));
    assert_gate(&folder, "F1 score of the events", 0.75);
}

#[test]
fn truth_values_match_0_and_1_as_categories_and_as_labels() {
    let folder = Folder::new();
    let row = |at: usize| ["False,True", "True,False"][at % 2].to_owned();
    folder.write("train.csv", csv("is_open,label", 20, row));
    folder.fit("train.csv --model tree --features is_open");
    folder.write("test.csv", "is_open,label\n0,1\n1.0,0\n1,0\n0,0\n");
    assert_gate(&folder, "accuracy", 0.75);
}
