//! One case of a self-test, as the evaluator answers it. The two templates repeat these steps.

use arbusto_model::event::EventState;
use arbusto_model::schema::Number;

use crate::{Evaluator, ModelFile, Result};

/// The word for a sample that completes no window, or that starts no event.
const PENDING: i32 = -2;

/// A row, or a recording whose last sample completes a window.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Case {
    /// The values as the device is given them, little-endian.
    pub inputs: Vec<u8>,
    /// The number of samples; 1 for a row.
    pub samples: usize,
    /// The class of the row or of the last window, -1 for "unknown", or the bits of its value.
    pub answer: i32,
    /// Covers what each sample gave, and then the last window's features, scores and probabilities.
    pub checksum: u32,
}

impl Case {
    /// Gives `values` to the model from the start of a recording.
    pub fn of(file: &ModelFile, values: &[f32]) -> Result<Self> {
        let (model, mut evaluator) = (file.model(), Evaluator::new(file.model()));
        let (mut inputs, mut words) = (Vec::new(), Vec::new());
        if let Some(mut stream) = file.stream() {
            let (mut events, mut features) = (EventState::new(), Vec::new());
            for sample in values.chunks(model.sample_len()) {
                let mut word = None;
                if let Some(row) = stream.push(sample)? {
                    features = row.to_vec();
                    let answer = evaluator.load(row.iter().map(|&it| it.into()))?.predict()?;
                    word = match model.events() {
                        Some(rule) => rule.step(answer, &mut events).map(i32::from),
                        None => Some(answer.word()),
                    };
                }
                words.push(word.unwrap_or(PENDING));
                inputs.extend(stream.sample_bytes());
            }
            words.extend(features.into_iter().map(i32::from));
        } else {
            inputs = evaluator.load(values.iter().copied())?.row_bytes();
        }
        let scores = evaluator.scores()?;
        words.extend(scores.words.iter().map(|&word| match scores.number {
            Number::Integer => word,
            Number::Float => scores.number.to_f32(word).to_bits() as i32,
        }));
        words.extend(evaluator.probabilities()?.iter().map(|share| share.to_bits() as i32));
        Ok(Self {
            inputs,
            samples: values.len() / model.sample_len(),
            answer: evaluator.predict()?.word(),
            checksum: words.into_iter().fold(0, mixed),
        })
    }
}

/// A step of FNV-1a on whole words, so that a change of one word always changes the result. Without
/// the rotation, two wrong signs would cancel.
pub fn mixed(checksum: u32, word: i32) -> u32 {
    (checksum.rotate_left(8) ^ word as u32).wrapping_mul(16_777_619)
}
