//! A small model of every kind and with every kind of window, each beside a slightly different one.

use std::sync::LazyLock;

use arbusto::export::{ExportOptions, Language, Optimize, SelfTest, export};
use arbusto::table::{Labels, Rows};
use arbusto::{ModelFile, Silent};
use arbusto_model::about::{About, ColumnInfo};
use arbusto_model::event::EventRule;
use arbusto_model::spec::{Head, IntegerLinear, Output, Spec};
use arbusto_model::window::{Axis, Extra, Framing, Plan, Shape, SpectrumPlan, Summary};
use arbusto_model::{Goal, InputType, Probability};
use arbusto_tests::{Folder, csv};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use rayon::prelude::*;

pub struct Kind {
    pub name: &'static str,
    pub file: ModelFile,
    /// A model with the same interface, and other numbers.
    pub other: ModelFile,
    /// The CSV text that the self-test is chosen from.
    pub data: String,
}

impl Kind {
    /// The export of `file` under the name `m`, with a self-test.
    pub fn export(&self, file: &ModelFile, language: Language, optimize: Optimize) -> String {
        let folder = Folder::new();
        folder.write("data.csv", &self.data);
        let (paths, (reading, labels)) = ([folder.path("data.csv")], Default::default());
        let mut rows =
            Rows::open(&paths, file, &reading, &labels, Labels::Ignore, &Silent).unwrap();
        let mut options = ExportOptions::default();
        (options.language, options.optimize) = (language, optimize);
        options.name = Some("m".to_owned());
        options.self_test = Some(SelfTest::from_rows(file, &mut rows).unwrap());
        export(file, &options).unwrap()
    }

    /// A folder with `m.arb` and `data.csv`.
    pub fn folder(&self) -> Folder {
        let folder = Folder::new();
        folder.write("data.csv", &self.data);
        self.file.save(folder.path("m.arb")).unwrap();
        folder
    }
}

/// The name of each kind without a window, its columns and classes, and how it is trained. The wide
/// ones have enough weights for a careless speed export to overflow the limit on the stack.
const TRAINED: [(&str, usize, usize, &str); 10] = [
    ("tree", 3, 3, "--model tree --prune none"),
    ("forest", 3, 3, "--model forest --trees 5 --input u8"),
    ("forest value", 3, 0, "--model forest --trees 3 --max-depth 3 --task regress --input i16"),
    ("boosting", 3, 3, "--model boosted --trees 4"),
    ("boosted value", 3, 0, "--model boosted --trees 4 --task regress"),
    ("wide logistic", 36, 6, "--model logistic --l2 1"),
    ("polynomial value", 3, 0, "--model linear --degree 2 --l2 1 --task regress"),
    ("wide network", 24, 6, "--model network --flash 1200 --input u8"),
    ("guard", 3, 3, "--model logistic --l2 1 --min-confidence 0.8 --input i16"),
    ("detector", 3, 2, "--task anomaly --background k0"),
];

pub static KINDS: LazyLock<Vec<Kind>> = LazyLock::new(|| {
    let trained = TRAINED.par_iter().map(|&(name, columns, classes, options)| {
        let has_gaps = !options.contains("--input");
        let data = [0, 1].map(|seed| rows(seed, columns, classes, has_gaps));
        let [file, other] = data.each_ref().map(|data| {
            let folder = Folder::new();
            folder.write("rows.csv", data);
            folder.fit(&format!("rows.csv {options}"))
        });
        Kind { name, file, other, data: data[0].clone() }
    });
    let windowed = ["statistics", "shapes", "spectrum", "events"].map(|name| {
        let [file, other] = [0, 1].map(|change| windowed(name, change));
        Kind { name, data: samples(file.model().sample_len()), file, other }
    });
    trained.chain(windowed).collect()
});

pub fn kind(name: &str) -> &'static Kind {
    KINDS.iter().find(|kind| kind.name == name).unwrap()
}

/// Rows of whole numbers below 256 around a centre for each class; without classes, a noisy sum.
fn rows(seed: u64, columns: usize, classes: usize, has_gaps: bool) -> String {
    let header: String = (0..columns).map(|column| format!("x{column},")).collect();
    csv(&format!("{header}label"), 120, |row| {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1000 * seed + row as u64);
        let class = row % classes.max(1);
        let value = |column: usize| (class + 1) * (column + 2) % 7 * 20 + rng.random_range(0..90);
        let values = Vec::from_iter((0..columns).map(value));
        let mut cells = Vec::from_iter(values.iter().map(usize::to_string));
        if has_gaps && row % 25 == 7 {
            cells[1].clear();
        }
        let sum = 0.37 * values.iter().sum::<usize>() as f32 + rng.random::<f32>();
        cells.push(if classes > 0 { format!("k{class}") } else { sum.to_string() });
        cells.join(",")
    })
}

/// Noise whose level is low and high in turn.
fn samples(axes: usize) -> String {
    csv(&["x", "y", "z"][..axes].join(","), 600, |at| {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(at as u64);
        let value = |_| (at / 150 % 2 * 150 + rng.random_range(0..100)).to_string();
        Vec::from_iter((0..axes).map(value)).join(",")
    })
}

fn plan(name: &str) -> Plan {
    let scaled = |shift| Axis { shift, ..Axis::UNCHANGED };
    match name {
        "statistics" => Plan {
            triples: vec![[0, 1, 2]],
            ..Plan::new(InputType::F32, vec![scaled(-5); 3], 20, 7)
        },
        "shapes" => {
            let shape = Shape { axes: [0, 1], offsets: [0, 3, 9, 4], threshold: 20, shift: 0 };
            let extras = vec![Extra::Shape(shape)];
            Plan { extras, ..Plan::new(InputType::I16, vec![Axis::UNCHANGED; 2], 32, 8) }
        }
        "spectrum" => {
            let framing = Framing { decimation: 2, bits: 5, step: 8, frames: 5 };
            Plan {
                spectrum: Some(SpectrumPlan { framing, widths: vec![4; 4] }),
                extras: Summary::ALL.map(|summary| Extra::Spectral(0, summary)).into(),
                ..Plan::new(InputType::I16, vec![Axis::UNCHANGED], 128, 32)
            }
        }
        _ => Plan::new(InputType::U8, vec![scaled(-7)], 16, 4),
    }
}

/// A linear model on a window. The `change` moves its bias by one, or the start of its events.
fn windowed(name: &str, change: u8) -> ModelFile {
    let plan = plan(name);
    let (columns, standard) = (plan.features().count(), plan.standard_features().count());
    let (weights, bias) = match name {
        // The first feature is the mean, in steps of 1/128.
        "events" => (Vec::from_iter((0..columns).map(|at| i16::from(at == 0))), -125 * 128),
        _ => {
            let is_read = |at| plan.extras.is_empty() || at >= standard;
            let weight = |at: usize| i16::from(is_read(at)) * [1, -2, 3, -1][at % 4];
            ((0..columns).map(weight).collect(), change.into())
        }
    };
    let (classes, probability) = (if name == "shapes" { 0 } else { 2 }, Probability::Softmax);
    let class = Output::Class { classes, probability, cut: 0.0, min_confidence: 0.0 };
    let (limit, products, bias) = (i16::MAX, vec![], vec![bias]);
    let linear = IntegerLinear { keys: None, limit, products, weights, bias, divisor: 4096.0 };
    let column = |name: &&str| ColumnInfo { name: (*name).to_owned(), categories: vec![] };
    let about = About {
        columns: ["x", "y", "z"][..plan.axes.len()].iter().map(column).collect(),
        classes: (0..classes).map(|class| format!("k{class}")).collect(),
        ..About::default()
    };
    let spec = Spec {
        input: InputType::I16,
        columns: columns as u16,
        missing: vec![],
        window: Some(plan),
        head: Head::IntegerLinear(linear),
        output: if classes > 0 { class } else { Output::Value },
    };
    let file = ModelFile::encode(&spec, Goal::Balanced, about.clone()).unwrap();
    if name != "events" {
        return file;
    }
    let rule = EventRule { background: 0, start: 3 + change, end: 2 };
    ModelFile::new(rule.add_to(&file.model()).unwrap(), about).unwrap()
}
