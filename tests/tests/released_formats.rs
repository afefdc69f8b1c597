//! Files in each released format version open in every later release, and give the answers that they
//! gave.
//!
//! Never write the files in `tests/format-N` again: they stand for the files that users have.

use std::collections::BTreeSet;
use std::path::PathBuf;

use arbusto::ModelFile;
use arbusto::model::file::VERSION;
use arbusto::model::spec::Spec;
use arbusto_tests::{Folder, sample_models};

/// Each sample's path and bytes, and the path of its rows. `NAME.out` has its answers for those.
fn samples() -> impl Iterator<Item = (PathBuf, Vec<u8>, PathBuf)> {
    let all = (1..=VERSION).flat_map(sample_models);
    all.map(|(model, rows)| (model.clone(), std::fs::read(model).unwrap(), rows))
}

#[test]
fn each_sample_gives_the_answers_of_the_release_that_wrote_it() {
    let folder = Folder::new();
    for (path, bytes, rows) in samples() {
        folder.write("model.arb", bytes);
        folder.write("rows.csv", std::fs::read(rows).unwrap());
        let expected = std::fs::read_to_string(path.with_extension("out")).unwrap();
        let option = match expected.split_once(',') {
            Some(("prediction", _)) => "--proba",
            Some(("recording", _)) => "--events",
            _ => "",
        };
        assert_eq!(
            folder.ok(&format!("predict model.arb rows.csv {option}")),
            expected,
            "{path:?}"
        );
        assert!(!folder.json("inspect model.arb")["features"].as_array().unwrap().is_empty());
    }
}

#[test]
fn each_sample_opens_whole() {
    for (path, bytes, _) in samples() {
        let file = ModelFile::from_bytes(bytes.clone()).unwrap();
        assert_eq!(file.to_bytes().unwrap(), bytes, "{path:?}");
    }
}

/// The heads, keys, optional stages and window features that the samples of a `version` have.
fn kinds(version: u16) -> BTreeSet<String> {
    let mut found = Vec::new();
    for (path, _) in sample_models(version) {
        let file = ModelFile::open(&path).unwrap();
        assert_eq!(file.device_bytes()[4..6], version.to_le_bytes());
        let model = file.model();
        let (parts, head) = (model.parts(), Spec::decode(&model).unwrap().head);
        found.extend([format!("{head:?}"), format!("{:?}", parts.scorer.keys)]);
        found.extend(parts.optional.guard.map(|it| format!("{it:?}")));
        found.extend(parts.optional.events.map(|it| format!("{it:?}")));
        found.extend(parts.optional.confidence.map(|it| format!("{it:?}")));
        let records = model.window().into_iter().flat_map(|window| window.feature_records());
        found.extend(records.map(|record| format!("{:?}", record.kind)));
    }
    found.iter().map(|text| text.split([' ', '(']).next().unwrap().to_owned()).collect()
}

#[test]
fn the_samples_have_every_kind_that_their_version_added() {
    let added = [
        "Exact FloatSum Frequencies InPlace IntegerLinear IntegerSum Linear Narrow Scaled Vote WeightedVote",
        "Centres Dynamics Energy EventRule Guard Network Parts Profile Range Shape Softmax",
    ];
    for (version, names) in (1..=VERSION).zip(added) {
        let found = kinds(version);
        assert_eq!(Vec::from_iter(names.split(' ').filter(|it| !found.contains(*it))), [""; 0]);
    }
}

#[test]
fn every_truncation_and_bit_flip_of_a_whole_file_is_refused() {
    for (path, bytes, _) in samples() {
        for at in 0..bytes.len() {
            assert!(ModelFile::from_bytes(bytes[..at].to_vec()).is_err(), "{path:?} cut at {at}");
            for bit in 0..8 {
                let mut flipped = bytes.clone();
                flipped[at] ^= 1 << bit;
                assert!(ModelFile::from_bytes(flipped).is_err(), "{path:?}, byte {at}");
            }
        }
        assert!(ModelFile::from_bytes([&bytes[..], &[0]].concat()).is_err());
    }
}
