//! The key stages that can give a forest's tests exactly, and what each test then compares.

use alloc::{vec, vec::Vec};

use hashbrown::HashMap;

use crate::record::{KeyKind, NarrowKey, ordered, unordered};
use crate::schema::{InputType, Width};
use crate::spec::{Spec, Split, Test, Tree};

/// A split as a node holds it.
#[derive(Clone, Copy, Default)]
pub(super) struct Comparison {
    pub(super) key: u32,
    pub(super) threshold: i32,
    pub(super) missing_left: bool,
    /// The comparison holds where the split's test does not, so the links change places.
    pub(super) negated: bool,
}

/// One way to make keys for a forest.
pub(super) struct Scheme {
    pub(super) threshold: Width,
    /// The highest key index that a node holds.
    pub(super) last_key: u32,
    /// Empty if the row is read in place.
    pub(super) records: Vec<NarrowKey>,
    comparisons: HashMap<ColumnTest, Comparison>,
}

/// A test on a column. They sort by column and then by threshold.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct ColumnTest {
    column: u16,
    kind: KeyKind,
    /// A threshold as [`ordered`] gives it, or a category.
    operand: i32,
    missing_left: bool,
}

impl ColumnTest {
    fn of(split: &Split) -> Self {
        let (kind, operand, missing_left) = match split.test {
            Test::AtMost { threshold, missing_left } => {
                (KeyKind::Value, ordered(threshold.to_bits() as i32), missing_left)
            }
            Test::Is(category) => (KeyKind::Is, category.into(), false),
            Test::IsMissing => (KeyKind::Zero, 0, false),
        };
        Self { column: split.column, kind, operand, missing_left }
    }

    fn threshold(self) -> f32 {
        unordered(self.operand)
    }

    /// The key that is 1 where a test for a category or a missing value holds, and otherwise 0.
    /// For a threshold, the record of an exact key.
    fn record(self) -> NarrowKey {
        let Self { column, kind, .. } = self;
        let offset = if kind == KeyKind::Is { self.operand } else { 0 };
        NarrowKey { column, kind, shift: 0, offset, missing: (kind == KeyKind::Zero).into() }
    }
}

/// The schemes that are worth comparing. There is always one.
pub(super) fn schemes(spec: &Spec, trees: &[Tree]) -> Vec<Scheme> {
    let tests = || trees.iter().flat_map(|tree| &tree.splits).map(ColumnTest::of);
    let mut schemes = Vec::from_iter(Scheme::in_place(spec, tests()));
    match schemes.first() {
        Some(Scheme { threshold: Width::One, last_key: ..256, .. }) => return schemes,
        None if spec.input == InputType::F32 => schemes.push(Scheme::exact(tests())),
        _ => {}
    }
    // Arbitrary floats fail this at once, which saves collecting millions of them.
    let on_a_grid =
        |q: ColumnTest| q.kind != KeyKind::Value || Grid::of(spec, q.threshold()).fits(0);
    if tests().all(on_a_grid) {
        let distinct: hashbrown::HashSet<ColumnTest> = tests().collect();
        let mut sorted = Vec::from_iter(distinct);
        sorted.sort_unstable();
        schemes.extend([Width::One, Width::Two].map(|width| Scheme::narrow(spec, &sorted, width)));
    }
    schemes.retain(|scheme| scheme.records.len() <= u16::MAX.into());
    schemes
}

impl Scheme {
    fn empty(threshold: Width) -> Self {
        Self { threshold, last_key: 0, records: Vec::new(), comparisons: HashMap::new() }
    }

    fn in_place(spec: &Spec, tests: impl Iterator<Item = ColumnTest>) -> Option<Self> {
        let floats = spec.input == InputType::F32;
        let mut scheme = Self::empty(if floats { Width::Four } else { Width::One });
        for test in tests {
            if test.kind == KeyKind::Is {
                return None;
            }
            if !(0.0..=255.0).contains(&test.threshold()) {
                scheme.threshold = scheme.threshold.max(Width::Two);
            }
            scheme.last_key = scheme.last_key.max(test.column.into());
        }
        spec.missing.is_empty().then_some(scheme)
    }

    fn exact(tests: impl Iterator<Item = ColumnTest>) -> Self {
        let mut scheme = Self::empty(Width::Four);
        for test in tests.map(exact_source) {
            if !scheme.comparisons.contains_key(&test) {
                scheme.add_test(test);
            }
        }
        scheme.with_a_key()
    }

    /// Covers each column's thresholds with as few grids as a greedy pass finds.
    fn narrow(spec: &Spec, mut sorted: &[ColumnTest], threshold: Width) -> Self {
        let (lowest, span) = match threshold {
            Width::One => (0, u8::MAX.into()),
            // The key above the highest threshold must exist.
            Width::Two | Width::Four => (i16::MIN.into(), i32::from(u16::MAX) - 1),
        };
        let mut scheme = Self::empty(threshold);
        while let Some(&first) = sorted.first() {
            let mut taken = 1;
            if first.kind == KeyKind::Value {
                let mut grid = Grid::of(spec, first.threshold());
                while let Some(next) = sorted.get(taken)
                    && (next.column, next.kind) == (first.column, first.kind)
                    && let wider = grid.extended(Grid::of(spec, next.threshold()))
                    && wider.fits(span)
                {
                    (grid, taken) = (wider, taken + 1);
                }
                scheme.add_grid(&sorted[..taken], grid, lowest);
            } else {
                scheme.add_test(first);
            }
            sorted = &sorted[taken..];
        }
        scheme.with_a_key()
    }

    fn add_key(&mut self, record: NarrowKey) -> u32 {
        self.last_key = self.records.len() as u32;
        self.records.push(record);
        self.last_key
    }

    /// A tree that is one leaf still has a node, which reads key 0.
    fn with_a_key(mut self) -> Self {
        if self.records.is_empty() {
            self.add_key(NarrowKey {
                column: 0,
                kind: KeyKind::Zero,
                shift: 0,
                offset: 0,
                missing: 0,
            });
        }
        self
    }

    fn add_test(&mut self, test: ColumnTest) {
        let key = self.add_key(test.record());
        self.comparisons.insert(test, Comparison { key, negated: true, ..Default::default() });
    }

    /// One key serves all `tests` if some value of it sends a missing value the right way at
    /// each. Otherwise each direction gets its own.
    fn add_grid(&mut self, tests: &[ColumnTest], grid: Grid, lowest: i32) {
        let offset = grid.step(grid.low) as i32 - lowest;
        let threshold = |test: &ColumnTest| grid.step(test.threshold()) as i32 - offset;
        let (left, right): (Vec<ColumnTest>, _) = tests.iter().partition(|q| q.missing_left);
        let groups = match (left.first(), right.last()) {
            (Some(left_q), Some(right_q)) if right_q.operand >= left_q.operand => vec![left, right],
            _ => vec![tests.to_vec()],
        };
        for group in groups {
            let first_left = group.iter().find(|test| test.missing_left);
            let missing = first_left.map_or(i16::MAX, |test| threshold(test) as i16);
            let key =
                self.add_key(NarrowKey { shift: grid.shift, offset, missing, ..group[0].record() });
            for test in group {
                let comparison =
                    Comparison { key, threshold: threshold(&test), ..Default::default() };
                self.comparisons.insert(test, comparison);
            }
        }
    }

    /// What the node for `split` compares.
    #[inline]
    pub(super) fn comparison(&self, split: &Split) -> Comparison {
        let test = ColumnTest::of(split);
        let ColumnTest { column, kind, operand, missing_left } = test;
        let key = column.into();
        match (self.records.is_empty(), self.threshold, kind) {
            // Only a missing value is not at most infinity.
            (true, _, KeyKind::Zero) => {
                let threshold = f32::INFINITY.to_bits() as i32;
                Comparison { key, threshold, missing_left: false, negated: true }
            }
            (true, Width::Four, _) => {
                Comparison { key, threshold: operand, missing_left, negated: false }
            }
            (true, ..) => {
                Comparison { key, threshold: test.threshold() as i32, ..Default::default() }
            }
            (false, Width::Four, KeyKind::Value) => {
                let key = self.comparisons[&exact_source(test)].key;
                Comparison { key, threshold: operand, missing_left, negated: false }
            }
            (false, ..) => self.comparisons[&test],
        }
    }
}

/// All thresholds on a column share one exact key.
fn exact_source(test: ColumnTest) -> ColumnTest {
    match test.kind {
        KeyKind::Value => ColumnTest { operand: 0, missing_left: false, ..test },
        KeyKind::Is | KeyKind::Zero => test,
    }
}

/// The multiples of `2^shift` from `low` to `high`.
///
/// For a threshold `t` on a grid, `x <= t` exactly if `ceil(x / 2^shift) <= t / 2^shift`. That is
/// why narrow keys lose nothing.
#[derive(Clone, Copy)]
struct Grid {
    shift: i8,
    low: f32,
    high: f32,
}

impl Grid {
    /// The coarsest grid through `threshold`.
    fn of(spec: &Spec, threshold: f32) -> Self {
        let bits = threshold.to_bits();
        let exponent = (bits >> 23 & 0xff) as i32 - 150;
        let lowest_bit = exponent + (bits | 1 << 23).trailing_zeros() as i32;
        let (finest, coarsest) = NarrowKey::shifts(spec.input).into_inner();
        let shift = lowest_bit.clamp(finest.into(), coarsest.into()) as i8;
        Self {
            shift: if threshold == 0.0 { coarsest } else { shift },
            low: threshold,
            high: threshold,
        }
    }

    fn extended(self, above: Self) -> Self {
        Self { shift: self.shift.min(above.shift), low: self.low, high: above.high }
    }

    fn step(self, value: f32) -> f64 {
        libm::scalbn(value.into(), -i32::from(self.shift))
    }

    /// Whether a record can hold it, in at most `span` steps.
    fn fits(self, span: i32) -> bool {
        let (low, high) = (self.step(self.low), self.step(self.high));
        // Two-byte thresholds put the offset 2¹⁵ above the lowest step.
        let offsets =
            f64::from(NarrowKey::OFFSETS.start)..f64::from(NarrowKey::OFFSETS.end - (1 << 15));
        offsets.contains(&low) && libm::trunc(low) == low && high - low <= span.into()
    }
}
