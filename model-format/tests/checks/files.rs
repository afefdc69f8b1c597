//! Faults in the framing of a file and in its section for people.

use arbusto_model::about::{About, ColumnInfo, ColumnRange, Rule};
use arbusto_model::schema::{Centres, EncodedHead, EncodedOutput, Guard};
use arbusto_model::spec::Test;
use arbusto_model::{LoadError, LoadErrorKind, Model, file};

use crate::Case;
use crate::scorers::VOTE;

/// The device section of [`VOTE`], written from `docs/model-format.md`.
const PAYLOAD: [u8; 32] = [
    0, 1, 0, 0, // u8, one column, no missing values and no window
    0, 0, // keys in place, and a vote
    0, 0, 2, 2, 1, 0, 4, 0, 1, 0, 5, 0, // its forest and its quorum
    2, 0, 0, 0x80, 0x3f, // two scores, divided by 1
    0, 2, 0, 0, 0, 0, 0, 0, // two classes by their shares, with no cut and no confidence
    0, // no frequencies
];

/// A section with its length and its CRC.
fn section(prefix: &[u8], payload: &[u8]) -> Vec<u8> {
    let covered = [prefix, &(payload.len() as u32).to_le_bytes(), payload].concat();
    [&covered[..], &file::checksum(&covered).to_le_bytes()].concat()
}

fn device_section(version: u8, payload: &[u8]) -> Vec<u8> {
    section(&[b'A', b'R', b'B', b'U', version, 0], payload)
}

fn replaced(at: usize, byte: u8) -> Vec<u8> {
    let mut payload = PAYLOAD;
    payload[at] = byte;
    device_section(2, &payload)
}

pub fn framing() -> Vec<Case> {
    let load = |bytes: &[u8]| Model::load(bytes).map(drop);
    let whole = device_section(2, &PAYLOAD);
    let about = About::default().to_bytes().unwrap();
    vec![
        (load(&section(b"ARBV\x02\0", &PAYLOAD)), "expected ARBU at the start, found other bytes"),
        (load(&device_section(0, &PAYLOAD)), "expected 1 to 2, found 0"),
        (load(&device_section(3, &PAYLOAD)), "expected 1 to 2, found 3"),
        (load(&whole[..45]), "expected at least 46 bytes for a section, found 45"),
        (load(&[&whole[..42], &[7, 0, 0, 0]].concat()), "expected the CRC 7, found 954655487"),
        (
            load(&device_section(2, &PAYLOAD[..31])),
            "expected a whole field, found none after 31 of the section's 31 bytes",
        ),
        (
            load(&device_section(2, &[&PAYLOAD[..], &[6]].concat())),
            "expected a known optional stage in its order, found number 6",
        ),
        (
            load(&replaced(5, 100)),
            "expected a known alternative at byte 5 of the section, found 100",
        ),
        (
            About::from_bytes(&[&about[..], &[0, 0]].concat()).map(drop),
            "expected 0 bytes after the last section, found 2",
        ),
        (
            About::from_bytes(&section(&[], &[1, 0xff])).map(drop),
            "expected a description, found 2 bytes that are none",
        ),
    ]
}

fn positive_of_three_classes() -> Result<(), LoadError> {
    let mut parts = VOTE;
    let EncodedHead::Vote { forest, .. } = &mut parts.scorer.head else { unreachable!() };
    let EncodedOutput::Class { classes, .. } = &mut parts.output else { unreachable!() };
    (forest.leaves, parts.scorer.outputs, *classes) = (3, 3, 3);
    let (columns, classes) = (vec![ColumnInfo::default()], vec![String::new(); 3]);
    let about = About { columns, classes, positive: Some(1), ..About::default() };
    about.check(&Model::new(parts).unwrap())
}

pub fn descriptions() -> Vec<Case> {
    let changed = |change: &dyn Fn(&mut About)| {
        let (columns, classes) = (vec![ColumnInfo::default()], vec![String::new(); 2]);
        let (mut about, model) =
            (About { columns, classes, ..About::default() }, Model::new(VOTE).unwrap());
        about.check(&model).unwrap();
        change(&mut about);
        about.check(&model)
    };
    let rules = |rules: &[Rule]| changed(&|it| it.findings.rules = rules.to_vec());
    let leaf = |class| Rule { split: None, rows: 1, values: vec![(class, 1.0)] };
    let split = |column| Rule { split: Some((column, Test::IsMissing)), ..leaf(0) };
    let range = ColumnRange { column: 1, low: 0.0, high: 1.0, has_gaps: false };
    vec![
        (positive_of_three_classes(), "expected 2 classes beside a positive one, found 3"),
        (changed(&|it| it.positive = Some(2)), "expected a positive class below 2, found 2"),
        (changed(&|it| it.ranges = vec![range]), "expected the range of a column below 1, found 1"),
        (
            changed(&|it| it.normal = Some(String::new())),
            "expected a normal label and an anomaly detector together, found only one",
        ),
        (changed(&|it| it.columns.clear()), "expected 1 column names, found 0"),
        (changed(&|it| it.classes.truncate(1)), "expected 2 class names, found 1"),
        (
            changed(&|it| it.findings.impurity_importance = vec![0.5; 2]),
            "expected 1 importances, found 2",
        ),
        (
            changed(&|it| it.findings.permutation_importance = vec![0.5; 3]),
            "expected 1 importances, found 3",
        ),
        (
            changed(&|it| it.findings.weights = vec![vec![0.0; 2]]),
            "expected rows of 1 weights, found 2",
        ),
        (rules(&[leaf(0), split(0), leaf(1)]), "expected one tree of rules, found more"),
        (rules(&[leaf(2)]), "expected a rule's class below 2, found 2"),
        (rules(&[split(1), leaf(0), leaf(1)]), "expected a rule's column below 1, found 1"),
        (rules(&[split(0)]), "expected 2 more rules to complete the tree, found none"),
    ]
}

#[test]
fn the_documented_bytes_are_written_as_version_2_and_read_as_either_version() {
    assert_eq!(VOTE.to_bytes().unwrap(), device_section(2, &PAYLOAD));
    for version in [1, 2] {
        assert_eq!(*Model::load(&device_section(version, &PAYLOAD)).unwrap().parts(), VOTE);
    }
}

#[test]
fn a_guard_follows_the_parts_as_documented_and_only_once() {
    let centres = Centres { coordinates: &[1, 2], bias: &[3, 0, 0, 0] };
    let mut parts = VOTE;
    parts.optional.guard = Some(Guard { keys: &[0; 8], centres, threshold: 5 });
    let guard = [0, 8, 0, 0, 0, 0, 0, 0, 0, 0, 2, 1, 2, 4, 3, 0, 0, 0, 10];
    let bytes = device_section(2, &[&PAYLOAD[..], &guard].concat());
    assert_eq!(parts.to_bytes().unwrap(), bytes);
    assert_eq!(*Model::load(&bytes).unwrap().parts(), parts);
    let kind = |tail: &[u8]| {
        Model::load(&device_section(2, &[&PAYLOAD[..], tail].concat())).unwrap_err().kind()
    };
    assert_eq!(kind(&guard.repeat(2)), LoadErrorKind::Unsupported);
    assert_eq!(kind(&guard[..18]), LoadErrorKind::Envelope);
}

#[test]
fn unknown_keys_heads_and_outputs_ask_for_a_later_release() {
    for at in [4, 5, 23] {
        let error = Model::load(&replaced(at, 100)).unwrap_err();
        assert_eq!(error.kind(), LoadErrorKind::Unsupported, "{error}");
    }
}

#[test]
fn a_description_may_lack_the_last_fields_or_have_more() {
    let about = About { learner: "tree".into(), ..About::default() };
    let bytes = about.to_bytes().unwrap();
    let payload = &bytes[4..bytes.len() - 4];
    // The writer leaves out empty fields at the end, so those of a later release follow zeros.
    let longer = [payload, &[0; 16], &[1, 2, 3]].concat();
    for payload in [&payload[..payload.len() - 3], &longer] {
        assert_eq!(About::from_bytes(&section(&[], payload)).unwrap(), about);
    }
}
