//! The stage that computes rows of features from a stream of samples.

mod cost;

use std::collections::BTreeMap;

use arbusto_model::spec::Spec;
use arbusto_model::window::{ROOTS, Window};
use minijinja::context;

use super::interface::{Fact, Stage, Table, Templates};
use super::kernel::Usage;
use super::keys::c_type;
use crate::ModelFile;
use crate::codegen::{Language, reserved_words, table_text};
use crate::text::first_of;

/// What a C header declares for a window. It takes the constants of the stage's templates.
pub const C_INTERFACE: &str = include_str!("interface.h");

impl Stage for Window<'_> {
    fn tables(&self) -> Vec<Table<'_>> {
        let Self { scales, missing, kept, records, .. } = *self;
        vec![("scales", scales), ("missing", missing), ("kept", kept), ("records", records)]
    }

    fn count_kernels(&self, usage: &mut Usage) {
        cost::count_kernels(self, usage);
    }

    fn templates(&self) -> Templates {
        let Self { input, length, hop, millihertz, bands, kinds, .. } = *self;
        // The twin has a call for each kind under this name, and fails to render if it lacks one.
        let name = |kind| format!("{kind:?}").to_lowercase();
        let uses: BTreeMap<_, _> =
            self.feature_records().map(|record| (name(record.kind), record.kind as u8)).collect();
        // The templates write the tables themselves, since speed exports have them too.
        let roots = ROOTS.map(u16::to_le_bytes).concat();
        let tables = [self.tables(), vec![("triples", self.triples), ("roots", &roots)]].concat();
        let [c_tables, rust_tables] = [Language::C, Language::Rust].map(|language| {
            BTreeMap::from_iter(tables.iter().map(|&(name, all)| (name, table_text(all, language))))
        });
        let window = context! {
            length, hop, millihertz, bands, kinds, uses, c_tables, rust_tables,
            input => input.name(),
            c_input => c_type(input),
            power_of_two => length.is_power_of_two().then(|| length.ilog2()),
            rings => self.rings(),
            kept => self.kept.len(),
            records => self.feature_records().count(),
            scaled => !self.scales.is_empty(),
            reserved => reserved_words(self.missing),
        };
        Templates {
            c: concat!(include_str!("../keys/values.h"), include_str!("twin.h")),
            rust: include_str!("module.rs.jinja"),
            constants: context! { window },
        }
    }
}

/// The window of a model that has one, and the features that the model reads.
pub fn facts(file: &ModelFile, spec: &Spec) -> Vec<Fact> {
    let Some(window) = file.model().parts().window else { return vec![] };
    let Window { length, hop, features, .. } = window;
    let rate = sample_rate(&window).map_or(String::new(), |rate| format!(" at {rate} Hz"));
    let used = used_features(file, spec);
    vec![
        ("window", format!("{length} samples{rate}, a prediction every {hop}")),
        ("features", format!("{} of {features}: {}", used.len(), first_of(&used))),
        ("state", format!("{} bytes of the RAM below", 2 * window.state_len())),
    ]
}

/// The samples in a second, if training was told.
pub fn sample_rate(window: &Window<'_>) -> Option<f64> {
    (window.millihertz > 0).then(|| f64::from(window.millihertz) / 1000.0)
}

/// The names of the features that the model reads. `spec` is the decoded `file`.
pub fn used_features(file: &ModelFile, spec: &Spec) -> Vec<String> {
    let features = file.features().into_iter().zip(spec.head.reads(spec.columns));
    features.filter_map(|(feature, read)| read.then_some(feature.name)).collect()
}
