//! The optional stage that makes the answer "unknown" for a row unlike the training data.

use std::collections::BTreeSet;

use arbusto_model::InputType;
use arbusto_model::record::NarrowKey;
use arbusto_model::schema::{Guard, Parts};
use minijinja::context;

use crate::ModelFile;
use crate::stage::interface::{Fact, Stage, Table, Templates};
use crate::stage::kernel::{Usage, kernels};
use crate::text::{counted, first_of};

// Compilers give the guard its own copy of the code for keys.
kernels! {
    /// An item is a key.
    INTEGER_KEYS: flash 0, stack 0, once 58, each 67;
    /// An item is a key.
    FLOAT_KEYS: flash 52, stack 0, once 0, each 98;
    /// An item is one comparison with a value that means "missing".
    RESERVED: flash 0, stack 0, once 0, each 41;
    /// An item is a coordinate.
    COORDINATES: flash 0, stack 0, once 0, each 47;
    /// An item is a centre.
    CENTRES: flash 380, stack 56, once 34, each 29;
}

/// The guard of a model.
pub struct GuardStage<'a> {
    pub parts: &'a Parts<'a>,
    pub guard: &'a Guard<'a>,
}

impl Stage for GuardStage<'_> {
    fn tables(&self) -> Vec<Table<'_>> {
        let Guard { keys, centres, .. } = *self.guard;
        vec![("keys", keys), ("coordinates", centres.coordinates), ("bias", centres.bias)]
    }

    fn count_kernels(&self, usage: &mut Usage) {
        let (keys, centres) = (self.guard.scorer().keys.count(0), self.guard.centres.count());
        let Parts { input, missing, .. } = *self.parts;
        usage.add(if input == InputType::F32 { FLOAT_KEYS } else { INTEGER_KEYS }, keys);
        usage.add_if(!missing.is_empty(), RESERVED, keys * missing.len() / 4);
        usage.table_bytes += missing.len() as u64;
        usage.add(COORDINATES, centres * keys);
        usage.add(CENTRES, centres);
    }

    /// In C it calls the twins of its scorer, which the export writes as it does the others.
    fn templates(&self) -> Templates {
        Templates {
            c: include_str!("guard.h"),
            rust: include_str!("guard.rs.jinja"),
            constants: context! { threshold => self.guard.threshold },
        }
    }
}

impl GuardStage<'_> {
    /// The columns that it reads, ascending.
    pub fn columns(guard: &Guard<'_>) -> BTreeSet<usize> {
        guard.keys.as_chunks().0.iter().map(|key| NarrowKey::read(key).column.into()).collect()
    }
}

/// What the guard of a model looks at, if it has one.
pub fn guard_facts(file: &ModelFile) -> Vec<Fact> {
    let Some(guard) = file.model().parts().optional.guard else { return vec![] };
    let features = file.features();
    let names = GuardStage::columns(&guard).into_iter().map(|at| features[at].name.clone());
    let clusters = counted(guard.centres.count() as u64, "cluster");
    let names = first_of(&Vec::from_iter(names));
    vec![("guard", format!("unknown if far from {clusters} of training data in {names}"))]
}
