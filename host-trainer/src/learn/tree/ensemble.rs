//! Bagging, forests and extra trees: independent trees that vote or are averaged.

use std::sync::atomic::{AtomicUsize, Ordering};

use arbusto_model::Probability;
use arbusto_model::spec::{Head, Tree};
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::mean::{mean_of, with_values};
use super::options::{DEFAULT_TREES, Kind, TreeOptions};
use super::sample::WeightedRow;
use super::{Grower, Growth, Random, Ranked, TreeTarget};
use crate::dataset::Supervised;
use crate::error::{Error, Result};
use crate::learn::{Fit, Training};
use crate::memory;

/// The most splits in all the trees of an ensemble: over a gigabyte as a model file.
pub const MAX_SPLITS: usize = 100_000_000;

/// The bytes that a split takes while the trees are being encoded.
const SPLIT_MEMORY: u64 = 70;

/// One tree of an ensemble.
pub(super) struct Member {
    pub tree: Tree,
    /// For regression, the value of each leaf. Otherwise none, and a leaf is its class.
    pub values: Vec<f32>,
    /// A bit for each training row, set if the tree never saw it; empty unless asked for.
    left_out: Vec<u64>,
    /// The impurity that each column removed, in columns that removed any.
    gains: Vec<(usize, f64)>,
}

impl Member {
    /// The class index or value for the row whose columns `value` gives.
    pub fn answer(&self, value: impl Fn(u16) -> f32) -> f32 {
        let leaf = self.tree.walk(value);
        self.values.get(leaf as usize).copied().unwrap_or(leaf as f32)
    }

    /// Whether the training row at this position is out of the tree's bag.
    pub fn left_out(&self, position: usize) -> bool {
        self.left_out[position / 64] >> (position % 64) & 1 == 1
    }
}

/// Grows the trees. Each has a seed of its own, so the threads' timing changes nothing.
pub(super) fn grow(
    training: Training<'_>,
    ranked: &Ranked,
    kind: Kind,
    options: &TreeOptions,
    remember_bags: bool,
) -> Result<Vec<Member>> {
    let Training { data, rows, explain, progress, .. } = training;
    let (growth, target) = (Growth::new(kind, options, data), TreeTarget::of(&data.target));
    let count = options.trees.unwrap_or(DEFAULT_TREES) as usize;
    let mut seeds = Random::seed_from_u64(training.seed);
    let seeds: Vec<u64> = (0..count).map(|_| seeds.random()).collect();
    let samples: Vec<WeightedRow> = rows.iter().map(|&row| target.sample(row, 1.0, 1.0)).collect();
    if explain {
        progress.start("Growing trees", count as u64);
    }

    let grow_one = |grower: &mut Grower<'_>, draws: &mut Vec<u8>, seed: u64| {
        let mut random = Random::seed_from_u64(seed);
        draws.clear();
        draws.resize(rows.len(), u8::from(!kind.bootstraps()));
        if kind.bootstraps() {
            bootstrap(draws, &mut random);
        }
        let grown = if training.class_weights.is_some() {
            let weight = |row, drawn| training.weight(row) * f32::from(drawn);
            let rows = rows.iter().zip(&*draws).map(|(&row, &drawn)| (row, weight(row, drawn)));
            grower.grow(target, rows, &growth, random.random())
        } else {
            grower.grow_samples(target, in_bag(&samples, draws), 1.0, &growth, random.random())
        };
        let (tree, values) = match target {
            TreeTarget::Classes { .. } => (grown.to_tree(|_, leaf| leaf.value as u32), Vec::new()),
            _ => with_values(&grown),
        };
        let mut gains = vec![0.0; data.columns.len()];
        grown.add_gains(&mut gains);
        let gains = gains.into_iter().enumerate().filter(|&(_, gain)| gain > 0.0).collect();
        let word = |draws: &[u8]| draws.iter().rfold(0, |bits, &n| bits << 1 | u64::from(n == 0));
        let left_out =
            if remember_bags { draws.chunks(64).map(word).collect() } else { Vec::new() };
        Member { tree, values, left_out, gains }
    };

    // Each worker takes the next tree, so that it keeps its memory and all finish together.
    let next = AtomicUsize::new(0);
    let work = |_| {
        let (mut grower, mut draws, mut members) = (Grower::new(ranked), Vec::new(), Vec::new());
        while let index = next.fetch_add(1, Ordering::Relaxed)
            && index < count
        {
            let member = grow_one(&mut grower, &mut draws, seeds[index]);
            if index == 0 {
                check_size(&member, count).inspect_err(|_| next.store(count, Ordering::Relaxed))?;
            }
            members.push((index, member));
            if explain {
                progress.advance(1);
            }
        }
        Ok(members)
    };
    let workers = (0..rayon::current_num_threads().min(count)).into_par_iter();
    let mut members: Vec<_> =
        workers.map(work).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    members.sort_by_key(|&(index, _)| index);
    Ok(members.into_iter().map(|(_, member)| member).collect())
}

/// Draws as many rows as there are, with replacement, and counts how often each comes up.
fn bootstrap(draws: &mut [u8], random: &mut Random) {
    let rows = draws.len() as u64;
    let mut draw = |bits: u64| {
        let drawn = &mut draws[((bits * rows) >> 32) as usize];
        *drawn = drawn.saturating_add(1);
    };
    for _ in 0..rows / 2 {
        let bits: u64 = random.random();
        draw(bits >> 32);
        draw(bits & u64::from(u32::MAX));
    }
    if rows % 2 == 1 {
        draw(random.random::<u32>().into());
    }
}

/// The samples that were drawn, each weighing as much as it was drawn.
fn in_bag(samples: &[WeightedRow], draws: &[u8]) -> Vec<WeightedRow> {
    let mut bag =
        vec![WeightedRow::default(); draws.iter().filter(|&&drawn| drawn > 0).count() + 1];
    let mut kept = 0;
    // A random third is left out, which a branch could not predict.
    for (sample, &drawn) in samples.iter().zip(draws) {
        bag[kept] = WeightedRow { weight: drawn.into(), ..*sample };
        kept += usize::from(drawn > 0);
    }
    bag.truncate(kept);
    bag
}

/// Refuses an ensemble of `count` trees like its first one, if that would exhaust memory.
fn check_size(first: &Member, count: usize) -> Result<()> {
    const ADVICE: &str =
        "use fewer --trees, or limit them with --max-depth, --leaves or --min-leaf";
    let splits = first.tree.splits.len();
    let what = format!("an ensemble of {count} trees of about {splits} splits each");
    match splits.saturating_mul(count) {
        all @ ..=MAX_SPLITS => memory::require(all as u64 * SPLIT_MEMORY, &what, ADVICE),
        _ => Err(Error::Data(format!(
            "{what} would pass the limit of {MAX_SPLITS} splits: {ADVICE}"
        ))),
    }
}

/// The model that the trees make together.
pub(super) fn combine(members: Vec<Member>, training: Training<'_>) -> Fit {
    let mut gains = vec![0.0; training.data.columns.len()];
    for &(column, gain) in members.iter().flat_map(|member| &member.gains) {
        gains[column] += gain;
    }
    let members = members.into_iter();
    let head = match training.data.task() {
        Supervised::Regress => {
            mean_of(members.map(|member| (member.tree, member.values)).collect())
        }
        Supervised::Classify => Head::Vote { trees: members.map(|member| member.tree).collect() },
    };
    let mut fit = Fit::new(head, Probability::Shares);
    fit.findings.impurity_importance = super::shares(gains);
    fit
}
