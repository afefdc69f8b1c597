//! `--model network`, on tables whose laws are known.

use arbusto::ModelFile;
use arbusto::cost::Cost;
use arbusto::model::spec::{Head, Network};
use arbusto_tests::{Folder, csv};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

const TRAIN: &str = "train.csv --model network";

/// Writes `train.csv` and `test.csv`. `line` makes a row from numbers between -1 and 1.
fn tables<const N: usize>(header: &str, rows: usize, line: impl Fn([f64; N]) -> String) -> Folder {
    let folder = Folder::new();
    for (name, first) in [("train.csv", 0), ("test.csv", rows)] {
        let row = |row: usize| {
            let mut random = Xoshiro256PlusPlus::seed_from_u64((first + row) as u64);
            line([(); N].map(|()| random.random_range(-1.0..1.0)))
        };
        folder.write(name, csv(header, rows, row));
    }
    folder
}

fn network(file: &ModelFile) -> Network {
    match Head::decode(&file.model()).unwrap() {
        Head::Network(network) => network,
        other => panic!("{other:?} is no network"),
    }
}

/// Three classes in rings around the middle of a square, whose sides are `size` long.
fn rings(size: f64) -> Folder {
    tables("x,y,label", 600, |[x, y]| {
        let [x, y] = [x, y].map(|value| (size * (value + 1.0) / 2.0).round());
        let ring = (5.0 * (x / size - 0.5).hypot(y / size - 0.5)).min(2.0) as usize;
        format!("{x},{y},{}", ["inner", "middle", "outer"][ring])
    })
}

#[test]
fn it_learns_curved_boundaries_within_each_limit_on_any_number_of_threads() {
    let folder = rings(1000.0);
    let limits = "--flash 1000 --ram 700 --max-instructions 4000 --validate none";
    let cost = Cost::of(&folder.train_on_any_threads(&format!("{TRAIN} {limits}")).model());
    assert!(cost.flash_bytes <= 1000 && cost.ram_bytes <= 700 && cost.max_instructions <= 4000);
    assert!(folder.score("test.csv", "accuracy") > 0.94);
    assert!(folder.ok("inspect m.arb").contains("weights of 4 bits"));
    folder.ok("report m.arb test.csv -o report.html");
}

#[test]
fn every_type_of_input_is_read_in_place_and_gives_the_same_accuracy() {
    for (size, inputs) in [(200.0, &["u8", "i16", "f32"][..]), (9000.0, &["i16", "f32"])] {
        let folder = rings(size);
        let accuracy = |input| {
            let network = network(&folder.fit(&format!("{TRAIN} --flash 1KiB --input {input}")));
            assert!(network.keys.is_none() && network.scales.is_empty() == (size < 256.0));
            folder.score("test.csv", "accuracy")
        };
        let scores = Vec::from_iter(inputs.iter().map(accuracy));
        assert!(scores.iter().all(|score| (score - scores[0]).abs() < 0.02), "{scores:?}");
    }
}

#[test]
fn it_predicts_a_quantity_far_from_zero_and_leaves_spare_flash_alone() {
    let folder = tables("pressure,x,label", 600, |[p, x]| {
        format!("{},{},{}", 101_325.0 + 8.0 * p, 1e-6 * x, 5000.0 + (2.0 * p).sin() * x)
    });
    assert!(Cost::of(&folder.fit(TRAIN).model()).flash_bytes < 2048);
    assert!(folder.score("test.csv", "r2") > 0.99);
}

#[test]
fn a_flag_counts_beside_columns_of_bytes_and_the_answers_have_no_bias() {
    let folder = tables("level,flag,label", 800, |[level, flag]| {
        let (level, flag) = ((127.0 * (level + 1.0)).round(), f64::from(flag > 0.6));
        format!("{level},{flag},{}", 0.1 * level + 30.5 * flag)
    });
    folder.fit(&format!("{TRAIN} --flash 1KiB"));
    assert!(folder.score("test.csv", "r2") > 0.99);
    assert!(folder.score("train.csv", "bias").abs() < 0.04);
}

#[test]
fn a_constant_column_costs_no_keys_and_is_ignored_when_it_varies() {
    let header = "a,b,c,d,e,f,g,fixed,label";
    let line = |row: [f64; 7], fixed: f64| {
        let cells = String::from_iter(row.map(|value| format!("{value:.3},")));
        format!("{cells}{fixed},{}", row[0] * row[1] > 0.0)
    };
    let (folder, later) =
        (tables(header, 800, |row| line(row, 2.5)), tables(header, 800, |row| line(row, -900.0)));
    folder.write("later.csv", later.read("test.csv"));
    assert!(network(&folder.fit(&format!("{TRAIN} --flash 1KiB"))).keys.is_none());
    assert!(folder.score("later.csv", "accuracy") > 0.9);
}

#[test]
fn it_learns_from_categories_and_from_gaps() {
    let folder = tables("x,y,mode,label", 800, |[x, y, mode, gap]| {
        let mode = ["low", "high", "off"][(1.5 * (mode + 1.0)) as usize];
        let (y, is_gap) = if gap > 0.6 { (String::new(), true) } else { (y.to_string(), false) };
        format!("{x},{y},{mode},{}", (x > 0.0) ^ (mode == "high") ^ is_gap)
    });
    folder.fit(&format!("{TRAIN} --flash 1500"));
    assert!(folder.score("test.csv", "accuracy") > 0.95);
}

#[test]
fn of_too_many_columns_it_keeps_those_that_matter() {
    let header = String::from_iter((0..300).map(|at| format!("x{at},"))) + "label";
    let folder = tables(&header, 500, |row: [f64; 300]| {
        let cells = String::from_iter(row.map(|value| format!("{value:.3},")));
        format!("{cells}{}", row[17] - row[250] > 0.0)
    });
    let reads =
        Head::decode(&folder.fit(&format!("{TRAIN} --flash 1KiB")).model()).unwrap().reads(300);
    assert!(reads[17] && reads[250]);
    assert!(folder.score("test.csv", "accuracy") > 0.85);
}

#[test]
fn a_threshold_or_class_weights_find_more_of_a_rare_class() {
    // The class is rare even where it is likeliest.
    let folder = tables("x,label", 800, |[x, luck]| {
        format!("{x},{}", if x > 0.6 && luck > 0.4 { "rare" } else { "common" })
    });
    let recall = |options| {
        folder.fit(&format!("{TRAIN} --flash 700 {options}"));
        folder.score("test.csv", "recall")
    };
    assert!(recall("") < 0.5);
    assert!(recall("--threshold 0.1") > 0.9);
    assert!(recall("--class-weight balanced") > 0.9);
}

#[test]
fn it_learns_from_windows() {
    let folder = Folder::new();
    let data = "data/watch_excerpt_train.csv --recording recording --group subject";
    folder.fit(&format!("{data} --window 64 --model network --flash 4KiB"));
    // There are seven exercises, and the tested subject is new.
    assert!(folder.score("data/watch_excerpt_test.csv", "accuracy") > 0.6);
}

#[test]
fn what_a_network_cannot_do_is_refused_by_name() {
    let folder = Folder::new();
    folder.write("train.csv", csv("x,label", 900, |row| format!("{row},c{}", row % 300)));
    let refusal = |options| folder.expect(2, &format!("train {TRAIN} {options} -o m.arb")).1;
    assert!(refusal("").contains("at most 255 classes"));
    assert!(refusal("--trees 3").contains("is for trees"));
}
