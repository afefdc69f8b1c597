//! Thins out the rows of a large table, so that trying many models on it stays quick.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;

use super::options::ClassWeight;
use crate::dataset::{Dataset, Target};

/// At most about `most` of `rows`, and the weight of each class among them. Rare classes keep all
/// their rows, and the others weigh more.
pub fn stratified(
    data: &Dataset,
    rows: &[u32],
    most: usize,
    weight: ClassWeight,
    seed: u64,
) -> (Vec<u32>, Option<Vec<f64>>) {
    let (Target::Classes { names, labels }, true) = (&data.target, rows.len() > most) else {
        return (thin(rows, most, seed), weight.of(data, rows));
    };
    let mut classes = vec![Vec::new(); names.len()];
    rows.iter().for_each(|&row| classes[usize::from(labels[row as usize])].push(row));
    let kept = |cap: usize| classes.iter().map(|rows| rows.len().min(cap)).sum::<usize>();
    let caps: Vec<usize> = (1..=most).collect();
    let cap = caps.partition_point(|&cap| kept(cap) <= most).max(1);

    let mut rows: Vec<u32> = classes.iter().flat_map(|rows| thin(rows, cap, seed)).collect();
    rows.sort_unstable();
    let stands_for = |rows: &Vec<u32>| (rows.len() as f64 / cap as f64).max(1.0);
    let least = classes.iter().map(stands_for).fold(f64::INFINITY, f64::min);
    let weights = classes.iter().map(|rows| stands_for(rows) / least).collect();
    let class_weights = weight.of(data, &rows).or(Some(weights));
    (rows, class_weights)
}

/// At most `most` of `rows`, drawn at random, ascending.
pub fn thin(rows: &[u32], most: usize, seed: u64) -> Vec<u32> {
    if rows.len() <= most {
        return rows.to_vec();
    }
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut kept: Vec<u32> = rows.sample(&mut random, most).copied().collect();
    kept.sort_unstable();
    kept
}
