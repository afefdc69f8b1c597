//! Exports of models with an event rule, on answers that flicker among classes and "unknown".

use arbusto::ModelFile;
use arbusto::export::{Language, Optimize};
use arbusto_model::about::{About, ColumnInfo};
use arbusto_model::event::EventRule;
use arbusto_model::spec::{Head, Link, Output, Spec, Split, Test, Tree};
use arbusto_model::window::{Axis, Plan};
use arbusto_model::{Goal, InputType, Model, Probability};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

use crate::answers::{C_BUILDS, Case, RUST_BUILDS, check};
use crate::windows::SAMPLES;

/// By the mean of two samples: class 0 up to 9, class 1 up to 19, unknown up to 29, and then class 2.
fn model(rule: EventRule) -> ModelFile {
    let split = |threshold, left, right| {
        let test = Test::AtMost { threshold, missing_left: false };
        Split { column: 0, test, left: Link::Leaf(left), right }
    };
    let tree = |upper| Tree {
        root: Link::Split(0),
        splits: vec![split(9.0, 0, Link::Split(1)), split(upper, 1, Link::Leaf(2))],
    };
    let plan = Plan::new(InputType::I16, vec![Axis::UNCHANGED], 2, 1);
    let (probability, cut, min_confidence) = (Probability::Shares, 0.0, 0.9);
    let spec = Spec {
        input: InputType::I16,
        columns: plan.features().count() as u16,
        missing: vec![],
        window: Some(plan),
        head: Head::Vote { trees: vec![tree(19.0), tree(29.0)] },
        output: Output::Class { classes: 3, probability, cut, min_confidence },
    };
    let about = About {
        columns: vec![ColumnInfo { name: "x".into(), categories: vec![] }],
        classes: ["a", "b", "c"].map(String::from).into(),
        ..About::default()
    };
    let bytes = spec.encode(Goal::Balanced).unwrap();
    ModelFile::new(rule.add_to(&Model::load(&bytes).unwrap()).unwrap(), about).unwrap()
}

/// Models with several rules, and recordings whose level changes often, seldom and never.
pub fn cases() -> Vec<Case> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let case = |(background, start, end)| {
        let recording = |changes: f64| {
            let next = |level: &mut u8, _| {
                *level = if rng.random_bool(changes) { rng.random_range(0..40) } else { *level };
                Some(f32::from(*level))
            };
            (0..SAMPLES).scan(35, next).collect()
        };
        let rows = [0.9, 0.5, 0.3, 0.1, 0.0].map(recording).into();
        Case { file: model(EventRule { background, start, end }), rows }
    };
    [(0, 1, 1), (1, 2, 5), (2, 4, 2), (0, 255, 255)].map(case).into()
}

#[test]
fn both_languages_and_styles_give_the_hosts_events() {
    let cases = cases();
    for optimize in [Optimize::Size, Optimize::Speed] {
        check(&Vec::from_iter(&cases), Language::C, optimize, &C_BUILDS);
        check(&Vec::from_iter(&cases), Language::Rust, optimize, &RUST_BUILDS[2..]);
    }
}
