//! The tables of centres, for an anomaly detector or for a guard.

use alloc::vec::Vec;

use super::envelope::{Result, require, table};
use crate::error::SpecError;
use crate::model::Model;
use crate::record::{Coordinate, NarrowKey};
use crate::schema::{Centres, Guard, Optional, Parts, Scorer};
use crate::spec::{Clusters, Spec};
use crate::window::{Plan, Tables};

pub(super) fn detector(spec: &Spec, clusters: &Clusters) -> Result<Vec<u8>> {
    clusters
        .with_tables(spec.columns, |guard| spec.seal(Scorer { outputs: 2, ..guard.scorer() }, None))
}

impl Clusters {
    /// Writes the device section of `model` with these clusters as its guard, which refuses a row
    /// whose distance is above `threshold`.
    ///
    /// A model with a window needs the `plan` that it was written from, to compute the guard's
    /// features too.
    pub fn guard(&self, model: &Model<'_>, plan: Option<&Plan>, threshold: i32) -> Result<Vec<u8>> {
        let spec = Spec::decode(model)?;
        let reads = spec.head.reads(spec.columns);
        let is_key = |place| self.keys.iter().any(|key| usize::from(key.column) == place);
        let is_read = |place| reads.get(place) == Some(&true) || is_key(place);
        require(plan.is_some() == spec.window.is_some(), "a plan goes with a window")?;
        let tables = plan.map(|plan| plan.tables(is_read)).transpose()?;
        self.with_tables(spec.columns, |guard| {
            let mut optional: Optional<'_> = model.parts().optional;
            optional.guard = Some(Guard { threshold, ..guard });
            let window = tables.as_ref().map(Tables::window);
            let parts = Parts { window, optional, ..*model.parts() };
            Model::new(parts).map_err(SpecError::Refused)?;
            parts.to_bytes()
        })
    }

    /// Lends the tables, for rows of this many `columns`, as a guard without a threshold.
    fn with_tables<T>(&self, columns: u16, then: impl FnOnce(Guard<'_>) -> Result<T>) -> Result<T> {
        let is_stored =
            |key: &NarrowKey| key.column < columns && NarrowKey::OFFSETS.contains(&key.offset);
        require(self.keys.iter().all(is_stored), "a key's column or offset is out of range")?;
        let is_stored = |it: &Coordinate| {
            Coordinate::POSITIONS.contains(&it.position)
                && Coordinate::PRECISIONS.contains(&it.precision)
        };
        require(self.coordinates.iter().all(is_stored), "a coordinate is out of range")?;
        let centres = Centres {
            coordinates: &table(&self.coordinates, |coordinate| coordinate.write()),
            bias: &table(&self.bias, u32::to_le_bytes),
        };
        then(Guard { keys: &table(&self.keys, |key| key.write()), centres, threshold: 0 })
    }
}
