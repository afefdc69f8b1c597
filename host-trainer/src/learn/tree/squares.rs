//! Scoring splits of rows that have values, by squared error.

use super::measure::{GROUP, LANES, Measure, Summary};
use super::ranked::BINS;
use super::sample::WeightedRow;

/// The weighted sums of a node's values.
#[derive(Debug)]
pub(super) struct Squares {
    /// Subtracted from every value, so that a large mean costs no digits.
    centre: f64,
    /// The weight of the whole node, whose moment about the centre is 0.
    weight: u32,
    /// The sums in each bin of each lane; all zero between histograms.
    counts: Box<[[Sums; BINS]; LANES]>,
}

/// Sums of `w`, `w y` and `w y²`.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sums {
    moment: f64,
    square: f64,
    weight: u32,
}

impl Sums {
    #[inline(always)]
    fn add(&mut self, value: f64, weight: u32) {
        let moment = f64::from(weight) * value;
        self.weight += weight;
        self.moment += moment;
        self.square += moment * value;
    }
}

fn value(target: u32) -> f64 {
    f64::from(f32::from_bits(target))
}

impl Squares {
    pub fn new() -> Self {
        let counts = Box::new([[Sums::default(); BINS]; LANES]);
        Self { centre: 0.0, weight: 0, counts }
    }
}

/// The score of a set; NaN if it is empty.
#[inline(always)]
fn side(moment: f64, weight: u32) -> f64 {
    moment * moment / f64::from(weight)
}

impl Measure for Squares {
    type Sweep = Sums;
    type Histogram = Vec<Sums>;

    fn open(&mut self, samples: &[WeightedRow]) -> Summary {
        let first = value(samples[0].target);
        if let [only] = samples {
            // Half the nodes of a full tree are single rows, which need no divisions.
            let (weight, value) = (only.weight, first as f32);
            return Summary {
                weight,
                value,
                unsplit: 0.0,
                perfect: 0.0,
                tolerance: 0.0,
                pure: true,
            };
        }
        let mut sums = Sums::default();
        for sample in samples {
            sums.add(value(sample.target) - first, sample.weight);
        }
        let weight = f64::from(sums.weight);
        self.centre = first + sums.moment / weight;
        let square = sums.square - sums.moment.powi(2) / weight;
        self.weight = sums.weight;
        Summary {
            weight: sums.weight,
            value: self.centre as f32,
            unsplit: 0.0,
            perfect: square,
            tolerance: 1e-12 * square,
            pure: sums.square == 0.0,
        }
    }

    fn width(&self) -> usize {
        1
    }

    #[inline(always)]
    fn start(&mut self) -> Sums {
        Sums::default()
    }

    fn start_at(&mut self, borders: &Vec<Sums>, border: usize) -> Sums {
        borders[border]
    }

    #[inline(always)]
    fn shift(&mut self, left: &mut Sums, target: u32, weight: u32) {
        left.add(value(target) - self.centre, weight);
    }

    #[inline(always)]
    fn score(&self, left: &Sums) -> f64 {
        side(left.moment, left.weight) + side(left.moment, self.weight - left.weight)
    }

    #[inline(always)]
    fn count<const N: usize>(&mut self, samples: &[WeightedRow], bins: impl Fn(u32) -> [u8; N]) {
        let (counts, centre) = (&mut *self.counts, self.centre);
        for &WeightedRow { row, weight, target } in samples {
            for (counts, bin) in counts.iter_mut().zip(bins(row)) {
                counts[usize::from(bin)].add(value(target) - centre, weight);
            }
        }
    }

    #[inline]
    fn weigh(&self, lane: usize, weights: &mut [[u32; GROUP]]) {
        for (weight, sums) in weights.as_flattened_mut().iter_mut().zip(&self.counts[lane]) {
            *weight = sums.weight;
        }
    }

    fn accumulate(
        &mut self,
        lane: usize,
        occupied: &[u8],
        _: &[u32; BINS],
        borders: &mut Vec<Sums>,
        scores: &mut [f64],
    ) {
        let (cells, mut left) = (&mut self.counts[lane], Sums::default());
        borders.clear();
        borders.push(left);
        borders.extend(occupied.iter().map(|&bin| {
            let Sums { moment, square, weight } = std::mem::take(&mut cells[usize::from(bin)]);
            left.weight += weight;
            left.moment += moment;
            left.square += square;
            left
        }));
        for (score, left) in scores.iter_mut().zip(&borders[1..]) {
            *score = self.score(left);
        }
    }

    #[inline]
    fn could_beat(&self, borders: &Vec<Sums>, border: usize, bar: f64) -> bool {
        let (start, end) = (borders[border], borders[border + 1]);
        let (weight, moment) = (end.weight - start.weight, end.moment - start.moment);
        let square = end.square - start.square;
        let sides = [(start.moment, start.weight), (-end.moment, self.weight - end.weight)];
        // At best, the bin's rows join the sides without adding any error.
        let outside = sides.map(|(moment, weight)| side(moment, weight.max(1)));
        if outside[0] + outside[1] + square <= bar || weight < 2 {
            return false;
        }
        // By Cauchy and Schwarz, any of its rows add up to within `swing` of half its moment.
        let swing = (f64::from(weight) * square).sqrt() / 2.0;
        let reach = sides.map(|(own, weight)| side((own + moment / 2.0).abs() + swing, weight + 1));
        reach[0] + reach[1] > bar
    }
}
