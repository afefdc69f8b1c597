//! The fast search for splits against a naive one, at every node of trees on random tables.

use arbusto_model::spec::Test;
use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::{RngExt, SeedableRng};

use super::{Criterion, Grower, Grown, Growth, Ranked, TreeTarget};
use crate::dataset::Column;

/// A table with every kind of column, and a noisy signal in some of them.
struct Table {
    columns: Vec<Column>,
    signal: Vec<f32>,
    /// Like a bootstrap sample: some rows weigh nothing, and some more than one.
    weights: Vec<f32>,
}

impl Table {
    fn new(rows: usize, noise: f32, seed: u64) -> Self {
        let mut random = Random::seed_from_u64(seed);
        let mut draw = |shape: &dyn Fn(f32) -> f32| -> Vec<f32> {
            (0..rows).map(|_| shape(random.random())).collect()
        };
        let sometimes_missing =
            |x: f32, value| if (x * 977.0).fract() < 0.1 { f32::NAN } else { value };
        let values = [
            draw(&|x| x - 0.5),
            draw(&|x| (x * 12.0).floor()),
            draw(&|x| (x.powi(6) * 3000.0).floor()),
            draw(&|x| sometimes_missing(x, x)),
            draw(&|x| sometimes_missing(x, (x * 5.0).floor())),
            draw(&|x| sometimes_missing(x, (x * 4.0).floor())),
            draw(&|_| 7.0),
        ];
        let mut signal = draw(&|x| noise * (x - 0.5));
        for (row, signal) in signal.iter_mut().enumerate() {
            let [smooth, steps, _, gappy, _, category, _] = values.each_ref().map(|v| v[row]);
            *signal +=
                (6.0 * smooth).sin() + steps / 12.0 + gappy.max(0.4) + f32::from(category == 2.0);
        }
        let weights = draw(&|x| (x * 3.5).floor());
        let mut columns = Vec::from(values.map(|values| Column::numeric("x", values)));
        columns[5].info.categories = ["a", "b", "c", "d"].map(String::from).into();
        Self { columns, signal, weights }
    }

    fn labels(&self, classes: usize) -> Vec<u16> {
        let class = |signal: &f32| (signal * classes as f32 / 3.0).rem_euclid(classes as f32);
        self.signal.iter().map(|signal| class(signal) as u16 % classes as u16).collect()
    }

    fn grow(&self, target: TreeTarget<'_>, growth: &Growth) -> Grown {
        let rows = (0..).zip(self.weights.iter().copied());
        Grower::new(&Ranked::new(&self.columns)).grow(target, rows, growth, 1)
    }
}

/// The sums over some rows from which the textbooks' formulas give their total impurity.
#[derive(Clone)]
struct Set<'a> {
    target: TreeTarget<'a>,
    rows: isize,
    weight: f64,
    /// The weight of each class, or the weighted sum of the values.
    sums: Vec<f64>,
}

impl<'a> Set<'a> {
    fn of(target: TreeTarget<'a>, rows: impl Iterator<Item = (u32, f64)>) -> Self {
        let width = if let TreeTarget::Classes { classes, .. } = target { classes } else { 1 };
        let mut set = Self { target, rows: 0, weight: 0.0, sums: vec![0.0; width] };
        rows.for_each(|row| set.add(row, 1));
        set
    }

    fn add(&mut self, (row, weight): (u32, f64), sign: isize) {
        let (index, amount) = match self.target {
            TreeTarget::Classes { labels, .. } => (labels[row as usize], weight),
            TreeTarget::Values(values) => (0, weight * f64::from(values[row as usize])),
        };
        self.rows += sign;
        self.weight += sign as f64 * weight;
        self.sums[usize::from(index)] += sign as f64 * amount;
    }

    /// For values, less the sum of their squares, which no split changes.
    fn impurity(&self, criterion: Criterion) -> f64 {
        let shares = self.sums.iter().map(|sum| sum / self.weight).filter(|&share| share > 0.0);
        match (self.target, criterion) {
            (TreeTarget::Values(_), _) => -self.sums[0].powi(2) / self.weight,
            (_, Criterion::Gini) => self.weight * shares.map(|p| p * (1.0 - p)).sum::<f64>(),
            (_, Criterion::Entropy) => -self.weight * shares.map(|p| p * p.ln()).sum::<f64>(),
            (_, Criterion::Error) => self.weight * (1.0 - shares.fold(0.0, f64::max)),
        }
    }
}

/// The highest gain of any split of `rows` by one column.
fn naive_gain(
    column: &Column,
    rows: &[(u32, f64)],
    target: TreeTarget<'_>,
    growth: &Growth,
) -> f64 {
    let value = |&(row, _): &(u32, f64)| column.values[row as usize];
    let whole = Set::of(target, rows.iter().copied());
    let (missing, mut present): (Vec<_>, Vec<_>) = rows.iter().partition(|row| value(row).is_nan());
    present.sort_by(|a, b| value(a).total_cmp(&value(b)));
    let runs: Vec<_> = present.chunk_by(|a, b| value(a) == value(b)).collect();

    // Each sequence of runs moves to the left, one run at a time.
    let sequences = if column.is_categorical() {
        runs.iter().map(|&run| vec![run]).chain([vec![&missing[..]]]).collect()
    } else {
        vec![[&[&missing[..]], &runs[..]].concat(), runs]
    };
    let mut best = f64::NEG_INFINITY;
    for sequence in sequences {
        let (mut left, mut right) = (Set::of(target, [].into_iter()), whole.clone());
        for run in sequence {
            for &row in run {
                left.add(row, 1);
                right.add(row, -1);
            }
            if left.rows.min(right.rows) >= growth.min_leaf as isize {
                let [whole, left, right] =
                    [&whole, &left, &right].map(|set| set.impurity(growth.criterion));
                best = best.max(whole - left - right);
            }
        }
    }
    best
}

#[track_caller]
fn assert_every_split_is_the_best(table: &Table, target: TreeTarget<'_>, growth: &Growth) {
    let tree = table.grow(target, growth);
    assert!(tree.nodes.len() > 10);
    for (index, node) in tree.nodes.iter().enumerate() {
        let rows: Vec<_> = tree.rows(index).collect();
        let gains = table.columns.iter().map(|column| naive_gain(column, &rows, target, growth));
        let best = gains.fold(f64::NEG_INFINITY, f64::max);
        let Some(fork) = node.fork else {
            assert!(best < 1e-9, "leaf {index} could gain {best}");
            continue;
        };
        let values = &table.columns[usize::from(fork.column)].values;
        let mut gain = Set::of(target, tree.rows(index)).impurity(growth.criterion);
        for (child, is_left) in fork.children().into_iter().zip([true, false]) {
            assert!(tree.rows(child).len() >= growth.min_leaf);
            assert!(
                tree.rows(child).all(|(row, _)| fork.test.holds(values[row as usize]) == is_left)
            );
            gain -= Set::of(target, tree.rows(child)).impurity(growth.criterion);
        }
        assert!((gain - best).abs() <= 1e-6, "node {index} gains {gain}, not {best}");
        assert!((fork.gain - best).abs() <= 1e-7 * node.weight + 1e-6);
    }
}

#[test]
fn a_naive_search_finds_no_better_split_of_classes() {
    let cases = [(2, 1, 1.0), (2, 25, 12.0), (5, 1, 0.2), (5, 3, 3.0), (40, 1, 0.1)];
    for criterion in [Criterion::Gini, Criterion::Entropy, Criterion::Error] {
        for (seed, (classes, min_leaf, noise)) in (0..).zip(cases) {
            let table = Table::new(if classes < 10 { 3000 } else { 600 }, noise, seed);
            let target = TreeTarget::Classes { labels: &table.labels(classes), classes };
            let growth = Growth { criterion, min_leaf, ..Growth::default() };
            assert_every_split_is_the_best(&table, target, &growth);
        }
    }
}

#[test]
fn a_naive_search_finds_no_better_split_of_values() {
    for (seed, (min_leaf, noise)) in (0..).zip([(1, 0.1), (4, 20.0), (60, 2.0)]) {
        let table = Table::new(3000, noise, seed);
        let growth = Growth { min_leaf, ..Growth::default() };
        assert_every_split_is_the_best(&table, TreeTarget::Values(&table.signal), &growth);
    }
}

#[test]
fn a_naive_search_finds_no_better_split_in_a_presorted_subtree() {
    // The largest table starts with histograms.
    for (seed, (rows, min_leaf, noise)) in
        (0..).zip([(6500, 1, 0.1), (900, 4, 20.0), (900, 1, 2.0)])
    {
        let table = Table::new(rows, noise, seed);
        let growth = Growth { min_leaf, random_ties: true, ..Growth::default() };
        assert_every_split_is_the_best(&table, TreeTarget::Values(&table.signal), &growth);
    }
}

#[test]
fn fractional_weights_give_the_best_splits_too() {
    let mut table = Table::new(2000, 1.0, 9);
    table.weights.iter_mut().for_each(|weight| *weight = 0.013 * weight.powi(4));
    let target = TreeTarget::Classes { labels: &table.labels(3), classes: 3 };
    assert_every_split_is_the_best(&table, target, &Growth::default());
}

#[test]
fn a_tie_goes_to_the_first_column_and_then_the_lowest_threshold() {
    // Cutting off either end gains the same. The larger table is searched by histogram.
    for (rows, end) in [(6, 1), (6000, 1001)] {
        let column = Column::numeric("x", (0..rows).map(|row| row as f32).collect());
        let labels: Vec<u16> =
            (0..rows).map(|row| u16::from(row < end || row >= rows - end)).collect();
        let table =
            Table { columns: vec![column; 3], signal: Vec::new(), weights: vec![1.0; rows] };
        let tree =
            table.grow(TreeTarget::Classes { labels: &labels, classes: 2 }, &Growth::default());
        let fork = tree.nodes[0].fork.unwrap();
        assert_eq!(fork.column, 0);
        assert_eq!(fork.test, Test::AtMost { threshold: end as f32 - 0.5, missing_left: false });
    }
}

#[test]
fn best_first_growth_always_takes_the_highest_gain() {
    let table = Table::new(1000, 1.0, 3);
    let target = TreeTarget::Values(&table.signal);
    let growth = Growth { max_splits: Some(12), ..Growth::default() };
    let whole = table.grow(target, &growth);
    assert_eq!(whole.nodes.len(), 25);
    for splits in (0..12).rev() {
        let mut forks = whole.nodes.iter().filter_map(|node| node.fork);
        let last = forks.find(|fork| fork.left == 2 * splits + 1).unwrap();
        let tree =
            table.grow(target, &Growth { max_splits: Some(splits as usize), ..growth.clone() });
        for leaf in (0..tree.nodes.len()).filter(|&node| tree.nodes[node].fork.is_none()) {
            let rows: Vec<_> = tree.rows(leaf).collect();
            let gain = |column| naive_gain(column, &rows, target, &growth);
            assert!(table.columns.iter().all(|column| gain(column) <= last.gain + 1e-6));
        }
    }
}

#[test]
fn a_preference_scales_the_gains_of_its_column() {
    let table = Table::new(3000, 1.0, 4);
    let (target, preference) = (TreeTarget::Values(&table.signal), vec![0.05, 0.0, 3.0, 0.7]);
    let growth = Growth { preference: preference.clone(), max_depth: 5, ..Growth::default() };
    let factor = |column: usize| f64::from(*preference.get(column).unwrap_or(&1.0));
    let tree = table.grow(target, &growth);
    for (index, node) in tree.nodes.iter().enumerate() {
        let Some(fork) = node.fork else { continue };
        let rows: Vec<_> = tree.rows(index).collect();
        let merits = table.columns.iter().enumerate();
        let merits =
            merits.map(|(at, column)| factor(at) * naive_gain(column, &rows, target, &growth));
        let weighted_gain = fork.gain * factor(fork.column.into());
        assert!((merits.fold(0.0, f64::max) - weighted_gain).abs() < 1e-6);
    }
}

#[test]
fn random_thresholds_part_the_rows_as_their_tests_say() {
    let table = Table::new(2000, 1.0, 5);
    let growth = Growth { random_thresholds: true, max_features: 2, ..Growth::default() };
    let tree = table.grow(TreeTarget::Values(&table.signal), &growth);
    for (row, _) in tree.rows(0) {
        let value = |column| table.columns[usize::from(column)].values[row as usize];
        let leaf = tree.path(value).last().unwrap();
        assert_eq!(tree.nodes[leaf].value, table.signal[row as usize]);
    }
}
