//! k-means, started by k-means++, on keys that are divided by their spread.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::dimensions::Dimension;
use crate::dataset::Dataset;
use crate::learn::moments::Moments;

/// Later rounds move the centres too little to change a score.
const MOST_ROUNDS: usize = 15;

/// The rows that are nearest to one centre.
#[derive(Clone, Debug)]
pub struct Cluster {
    pub rows: usize,
    /// Their keys along each dimension.
    pub along: Vec<Moments>,
}

/// The keys of some rows.
pub struct Points {
    /// A row after another. NaN is a gap.
    keys: Vec<f32>,
    /// For each dimension, what a difference of keys is multiplied by.
    scales: Vec<f32>,
}

impl Points {
    /// There must be a dimension and a row.
    pub fn new(data: &Dataset, dimensions: &[Dimension], rows: &[u32]) -> Self {
        let point = |&row: &u32| {
            let value = move |column: u16| data.columns[usize::from(column)].values[row as usize];
            dimensions.iter().map(move |it| it.position(value(it.key.column)))
        };
        let scale = |it: &Dimension| {
            if it.spread > 0.0 { it.spread.max(it.least_spread).recip() } else { 0.0 }
        };
        let scales = dimensions.iter().map(|it| scale(it) as f32).collect();
        Self { keys: rows.iter().flat_map(point).collect(), scales }
    }

    /// At most `count` clusters, none of them empty.
    pub fn clusters(&self, count: usize, seed: u64) -> Vec<Cluster> {
        let (mut homes, mut rounds) = (self.seed(count, seed), 0);
        loop {
            let clusters = self.gather(&homes, count);
            let centre = |it: &Cluster| Vec::from_iter(it.along.iter().map(|it| it.mean() as f32));
            let centres = Vec::from_iter(clusters.iter().map(centre));
            let points = self.keys.par_chunks_exact(self.scales.len()).with_min_len(256);
            let moved: Vec<usize> = points.map(|point| self.nearest(point, &centres)).collect();
            rounds += 1;
            if moved == homes || rounds == MOST_ROUNDS {
                return clusters;
            }
            homes = moved;
        }
    }

    fn points(&self) -> std::slice::ChunksExact<'_, f32> {
        self.keys.chunks_exact(self.scales.len())
    }

    /// Draws each centre from the points, in proportion to their distance from the earlier ones.
    /// Gives the nearest centre of each point.
    fn seed(&self, count: usize, seed: u64) -> Vec<usize> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut nearest = vec![(f32::MAX, 0); self.points().len()];
        for index in 0..count {
            let total: f64 = nearest.iter().map(|&(distance, _)| f64::from(distance)).sum();
            let mut rest = total * random.random::<f64>();
            let is_drawn = |&(distance, _): &(f32, usize)| {
                rest -= f64::from(distance);
                rest < 0.0
            };
            let drawn = nearest.iter().position(is_drawn).and_then(|at| self.points().nth(at));
            let Some(centre) = drawn else { break };
            // A centre with gaps would be near every point.
            let centre =
                Vec::from_iter(centre.iter().map(|&key| if key.is_nan() { 0.0 } else { key }));
            for (point, best) in self.points().zip(&mut nearest) {
                let distance = self.distance(point, &centre);
                if distance < best.0 {
                    *best = (distance, index);
                }
            }
        }
        nearest.into_iter().map(|(_, home)| home).collect()
    }

    fn gather(&self, homes: &[usize], count: usize) -> Vec<Cluster> {
        let empty = Cluster { rows: 0, along: vec![Moments::default(); self.scales.len()] };
        let mut clusters = vec![empty; count];
        for (point, &home) in self.points().zip(homes) {
            clusters[home].rows += 1;
            clusters[home].along.iter_mut().zip(point).for_each(|(along, &key)| along.add(key));
        }
        clusters.retain(|cluster| cluster.rows > 0);
        clusters
    }

    fn nearest(&self, point: &[f32], centres: &[Vec<f32>]) -> usize {
        let distances = centres.iter().map(|centre| self.distance(point, centre)).enumerate();
        distances.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(home, _)| home)
    }

    fn distance(&self, point: &[f32], centre: &[f32]) -> f32 {
        let gaps =
            point.iter().zip(centre).zip(&self.scales).map(|((a, b), scale)| (a - b) * scale);
        // `max` makes the NaN of a gap 0.
        gaps.map(|gap| (gap * gap).max(0.0)).sum()
    }
}
