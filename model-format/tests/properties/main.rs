//! Properties of the format, on seeded random models.

mod naive;
mod random;

use arbusto_model::spec::{Head, Output, Spec};
use arbusto_model::{
    Goal, InputType, Model, Need, Prediction, Probability, Value, WalkedRows, file,
};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use random::Random;

fn seeded(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

fn models(count: u64) -> impl Iterator<Item = (Random, Spec)> {
    (0..count).map(seeded).map(|rng| {
        let mut random = Random::new(rng);
        let spec = random.spec();
        (random, spec)
    })
}

/// The prediction and the probabilities, or a detector's scores.
fn evaluate(model: &Model<'_>, row: &[f32]) -> (Prediction, Vec<f32>) {
    fn typed<T: Value>(model: &Model<'_>, row: &[f32]) -> (Prediction, Vec<f32>) {
        let row: Vec<T> =
            row.iter().cycle().take(model.columns()).map(|&v| T::from_f32(v)).collect();
        let mut scratch = vec![0x5555_5555; model.scratch_words()];
        let mut probabilities = vec![0.0; model.classes()];
        match model.anomaly(&row, &mut scratch) {
            Ok(found) => probabilities = vec![found.score as f32, found.furthest.into()],
            Err(_) => model.probabilities(&row, &mut scratch, &mut probabilities).unwrap(),
        }
        (model.predict(&row, &mut scratch).unwrap(), probabilities)
    }
    match model.input() {
        InputType::U8 => typed::<u8>(model, row),
        InputType::I16 => typed::<i16>(model, row),
        InputType::F32 => typed::<f32>(model, row),
    }
}

#[track_caller]
fn assert_means(bytes: &[u8], spec: &Spec, random: &mut Random) {
    let model = Model::load(bytes).unwrap();
    for _ in 0..40 {
        let row = random.row(spec);
        let (prediction, probabilities) = evaluate(&model, &row);
        let (expected, expected_probabilities) = naive::answer(spec, &row);
        assert_eq!(expected.unwrap_or(prediction), prediction, "{row:?}\n{spec:?}");
        for (&found, expected) in probabilities.iter().zip(expected_probabilities) {
            let error = (f64::from(found) - expected).abs() / expected.abs().max(1.0);
            assert!(error < 1e-5, "{found} is not {expected}\n{row:?}\n{spec:?}");
        }
    }
}

#[test]
fn an_encoded_model_agrees_with_a_naive_evaluator() {
    for (mut random, spec) in models(2000) {
        for goal in [Goal::Balanced, Goal::Flash] {
            assert_means(&spec.encode(goal).unwrap(), &spec, &mut random);
        }
    }
}

#[test]
fn a_batch_gives_the_answers_of_single_rows() {
    fn typed<T: Value>(model: Model<'_>, rows: &[Vec<f32>], need: Need) {
        let values: Vec<T> = rows.iter().flatten().map(|&value| T::from_f32(value)).collect();
        let batch = WalkedRows::new(model, &values, need).unwrap();
        let (mut scratch, mut found) = (vec![0; model.scratch_words()], vec![0.0; model.classes()]);
        for (at, row) in values.chunks(model.columns()).enumerate() {
            batch.probabilities(at, row, &mut scratch, &mut found).unwrap();
            let answer = (batch.predict(at, row, &mut scratch).unwrap(), &found);
            assert_eq!(format!("{answer:?}"), format!("{:?}", evaluate(&model, &rows[at])));
        }
    }
    for (mut random, spec) in models(1000) {
        let bytes = spec.encode(Goal::Flash).unwrap();
        let (model, columns) = (Model::load(&bytes).unwrap(), usize::from(spec.columns));
        let row = |_| random.row(&spec).into_iter().cycle().take(columns).collect();
        let rows: Vec<_> = (0..20).map(row).collect();
        for need in [Need::Predictions, Need::Scores] {
            match model.input() {
                InputType::U8 => typed::<u8>(model, &rows, need),
                InputType::I16 => typed::<i16>(model, &rows, need),
                InputType::F32 => typed::<f32>(model, &rows, need),
            }
        }
    }
}

#[test]
fn a_decoded_model_means_the_same_and_can_be_encoded_again() {
    for (mut random, spec) in models(1000) {
        let bytes = spec.encode(Goal::Flash).unwrap();
        let decoded = Spec::decode(&Model::load(&bytes).unwrap()).unwrap();
        assert_means(&bytes, &decoded, &mut random);
        assert_means(&decoded.encode(Goal::Flash).unwrap(), &spec, &mut random);
    }
}

#[test]
fn a_detector_and_a_guard_agree_with_a_naive_evaluator() {
    for (mut random, spec) in models(300) {
        let (clusters, threshold) = (random.clusters(), 1 << 20);
        let (head, output) = (Head::Centres(clusters.clone()), Output::Anomaly { threshold });
        let detector = Spec { head, output, ..spec.clone() };
        let [bytes, plain] = [&detector, &spec].map(|spec| spec.encode(Goal::Flash).unwrap());
        let [model, plain] = [&bytes, &plain].map(|bytes| Model::load(bytes).unwrap());
        assert_eq!(Spec::decode(&model).unwrap().head, detector.head);
        let guarded =
            (plain.classes() > 0).then(|| clusters.guard(&plain, None, threshold).unwrap());
        for row in (0..20).map(|_| random.row(&spec)) {
            let (expected, scores) = naive::answer(&detector, &row);
            let (found, words) = evaluate(&model, &row);
            assert_eq!(
                (Some(found), words),
                (expected, Vec::from_iter(scores.iter().map(|&it| it as f32)))
            );
            if let Some(guarded) = &guarded {
                let passed = (found == Prediction::Class(0)).then(|| evaluate(&plain, &row).0);
                let found = evaluate(&Model::load(guarded).unwrap(), &row).0;
                assert_eq!(found, passed.unwrap_or(Prediction::Unknown));
            }
        }
    }
}

fn small_files() -> impl Iterator<Item = (Random, Spec, Vec<u8>)> {
    let encoded = models(250).map(|(random, spec)| {
        let bytes = spec.encode(Goal::Flash).unwrap();
        (random, spec, bytes)
    });
    encoded.filter(|(.., bytes)| bytes.len() < 600)
}

#[test]
fn every_truncation_and_bit_flip_is_refused() {
    for (.., mut bytes) in small_files() {
        for at in 0..bytes.len() {
            assert!(Model::load(&bytes[..at]).is_err());
            for bit in 0..8 {
                bytes[at] ^= 1 << bit;
                assert!(Model::load(&bytes).is_err());
                bytes[at] ^= 1 << bit;
            }
        }
    }
}

#[test]
fn a_changed_model_with_a_repaired_crc_is_refused_or_safe() {
    let (mut rng, mut accepted, mut refused) = (seeded(0), 0, 0);
    for (mut random, spec, bytes) in small_files() {
        for _ in 0..300 {
            let (mut bytes, end) = (bytes.clone(), bytes.len() - 4);
            bytes[rng.random_range(10..end)] = rng.random::<u8>() >> rng.random_range(0..8);
            let crc = file::checksum(&bytes[..end]);
            bytes[end..].copy_from_slice(&crc.to_le_bytes());
            let Ok(model) = Model::load(&bytes) else {
                refused += 1;
                continue;
            };
            accepted += 1;
            if let (Prediction::Class(class), _) = evaluate(&model, &random.row(&spec)) {
                assert!(usize::from(class) < model.classes());
            }
            let _ = Spec::decode(&model);
        }
    }
    assert!(accepted > 1000 && refused > 1000, "{accepted} accepted, {refused} refused");
}

#[test]
fn a_model_loads_at_any_alignment_and_ignores_what_follows() {
    for (mut random, spec, bytes) in small_files() {
        for skip in 1..4 {
            let padded = [&[0; 3][..skip], &bytes, &[0xff; 9]].concat();
            assert_means(&padded[skip..], &spec, &mut random);
        }
    }
}

#[test]
fn large_trees_keep_one_byte_links_with_few_relays() {
    for (splits, allowed) in [(2_000, 0.0), (30_000, 0.03), (70_000, f64::INFINITY)] {
        let mut random = Random::bytes(seeded(1));
        let head = Head::Vote { trees: vec![random.tree(splits, 26)] };
        let probability = Probability::Shares;
        let output = Output::Class { classes: 26, probability, cut: 0.0, min_confidence: 0.0 };
        let spec = Spec { head, output, missing: vec![], ..random.spec() };
        let bytes = spec.encode(Goal::Flash).unwrap();
        assert_means(&bytes, &spec, &mut random);
        let model = Model::load(&bytes).unwrap();
        let kept = Head::decode(&model).unwrap().trees()[0].splits.len() as f64;
        let table = model.parts().scorer.head.forest().unwrap().nodes.len() as f64;
        assert!(table <= 4.0 * kept * (1.0 + allowed), "{table} bytes for {kept} splits");
    }
}
