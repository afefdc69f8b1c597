//! The stage that turns the answers for a stream's windows into events.

use arbusto_model::event::EventRule;
use minijinja::context;

use super::interface::{Fact, Stage, Table, Templates};
use super::kernel::{Usage, kernels};
use crate::ModelFile;
use crate::text::{counted, quoted};

/// What a C header declares for a model of events.
pub const C_INTERFACE: &str = include_str!("interface.h");

/// The bytes of an `EventState`, with the padding that may follow it.
const STATE_BYTES: u64 = 8;

kernels! {
    EVENT_RULE: flash 92, stack 0, once 0, each 0;
}

impl Stage for EventRule {
    fn tables(&self) -> Vec<Table<'_>> {
        vec![]
    }

    fn count_kernels(&self, usage: &mut Usage) {
        usage.memory_bytes += STATE_BYTES;
        usage.add(EVENT_RULE, 0);
    }

    fn templates(&self) -> Templates {
        let Self { background, start, end } = *self;
        Templates {
            c: include_str!("twin.h"),
            rust: include_str!("module.rs.jinja"),
            constants: context! { background, start, end },
        }
    }
}

/// The event rule of a model that has one.
pub fn facts(file: &ModelFile) -> Vec<Fact> {
    let Some(&EventRule { background, start, end }) = file.model().events() else { return vec![] };
    let [start, end] = [start, end].map(|count| counted(count.into(), "window"));
    let background = quoted(&file.about().classes[usize::from(background)]);
    let rule = format!("of any class but {background}, from a lead of {start} to {end} without it");
    vec![("events", rule)]
}
