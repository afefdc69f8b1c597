//! The minimum confidence of integer scores, which is tested without probabilities.

use arbusto_model::schema::{Confidence, EncodedHead, EncodedOutput, Keys, Number, Scorer, Weight};
use arbusto_model::{Prediction, Probability, Scores};

/// The answers with the stage and without it.
fn answers(words: &[i32], divisor: f32, output: EncodedOutput) -> [Prediction; 2] {
    let head = EncodedHead::Dot { products: &[], weight: Weight::I8, weights: &[], bias: &[] };
    let scorer = Scorer { keys: Keys::InPlace, head, outputs: words.len() as u16, divisor };
    let stage = Some(Confidence::of(&scorer, &output).unwrap());
    let scores = Scores { words, number: Number::Integer, divisor };
    [stage, None].map(|stage| scores.answer(&output, &stage))
}

#[test]
fn shares_and_a_shared_score_get_the_very_answers_of_their_probabilities() {
    let forms = [(Probability::Softmax, 1), (Probability::Shares, 1), (Probability::Shares, 2)];
    for (probability, scores) in forms {
        for (cut, min_confidence) in [(0, 0.8), (40, 0.5), (700, 0.25), (-90, 0.9), (50, 1.0)] {
            let output = EncodedOutput::Class { classes: 2, probability, cut, min_confidence };
            for score in (-3000..3000).chain([i32::MIN + 1, i32::MAX]) {
                let [with, without] = answers(&[score, 7][..scores], 100.0, output);
                assert_eq!(with, without, "{score} {output:?}");
            }
        }
    }
}

#[test]
fn a_softmax_answers_nothing_below_the_minimum_and_all_that_is_a_thousandth_above() {
    for (classes, divisor) in [(2, 64.0), (3, 0.5), (7, 4096.0), (26, 123.456), (300, 1e7)] {
        for min_confidence in [0.1, 0.5, 0.8, 0.95] {
            let probability = Probability::Softmax;
            let output = EncodedOutput::Class { classes, probability, cut: 0, min_confidence };
            for step in 0..4000 {
                let behind = |class: u16| f32::from(class % 5 + class.min(1)) * step as f32 / 400.0;
                let words =
                    Vec::from_iter((0..classes).map(|it| 9 - (behind(it) * divisor) as i32));
                let weight = |&score: &i32| (f64::from(score - 9) / f64::from(divisor)).exp();
                let margin =
                    words.iter().map(weight).sum::<f64>().recip() - f64::from(min_confidence);
                let is_unknown = answers(&words, divisor, output)[0] == Prediction::Unknown;
                assert!(
                    is_unknown == (margin < 0.0) || is_unknown && margin < 1e-3,
                    "{words:?} {margin}"
                );
            }
        }
    }
}
