//! The three measures of how mixed classes are, as running sums over the weight of each class.

use std::sync::LazyLock;

/// The sums from which one side's score follows.
pub(super) trait Impurity: Copy + Default {
    /// The score of a unit of weight in a pure set.
    const PURE: f64;
    /// The rounding error in a score, for each unit of weight.
    const TOLERANCE: f64;

    /// A class's weight rises from `old` to `new`.
    fn raise(&mut self, old: u32, new: u32);

    /// A class's weight falls from `old` to `new`. `heaviest` finds the largest weight after that.
    fn lower(&mut self, old: u32, new: u32, heaviest: impl FnOnce() -> u32);

    /// The score of a side of this weight; 0 if it is empty.
    fn score(self, weight: u32) -> f64;

    /// The most that a side's score can rise for each unit of weight of one class that joins it,
    /// as a function of that class's weight on the side. At most `joining` joins in all.
    fn slope(_score: f64, _weight: u32, _joining: u32) -> impl Fn(u32) -> f64 {
        |_| Self::PURE
    }
}

/// The sum of the squared weights.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Gini(i64);

impl Impurity for Gini {
    const PURE: f64 = 1.0;
    const TOLERANCE: f64 = 1e-13;

    #[inline(always)]
    fn raise(&mut self, old: u32, new: u32) {
        self.0 += (i64::from(new) - i64::from(old)) * (i64::from(new) + i64::from(old));
    }

    #[inline(always)]
    fn lower(&mut self, old: u32, new: u32, _: impl FnOnce() -> u32) {
        self.raise(old, new);
    }

    #[inline(always)]
    fn score(self, weight: u32) -> f64 {
        self.0 as f64 / f64::from(weight.max(1))
    }

    /// Gini impurity is the squared error of one-hot vectors, and a row adds at least
    /// `weight / (weight + joining)` times its squared distance from the side's mean.
    #[inline(always)]
    fn slope(score: f64, weight: u32, joining: u32) -> impl Fn(u32) -> f64 {
        let share = 1.0 / f64::from(weight + joining);
        let base = 1.0 - (f64::from(weight) + score) * share;
        move |class| base + 2.0 * share * f64::from(class)
    }
}

/// The sum of `w ln w`.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Entropy(f64);

/// `w ln w`, from a table for the small weights that most nodes have.
#[inline(always)]
fn weighted_log(weight: u32) -> f64 {
    fn compute(weight: u32) -> f64 {
        f64::from(weight) * f64::from(weight.max(1)).ln()
    }
    static TABLE: LazyLock<Vec<f64>> = LazyLock::new(|| (0..1 << 14).map(compute).collect());
    TABLE.get(weight as usize).copied().unwrap_or_else(|| compute(weight))
}

impl Impurity for Entropy {
    const PURE: f64 = 0.0;
    const TOLERANCE: f64 = 1e-11;

    #[inline(always)]
    fn raise(&mut self, old: u32, new: u32) {
        self.0 += weighted_log(new) - weighted_log(old);
    }

    #[inline(always)]
    fn lower(&mut self, old: u32, new: u32, _: impl FnOnce() -> u32) {
        self.raise(old, new);
    }

    #[inline(always)]
    fn score(self, weight: u32) -> f64 {
        self.0 - weighted_log(weight)
    }
}

/// The largest weight, and a trace of Gini.
///
/// Most splits leave the error as it was. Taking the first of them would peel off one row at a
/// time, so Gini chooses among equals.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Misclassification {
    heaviest: u32,
    gini: Gini,
}

impl Impurity for Misclassification {
    const PURE: f64 = 1.0;
    const TOLERANCE: f64 = 1e-15;

    #[inline(always)]
    fn raise(&mut self, old: u32, new: u32) {
        self.heaviest = self.heaviest.max(new);
        self.gini.raise(old, new);
    }

    #[inline(always)]
    fn lower(&mut self, old: u32, new: u32, heaviest: impl FnOnce() -> u32) {
        if old == self.heaviest {
            self.heaviest = heaviest();
        }
        self.gini.raise(old, new);
    }

    #[inline(always)]
    fn score(self, weight: u32) -> f64 {
        const TRACE: f64 = 1e-7;
        (1.0 - TRACE) * f64::from(self.heaviest) + TRACE * self.gini.score(weight)
    }
}
