//! Testing an ensemble on the rows that each tree's bootstrap sample left out.

use std::cell::RefCell;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::Random;
use super::ensemble::Member;
use crate::dataset::{Dataset, Supervised, Target};
use crate::learn::Training;

/// The rows whose votes are counted together: few enough for the votes to stay in the cache.
const BLOCK: usize = 4096;
/// The most rows on which a tree's columns are shuffled. More would add time, but no precision
/// that the mean over trees does not already give.
const MOST_SHUFFLED_ROWS: usize = 1000;

/// What the trees say about rows that they did not see.
pub(super) struct OutOfBag {
    /// For each training row, the class index or value; `None` if every tree saw the row.
    pub answers: Vec<Option<f32>>,
    /// The share of wrong classes, or the mean squared error, after each number of trees.
    pub curve: Vec<(u64, f64)>,
}

/// The answers so far for one row.
#[derive(Clone, Copy, Default)]
struct Votes {
    trees: u32,
    sum: f64,
    answer: f32,
    loss: f64,
}

fn cell(data: &Dataset, row: u32, column: u16) -> f32 {
    data.columns[usize::from(column)].values[row as usize]
}

/// Lets each row be answered by the trees that did not see it.
pub(super) fn test(members: &[Member], training: Training<'_>) -> OutOfBag {
    let blocks = training.rows.par_chunks(BLOCK).enumerate();
    let blocks: Vec<_> =
        blocks.map(|(at, rows)| test_block(members, training.data, at * BLOCK, rows)).collect();
    let point = |tree: usize| {
        let sums = blocks.iter().map(|(_, sums)| sums[tree]);
        let (loss, rows) = sums.fold((0.0, 0), |all, block| (all.0 + block.0, all.1 + block.1));
        (rows > 0).then(|| (tree as u64 + 1, loss / rows as f64))
    };
    let curve = (0..members.len()).filter_map(point).collect();
    OutOfBag { answers: blocks.into_iter().flat_map(|(answers, _)| answers).collect(), curve }
}

/// The answers for the training rows from position `start` and, after each tree, the sum of their
/// losses and the number of them that have an answer.
fn test_block(
    members: &[Member],
    data: &Dataset,
    start: usize,
    rows: &[u32],
) -> (Vec<Option<f32>>, Vec<(f64, usize)>) {
    let classes = data.classes().len();
    let mut votes = vec![0_u16; rows.len() * classes];
    let mut totals = vec![Votes::default(); rows.len()];
    let mut sums = Vec::with_capacity(members.len());
    for member in members {
        for at in (0..rows.len()).filter(|at| member.left_out(start + at)) {
            let answer = member.answer(|column| cell(data, rows[at], column));
            let total = &mut totals[at];
            total.trees += 1;
            if data.task() == Supervised::Regress {
                total.sum += f64::from(answer);
                total.answer = (total.sum / f64::from(total.trees)) as f32;
            } else {
                let votes = &mut votes[at * classes..][..classes];
                let (class, leader) = (answer as usize, total.answer as usize);
                votes[class] += 1;
                // As on the device, a tie goes to the lower class.
                if (votes[class], leader) > (votes[leader], class) {
                    total.answer = answer;
                }
            }
            total.loss = super::loss(&data.target, rows[at], total.answer);
        }
        let answered = totals.iter().filter(|total| total.trees > 0).count();
        sums.push((totals.iter().map(|total| total.loss).sum(), answered));
    }
    (totals.iter().map(|total| (total.trees > 0).then_some(total.answer)).collect(), sums)
}

/// For each column, how far a tree's out-of-bag accuracy or R² falls, on average, when that
/// column is shuffled among the rows.
pub(super) fn permutation_importance(members: &[Member], training: Training<'_>) -> Vec<f64> {
    let Training { data, rows, seed, .. } = training;
    let unit = match &data.target {
        Target::Classes { .. } => 1.0,
        Target::Values(values) => {
            let values = || rows.iter().map(|&row| f64::from(values[row as usize]));
            let mean = values().sum::<f64>() / rows.len() as f64;
            let variance = values().map(|value| (value - mean).powi(2)).sum::<f64>();
            (variance / rows.len() as f64).max(f64::MIN_POSITIVE)
        }
    };
    let mut importance = vec![0.0; data.columns.len()];
    // In batches, so that memory does not grow with trees times columns.
    for (batch, trees) in members.chunks(256).enumerate() {
        let rises = trees.par_iter().enumerate().map(|(at, member)| {
            let random = Random::seed_from_u64(!seed ^ (batch * 256 + at) as u64);
            loss_when_shuffled(member, training, random)
        });
        for rises in rises.collect::<Vec<_>>() {
            for (total, rise) in importance.iter_mut().zip(rises) {
                *total += rise / unit / members.len() as f64;
            }
        }
    }
    importance
}

/// For each column, the rise in one tree's mean loss.
fn loss_when_shuffled(member: &Member, training: Training<'_>, mut random: Random) -> Vec<f64> {
    let data = training.data;
    let unseen = training.rows.iter().enumerate().filter(|&(at, _)| member.left_out(at));
    let mut unseen: Vec<u32> = unseen.map(|(_, &row)| row).collect();
    let rows = &*unseen.partial_shuffle(&mut random, MOST_SHUFFLED_ROWS).0;
    let mut rises = vec![0.0; data.columns.len()];
    // The rows are in random order, so each takes its shuffled values from the next.
    for (&row, &donor) in rows.iter().zip(rows.iter().cycle().skip(1)) {
        // Only a column that is tested on the way to the leaf can change the answer.
        let tested = RefCell::new(Vec::new());
        let answer = member.answer(|column| {
            tested.borrow_mut().push(column);
            cell(data, row, column)
        });
        let mut tested = tested.into_inner();
        tested.sort_unstable();
        tested.dedup();
        let loss = super::loss(&data.target, row, answer);
        for shuffled in tested {
            let source = |column| if column == shuffled { donor } else { row };
            let answer = member.answer(|column| cell(data, source(column), column));
            let rise = super::loss(&data.target, row, answer) - loss;
            rises[usize::from(shuffled)] += rise / rows.len() as f64;
        }
    }
    rises
}
