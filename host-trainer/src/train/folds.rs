//! Splits of the rows into those to learn from and those to be scored on.
//!
//! Neighbouring rows of a log are near copies, so a fair score needs more than disjoint rows: no
//! fold has one group, or two windows that share a sample, on both sides.

use std::cmp::Reverse;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use crate::dataset::{Dataset, Groups, Target};

/// The number of folds, for a score and for a search.
pub(crate) const FOLDS: usize = 5;

/// Overlapping windows are shuffled in runs of this many times their overlap. The windows beside a
/// held-out run cannot be learned from, and shorter runs would leave too few that can.
const RUN_OVERLAPS: usize = 8;

/// The fold of a row that is never held out.
const ALWAYS_LEARNED: usize = usize::MAX;

/// One split. Both sides are ascending and not empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fold {
    /// The rows to learn from.
    pub learn: Vec<u32>,
    /// The rows to be scored on.
    pub held_out: Vec<u32>,
}

/// How rows are dealt into folds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Folding {
    /// Contiguous blocks within each class.
    #[default]
    Blocks,
    /// At random within each class.
    Shuffle,
}

/// Splits the ascending `rows` of `data` in up to `count` ways; in none if they are too few.
///
/// No row is held out twice. With groups, whole groups are held out. Without, the only row of a
/// class never is, and the last fold holds out some of every other class.
pub fn folds(data: &Dataset, rows: &[u32], folding: Folding, count: usize, seed: u64) -> Vec<Fold> {
    let random = (folding == Folding::Shuffle).then(|| Xoshiro256PlusPlus::seed_from_u64(seed));
    let homes = match &data.groups {
        Some(groups) => deal_groups(data, groups, rows, count, random),
        None => deal_rows(data, rows, count, random),
    };
    let fold = |index| {
        let side = |held| {
            let side = rows.iter().zip(&homes).filter(|&(_, &home)| (home == index) == held);
            side.map(|(&row, _)| row).collect::<Vec<_>>()
        };
        let (mut learn, held_out) = (side(false), side(true));
        if data.overlap > 0 {
            learn.retain(|&row| !overlaps(data, row, &held_out));
        }
        Fold { learn, held_out }
    };
    let folds = (0..count).map(fold);
    folds.filter(|fold| !fold.learn.is_empty() && !fold.held_out.is_empty()).collect()
}

/// The class of a row. All rows of a regression are alike.
fn stratum(data: &Dataset, row: u32) -> usize {
    match &data.target {
        Target::Classes { labels, .. } => labels[row as usize].into(),
        Target::Values(_) => 0,
    }
}

/// The fold of each of `rows`, cutting each class into equal parts.
fn deal_rows(
    data: &Dataset,
    rows: &[u32],
    count: usize,
    mut random: Option<Xoshiro256PlusPlus>,
) -> Vec<usize> {
    let mut strata = vec![Vec::new(); data.classes().len().max(1)];
    for (at, &row) in rows.iter().enumerate() {
        strata[stratum(data, row)].push(at);
    }
    let mut homes = vec![ALWAYS_LEARNED; rows.len()];
    for mut members in strata.into_iter().filter(|members| members.len() > 1) {
        if let Some(random) = &mut random {
            let run = (RUN_OVERLAPS * data.overlap as usize).min(members.len() / count).max(1);
            let mut runs: Vec<_> = members.chunks(run).collect();
            runs.shuffle(random);
            members = runs.concat();
        }
        for (from_end, &at) in members.iter().rev().enumerate() {
            homes[at] = count - 1 - from_end * count / members.len();
        }
    }
    homes
}

/// The fold of each of `rows`. Each group, the largest first, joins the fold that has least of its
/// classes, so that no fold takes all of a class that several groups have.
fn deal_groups(
    data: &Dataset,
    groups: &Groups,
    rows: &[u32],
    count: usize,
    random: Option<Xoshiro256PlusPlus>,
) -> Vec<usize> {
    let group = |row: u32| groups.ids[row as usize] as usize;
    let mut members: Vec<_> = rows.iter().map(|&row| (group(row), stratum(data, row))).collect();
    members.sort_unstable();
    let mut totals = vec![0.0; data.classes().len().max(1)];
    members.iter().for_each(|&(_, class)| totals[class] += 1.0);

    let mut order: Vec<_> = members.chunk_by(|a, b| a.0 == b.0).collect();
    match random {
        Some(mut random) => order.shuffle(&mut random),
        None => order.sort_by_key(|members| Reverse(members.len())),
    }
    let (mut shares, mut sizes) = (vec![vec![0.0; totals.len()]; count], vec![0; count]);
    let mut homes = vec![ALWAYS_LEARNED; groups.names.len()];
    for members in order {
        let crowding = |fold: usize| -> f64 {
            members.iter().map(|&(_, class)| shares[fold][class] / totals[class]).sum()
        };
        let choices = (0..count).map(|fold| (crowding(fold), sizes[fold], fold));
        let best = choices.min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let Some((.., home)) = best else { break };
        members.iter().for_each(|&(_, class)| shares[home][class] += 1.0 / totals[class]);
        sizes[home] += members.len();
        homes[members[0].0] = home;
    }
    rows.iter().map(|&row| homes[group(row)]).collect()
}

/// Whether `row` shares samples with one of the ascending `others`.
fn overlaps(data: &Dataset, row: u32, others: &[u32]) -> bool {
    let recording = |row: u32| data.recordings.partition_point(|&start| start <= row);
    let (before, after) = others.split_at(others.partition_point(|&other| other < row));
    let mut nearest = before.last().into_iter().chain(after.first());
    nearest.any(|&other| other.abs_diff(row) <= data.overlap && recording(other) == recording(row))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn labelled(labels: Vec<u16>) -> (Dataset, Vec<u32>) {
        let rows = (0..labels.len() as u32).collect();
        let names = ["a", "b", "c"].map(String::from).into();
        (Dataset::new(Vec::new(), Target::Classes { names, labels }), rows)
    }

    #[test]
    fn blocks_are_contiguous_within_each_class_and_spare_a_lone_row() {
        let (data, rows) = labelled(vec![0, 0, 1, 0, 2, 0, 1]);
        let expected = [
            Fold { learn: vec![3, 4, 5, 6], held_out: vec![0, 1, 2] },
            Fold { learn: vec![0, 1, 2, 4], held_out: vec![3, 5, 6] },
        ];
        assert_eq!(folds(&data, &rows, Folding::Blocks, 2, 0), expected);
    }

    #[test]
    fn groups_of_one_class_each_are_spread_so_that_every_class_is_learned() {
        let (mut data, rows) = labelled(vec![0, 1, 0, 1]);
        data.groups = Some(Groups { names: vec![String::new(); 4], ids: vec![0, 1, 2, 3] });
        let found = folds(&data, &rows, Folding::Blocks, 2, 0);
        assert_eq!(found.len(), 2);
        assert!(found.iter().all(|fold| fold.learn.iter().map(|row| row % 2).sum::<u32>() == 1));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_fold_has_a_group_or_a_sample_on_both_sides(
            table in prop::collection::vec((0..3u16, 0..6u32, prop::bool::weighted(0.1)), 1..80),
            (overlap, grouped, shuffle) in (0..4u32, any::<bool>(), any::<bool>()),
        ) {
            let (mut data, rows) = labelled(table.iter().map(|row| row.0).collect());
            let ids: Vec<_> = table.iter().map(|row| row.1).collect();
            data.groups = grouped.then(|| Groups { names: vec![String::new(); 6], ids });
            data.recordings.extend(rows[1..].iter().filter(|&&row| table[row as usize].2));
            data.overlap = overlap;
            let folding = if shuffle { Folding::Shuffle } else { Folding::Blocks };
            let mut seen = std::collections::HashSet::new();
            for Fold { learn, held_out } in folds(&data, &rows, folding, 5, 7) {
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
}
