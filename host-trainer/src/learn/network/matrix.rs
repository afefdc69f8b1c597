//! Products of small matrices, with the same bits on every processor.
//!
//! Each entry is one chain of fused multiplications and additions, in the order of the inner index.
//! Vectors only put several entries side by side, so their width changes nothing.

use pulp::{Arch, Scalar, Simd, WithSimd};

/// The rows of a product that are computed at once.
const TILE_ROWS: usize = 4;

/// Both sizes of a matrix are rounded up to a multiple of this, which is the floats in a vector of AVX2.
const PADDING: usize = 8;

/// A matrix that is stored row after row, and padded with zeros.
#[derive(Clone, Debug)]
pub(super) struct Matrix {
    pub values: Vec<f32>,
    /// The values in a row, with the padding.
    pub width: usize,
}

impl Matrix {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        let width = columns.next_multiple_of(PADDING);
        Self { values: vec![0.0; rows.next_multiple_of(PADDING) * width], width }
    }

    pub fn rows(&self) -> std::slice::ChunksExact<'_, f32> {
        self.values.chunks_exact(self.width)
    }

    pub fn rows_mut(&mut self) -> std::slice::ChunksExactMut<'_, f32> {
        self.values.chunks_exact_mut(self.width)
    }

    /// Becomes the transpose of `other`.
    pub fn transpose(&mut self, other: &Self) {
        for (at, row) in self.rows_mut().enumerate() {
            row.iter_mut().zip(other.rows()).for_each(|(value, other)| *value = other[at]);
        }
    }

    /// Becomes `left` times `right`.
    pub fn multiply(&mut self, left: &Self, right: &Self) {
        Arch::new().dispatch(Product::<false> { out: self, left, right });
    }

    /// Becomes the transpose of `left`, times `right`.
    pub fn multiply_transposed(&mut self, left: &Self, right: &Self) {
        Arch::new().dispatch(Product::<true> { out: self, left, right });
    }
}

/// Replaces each value of a padded `row` by `operation` of it and of its partner in `other`. A row
/// is too short for the loops that a compiler would vectorise by itself.
#[inline(always)]
pub(super) fn combine(row: &mut [f32], other: &[f32], operation: impl Fn(f32, f32) -> f32) {
    let others = other.as_chunks::<PADDING>().0;
    for (chunk, &other) in row.as_chunks_mut::<PADDING>().0.iter_mut().zip(others) {
        let mut values = *chunk;
        for at in 0..PADDING {
            values[at] = operation(values[at], other[at]);
        }
        *chunk = values;
    }
}

struct Product<'a, const TRANSPOSED: bool> {
    out: &'a mut Matrix,
    left: &'a Matrix,
    right: &'a Matrix,
}

impl<const TRANSPOSED: bool> WithSimd for Product<'_, TRANSPOSED> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let mut column = 0;
        while column < self.out.width {
            // Twelve sums are as many as the 16 registers of AVX2 have room for.
            column += match (self.out.width - column) / S::F32_LANES {
                0 => self.columns::<_, 1>(Scalar::new(), column),
                1 => self.columns::<_, 1>(simd, column),
                2 | 4 => self.columns::<_, 2>(simd, column),
                _ => self.columns::<_, 3>(simd, column),
            };
        }
    }
}

impl<const TRANSPOSED: bool> Product<'_, TRANSPOSED> {
    /// Computes the columns that `VECTORS` vectors hold, from `column` on. Gives their number.
    #[inline(always)]
    fn columns<S: Simd, const VECTORS: usize>(&mut self, simd: S, column: usize) -> usize {
        let Self { out, left, right } = self;
        let (width, columns) = (out.width, column..column + VECTORS * S::F32_LANES);
        let depth = right.values.len() / right.width;
        for (tile, out) in out.values.chunks_exact_mut(TILE_ROWS * width).enumerate() {
            let (first, mut sums) =
                (tile * TILE_ROWS, [[simd.splat_f32s(0.0); VECTORS]; TILE_ROWS]);
            let mut add = {
                #[inline(always)]
                |factors: [f32; TILE_ROWS], right: &[f32]| {
                    let right = &S::as_simd_f32s(&right[columns.clone()]).0[..VECTORS];
                    for row in 0..TILE_ROWS {
                        let factor = simd.splat_f32s(factors[row]);
                        for at in 0..VECTORS {
                            sums[row][at] = simd.mul_add_f32s(factor, right[at], sums[row][at]);
                        }
                    }
                }
            };
            if TRANSPOSED {
                for (left, right) in left.rows().zip(right.rows()) {
                    let left = &left[first..][..TILE_ROWS];
                    add([left[0], left[1], left[2], left[3]], right);
                }
            } else {
                let row = |at: usize| &left.values[(first + at) * left.width..][..depth];
                let (a, b, c, d) = (row(0), row(1), row(2), row(3));
                for (at, right) in (0..depth).zip(right.rows()) {
                    add([a[at], b[at], c[at], d[at]], right);
                }
            }
            for (out, sums) in out.chunks_exact_mut(width).zip(&sums) {
                S::as_mut_simd_f32s(&mut out[columns.clone()]).0.copy_from_slice(sums);
            }
        }
        columns.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filled(rows: usize, columns: usize) -> Matrix {
        let mut matrix = Matrix::zeros(rows, columns);
        (matrix.values.iter_mut().zip(1u16..)).for_each(|(value, at)| *value = f32::from(at).sin());
        matrix
    }

    #[test]
    fn a_product_has_the_bits_of_the_plain_loop_with_vectors_or_without() {
        for width in [8, 16, 24, 32, 56] {
            let (left, right) = (filled(16, 24), filled(24, width));
            let entry = |row: &[f32], at: usize| {
                row.iter().zip(right.rows()).fold(0.0, |sum, (a, b)| a.mul_add(b[at], sum))
            };
            let rows = left.rows().flat_map(|row| (0..width).map(move |at| entry(row, at)));
            let (mut found, mut turned) = ([(); 3].map(|()| filled(16, width)), filled(24, 16));
            found[0].multiply(&left, &right);
            turned.transpose(&left);
            found[1].multiply_transposed(&turned, &right);
            Product::<false> { out: &mut found[2], left: &left, right: &right }
                .with_simd(Scalar::new());
            let expected = Vec::from_iter(rows);
            assert!(found.iter().all(|matrix| matrix.values == expected), "{width} columns");
        }
    }
}
