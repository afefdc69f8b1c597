//! Scoring splits of rows that have classes. The work grows with the classes in a node, not with
//! those in the data.

use super::best::higher;
use super::impurity::Impurity;
use super::measure::{GROUP, LANES, Measure, Summary};
use super::ranked::BINS;
use super::sample::WeightedRow;

/// The counters of one class. The padding keeps classes from sharing the same few cache sets.
const STRIDE: usize = LANES * BINS + 16;

/// The weight of each class in a node, and on either side of a split.
#[derive(Debug)]
pub(super) struct Classes<I> {
    /// The classes that have rows in the node.
    present: Vec<usize>,
    totals: Vec<u32>,
    /// Each class's weight on the left and on the right.
    sides: Vec<[u32; 2]>,
    /// Each class's weight in each bin of each lane; all zero between histograms.
    counts: Vec<u32>,
    weight: u32,
    whole: I,
}

/// The two sides of a split.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sides<I> {
    left_weight: u32,
    left: I,
    right: I,
}

/// What lies on either side of each border.
#[derive(Debug, Default)]
pub(super) struct Borders<I> {
    sides: Vec<Sides<I>>,
    scores: Vec<[f64; 2]>,
    /// For each class that is present, its weight before each border.
    before: Vec<u32>,
}

impl<I: Impurity> Classes<I> {
    pub fn new(classes: usize) -> Self {
        Self {
            present: Vec::new(),
            totals: vec![0; classes],
            sides: vec![[0; 2]; classes],
            counts: vec![0; classes * STRIDE],
            weight: 0,
            whole: I::default(),
        }
    }

    /// Fills `totals` and `present`.
    fn add_up(&mut self, samples: &[WeightedRow]) {
        let totals = &mut self.totals[..];
        for &class in &self.present {
            totals[class] = 0;
        }
        let mut found = 0;
        self.present.resize(totals.len().min(samples.len()) + 1, 0);
        let present = &mut self.present[..];
        if totals.len() <= samples.len() {
            for sample in samples {
                totals[sample.target as usize] += sample.weight;
            }
            for (class, &total) in totals.iter().enumerate() {
                present[found] = class;
                found += usize::from(total > 0);
            }
        } else {
            for sample in samples {
                let total = &mut totals[sample.target as usize];
                present[found] = sample.target as usize;
                found += usize::from(*total == 0);
                *total += sample.weight;
            }
        }
        self.present.truncate(found);
    }
}

impl<I: Impurity> Measure for Classes<I> {
    type Sweep = Sides<I>;
    type Histogram = Borders<I>;

    fn open(&mut self, samples: &[WeightedRow]) -> Summary {
        self.add_up(samples);
        let (mut weight, mut whole, mut heaviest) = (0, I::default(), 0);
        for &class in &self.present {
            let total = self.totals[class];
            weight += total;
            whole.raise(0, total);
            // Of equally heavy classes, the lowest has the highest key.
            heaviest = heaviest.max(u64::from(total) << 32 | u64::from(!(class as u32)));
        }
        (self.weight, self.whole) = (weight, whole);
        Summary {
            weight,
            value: !(heaviest as u32) as f32,
            unsplit: whole.score(weight),
            perfect: I::PURE * f64::from(weight),
            tolerance: I::TOLERANCE * f64::from(weight),
            pure: self.present.len() == 1,
        }
    }

    fn width(&self) -> usize {
        self.present.len()
    }

    #[inline(always)]
    fn start(&mut self) -> Sides<I> {
        for &class in &self.present {
            self.sides[class] = [0, self.totals[class]];
        }
        Sides { left_weight: 0, left: I::default(), right: self.whole }
    }

    fn start_at(&mut self, borders: &Borders<I>, border: usize) -> Sides<I> {
        for (slot, &class) in self.present.iter().enumerate() {
            let left = borders.before[slot * borders.sides.len() + border];
            self.sides[class] = [left, self.totals[class] - left];
        }
        borders.sides[border]
    }

    #[inline(always)]
    fn shift(&mut self, sweep: &mut Sides<I>, class: u32, weight: u32) {
        let sides = &mut self.sides[class as usize];
        let [left, right] = *sides;
        *sides = [left + weight, right - weight];
        sweep.left_weight += weight;
        sweep.left.raise(left, left + weight);
        sweep.right.lower(right, right - weight, || {
            self.present.iter().map(|&class| self.sides[class][1]).max().unwrap_or(0)
        });
    }

    #[inline(always)]
    fn score(&self, sweep: &Sides<I>) -> f64 {
        sweep.left.score(sweep.left_weight) + sweep.right.score(self.weight - sweep.left_weight)
    }

    #[inline(always)]
    fn count<const N: usize>(&mut self, samples: &[WeightedRow], bins: impl Fn(u32) -> [u8; N]) {
        let counts = self.counts.as_chunks_mut::<STRIDE>().0;
        for &WeightedRow { row, weight, target } in samples {
            let counts = &mut counts[target as usize];
            for (lane, bin) in bins(row).into_iter().enumerate() {
                counts[lane * BINS + usize::from(bin)] += weight;
            }
        }
    }

    #[inline]
    fn weigh(&self, lane: usize, weights: &mut [[u32; GROUP]]) {
        for (at, weights) in weights.iter_mut().enumerate() {
            let mut sums = [0; GROUP];
            for &class in &self.present {
                let counts = &self.counts[class * STRIDE + lane * BINS + GROUP * at..][..GROUP];
                sums = std::array::from_fn(|bin| sums[bin] + counts[bin]);
            }
            *weights = sums;
        }
    }

    fn accumulate(
        &mut self,
        lane: usize,
        occupied: &[u8],
        weights: &[u32; BINS],
        borders: &mut Borders<I>,
        scores: &mut [f64],
    ) {
        let count = occupied.len() + 1;
        let mut left_weight = 0;
        borders.sides.clear();
        borders.sides.push(Sides { right: self.whole, ..Sides::default() });
        borders.sides.extend(occupied.iter().map(|&bin| {
            left_weight += weights[usize::from(bin)];
            Sides { left_weight, ..Sides::default() }
        }));
        if borders.before.len() < count * self.present.len() {
            borders.before.resize(count * self.present.len(), 0);
        }
        for (slot, &class) in self.present.iter().enumerate() {
            let (total, mut left) = (self.totals[class], 0);
            let cells = &mut self.counts[class * STRIDE + lane * BINS..][..BINS];
            let before = &mut borders.before[slot * count..][..count];
            before[0] = 0;
            for ((&bin, before), sides) in
                occupied.iter().zip(&mut before[1..]).zip(&mut borders.sides[1..])
            {
                left += std::mem::take(&mut cells[usize::from(bin)]);
                *before = left;
                sides.left.raise(0, left);
                sides.right.raise(0, total - left);
            }
        }
        borders.scores.clear();
        borders.scores.extend(borders.sides.iter().map(|sides| {
            let right_weight = self.weight - sides.left_weight;
            [sides.left.score(sides.left_weight), sides.right.score(right_weight)]
        }));
        for (score, [left, right]) in scores.iter_mut().zip(&borders.scores[1..]) {
            *score = left + right;
        }
    }

    #[inline]
    fn could_beat(&self, borders: &Borders<I>, border: usize, bar: f64) -> bool {
        let (start, end) =
            (borders.sides[border].left_weight, borders.sides[border + 1].left_weight);
        let (left, right) = (borders.scores[border][0], borders.scores[border + 1][1]);
        let inside = end - start;
        if left + right + I::PURE * f64::from(inside) <= bar || inside < 2 {
            return false;
        }
        let to_left = I::slope(left, start, inside);
        let to_right = I::slope(right, self.weight - end, inside);
        let mut reach = left + right;
        for (slot, &class) in self.present.iter().enumerate() {
            let before = &borders.before[slot * borders.sides.len() + border..][..2];
            let (start, end) = (before[0], before[1]);
            reach +=
                f64::from(end - start) * higher(to_left(start), to_right(self.totals[class] - end));
        }
        reach > bar
    }
}
