//! What several fuzz targets do with a model's bytes.

use arbusto_model::event::EventState;
use arbusto_model::{Calibration, InputType, Model, Prediction, Value, file};

/// Where the first section's length stands.
const PREFIX_BYTES: usize = 6;

/// `bytes` with the magic number, the version and each CRC put right, so that the checks behind
/// them are reached.
pub fn repaired(bytes: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    bytes.resize(bytes.len().max(PREFIX_BYTES), 0);
    bytes[..4].copy_from_slice(&file::MAGIC);
    bytes[4..PREFIX_BYTES].copy_from_slice(&file::VERSION.to_le_bytes());
    let (mut start, mut at) = (0, PREFIX_BYTES);
    while let Some(room) = bytes.len().checked_sub(at + 8) {
        let length = u32::from_le_bytes(*bytes[at..].first_chunk().unwrap()).min(room as u32);
        bytes[at..at + 4].copy_from_slice(&length.to_le_bytes());
        let end = at + 4 + length as usize;
        let crc = file::checksum(&bytes[start..end]);
        bytes[end..end + 4].copy_from_slice(&crc.to_le_bytes());
        (start, at) = (end + 4, end + 4);
    }
    bytes
}

/// Evaluates `model` on values made of `noise`, in memory of exactly the size that it asks for.
pub fn evaluate(model: &Model<'_>, noise: &[u8]) {
    let words = || noise.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).cycle();
    match model.sample_type() {
        InputType::U8 => feed(model, words().map(|word| word as u8)),
        InputType::I16 => feed(model, words().map(|word| word as i16)),
        InputType::F32 => feed(model, words().map(f32::from_bits)),
    }
}

fn feed<T: Value>(model: &Model<'_>, mut values: impl Iterator<Item = T>) {
    let (mut state, mut scratch) = (vec![0; model.state_len()], vec![0; model.scratch_words()]);
    let mut probabilities = vec![0.0; model.classes()];
    let (mut events, mut calibration) = (EventState::new(), <Calibration>::new());
    // That completes the longest window of the sample files, and keeps a run short.
    let samples = model.window().map_or(4, |window| (usize::from(window.length) + 4).min(1200));
    for _ in 0..samples {
        let sample: Vec<T> = values.by_ref().take(model.sample_len()).collect();
        let prediction = if model.window().is_some() {
            model.push(&sample, &mut state, &mut scratch).unwrap()
        } else {
            if model.anomaly_threshold().is_some() {
                let found = model.anomaly(&sample, &mut scratch).unwrap();
                assert!(found.score >= 0 && usize::from(found.furthest) < model.columns());
                calibration.add(found.score);
                assert!(calibration.threshold(2).is_none_or(|threshold| threshold >= 0));
            } else {
                model.probabilities(&sample, &mut scratch, &mut probabilities).unwrap();
            }
            Some(model.predict(&sample, &mut scratch).unwrap())
        };
        let event =
            model.events().zip(prediction).and_then(|(rule, it)| rule.step(it, &mut events));
        for class in prediction.and_then(Prediction::class).into_iter().chain(event) {
            assert!(usize::from(class) < model.classes());
        }
        for value in probabilities.iter().copied().chain(prediction.and_then(Prediction::value)) {
            assert!(!value.is_nan() || value.to_bits() == 0x7fc0_0000);
        }
    }
}
