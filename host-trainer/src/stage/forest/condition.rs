//! The fewest integer comparisons that tell two sets of words apart.

use super::words::WordSet;
use crate::codegen::Code;

/// One comparison of a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Comparison {
    AtMost(i32),
    Above(i32),
    UnsignedAtMost(i32),
    UnsignedAbove(i32),
    Equals(i32),
    /// From the first word up to the second, counting on from `i32::MAX` to `i32::MIN`.
    Between(i32, i32),
}

/// Holds if any comparison does or, if `negated`, if none does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Condition {
    any: Vec<Comparison>,
    negated: bool,
}

impl Condition {
    /// True on `yes` and false on `no`, which are not empty; anything on other words. Where that
    /// takes several comparisons, the first settles the words of `yes` that are near `pivot`.
    pub fn between(yes: &WordSet, no: &WordSet, pivot: i32) -> Self {
        let (direct, inverse) = (cover(yes, no, pivot), cover(no, yes, pivot));
        let cost = |any: &[Comparison]| {
            any.len() * 2 + any.iter().filter(|c| matches!(c, Comparison::Between(..))).count()
        };
        let negated = cost(&inverse) < cost(&direct);
        Self { any: if negated { inverse } else { direct }, negated }
    }

    pub fn not(self) -> Self {
        Self { negated: !self.negated, ..self }
    }

    /// The condition on the variable `v`, as source code.
    pub fn text(&self, code: &mut Code) -> String {
        let sign = |plain, negated| if self.negated { negated } else { plain };
        let (at_most, above) = (sign("<=", ">"), sign(">", "<="));
        let text = |comparison: &Comparison| {
            let (unsigned, relation, word) = match *comparison {
                Comparison::AtMost(word) => (false, at_most, word),
                Comparison::Above(word) => (false, above, word),
                Comparison::UnsignedAtMost(word) => (true, at_most, word),
                Comparison::UnsignedAbove(word) => (true, above, word),
                Comparison::Equals(word) => (false, sign("==", "!="), word),
                Comparison::Between(low, high) => (true, at_most, high.wrapping_sub(low)),
            };
            let mut value = "v".to_owned();
            if let Comparison::Between(low, _) = *comparison {
                value = code.add::<i32>(value, code.integer(low.wrapping_neg()));
            }
            let sides = [value, code.operand(word)].map(|side| match unsigned {
                true => {
                    code.pick(format!("(uint32_t){side}"), format!("i32::cast_unsigned({side})"))
                }
                false => side,
            });
            sides.join(&format!(" {relation} "))
        };
        self.any.iter().map(text).collect::<Vec<_>>().join(sign(" || ", " && "))
    }
}

/// A comparison for each run of `wanted` that no word of `others` interrupts.
fn cover(wanted: &WordSet, others: &WordSet, pivot: i32) -> Vec<Comparison> {
    let others = others.ranges();
    let mut runs = Vec::new();
    // Words wrap around, so the gap after the last range of `others` ends at the first.
    for (before, after) in others.iter().zip(others.iter().cycle().skip(1)) {
        let start = before.1.wrapping_add(1);
        let place = |word: i32| word.wrapping_sub(start) as u32;
        let inside = |word: i32| place(word) < place(after.0);
        let ends = wanted.ranges().iter().flat_map(|&(low, high)| [low, high]);
        let ends = ends.filter(|&word| inside(word));
        let Some(low) = ends.clone().min_by_key(|&word| place(word)) else { continue };
        let high = ends.max_by_key(|&word| place(word)).unwrap_or(low);
        // A run needs no lower bound if its gap reaches down to where an order starts.
        let open_below = |first: i32| place(first) <= place(low);
        let open_above = |last: i32| inside(last) && place(last) >= place(high);
        let comparison = if open_below(i32::MIN) {
            Comparison::AtMost(high)
        } else if open_above(i32::MAX) {
            Comparison::Above(low - 1)
        } else if open_below(0) {
            Comparison::UnsignedAtMost(high)
        } else if open_above(-1) {
            Comparison::UnsignedAbove(low.wrapping_sub(1))
        } else if low == high {
            Comparison::Equals(low)
        } else {
            Comparison::Between(low, high)
        };
        let distance = pivot.abs_diff(low).min(pivot.abs_diff(high));
        runs.push((distance, comparison));
    }
    runs.sort_by_key(|run| run.0);
    runs.into_iter().map(|run| run.1).collect()
}
