//! The distance from the nearest centre: the head of an anomaly detector, and a model's guard.

mod guard;

use arbusto_model::schema::{Centres, Parts};
use arbusto_model::spec::Clusters;
use minijinja::context;

use super::interface::{DecodedHead, Description, Stage, Table, Templates};
use super::kernel::{Usage, kernels};
use crate::codegen::Code;
use crate::text::counted;
pub use guard::{GuardStage, guard_facts};

kernels! {
    /// An item is a coordinate.
    COORDINATES: flash 0, stack 0, once 0, each 43;
    /// An item is a centre.
    CENTRES: flash 142, stack 76, once 0, each 38;
    /// An item is a key.
    FURTHEST: flash 0, stack 0, once 0, each 40;
}

/// See `EncodedHead::Centres`.
pub struct NearestCentre<'a> {
    pub centres: Centres<'a>,
    pub keys: usize,
}

impl Stage for NearestCentre<'_> {
    fn tables(&self) -> Vec<Table<'_>> {
        vec![("coordinates", self.centres.coordinates), ("bias", self.centres.bias)]
    }

    fn count_kernels(&self, usage: &mut Usage) {
        usage.add(COORDINATES, self.centres.count() * self.keys);
        usage.add(CENTRES, self.centres.count());
        usage.add(FURTHEST, self.keys);
    }

    fn templates(&self) -> Templates {
        Templates {
            c: include_str!("twin.h"),
            rust: "EncodedHead::Centres(Centres { coordinates: {{ own }}COORDINATES, \
                   bias: {{ own }}BIAS })",
            constants: context! { keys => self.keys, centres => self.centres.count() },
        }
    }
}

impl DecodedHead for &Clusters {
    fn describe(&self) -> Description<'_> {
        Description::Parameters(format!(
            "{} in {}",
            counted(self.bias.len() as u64, "cluster"),
            counted(self.keys.len() as u64, "dimension")
        ))
    }

    /// The loop over the tables leaves most centres after a few keys, so code would gain little.
    fn write_score(&self, _: &mut Code, _: &Parts<'_>) {}
}
