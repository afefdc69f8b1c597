//! A window's features against their definitions, worked out plainly in floating point.

use arbusto_model::spec::{Head, IntegerLinear, Output, Spec};
use arbusto_model::window::{
    Axis, Extra, Feature, FeatureKind, Framing, MAX_KEPT, Plan, Shape, SpectrumPlan, Statistic,
    Summary, restart,
};
use arbusto_model::{CallError, Goal, InputType, LoadErrorKind, Model, Value};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

fn plan(axes: usize, length: u16, hop: u16) -> Plan {
    let triples = if axes >= 3 { vec![[axes as u8 - 1, 0, 1]] } else { vec![] };
    Plan { triples, ..Plan::new(InputType::I16, vec![Axis::UNCHANGED; axes], length, hop) }
}

/// The index of each sample that completes a window, and its row.
fn rows<T: Value>(
    plan: &Plan,
    reads: impl Fn(usize) -> bool,
    samples: &[T],
) -> Vec<(usize, Vec<i16>)> {
    let tables = plan.tables(reads).unwrap();
    // What an earlier recording left behind must not matter.
    let mut state = vec![-12345; tables.window().state_len()];
    restart(&mut state);
    let push =
        |(at, sample)| Some((at, tables.window().push(sample, &mut state).unwrap()?.to_vec()));
    samples.chunks(plan.axes.len()).enumerate().filter_map(push).collect()
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// The mean product of the distances from the rounded means.
fn covariance(a: &[f64], b: &[f64]) -> f64 {
    let [of_a, of_b] = [a, b].map(|values| (mean(values.iter().copied()) + 0.5).floor());
    mean(a.iter().zip(b).map(|(a, b)| (a - of_a) * (b - of_b))).floor()
}

/// A feature in the user's units, and how far the device may be from it.
fn definition(feature: Feature, channels: &[Vec<f64>]) -> (f64, f64) {
    let deviation = |values: &[f64]| covariance(values, values).sqrt().floor();
    match feature {
        Feature::Statistic(channel, kind) => {
            let (values, all) = (&channels[channel], channels[channel].iter().copied());
            let (centre, pairs) = ((mean(all.clone()) + 0.5).floor(), values.windows(2));
            let value = match kind {
                Statistic::Mean => centre,
                Statistic::Deviation => deviation(values),
                Statistic::Minimum => all.fold(f64::MAX, f64::min),
                Statistic::Maximum => all.fold(f64::MIN, f64::max),
                Statistic::Difference => mean(pairs.map(|pair| (pair[1] - pair[0]).abs())).floor(),
                Statistic::Crossings => {
                    pairs.filter(|pair| (pair[0] < centre) != (pair[1] < centre)).count() as f64
                }
            };
            (value, 0.0)
        }
        Feature::Band(channel, octave) => {
            let blocks = channels[channel].chunks_exact(1 << octave);
            let means: Vec<_> = blocks.map(|block| mean(block.iter().copied())).collect();
            let energy = mean(means.windows(2).map(|pair| (pair[1] - pair[0]).floor().powi(2)));
            ((energy + 1.0 / (means.len() - 1) as f64).log2(), 0.014)
        }
        Feature::Correlation(a, b) => {
            let (a, b) = (&channels[a], &channels[b]);
            (covariance(a, b) / (deviation(a) + 1.0) / (deviation(b) + 1.0), 2e-4)
        }
        other => panic!("{other:?} is no standard feature"),
    }
}

fn assert_follows_definitions(plan: &Plan, samples: &[i16]) {
    let (axes, length) = (plan.axes.len(), usize::from(plan.length));
    let found = rows(plan, |_| true, samples);
    let ends = (length - 1..samples.len() / axes).step_by(plan.hop.into());
    assert!(found.iter().map(|(at, _)| *at).eq(ends) && !found.is_empty());
    for (end, row) in found {
        let window = &samples[(end + 1 - length) * axes..(end + 1) * axes];
        let axis = |axis| window.chunks(axes).map(|sample| f64::from(sample[axis])).collect();
        let mut channels: Vec<Vec<f64>> = (0..axes).map(axis).collect();
        for triple in &plan.triples {
            let square = |at: usize| triple.map(|axis| channels[usize::from(axis)][at].powi(2));
            channels.push((0..length).map(|at| square(at).iter().sum::<f64>().sqrt()).collect());
        }
        for (feature, &integer) in plan.features().zip(&row) {
            let ((expected, slack), (factor, constant)) =
                (definition(feature, &channels), plan.unit(feature));
            // The root is rough, and a count or a logarithm of rough values has no such limit.
            let slack = match feature {
                Feature::Statistic(at, Statistic::Crossings) | Feature::Band(at, _)
                    if at >= axes =>
                {
                    continue;
                }
                Feature::Statistic(at, _) if at >= axes => 10.0,
                _ => slack,
            };
            let found = f64::from(integer) * factor + constant;
            assert!((found - expected).abs() <= slack, "{feature:?}: {found}, not {expected}");
        }
    }
}

#[test]
fn features_follow_their_definitions_for_any_length_hop_and_size_of_signal() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    for _ in 0..400 {
        let plan = plan(rng.random_range(1..9), rng.random_range(2..70), rng.random_range(1..90));
        let (centre, less): (i16, _) = (rng.random(), rng.random_range(0..16));
        let value = |_| centre.saturating_add(rng.random::<i16>() >> less);
        let samples: Vec<_> = (0..plan.axes.len() * 200).map(value).collect();
        assert_follows_definitions(&plan, &samples);
    }
}

#[test]
fn the_longest_window_of_saturated_samples_is_exact() {
    let (low, high) = (i16::MIN, i16::MAX);
    for pair in
        [[low, high, high, high, low, high], [low; 6], [high; 6], [low, low, 0, high, high, 0]]
    {
        for length in [128, MAX_KEPT] {
            assert_follows_definitions(
                &plan(3, length, 5),
                &pair.repeat(usize::from(length) / 2 + 4),
            );
        }
    }
}

#[test]
fn a_feature_is_the_same_alone_as_among_all() {
    let (plan, mut rng) = (plan(7, 20, 7), Xoshiro256PlusPlus::seed_from_u64(1));
    let samples: Vec<i16> = (0..7 * 40).map(|_| rng.random()).collect();
    let all = rows(&plan, |_| true, &samples);
    for place in 0..plan.features().count() {
        let alone = rows(&plan, |read| read == place, &samples);
        assert!(alone.iter().map(|row| row.1[place]).eq(all.iter().map(|row| row.1[place])));
    }
}

#[test]
fn floats_are_scaled_saturated_and_held_while_they_are_missing() {
    let axis = Axis { shift: -2, offset: 400, first: 7 };
    let plan = Plan { missing: vec![-999.0], ..Plan::new(InputType::F32, vec![axis], 2, 2) };
    let samples = [f32::NAN, 101.0, -999.0, f32::NAN, 99.9, 3e38, f32::NEG_INFINITY, 100.1];
    let extremes: Vec<_> =
        rows(&plan, |_| true, &samples).iter().map(|(_, row)| [row[2], row[3]]).collect();
    assert_eq!(extremes, [[4, 7], [4, 4], [0, 32767], [-32768, 1]]);
}

/// A regression on the sum of some features.
fn encoded(plan: &Plan, read: &[Feature]) -> Vec<u8> {
    let weights: Vec<_> = plan.features().map(|feature| read.contains(&feature).into()).collect();
    let columns = weights.len() as u16;
    let (keys, limit, products, bias) = (None, i16::MAX, vec![], vec![0]);
    let head =
        Head::IntegerLinear(IntegerLinear { keys, limit, products, weights, bias, divisor: 1.0 });
    let (input, window) = (InputType::I16, Some(plan.clone()));
    let spec = Spec { input, columns, missing: vec![], window, head, output: Output::Value };
    spec.encode(Goal::Balanced).unwrap()
}

#[test]
fn a_model_keeps_and_computes_only_what_it_reads() {
    let plan = plan(6, 128, 64);
    let bytes = encoded(&plan, &[Feature::Statistic(4, Statistic::Maximum), Feature::Band(2, 3)]);
    let model = Model::load(&bytes).unwrap();
    let window = model.window().unwrap();
    assert_eq!(window.kept, [2, 4]);
    assert!(
        window
            .feature_records()
            .map(|record| record.kind)
            .eq([FeatureKind::Band, FeatureKind::Level])
    );
    assert_eq!(Spec::decode(&model).unwrap().window, Some(plan));
}

#[test]
fn a_wrong_sample_or_a_short_state_is_refused() {
    let bytes = encoded(&plan(2, 8, 4), &[Feature::Correlation(0, 1)]);
    let model = Model::load(&bytes).unwrap();
    let (mut state, mut scratch) = (vec![0; model.state_len()], [0; 4]);
    assert_eq!(model.push(&[1i16], &mut state, &mut scratch), Err(CallError::Row));
    assert_eq!(model.push(&[1f32, 2.0], &mut state, &mut scratch), Err(CallError::Row));
    assert_eq!(model.push(&[1i16, 2], &mut state[1..], &mut scratch), Err(CallError::State));
}

#[test]
fn a_damaged_window_is_refused_or_runs_on_any_state_without_a_panic() {
    let mut plan = plan(4, 19, 2);
    let framing = Framing { decimation: 1, bits: 4, step: 1, frames: 3 };
    plan.spectrum = Some(SpectrumPlan { framing, widths: vec![1, 3] });
    plan.extras = Summary::ALL.map(|summary| Extra::Spectral(1, summary)).into();
    plan.extras.push(Extra::Shape(Shape {
        axes: [0, 3],
        offsets: [0, 7, 2, 5],
        threshold: 9,
        shift: 1,
    }));
    let bytes = encoded(&plan, &Vec::from_iter(plan.features()));
    let (sound, mut rng) =
        (*Model::load(&bytes).unwrap().parts(), Xoshiro256PlusPlus::seed_from_u64(2));
    let (mut refused, mut answers) = (0, 0);
    for _ in 0..3000 {
        let (mut parts, mut steps) = (sound, sound.window.unwrap().records.to_vec());
        let at = rng.random_range(0..steps.len());
        steps[at] ^= 1 << rng.random_range(0..8);
        parts.window.as_mut().unwrap().records = &steps;
        let Ok(model) = Model::new(parts).inspect_err(|error| {
            assert!(matches!(error.kind(), LoadErrorKind::Window | LoadErrorKind::Unsupported))
        }) else {
            refused += 1;
            continue;
        };
        let mut state: Vec<i16> = (0..model.state_len()).map(|_| rng.random()).collect();
        // The second place counts the samples towards the next window.
        state[1] = 9;
        for _ in 0..12 {
            let answer = model.push(&rng.random::<[i16; 4]>(), &mut state, &mut [0; 4]).unwrap();
            answers += usize::from(answer.is_some());
        }
    }
    assert!(refused > 500 && answers > 500, "{refused} {answers}");
}
