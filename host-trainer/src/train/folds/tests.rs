//! The folds of small hand-made tables, and properties of all folds.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::dataset::{Column, Groups, Target};

fn labelled(labels: Vec<u16>) -> (Dataset, Vec<u32>) {
    let rows = (0..labels.len() as u32).collect();
    let names = ["a", "b", "c"].map(String::from).into();
    let column = Column::numeric("x", (0..labels.len()).map(|row| noise(row, 0)).collect());
    (Dataset::new(vec![column], Target::Classes { names, labels }), rows)
}

/// A number from 0 to 1 that looks random.
fn noise(row: usize, column: u64) -> f32 {
    let mixed = (row as u64 * 1009 + column + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 40) as f32 / (1 << 24) as f32
}

fn folds(data: &Dataset, rows: &[u32], validate: Validate) -> Vec<Fold> {
    Folding::new(data, rows, validate, 7).unwrap().folds(data, rows)
}

/// How the rows of a regression with one feature are held out.
fn regression(rows: usize, row: impl Fn(usize) -> (f32, f32)) -> String {
    let (x, y) = (0..rows).map(row).unzip();
    let data = Dataset::new(vec![Column::numeric("x", x)], Target::Values(y));
    Folding::new(&data, &Vec::from_iter(0..rows as u32), Validate::Auto, 0).unwrap().describe()
}

#[test]
fn each_order_of_rows_gets_its_own_folds() {
    let independent = |row| (noise(row, 0), noise(row, 1));
    let sorted = |row| (row as f32 + noise(row, 0), noise(row, 1));
    let log = |row| ((row as f32 / 40.0).sin() + noise(row, 0) / 9.0, noise(row, 1));
    assert_eq!(regression(900, independent), "held out in blocks");
    assert_eq!(regression(900, sorted), "held out in turn, as the table is sorted");
    assert_eq!(regression(900, log), "held out in stretches of the log");
}

#[test]
fn set_points_need_gaps_in_the_feature_and_a_label_that_follows_it() {
    let at_points = |row: usize| (10.0 * (row % 4) as f32 + noise(row, 0), (row % 4) as f32);
    let true_steps = |row| (4.0 * noise(row, 0), (4.0 * noise(row, 0)).floor());
    let modes =
        |row: usize| (10.0 * (row % 3) as f32, [0.0, 5.0, -3.0][row % 3] + 9.0 * noise(row, 0));
    assert_eq!(regression(400, at_points), r#"held out in whole set points of "label""#);
    assert_eq!(regression(400, true_steps), "held out in blocks");
    assert_eq!(regression(400, modes), "held out in blocks");
}

#[test]
fn stretches_of_a_log_are_shared_by_the_classes_and_end_where_the_class_changes() {
    let (mut data, rows) = labelled((0..1000).map(|row| row / 90 % 2).collect());
    data.columns[0].values =
        (0..1000).map(|row| (row as f32 / 60.0).sin() + noise(row, 0) / 9.0).collect();
    let starts = folds(&data, &rows, Validate::Auto).into_iter().map(|fold| {
        assert!(fold.held_out.array_windows().all(|[row, next]| row + 1 == *next));
        fold.held_out[0]
    });
    assert_eq!(Vec::from_iter(starts), [0, 180, 360, 630, 810]);
}

#[test]
fn recordings_stay_whole_but_for_the_only_one_of_a_class() {
    let (mut data, rows) = labelled((0..40).map(|row| u16::from(row >= 30)).collect());
    data.recordings = vec![0, 10, 20, 30];
    let folding = Folding::new(&data, &rows, Validate::Auto, 0).unwrap();
    for Fold { held_out, .. } in folding.folds(&data, &rows) {
        let of_first_class = held_out.iter().filter(|&&row| row < 30).count();
        assert_eq!((of_first_class % 10, held_out.len() - of_first_class), (0, 2));
    }
    assert!(folding.describe().ends_with(r#"a second recording of "b""#));
}

#[test]
fn copies_of_a_row_are_in_one_fold() {
    let (mut data, rows) = labelled((0..200).map(|row| row % 2).collect());
    data.columns[0].values = (0..200).map(|row| noise(row % 100, 0)).collect();
    for validate in [Validate::Auto, Validate::Blocks, Validate::Shuffle] {
        for Fold { held_out, .. } in folds(&data, &rows, validate) {
            assert!(held_out.iter().all(|row| held_out.contains(&((row + 100) % 200))));
        }
    }
}

#[test]
fn blocks_are_contiguous_within_each_class_and_spare_a_lone_row() {
    let (data, rows) = labelled(vec![0, 0, 1, 0, 2, 0, 1]);
    let held_out = folds(&data, &rows, Validate::Blocks).into_iter().map(|fold| fold.held_out);
    assert_eq!(Vec::from_iter(held_out), [vec![0], vec![1, 2], vec![3], vec![5, 6]]);
}

#[test]
fn groups_of_one_class_each_are_spread_so_that_every_class_is_learned() {
    let (mut data, rows) = labelled(vec![0, 1, 0, 1]);
    data.groups = Some(Groups { names: vec![String::new(); 4], ids: vec![0, 1, 2, 3] });
    let found = folds(&data, &rows, Validate::Auto);
    assert_eq!(found.len(), 4);
    assert!(
        found
            .iter()
            .all(|fold| [0, 1].map(|class| fold.learn.iter().any(|row| row % 2 == class))
                == [true; 2])
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn no_fold_has_a_group_or_a_sample_on_both_sides(
        table in prop::collection::vec((0..3u16, 0..6u32, prop::bool::weighted(0.1)), 1..80),
        (overlap, grouped, how) in (0..4u32, any::<bool>(), 0..3usize),
    ) {
        let (mut data, rows) = labelled(table.iter().map(|row| row.0).collect());
        let ids: Vec<_> = table.iter().map(|row| row.1).collect();
        data.groups = grouped.then(|| Groups { names: vec![String::new(); 6], ids });
        data.recordings.extend(rows[1..].iter().filter(|&&row| table[row as usize].2));
        data.overlap = overlap;
        let validate = [Validate::Auto, Validate::Blocks, Validate::Shuffle][how];
        let mut seen = std::collections::HashSet::new();
        for Fold { learn, held_out } in folds(&data, &rows, validate) {
            for held in held_out {
                prop_assert!(seen.insert(held));
                for &row in &learn {
                    let mut between = row.min(held) + 1..=row.max(held);
                    let apart = between.any(|row| table[row as usize].2);
                    prop_assert!(apart || row.abs_diff(held) > overlap);
                    prop_assert!(!grouped || table[row as usize].1 != table[held as usize].1);
                }
            }
        }
    }
}
