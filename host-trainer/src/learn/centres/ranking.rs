//! The order in which columns are worth watching, where a budget cannot pay for all.

use arbusto_model::window::{Feature, Statistic};

use crate::dataset::Dataset;
use crate::learn::moments::Moments;

/// The samples of a longer window would take over half the RAM of the smallest board.
const LONGEST_KEPT: u16 = 4096;
/// The merit of a column that says nothing of the classes. It still shows other units or noise.
const LEAST_MERIT: f64 = 0.1;
/// The columns of highest merit that are compared with one another.
const MOST_COMPARED: usize = 256;
/// About how many rows show how alike two columns are.
const COMPARED_ROWS: usize = 2000;

/// The sets of columns that a model without labels may watch, the best first.
///
/// A window's features come kind by kind, the cheapest first, so that every axis is watched before
/// any is watched twice. A spectrum alone sees no level, but needs no RAM for the samples.
pub fn by_kind(data: &Dataset) -> Vec<Vec<usize>> {
    let mut all = Vec::from_iter(0..data.columns.len());
    let Some(plan) = &data.window else { return vec![all] };
    let features = Vec::from_iter(plan.features());
    all.sort_by_key(|&column| match features[column] {
        Feature::Statistic(at, _) | Feature::Band(at, _) if at >= plan.axes.len() => (7, 0),
        Feature::Statistic(_, Statistic::Difference) => (0, 0),
        Feature::Statistic(_, Statistic::Mean) => (1, 0),
        Feature::Statistic(_, Statistic::Deviation) => (2, 0),
        Feature::Band(_, octave) => (3, octave.into()),
        Feature::Statistic(..) => (4, 0),
        Feature::Spectral(_, _, band) => (5, band),
        Feature::Correlation(..) | Feature::Shape(..) | Feature::Unused => (6, 0),
    });
    let is_spectral = |&column: &usize| matches!(features[column], Feature::Spectral(..));
    let spectral = Vec::from_iter(all.iter().copied().filter(is_spectral));
    match plan.length {
        _ if spectral.is_empty() => vec![all],
        ..=LONGEST_KEPT => vec![all, spectral],
        _ => vec![spectral],
    }
}

/// The columns in which the `classes` of rows are tightest, each as unlike the earlier ones as it
/// can be. A class that training never saw is most likely to differ in those.
pub fn by_classes(data: &Dataset, classes: &[Vec<u32>]) -> Vec<usize> {
    let mut merits = Vec::from_iter(data.columns.iter().map(|it| merit(&it.values, classes)));
    // An extreme is one sample, so it changes with where the samples fall in a fast movement. In one
    // recording that can be the same in every window, and in the next it is not.
    for (merit, feature) in merits.iter_mut().zip(data.window.iter().flat_map(|it| it.features())) {
        if matches!(feature, Feature::Statistic(_, Statistic::Minimum | Statistic::Maximum)) {
            *merit = 0.0;
        }
    }
    let mut order = Vec::from_iter(0..merits.len());
    order.sort_by(|&a, &b| merits[b].total_cmp(&merits[a]));
    let rest = order.split_off(order.len().min(MOST_COMPARED));

    let rows = classes.concat();
    let rows = Vec::from_iter(rows.iter().copied().step_by(rows.len().div_ceil(COMPARED_ROWS)));
    // Each column, its values, and the greatest share of its variance that a chosen one explains.
    let candidate = |column: usize| (column, normalised(&data.columns[column].values, &rows), 0.0);
    let (mut open, mut chosen) = (Vec::from_iter(order.into_iter().map(candidate)), Vec::new());
    let gain =
        |(column, _, explained): &(usize, Vec<f64>, f64)| merits[*column] * (1.0 - explained);
    while let Some(best) =
        (0..open.len()).rev().max_by(|&a, &b| gain(&open[a]).total_cmp(&gain(&open[b])))
    {
        let (column, values, _) = open.remove(best);
        for (_, other, explained) in &mut open {
            let correlation: f64 = values.iter().zip(other).map(|(a, b)| a * *b).sum();
            *explained = correlation.powi(2).max(*explained);
        }
        chosen.push(column);
    }
    with_every_axis(data, [chosen, rest].concat())
}

/// Moves the finest band of each axis of a window to just behind the first of the `ranked` columns.
/// A band is a logarithm, so it shows a dead axis even if that hardly moves in any class.
fn with_every_axis(data: &Dataset, mut ranked: Vec<usize>) -> Vec<usize> {
    if let (Some(plan), [_, rest @ ..]) = (&data.window, &mut ranked[..]) {
        let features = Vec::from_iter(plan.features());
        let is_finest = |it| matches!(features[it], Feature::Band(at, 0) if at < plan.axes.len());
        rest.sort_by_key(|&column| !is_finest(column));
    }
    ranked
}

fn moments<'a>(values: &[f32], rows: impl IntoIterator<Item = &'a u32>) -> Moments {
    Moments::of(rows.into_iter().map(|&row| values[row as usize]))
}

/// The logarithm of a column's variance over its variance within classes. It is 0 for a constant.
fn merit(values: &[f32], classes: &[Vec<u32>]) -> f64 {
    let total = moments(values, classes.iter().flatten()).squares();
    let within: f64 = classes.iter().map(|rows| moments(values, rows).squares()).sum();
    // Beyond a ratio of 100 a guard's tolerance, and not the classes, sets the spread.
    if total > 0.0 { LEAST_MERIT + (total / within).clamp(1.0, 100.0).ln() } else { 0.0 }
}

/// The values in `rows` less their mean, as a vector of length 1. A gap is 0.
fn normalised(values: &[f32], rows: &[u32]) -> Vec<f64> {
    let moments = moments(values, rows);
    let (mean, length) = (moments.mean(), moments.squares().sqrt());
    let scaled = rows.iter().map(|&row| (f64::from(values[row as usize]) - mean) / length);
    scaled.map(|value| if value.is_finite() { value } else { 0.0 }).collect()
}
