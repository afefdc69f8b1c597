//! Files in format version 1 open in every later release, and give the answers that they gave.
//!
//! Never write the files in `tests/format-1` again: they stand for the files that users have.

use std::collections::BTreeSet;

use arbusto::ModelFile;
use arbusto::model::spec::Spec;
use arbusto_tests::{Folder, root};

/// Each sample's name and bytes. Beside `NAME.arb` are the answers, `NAME.out`, for some rows.
fn samples() -> Vec<(String, Vec<u8>)> {
    let files = root().join("tests/format-1").read_dir().unwrap().map(|file| file.unwrap().path());
    let models = files.filter(|path| path.extension().is_some_and(|extension| extension == "arb"));
    let name = |path: &std::path::Path| path.file_stem().unwrap().to_str().unwrap().to_owned();
    models.map(|path| (name(&path), std::fs::read(path).unwrap())).collect()
}

#[test]
fn each_sample_gives_the_answers_of_the_release_that_wrote_it() {
    let folder = Folder::new();
    std::os::unix::fs::symlink(root().join("tests/format-1"), folder.path("samples")).unwrap();
    for (name, _) in samples() {
        let expected = String::from_utf8(folder.read(&format!("samples/{name}.out"))).unwrap();
        let proba = if expected.starts_with("prediction,") { "--proba" } else { "" };
        let rows = name.split('-').next().unwrap();
        let found = folder.ok(&format!("predict samples/{name}.arb samples/{rows}.csv {proba}"));
        assert_eq!(found, expected, "{name}");
        let facts = folder.json(&format!("inspect samples/{name}.arb"));
        assert!(!facts["features"].as_array().unwrap().is_empty());
    }
}

#[test]
fn each_sample_opens_whole() {
    for (name, bytes) in samples() {
        let file = ModelFile::from_bytes(bytes.clone()).unwrap();
        assert_eq!(file.to_bytes().unwrap(), bytes, "{name}");
    }
}

#[test]
fn the_samples_have_every_head_and_key_stage() {
    let variant = |text: String| text.split([' ', '(']).next().unwrap().to_owned();
    let mut found = BTreeSet::new();
    for (_, bytes) in samples() {
        let file = ModelFile::from_bytes(bytes).unwrap();
        found.insert(variant(format!("{:?}", Spec::decode(&file.model()).unwrap().head)));
        found.insert(variant(format!("{:?}", file.model().parts().scorer.keys)));
        found.extend(file.model().window().map(|_| "Window".to_owned()));
    }
    let all = "Exact FloatSum Frequencies InPlace IntegerLinear IntegerSum Linear Narrow Scaled \
               Vote WeightedVote Window";
    assert_eq!(Vec::from_iter(found).join(" "), all);
}

#[test]
fn every_truncation_and_bit_flip_of_a_whole_file_is_refused() {
    for (name, bytes) in samples() {
        for at in 0..bytes.len() {
            assert!(ModelFile::from_bytes(bytes[..at].to_vec()).is_err(), "{name} cut at {at}");
            for bit in 0..8 {
                let mut flipped = bytes.clone();
                flipped[at] ^= 1 << bit;
                assert!(ModelFile::from_bytes(flipped).is_err(), "{name}, byte {at}");
            }
        }
        assert!(ModelFile::from_bytes([&bytes[..], &[0]].concat()).is_err());
    }
}
