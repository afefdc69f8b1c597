//! Restates a minimum confidence in integers.

use crate::kernel::answer::{Prediction, Scores};
use crate::schema::{Confidence, EncodedHead, EncodedOutput, Number, Probability, Scorer};

/// The rivals of the highest score may weigh this much less than the minimum confidence allows.
/// That is more than the kernel's error, so no answer has a probability below the minimum.
const MARGIN: f64 = 5e-4;
/// A score that is this many halvings behind has the least weight. One more would overflow.
const MOST_HALVINGS: f64 = 31.0;

impl Confidence {
    /// The stage for a model with this `scorer` and `output`. There is none without a minimum
    /// confidence, or where that needs the probabilities themselves.
    pub fn of(scorer: &Scorer<'_>, output: &EncodedOutput) -> Option<Self> {
        let EncodedOutput::Class { classes, probability, cut, min_confidence } = *output else {
            return None;
        };
        let votes = matches!(scorer.head, EncodedHead::Vote { .. });
        if min_confidence <= 0.0 || votes || scorer.head.number() != Number::Integer {
            return None;
        }
        let is_unknown = |score: i64| {
            // The other class is as far behind as can be.
            let (words, divisor) = ([score as i32, i32::MIN], scorer.divisor);
            let words = &words[..usize::from(scorer.outputs).min(2)];
            Scores { words, number: Number::Integer, divisor }.answer(output, &None)
                == Prediction::Unknown
        };
        let (least, end) = (i64::from(i32::MIN), i64::from(i32::MAX) + 1);
        let (first, last) = match probability {
            // Each class's probability rises as the shared score moves to its side.
            _ if scorer.outputs < classes => (
                first_with(least, cut.into(), is_unknown),
                first_with(cut.into(), end, |score| !is_unknown(score)) - 1,
            ),
            Probability::Softmax => return softmax(classes, scorer.divisor, min_confidence),
            Probability::Shares => (least, first_with(least, end, |score| !is_unknown(score)) - 1),
            Probability::Sigmoids => return None,
        };
        Some(Self::Range { first: first.try_into().ok()?, last: last.try_into().ok()? })
    }
}

/// The first score from `low` and below `end` that `passes`, as all later ones do, or else `end`.
fn first_with(mut low: i64, mut end: i64, passes: impl Fn(i64) -> bool) -> i64 {
    while low < end {
        let middle = low + (end - low) / 2;
        if passes(middle) { end = middle } else { low = middle + 1 }
    }
    low
}

fn softmax(classes: u16, divisor: f32, min_confidence: f32) -> Option<Confidence> {
    let unit = f64::from(Confidence::UNIT);
    let rivals = (f64::from(min_confidence).recip() - 1.0) * (1.0 - MARGIN) * unit;
    let most = (unit + rivals).min(f64::from(classes) * (unit + 1.0));
    let halvings = core::f64::consts::LOG2_E / f64::from(divisor);
    // Each weight is rounded up, which must not matter, and the steps must be finer than a halving.
    let is_fine = MARGIN * rivals >= f64::from(classes) && halvings <= 4.0;
    let far = (MOST_HALVINGS / halvings) as u32;
    // With 17 bits for the difference, its rounding and that of the rate are about equal.
    let shift = (u32::BITS - far.leading_zeros()).saturating_sub(17) as u8;
    let rate = libm::ldexp(halvings, (Confidence::FRACTION_BITS + u32::from(shift)) as i32) as u32;
    let fits = most <= f64::from(u32::MAX);
    (is_fine && fits).then_some(Confidence::Softmax { far, shift, rate, most: most as u32 })
}
