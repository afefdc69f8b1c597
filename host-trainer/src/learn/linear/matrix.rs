//! The terms of all rows, in blocks that stay in the processor's cache while they are used.
//!
//! Sums over rows are formed in a fixed order, which depends on the data's size alone: that is what
//! makes the weights the same on any number of threads.

use std::borrow::Cow;
use std::ops::Range;

use faer::Mat;
use rayon::prelude::*;

use super::basis::Basis;
use crate::dataset::Dataset;

/// The terms and scores in a block, as far as [`BLOCK_ROWS`] allows.
const BLOCK_VALUES: usize = 32_768;
const BLOCK_ROWS: Range<usize> = 64..256;

/// The values that are kept between passes (256 MiB). The rest are computed again each time.
const KEPT_VALUES: usize = 64 << 20;

/// The most stripes, and so the most threads that a pass can use.
const MAX_STRIPES: usize = 16;

/// The multiplications that are worth handing to another thread.
const STRIPE_WORK: usize = 400_000;

/// The multiplications that cost about as much as a row's exponential for one class.
pub(super) const EXPONENTIAL_WORK: usize = 30;

/// Rows of a 1, for the intercept, and then each term.
pub(super) struct Matrix<'a> {
    pub rows: &'a [u32],
    data: &'a Dataset,
    basis: &'a Basis,
    block_rows: usize,
    kept: Vec<Vec<f32>>,
    /// For each term, what is subtracted from it and what it is then multiplied by.
    pub scaling: Vec<(f64, f64)>,
}

/// One thread's copy of a block, in `f64`.
pub(super) struct Block {
    index: Option<usize>,
    pub values: Mat<f64>,
}

impl Block {
    pub fn new() -> Self {
        Self { index: None, values: Mat::new() }
    }
}

impl<'a> Matrix<'a> {
    /// The terms as the device computes them.
    pub fn new(basis: &'a Basis, data: &'a Dataset, rows: &'a [u32]) -> Self {
        let terms = basis.terms.len().max(1);
        let block_rows = BLOCK_VALUES / (terms + data.classes().len()) / 16 * 16;
        let block_rows = block_rows.clamp(BLOCK_ROWS.start, BLOCK_ROWS.end);
        let scaling = vec![(0.0, 1.0); basis.terms.len()];
        let mut matrix = Self { rows, data, basis, block_rows, kept: Vec::new(), scaling };
        let kept = 0..matrix.blocks().min(KEPT_VALUES / (terms * block_rows));
        matrix.kept = kept.into_par_iter().map(|block| matrix.terms(block).into_owned()).collect();
        matrix
    }

    /// The same terms, scaled alike, for other rows.
    pub fn for_rows<'r>(&'r self, rows: &'r [u32]) -> Matrix<'r> {
        Matrix { scaling: self.scaling.clone(), ..Matrix::new(self.basis, self.data, rows) }
    }

    /// Gives each term a mean of 0 and a deviation of 1. A constant one becomes 0.
    pub fn standardise(&mut self) {
        // Measured from a term's first value, the squares lose no digits, and a constant has none.
        let origins: Vec<_> = self.terms(0).iter().step_by(self.span(0).len()).copied().collect();
        let stripes = self.stripes(1).into_par_iter().map(|stripe| {
            let mut sums = vec![(0.0, 0.0); origins.len()];
            for block in stripe {
                let terms = self.terms(block);
                let terms = terms.chunks_exact(self.span(block).len()).zip(&origins);
                for ((values, &origin), sums) in terms.zip(&mut sums) {
                    let gaps = values.iter().map(|&value| f64::from(value) - f64::from(origin));
                    *sums =
                        gaps.fold(*sums, |(sum, squares), gap| (sum + gap, squares + gap * gap));
                }
            }
            sums
        });
        let (stripes, rows): (Vec<_>, _) = (stripes.collect(), self.rows.len() as f64);
        for (term, scaling) in self.scaling.iter_mut().enumerate() {
            let mean = stripes.iter().map(|sums| sums[term].0).sum::<f64>() / rows;
            let variance =
                stripes.iter().map(|sums| sums[term].1).sum::<f64>() / rows - mean * mean;
            let factor = if variance > 0.0 { variance.sqrt().recip() } else { 0.0 };
            *scaling = (f64::from(origins[term]) + mean, factor);
        }
    }

    /// The values in a row, the 1 included.
    pub fn width(&self) -> usize {
        self.scaling.len() + 1
    }

    /// The places in `rows` that a block covers.
    pub fn span(&self, block: usize) -> Range<usize> {
        block * self.block_rows..self.rows.len().min((block + 1) * self.block_rows)
    }

    /// Runs of blocks for one thread each, if a row is multiplied by `scores` rows of weights.
    pub fn stripes(&self, scores: usize) -> Vec<Range<usize>> {
        let work = self.rows.len() * (self.width() + EXPONENTIAL_WORK) * scores;
        let blocks = self.blocks();
        // A power of two shares out evenly among the usual numbers of threads.
        let count = 1 << (work / STRIPE_WORK).min(blocks).clamp(1, MAX_STRIPES).ilog2();
        (0..count).map(|stripe| stripe * blocks / count..(stripe + 1) * blocks / count).collect()
    }

    /// Puts a block into `copy`, unless it is there already.
    #[inline(always)]
    pub fn load(&self, block: usize, copy: &mut Block) {
        if copy.index.replace(block) == Some(block) {
            return;
        }
        let (terms, rows) = (self.terms(block), self.span(block).len());
        copy.values.resize_with(rows, self.width(), |_, _| 1.0);
        for (term, values) in terms.chunks_exact(rows).enumerate() {
            let (mean, factor) = self.scaling[term];
            for (out, &value) in copy.values.col_as_slice_mut(term + 1).iter_mut().zip(values) {
                *out = (f64::from(value) - mean) * factor;
            }
        }
    }

    /// Turns one score's weights for this matrix into weights for the device's terms.
    pub fn unscale(&self, weights: &[f64]) -> Vec<f64> {
        let mut plain = weights.to_vec();
        for (term, (mean, factor)) in self.scaling.iter().enumerate() {
            plain[term + 1] *= factor;
            plain[0] -= plain[term + 1] * mean;
        }
        plain
    }

    fn blocks(&self) -> usize {
        self.rows.len().div_ceil(self.block_rows)
    }

    fn terms(&self, block: usize) -> Cow<'_, [f32]> {
        if let Some(kept) = self.kept.get(block) {
            return kept.into();
        }
        let rows = &self.rows[self.span(block)];
        let mut terms = vec![0.0; rows.len() * self.scaling.len()];
        self.basis.fill(self.data, rows, &mut terms);
        terms.into()
    }
}
