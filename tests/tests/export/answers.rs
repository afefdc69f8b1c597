//! Every export gives the evaluator's answers.

use std::sync::LazyLock;

use arbusto::export::{Language, Optimize};
use arbusto::{Evaluator, ModelFile};
use arbusto_model::schema::Number;
use arbusto_model::spec::{Head, IntegerLinear, Output, Spec};
use arbusto_model::{Goal, InputType};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

use crate::batch::{Batch, DriverRows};
use crate::layouts::{Layouts, named};
use crate::random::Random;
use crate::toolchain::Core;

/// A model, and rows to try it on.
pub struct Case {
    pub file: ModelFile,
    pub rows: Vec<Vec<f32>>,
}

impl Case {
    /// The rows as `driver.c` takes them.
    pub fn driver_rows(&self) -> DriverRows {
        let model = self.file.model();
        let mut evaluator = Evaluator::new(model);
        let bytes = |row: &Vec<f32>| match (model.window(), model.input()) {
            (Some(_), _) => crate::windows::replay(&self.file, row).0,
            // The evaluator would make every NaN the same.
            (None, InputType::F32) => row.iter().flat_map(|value| value.to_le_bytes()).collect(),
            (None, _) => evaluator.load(row.iter().copied()).unwrap().row_bytes(),
        };
        let (rows, parts) = (self.rows.iter().map(bytes).collect(), model.parts());
        let scores = parts.frequencies.unwrap_or(parts.scorer).outputs.into();
        let (scores, classes, calls) = match model.window() {
            Some(window) => (0, 0, window.length.max(window.hop).into()),
            None if model.anomaly_threshold().is_some() => (scores, 0, 1),
            None => (scores, model.classes(), 1),
        };
        let sample_bytes = model.sample_len() * model.sample_type().bytes();
        DriverRows { rows, scores, classes, calls, sample_bytes }
    }

    /// Takes this model's part of what the driver has printed, and compares it.
    fn compare(&self, printed: &mut impl Iterator<Item = u32>, what: &str) {
        let mut evaluator = Evaluator::new(self.file.model());
        for row in &self.rows {
            let mut next = || printed.next().unwrap();
            if self.file.model().window().is_some() {
                assert_eq!(next(), crate::windows::replay(&self.file, row).1, "{what}");
                continue;
            }
            evaluator.load(row.iter().copied()).unwrap();
            assert_eq!(next() as i32, evaluator.predict().unwrap().word(), "{what}: {row:?}");
            let scores = evaluator.scores().unwrap();
            for &word in scores.words {
                let float = scores.number == Number::Float;
                let word = if float { scores.number.to_f32(word).to_bits() } else { word as u32 };
                assert_eq!(next(), word, "score of {what}: {row:?}");
            }
            for &expected in evaluator.probabilities().unwrap() {
                let found = f32::from_bits(next());
                let same = found.to_bits() == expected.to_bits();
                assert!(same, "{what}: probability {found}, not {expected}: {row:?}");
            }
        }
    }
}

/// Builds the cases for each core with its flags, runs them, and compares every answer.
pub fn check(cases: &[&Case], language: Language, optimize: Optimize, builds: &[(Core, &str)]) {
    let batch = Batch::new(cases.iter().map(|case| &case.file), language, optimize);
    let rows: Vec<_> = cases.iter().map(|case| case.driver_rows()).collect();
    for &(core, flags) in builds {
        let sanitize = flags.split(' ').find(|flag| flag.starts_with("-fsanitize")).unwrap_or("");
        let inputs = format!("{sanitize} {}", batch.compile(core, flags));
        let mut words = batch.drive(core, &inputs, &rows).into_iter();
        for (n, case) in cases.iter().enumerate() {
            case.compare(&mut words, &format!("model {n} on {core:?} with {flags}"));
        }
        assert_eq!(words.next(), None);
    }
}

/// Random models from the writer, small enough to compile in a moment.
static WRITTEN: LazyLock<Vec<Case>> = LazyLock::new(|| {
    let case = |seed| {
        let mut random = Random::new(Xoshiro256PlusPlus::seed_from_u64(seed));
        let spec: Spec = random.spec();
        let size = match &spec.head {
            Head::IntegerLinear(linear) => linear.weights.len(),
            Head::Network(network) => network.layers.iter().map(|it| it.weights.len() / 4).sum(),
            head => head.trees().iter().map(|tree| tree.splits.len()).sum(),
        };
        let goal = if seed % 2 == 0 { Goal::Balanced } else { Goal::Flash };
        let file = named(spec.encode(goal).ok().filter(|bytes| size < 300 && bytes.len() < 9999)?);
        Some(Case { file, rows: (0..40).map(|_| random.row(&spec)).collect() })
    };
    (0u64..).filter_map(case).take(48).collect()
});

/// Rows of any values at all.
pub fn wild_rows(file: &ModelFile, count: usize) -> Vec<Vec<f32>> {
    let (model, mut rng) = (file.model(), Xoshiro256PlusPlus::seed_from_u64(0));
    let mut value = |row: usize| match (model.input(), row % 4) {
        (InputType::U8, _) => f32::from(rng.random::<u8>()),
        (InputType::I16, 0) => f32::from(rng.random::<i16>()),
        (InputType::F32, 0) => f32::from_bits(rng.random()),
        (InputType::F32, 1) => f32::from_bits(rng.random::<u32>() & 0x8000_00ff),
        (InputType::F32, 2) => rng.random_range(-500.0..500.0),
        _ => rng.random_range(-500..500) as f32,
    };
    (0..count).map(|row| (0..model.columns()).map(|_| value(row)).collect()).collect()
}

static LAID_OUT: LazyLock<Vec<Case>> = LazyLock::new(|| {
    let mut layouts = Layouts::new(1);
    let files = std::iter::repeat_with(|| layouts.model());
    let small =
        files.filter(|file| file.device_bytes().len() < 9999 && file.model().classes() < 300);
    small.take(24).map(|file| Case { rows: wild_rows(&file, 12), file }).collect()
});

/// The M4F gets gcc's default dialect, in which it fuses products with sums.
pub const C_BUILDS: [(Core, &str); 3] = [
    (Core::Host, "-std=c99 -O0 -fsanitize=undefined -fno-sanitize-recover=all"),
    (Core::M0, "-x c++ -std=c++11 -Os"),
    (Core::M4F, "-O2"),
];
pub const RUST_BUILDS: [(Core, &str); 3] =
    [(Core::Host, "-Copt-level=0"), (Core::M0, "-Copt-level=z"), (Core::M4F, "-Copt-level=s")];

#[test]
fn c_tables_give_the_evaluators_answers() {
    let cases: Vec<_> = WRITTEN.iter().chain(&*LAID_OUT).collect();
    check(&cases, Language::C, Optimize::Size, &C_BUILDS);
}

#[test]
fn without_an_fpu_a_cortex_m3_rounds_an_integer_score_as_the_evaluator_does() {
    // The score is the bias plus the value, which passes ties and carries at each size.
    let case = |bias: i32| {
        let (keys, products, weights, bias) = (None, vec![], vec![1], vec![bias]);
        let linear = IntegerLinear { keys, limit: i16::MAX, products, weights, bias, divisor: 4.0 };
        let (head, output) = (Head::IntegerLinear(linear), Output::Value);
        let spec =
            Spec { input: InputType::I16, columns: 1, missing: vec![], window: None, head, output };
        let rows = (-200..200).map(|value| vec![value as f32]).collect();
        Case { file: named(spec.encode(Goal::Flash).unwrap()), rows }
    };
    let cases = [0, 1 << 24, -1 << 25, 1 << 30, -2_000_000_000].map(case);
    check(&cases.each_ref(), Language::C, Optimize::Size, &[(Core::M3, "-Os")]);
}

#[test]
fn rust_tables_give_the_evaluators_answers() {
    let cases: Vec<_> = WRITTEN.iter().take(24).chain(&LAID_OUT[..8]).collect();
    check(&cases, Language::Rust, Optimize::Size, &RUST_BUILDS);
}

#[test]
fn c_code_gives_the_evaluators_answers() {
    check(&Vec::from_iter(&*WRITTEN), Language::C, Optimize::Speed, &C_BUILDS);
}

#[test]
fn rust_code_gives_the_evaluators_answers() {
    check(&Vec::from_iter(&*WRITTEN), Language::Rust, Optimize::Speed, &RUST_BUILDS);
}

#[test]
fn version_1_files_export_with_the_evaluators_answers() {
    let case = |(path, _)| {
        let file = ModelFile::open(path).unwrap();
        let rows = match file.model().window() {
            Some(window) => {
                let values = crate::windows::samples(window) * usize::from(window.axes);
                vec![(0..values).map(|at| (at * at % 97) as f32).collect()]
            }
            None => wild_rows(&file, 12),
        };
        Case { file, rows }
    };
    let cases: Vec<_> = arbusto_tests::sample_models(1).into_iter().map(case).collect();
    // One program takes either rows or samples.
    let (windowed, plain): (Vec<_>, _) =
        cases.iter().partition(|it| it.file.model().window().is_some());
    for cases in [windowed, plain] {
        for optimize in [Optimize::Size, Optimize::Speed] {
            check(&cases, Language::C, optimize, &C_BUILDS[..1]);
            check(&cases, Language::Rust, optimize, &RUST_BUILDS[..1]);
        }
    }
}
