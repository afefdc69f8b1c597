//! The stage that computes rows of features from a stream of samples.

use std::collections::BTreeMap;

use arbusto_model::InputType;
use arbusto_model::spec::Spec;
use arbusto_model::window::{FeatureKind, ROOTS, Window};
use minijinja::context;

use super::centres::GuardStage;
use super::interface::{Fact, Stage, Table, Templates};
use super::kernel::{Usage, kernels};
use super::keys::c_type;
use crate::ModelFile;
use crate::codegen::{Language, reserved_words, table_text};
use crate::text::first_of;

/// What a C header declares for a window. It takes the constants of the stage's templates.
pub const C_INTERFACE: &str = include_str!("interface.h");

// Collecting the samples.
kernels! {
    /// An item is a sample.
    PUSHES: flash 154, stack 260, once 76, each 44;
    /// An item is a sample of three `i16`, for which the firmware has a shorter way.
    THREE_AXES: flash 0, stack 0, once 2, each 26;
    /// An item is a value that is stored, as in the next two.
    UNSCALED: flash 33, stack 0, once 256, each 26;
    SCALED_INTEGERS: flash 122, stack 16, once 0, each 102;
    SCALED_FLOATS: flash 196, stack 16, once 0, each 117;
    /// An item is one comparison with a value that means "missing".
    RESERVED: flash 97, stack 0, once 0, each 14;
}

// Computing the features. An item is a record, or a sample that a record goes through.
kernels! {
    RECORDS: flash 63, stack 0, once 0, each 0;
    MAGNITUDE: flash 509, stack 0, once 0, each 54;
    MAGNITUDE_SAMPLES: flash 0, stack 0, once 0, each 98;
    LEVEL: flash 627, stack 0, once 0, each 226;
    LEVEL_SAMPLES: flash 0, stack 0, once 0, each 18;
    SPREAD: flash 557, stack 0, once 101, each 457;
    SPREAD_SAMPLES: flash 0, stack 0, once 0, each 16;
    CORRELATION: flash 394, stack 0, once 0, each 544;
    CORRELATION_SAMPLES: flash 0, stack 0, once 0, each 16;
    BAND: flash 271, stack 0, once 35, each 150;
    BAND_SAMPLES: flash 0, stack 0, once 0, each 7;
    /// An item is a block of a band's samples.
    BAND_BLOCKS: flash 0, stack 0, once 0, each 36;
}

impl Stage for Window<'_> {
    fn tables(&self) -> Vec<Table<'_>> {
        let Self { scales, missing, kept, records, .. } = *self;
        vec![("scales", scales), ("missing", missing), ("kept", kept), ("records", records)]
    }

    /// Counts the pushes of a whole window, or of a hop if that is longer.
    fn count_kernels(&self, usage: &mut Usage) {
        let (length, pushes) = (self.length.into(), self.length.max(self.hop).into());
        let values = pushes * self.kept.len();
        usage.memory_bytes += 2 * self.state_len() as u64;
        usage.add(PUSHES, pushes);
        if self.records.is_empty() {
            return;
        }
        match self.input {
            _ if self.takes_counts() => usage.add(THREE_AXES, pushes),
            _ if self.scales.is_empty() => usage.add(UNSCALED, values),
            InputType::U8 | InputType::I16 => usage.add(SCALED_INTEGERS, values),
            InputType::F32 => usage.add(SCALED_FLOATS, values),
        }
        usage.add_if(!self.missing.is_empty(), RESERVED, values * self.missing.len() / 4);
        for record in self.feature_records() {
            let (kernel, samples) = match record.kind {
                FeatureKind::Magnitude => (MAGNITUDE, MAGNITUDE_SAMPLES),
                FeatureKind::Level => (LEVEL, LEVEL_SAMPLES),
                FeatureKind::Spread => (SPREAD, SPREAD_SAMPLES),
                FeatureKind::Correlation => (CORRELATION, CORRELATION_SAMPLES),
                FeatureKind::Band => {
                    usage.add(BAND_BLOCKS, length >> record.parameter);
                    (BAND, BAND_SAMPLES)
                }
            };
            usage.add(RECORDS, 1);
            usage.add(kernel, 1);
            usage.add(samples, length);
        }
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
    let mut reads = spec.head.reads(spec.columns);
    let guard = file.model().parts().optional.guard;
    guard.iter().flat_map(GuardStage::columns).for_each(|column| reads[column] = true);
    let features = file.features().into_iter().zip(reads);
    features.filter_map(|(feature, read)| read.then_some(feature.name)).collect()
}
