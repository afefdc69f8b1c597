//! The stage that computes rows of features from a stream of samples.

mod kernels;

use std::collections::BTreeMap;

use arbusto_model::spec::Spec;
use arbusto_model::window::{COSINES, Extra, Framing, Plan, ROOTS, Spectrum, Window};
use minijinja::{Value, context};

use super::centres::GuardStage;
use super::interface::{Fact, Stage, Table, Templates};
use super::kernel::Usage;
use super::keys::c_type;
use crate::ModelFile;
use crate::codegen::{Language, reserved_words, table_text};
use crate::text::{counted, first_of};

/// What a C header declares for a window. It takes the constants of the stage's templates.
pub const C_INTERFACE: &str = include_str!("interface.h");

impl Stage for Window<'_> {
    fn tables(&self) -> Vec<Table<'_>> {
        let Self { scales, missing, kept, records, .. } = *self;
        vec![("scales", scales), ("missing", missing), ("kept", kept), ("records", records)]
    }

    fn count_kernels(&self, usage: &mut Usage) {
        kernels::count(self, usage);
    }

    fn templates(&self) -> Templates {
        let Self { input, length, hop, millihertz, bands, kinds, .. } = *self;
        // The twin has a call for each kind under this name, and fails to render if it lacks one.
        let name = |kind| format!("{kind:?}").to_lowercase();
        let uses: BTreeMap<_, _> =
            self.feature_records().map(|record| (name(record.kind), record.kind as u8)).collect();
        // The templates write the tables themselves, since speed exports have them too.
        let roots = ROOTS.map(u16::to_le_bytes).concat();
        let shared = [self.tables(), vec![("triples", self.triples)]].concat();
        // The twin has the spectrum's numbers in its code, and not its record.
        let (spectrum, records) = self.spectrum();
        let (spectral, widths) = spectrum.map_or((&[][..], &[][..]), |it| (it.axes, it.widths));
        let own = [
            ("roots", &roots[..]),
            ("spectral", spectral),
            ("widths", widths),
            ("records", records),
        ];
        let text = |tables: &[Table<'_>], language| {
            BTreeMap::from_iter(tables.iter().map(|&(name, all)| (name, table_text(all, language))))
        };
        let rust_tables = text(&shared, Language::Rust);
        let c_tables = text(&[&shared[..], &own].concat(), Language::C);
        let window = context! {
            length, hop, millihertz, bands, kinds, uses, c_tables, rust_tables,
            input => input.name(),
            c_input => c_type(input),
            power_of_two => length.is_power_of_two().then(|| length.ilog2()),
            rings => self.rings(),
            kept => self.kept.len(),
            records => records.len(),
            spectrum => spectrum.map(spectrum_constants),
            scaled => !self.scales.is_empty(),
            reserved => reserved_words(self.missing),
        };
        Templates {
            c: concat!(
                include_str!("../keys/values.h"),
                include_str!("tables.h"),
                include_str!("shape.h"),
                include_str!("spectrum.h"),
                include_str!("summary.h"),
                include_str!("twin.h")
            ),
            rust: include_str!("module.rs.jinja"),
            constants: context! { window },
        }
    }
}

fn spectrum_constants(Spectrum { framing, axes, widths }: Spectrum<'_>) -> Value {
    let Framing { decimation, bits, step, frames } = framing;
    context! {
        decimation, bits, step, frames,
        size => framing.size(),
        shift => framing.shift(),
        axes => axes.len(),
        bands => widths.len(),
        cosines => COSINES.to_vec(),
    }
}

/// The window of a model that has one, and the features that the model reads.
pub fn facts(file: &ModelFile, spec: &Spec) -> Vec<Fact> {
    let Some(window) = file.model().parts().window else { return vec![] };
    let Window { length, hop, features, .. } = window;
    let rate = sample_rate(&window).map_or(String::new(), |rate| format!(" at {rate} Hz"));
    let used = used_features(file, spec);
    let mut facts = vec![
        ("window", format!("{length} samples{rate}, a prediction every {hop}")),
        ("features", format!("{} of {features}: {}", used.len(), first_of(&used))),
        ("state", format!("{} bytes of the RAM below", 2 * window.state_len())),
    ];
    facts.splice(1..1, extra_facts(&Plan::of(&window)));
    facts
}

/// What a window computes besides the standard features, in the user's units.
fn extra_facts(plan: &Plan) -> Vec<Fact> {
    let spans = plan.extras.iter().filter_map(|extra| match extra {
        Extra::Shape(shape) => shape.offsets.into_iter().max(),
        Extra::Spectral(..) | Extra::Unused => None,
    });
    let duration = |samples: usize| match plan.millihertz {
        0 => counted(samples as u64, "sample"),
        _ => plan.duration_text(samples as f64),
    };
    let shapes = spans.clone().max().map(|longest| {
        let (count, longest) = (spans.count(), duration(longest.into()));
        ("shapes", format!("{count}, which compare samples up to {longest} apart"))
    });
    let spectrum = plan.spectrum.as_ref().map(|spectrum| {
        let (Framing { decimation, step, .. }, bands) = (spectrum.framing, spectrum.widths.len());
        let range = plan.frequencies_text([spectrum.edges(0)[0], spectrum.edges(bands - 1)[1]]);
        let [size, step] = [spectrum.framing.size(), step.into()]
            .map(|points| duration(points * usize::from(decimation)));
        ("spectrum", format!("{bands} bands over {range}, in frames of {size} every {step}"))
    });
    shapes.into_iter().chain(spectrum).collect()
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
