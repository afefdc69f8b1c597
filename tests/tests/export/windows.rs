//! Exports of models with a window: every feature bit for bit.

use arbusto::export::{Language, Optimize};
use arbusto::{Evaluator, ModelFile};
use arbusto_model::about::{About, ColumnInfo};
use arbusto_model::event::{EventRule, EventState};
use arbusto_model::spec::{Head, IntegerLinear, Link, Output, Spec, Split, Test, Tree};
use arbusto_model::window::{Axis, Feature, Plan, Statistic, Window};
use arbusto_model::{Goal, InputType, Probability};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus, seq::IndexedRandom};

use crate::answers::{C_BUILDS, Case, RUST_BUILDS, check};

/// The samples in each recording. For such a model a row of a [`Case`] is a whole recording.
pub const SAMPLES: usize = 330;

/// The same, but more for a long window.
pub fn samples(window: &Window<'_>) -> usize {
    if window.length <= 301 { SAMPLES } else { usize::from(window.length) + 140 }
}

/// A window of `count` axes, with a random type of sample and hop.
pub fn plan(rng: &mut Xoshiro256PlusPlus, count: usize, length: u16) -> Plan {
    let input =
        *[InputType::U8, InputType::I16, InputType::I16, InputType::F32].choose(rng).unwrap();
    let axis = |_| match input {
        InputType::U8 => Axis { shift: -7, offset: 0, first: rng.random() },
        InputType::I16 => Axis { first: rng.random(), ..Axis::UNCHANGED },
        InputType::F32 => {
            Axis { shift: -5, offset: rng.random_range(-999..999) / 500 * 777, first: 9 }
        }
    };
    let axes = (0..count).map(axis).collect();
    let mut plan = Plan::new(input, axes, length, rng.random_range(1..140));
    plan.triples = [[2, 0, 1], [3, 4, 6]][..count / 3].to_vec();
    plan.missing = [2.0, 100.0][..*[0, 0, 1, 2].choose(rng).unwrap()].to_vec();
    plan
}

/// A random window in front of a head that reads some kinds of its features.
fn model(rng: &mut Xoshiro256PlusPlus) -> ModelFile {
    let count = *[1, 3, 3, 7].choose(rng).unwrap();
    let length = *[2, 7, 50, 128, 301, 301].choose(rng).unwrap();
    let plan = plan(rng, count, length);
    // Half of the models read one kind of feature, which shows what that kind costs.
    let (one, some): (usize, [bool; 4]) = (rng.random_range(0..8), rng.random());
    let kinds = if one < 4 { std::array::from_fn(|kind| kind == one) } else { some };
    // The channels after the axes are the magnitudes.
    let channels = [0..count, if count > 1 { count } else { 0 }..9, 0..9];
    let (channels, share) = (channels.choose(rng).unwrap(), *[0.2, 1.0].choose(rng).unwrap());
    let reads = |feature| match feature {
        Feature::Statistic(at, _) | Feature::Band(at, _) if !channels.contains(&at) => false,
        Feature::Statistic(_, Statistic::Deviation | Statistic::Crossings) => kinds[0],
        Feature::Statistic(..) => kinds[1],
        Feature::Band(..) => kinds[2],
        Feature::Correlation(..) => kinds[3],
        Feature::Shape(..) | Feature::Spectral(..) | Feature::Unused => false,
    };
    let reads: Vec<_> = plan.features().map(|at| reads(at) && rng.random_bool(share)).collect();
    reading(rng, plan, &reads)
}

/// A model of either task that `reads` some places of a window.
pub fn reading(rng: &mut Xoshiro256PlusPlus, plan: Plan, reads: &[bool]) -> ModelFile {
    let count = plan.axes.len();
    let (head, classes) = if rng.random_bool(0.7) { (vote(reads), 2) } else { (sum(reads), 0) };
    let (probability, cut, min_confidence) = (Probability::Shares, 0.0, 0.0);
    let output = Output::Class { classes, probability, cut, min_confidence };
    let spec = Spec {
        input: InputType::I16,
        columns: reads.len() as u16,
        missing: vec![],
        window: Some(plan),
        head,
        output: if classes > 0 { output } else { Output::Value },
    };
    let about = About {
        columns: vec![ColumnInfo { name: "a */ \"x\"".into(), categories: vec![] }; count],
        classes: (0..classes).map(|class| class.to_string()).collect(),
        ..About::default()
    };
    ModelFile::encode(&spec, Goal::Balanced, about).unwrap()
}

fn vote(reads: &[bool]) -> Head {
    let (test, left, right) =
        (Test::AtMost { threshold: 9.0, missing_left: false }, Link::Leaf(0), Link::Leaf(1));
    let stump =
        |column| Tree { root: Link::Split(0), splits: vec![Split { column, test, left, right }] };
    let columns = (0..).zip(reads).filter(|(_, read)| **read);
    Head::Vote { trees: columns.map(|(column, _)| stump(column)).chain([Tree::leaf(0)]).collect() }
}

fn sum(reads: &[bool]) -> Head {
    let (weights, products, bias) =
        (reads.iter().map(|&read| read.into()).collect(), vec![], vec![0]);
    Head::IntegerLinear(IntegerLinear {
        keys: None,
        limit: i16::MAX,
        products,
        weights,
        bias,
        divisor: 1.0,
    })
}

/// Random models, each with its [`recordings`].
pub fn cases(seed: u64, count: usize) -> Vec<Case> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let case = |n: usize| {
        let mut file = model(&mut rng);
        if n % 3 == 1 && file.model().classes() > 0 {
            let rule = EventRule { background: n as u16 % 2, start: 1 + n as u8 / 2 % 2, end: 2 };
            file =
                ModelFile::new(rule.add_to(&file.model()).unwrap(), file.about().clone()).unwrap();
        }
        Case { rows: recordings(&mut rng, &file), file }
    };
    (0..count).map(case).collect()
}

/// Three recordings of random values, and those that take longest: zeros for a magnitude, a line
/// for a maximum and one for a minimum, and a swing at every sample for the crossings.
pub fn recordings(rng: &mut Xoshiro256PlusPlus, file: &ModelFile) -> Vec<Vec<f32>> {
    let (input, axes) = (file.model().sample_type(), file.model().sample_len());
    let values = axes * samples(file.model().window().unwrap());
    let mut value = |kind: usize| match (input, kind) {
        (InputType::U8, _) => f32::from(rng.random::<u8>() >> (3 * kind)),
        (InputType::I16, 0) => *[-32768.0, 32767.0].choose(rng).unwrap(),
        (InputType::F32, 0) => f32::from_bits(rng.random()),
        (InputType::F32, 1) => rng.random_range(-900.0..900.0),
        (_, 1) => f32::from(rng.random::<i16>()),
        _ => f32::from(rng.random::<i8>() / 40),
    };
    let random = (0..3).map(|kind| (0..values).map(|_| value(kind)).collect());
    let slow: [fn(usize) -> usize; 4] =
        [|_| 0, |at| at % 256, |at| 255 - at % 256, |at| 1 + at % 2 * 254];
    let slow = slow.map(|of| (0..values).map(|at| of(at / axes) as f32).collect());
    random.chain(slow).collect()
}

/// A recording as the device is given it, and the hash of every row and answer that it leads to.
/// For a model of events, only those that start one count.
pub fn replay(file: &ModelFile, recording: &[f32]) -> (Vec<u8>, u32) {
    let (mut stream, mut evaluator) = (file.stream().unwrap(), Evaluator::new(file.model()));
    let (mut bytes, mut hash) = (Vec::new(), 0u32);
    let mut events = EventState::new();
    for sample in recording.chunks(file.model().sample_len()) {
        hash = hash.wrapping_mul(31);
        if let Some(row) = stream.push(sample).unwrap() {
            let answer =
                evaluator.load(row.iter().map(|&at| at.into())).unwrap().predict().unwrap();
            if file.model().events().is_some_and(|rule| rule.step(answer, &mut events).is_none()) {
                bytes.extend(stream.sample_bytes());
                continue;
            }
            let words = row.iter().map(|&feature| i32::from(feature)).chain([answer.word()]);
            hash = words.fold(hash, |hash, word| hash.wrapping_mul(31).wrapping_add(word as u32));
        }
        bytes.extend(stream.sample_bytes());
    }
    (bytes, hash)
}

/// `predict_N` computes the hash of [`replay`]; where the cost is measured, it is the bare push.
pub fn caller(n: usize, language: Language, classes: bool, window: &Window<'_>) -> String {
    let samples = samples(window);
    let (c_push, rust_word) = match classes {
        true => (
            "(*word = (uint32_t)m_push(state, sample)) != (uint32_t)-2",
            "map_or(!0, |class| class as u32)",
        ),
        false => {
            ("m_push(state, sample, &value) && (*word = arbusto_m_bits(value), 1)", "to_bits()")
        }
    };
    let source = match language {
        Language::C => format!(
            r#"#include "m{n}.h"
            static inline int m_take(m_state_t *state, const m_sample_t *sample, uint32_t *word) {{
                float value;
                (void)&value;
                return {c_push};
            }}
            #ifdef __cplusplus
            extern "C" {{
            #endif
            #ifdef WITHOUT_DETAILS
            uint32_t predict_{n}(const m_sample_t *sample, m_state_t *state) {{
                uint32_t word = 0;
                if (!sample) m_init(state);
                return sample && m_take(state, sample, &word) ? word : 0;
            }}
            #else
            void details_{n}(void) {{}}
            uint32_t predict_{n}(const m_sample_t *samples) {{
                m_state_t state;
                uint32_t hash = 0, word = 0;
                for (int at = 0; at < M{n}_COLUMNS; at++) ((volatile int16_t *)state.row)[at] = 0;
                m_init(&state);
                for (int left = {samples}; left > 0; left--, samples += M{n}_AXES) {{
                    hash *= 31;
                    if (!m_take(&state, samples, &word)) continue;
                    for (int at = 0; at < M{n}_COLUMNS; at++) hash = hash * 31 + state.row[at];
                    hash = hash * 31 + word;
                }}
                return hash;
            }}
            #endif
            #ifdef __cplusplus
            }}
            #endif
            "#
        ),
        Language::Rust => format!(
            r#"mod m{n};
            mod caller_{n} {{
                use super::m{n}::*;
                #[cfg(WITHOUT_DETAILS)]
                #[no_mangle]
                extern "C" fn predict_{n}(sample: &[Sample; AXES], state: &mut State) -> u32 {{
                    state.push(sample).map_or(!1, |answer| answer.{rust_word})
                }}
                #[no_mangle]
                extern "C" fn details_{n}() {{}}
                #[cfg(not(WITHOUT_DETAILS))]
                #[no_mangle]
                extern "C" fn predict_{n}(samples: &[[Sample; AXES]; {samples}]) -> u32 {{
                    let (mut state, mut hash) = (State::new(), 0u32);
                    for sample in samples {{
                        hash = hash.wrapping_mul(31);
                        let Some(answer) = state.push(sample) else {{ continue }};
                        for word in state.row().iter().map(|&at| at as u32).chain([answer.{rust_word}]) {{
                            hash = hash.wrapping_mul(31).wrapping_add(word);
                        }}
                    }}
                    hash
                }}
            }}
            "#
        ),
        other => panic!("no caller in {other:?}"),
    };
    source.replace("m_", &format!("m{n}_"))
}

/// [`caller`] for a model of events, whose interface has the same shape under other names.
pub fn event_caller(n: usize, language: Language, window: &Window<'_>) -> String {
    let names = [
        ("_state_t", "_events_t"),
        ("_init(", "_events_init("),
        ("_push(", "_events_push("),
        if language == Language::C {
            ("state.row", "state.window.row")
        } else {
            ("State", "Events")
        },
        ("answer.map_or(!0, |class| class as u32)", "answer as u32"),
    ];
    names
        .iter()
        .fold(caller(n, language, true, window), |source, (old, new)| source.replace(old, new))
}

#[test]
fn c_windows_give_the_hosts_features_and_answers() {
    let cases = cases(0, 20);
    check(&Vec::from_iter(&cases), Language::C, Optimize::Size, &C_BUILDS);
    check(&Vec::from_iter(&cases[..4]), Language::C, Optimize::Speed, &C_BUILDS[2..]);
}

#[test]
fn rust_windows_give_the_hosts_features_and_answers() {
    let cases = cases(0, 8);
    check(&Vec::from_iter(&cases), Language::Rust, Optimize::Size, &RUST_BUILDS);
    check(&Vec::from_iter(&cases[..3]), Language::Rust, Optimize::Speed, &RUST_BUILDS[2..]);
}
