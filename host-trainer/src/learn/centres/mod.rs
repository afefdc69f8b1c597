//! Learns where normal rows lie: clusters, each with its own spread along each key.
//!
//! k-means places the centres. A distance is then twice the negative log likelihood under the
//! nearest cluster's normal distribution, so distances from different fits can be compared.

mod dimensions;
mod kmeans;
mod ranking;
mod size;

use arbusto_model::Goal;
use arbusto_model::record::Coordinate;
use arbusto_model::schema::Centres;
use arbusto_model::spec::{Clusters, Head, Output, Spec};

pub use self::dimensions::{Dimension, dimensions};
use self::kmeans::{Cluster, Points};
pub use self::ranking::{by_classes, by_kind};
pub use self::size::{Size, Wanted, placeholder};
use crate::dataset::Dataset;
use crate::error::Result;

/// A centre stands for at least about this many rows, or its spreads would be mostly chance.
pub const ROWS_A_CENTRE: usize = 16;

/// A cluster's variance starts from this many rows that have the mean variance of all clusters,
/// and gets this share of that mean on top. Larger values ranked held-out classes slightly worse.
const PRIOR_ROWS: f64 = 5.0;
const SHARED_VARIANCE: f64 = 0.05;

/// How to fit clusters to rows of one data set.
#[derive(Clone, Copy)]
pub struct Clustering<'a> {
    pub data: &'a Dataset,
    pub dimensions: &'a [Dimension],
    /// The most centres.
    pub centres: usize,
    /// A cluster with a smaller share of the rows gets no centre.
    pub least_share: f64,
    /// No spread is below this share of the spread of all rows.
    pub tolerance: f64,
    pub seed: u64,
}

impl Clustering<'_> {
    /// The clusters of `rows`, of which there is at least one.
    pub fn fit(&self, rows: &[u32]) -> Clusters {
        let points = Points::new(self.data, self.dimensions, rows);
        let mut found = points.clusters(self.centres, self.seed);
        // A row is most likely to be near a large cluster, and the device then gives up the others early.
        found.sort_by_key(|cluster| std::cmp::Reverse(cluster.rows));
        let fewest = ((self.least_share * rows.len() as f64) as usize).min(found[0].rows);
        found.retain(|cluster| cluster.rows >= fewest);

        let pooled =
            Vec::from_iter((0..self.dimensions.len()).map(|at| pooled_variance(&found, at)));
        let keys = self.dimensions.iter().map(|dimension| dimension.key).collect();
        let mut clusters = Clusters { keys, coordinates: Vec::new(), bias: Vec::new() };
        for cluster in &found {
            let row =
                (0..pooled.len()).map(|at| self.coordinate(cluster, at, pooled[at], rows.len()));
            let row = Vec::from_iter(row);
            clusters.bias.push(log_determinant(&row));
            clusters.coordinates.extend(row);
        }
        clusters
    }

    /// Where `cluster` lies along the dimension `at`, in a fit to `rows` rows.
    fn coordinate(&self, cluster: &Cluster, at: usize, pooled: f64, rows: usize) -> Coordinate {
        let (Dimension { spread, least_spread, .. }, own) =
            (self.dimensions[at], cluster.along[at]);
        let variance = (own.squares() + PRIOR_ROWS * pooled) / (own.count + PRIOR_ROWS)
            + SHARED_VARIANCE * pooled;
        // A handful of rows can agree by chance.
        let least = least_spread.max(spread * self.tolerance.max((rows as f64).recip()));
        let weight = f64::from(Coordinate::UNIT_WEIGHT) / (variance + least * least).sqrt();
        let position = own.mean().round() as i16;
        let error = |it: &Coordinate| (f64::from(it.weight()) / weight).ln().abs();
        let choices = Coordinate::PRECISIONS.map(|precision| Coordinate { position, precision });
        choices.min_by(|a, b| error(a).total_cmp(&error(b))).expect("there are precisions")
    }
}

/// The mean variance within `clusters` along one dimension.
fn pooled_variance(clusters: &[Cluster], at: usize) -> f64 {
    let along = || clusters.iter().map(|cluster| cluster.along[at]);
    along().map(|it| it.squares()).sum::<f64>() / along().map(|it| it.count).sum::<f64>().max(1.0)
}

/// The logarithm of the product of a centre's variances, from that of the narrowest possible one.
fn log_determinant(row: &[Coordinate]) -> u32 {
    let narrowest = Coordinate { position: 0, precision: *Coordinate::PRECISIONS.end() }.weight();
    let logarithms = row.iter().map(|it| (f64::from(narrowest) / f64::from(it.weight())).ln());
    (2.0 * f64::from(Centres::UNIT) * logarithms.sum::<f64>()).round() as u32
}

/// The device's bytes for an anomaly detector of rows like those of `data`.
pub fn detector(data: &Dataset, clusters: Clusters, threshold: i32) -> Result<Vec<u8>> {
    let (input, columns) = (data.input, data.columns.len() as u16);
    let (missing, window) = (data.reserved_values(), data.window.clone());
    let (head, output) = (Head::Centres(clusters), Output::Anomaly { threshold });
    Ok(Spec { input, columns, missing, window, head, output }.encode(Goal::Flash)?)
}
