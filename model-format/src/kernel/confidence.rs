//! Whether integer scores reach a minimum confidence.

use crate::schema::Confidence;

/// A cubic in the fraction of a halving, with 15 bits after the point. It is within 0.03% of the
/// power of two.
const CUBIC: [u32; 3] = [22_656, 7573, 1301];

impl Confidence {
    /// Whether `scores`, of which `top` is the highest, have an answer.
    #[inline]
    pub(crate) fn allows(&self, scores: &[i32], top: i32) -> bool {
        match *self {
            Self::Range { first, last } => top < first || top > last,
            Self::Softmax { far, shift, rate, mut most } => {
                for &score in scores {
                    let behind = (top.wrapping_sub(score) as u32).min(far);
                    let weight = weight(behind.wrapping_shr(shift.into()).wrapping_mul(rate));
                    let Some(left) = most.checked_sub(weight) else { return false };
                    most = left;
                }
                true
            }
        }
    }
}

/// What is left of [`Confidence::UNIT`] after some `halvings`, rounded up.
#[inline(always)]
fn weight(halvings: u32) -> u32 {
    let fraction = (halvings >> (Confidence::FRACTION_BITS - 15)) & 0x7fff;
    let slope = CUBIC[1] - ((CUBIC[2] * fraction) >> 15);
    let slope = CUBIC[0] - ((slope * fraction) >> 15);
    ((Confidence::UNIT - ((slope * fraction) >> 6)) >> (halvings >> Confidence::FRACTION_BITS)) + 1
}
