//! Forward selection for a ridge regression, by what each column gains on held-out rows.
//!
//! Each split keeps a pivoted Cholesky factor of its Gram matrix. So adding a column takes one pass
//! over the data, after which the gain of every other column is known.

use std::ops::Range;

use faer::{Col, Mat, MatRef, Scale};

/// Standardised values are limited to this, so that a few wild windows cannot choose a feature.
const FARTHEST: f32 = 6.0;

/// A ridge regression that grows by one column at a time, in every split of its rows.
pub(super) struct Ridge {
    design: Mat<f32>,
    splits: Vec<Split>,
    /// The sum of the squared errors on the held-out rows of all splits.
    pub loss: f64,
}

/// Sums over the rows that one split learns from, or over those that it holds out. They are of
/// *residual* columns: what is left of each after its regression on the chosen ones.
struct Sums {
    /// The squares of each column.
    squares: Col<f32>,
    /// Its products with the error of each output.
    products: Mat<f32>,
}

struct Split {
    held_out: Range<usize>,
    penalty: f32,
    learned: Sums,
    held: Sums,
    /// The Cholesky factor, with a column for each chosen one.
    factor: Mat<f32>,
    /// The chosen residual columns on the held-out rows, each divided by its pivot.
    basis: Mat<f32>,
    /// The products of the design's columns with that basis.
    projections: Mat<f32>,
}

/// The columns, each with the mean 0 and the deviation 1, or all 0 if it is constant.
pub(super) fn standardised(columns: &[&[f32]], rows: &[usize]) -> Mat<f32> {
    let mut matrix = Mat::from_fn(rows.len(), columns.len(), |row, at| columns[at][rows[row]]);
    for at in 0..columns.len() {
        let (column, count) = (matrix.col_as_slice_mut(at), rows.len() as f64);
        let mean = column.iter().copied().map(f64::from).sum::<f64>() / count;
        let squares: f64 = column.iter().map(|&value| (f64::from(value) - mean).powi(2)).sum();
        let factor = if squares > 0.0 { (count / squares).sqrt() } else { 0.0 };
        for value in column {
            *value = (((f64::from(*value) - mean) * factor) as f32).clamp(-FARTHEST, FARTHEST);
        }
    }
    matrix
}

impl Ridge {
    /// Starts without a column. Each split holds out one range of the rows, and the `penalty` is
    /// for each row that it learns from.
    pub fn new(
        design: Mat<f32>,
        outputs: MatRef<'_, f32>,
        held_out: &[Range<usize>],
        penalty: f32,
    ) -> Self {
        let sums = |rows: &Range<usize>| {
            let block = design.subrows(rows.start, rows.len());
            Sums {
                squares: Col::from_fn(block.ncols(), |at| block.col(at).squared_norm_l2()),
                products: block.transpose() * outputs.subrows(rows.start, rows.len()),
            }
        };
        let (all, columns) = (sums(&(0..design.nrows())), design.ncols());
        let split = |rows: &Range<usize>| {
            let (held, penalty) = (sums(rows), penalty * (design.nrows() - rows.len()) as f32);
            let squares = Col::from_fn(columns, |at| all.squares[at] - held.squares[at] + penalty);
            Split {
                held_out: rows.clone(),
                penalty,
                learned: Sums { squares, products: &all.products - &held.products },
                held,
                factor: Mat::zeros(columns, 0),
                basis: Mat::zeros(rows.len(), 0),
                projections: Mat::zeros(columns, 0),
            }
        };
        let splits = held_out.iter().map(split).collect();
        let errors =
            |rows: &Range<usize>| outputs.subrows(rows.start, rows.len()).squared_norm_l2();
        Self { splits, loss: held_out.iter().map(errors).map(f64::from).sum(), design }
    }

    /// By how much each column would lower the loss. It is negative for one that would raise it.
    pub fn gains(&self) -> Vec<f32> {
        let mut gains = vec![0.0; self.design.ncols()];
        for Split { learned, held, .. } in &self.splits {
            let inverses = Vec::from_iter(learned.squares.iter().map(|square| square.recip()));
            let squares = Vec::from_iter(held.squares.iter().copied());
            for output in 0..learned.products.ncols() {
                let products = learned.products.col_as_slice(output).iter().zip(&inverses);
                let held = held.products.col_as_slice(output).iter().zip(&squares);
                for ((gain, (product, inverse)), (held, square)) in
                    gains.iter_mut().zip(products).zip(held)
                {
                    let weight = product * inverse;
                    *gain += weight * (2.0 * held - weight * square);
                }
            }
        }
        gains
    }

    /// Adds a column that it does not have yet.
    pub fn add(&mut self, column: usize) {
        let gram = |rows: Range<usize>| {
            let block = self.design.subrows(rows.start, rows.len());
            block.transpose() * block.col(column)
        };
        let blocks = Vec::from_iter(self.splits.iter().map(|split| gram(split.held_out.clone())));
        let end = self.splits.last().map_or(0, |split| split.held_out.end);
        let all = blocks.iter().fold(gram(end..self.design.nrows()), |all, block| all + block);
        for (split, held) in self.splits.iter_mut().zip(blocks) {
            self.loss -= f64::from(split.add(self.design.as_ref(), column, &all - &held, held));
        }
    }
}

impl Split {
    /// Takes the products of `column` with all columns, on the learned and on the held-out rows.
    /// Gives its gain.
    fn add(
        &mut self,
        design: MatRef<'_, f32>,
        column: usize,
        learned: Col<f32>,
        held: Col<f32>,
    ) -> f32 {
        let scale = Scale(self.learned.squares[column].sqrt().recip());
        let earlier = self.factor.row(column).transpose();
        let values = design.col(column).subrows(self.held_out.start, self.held_out.len());
        let factor = scale * (learned - &self.factor * earlier);
        let basis = scale * (values - &self.basis * earlier);
        let projection = scale * (held - &self.projections * earlier);
        let overlap = &projection - &self.factor * (self.basis.transpose() * &basis);
        let (square, mut gain) = (basis.squared_norm_l2(), 0.0);

        let [factors, overlaps] = [&factor, &overlap].map(|it| Vec::from_iter(it.iter().copied()));
        for output in 0..self.learned.products.ncols() {
            let (learned, held) = (
                self.learned.products.col_as_slice_mut(output),
                self.held.products.col_as_slice_mut(output),
            );
            let (weight, before) = (scale.0 * learned[column], scale.0 * held[column]);
            let after = before - weight * square;
            gain += weight * (before + after);
            for ((learned, held), (factor, overlap)) in
                learned.iter_mut().zip(held).zip(factors.iter().zip(&overlaps))
            {
                *learned -= weight * factor;
                *held -= weight * overlap + after * factor;
            }
        }
        for (at, (factor, overlap)) in factors.into_iter().zip(overlaps).enumerate() {
            self.learned.squares[at] =
                (self.learned.squares[at] - factor * factor).max(self.penalty);
            self.held.squares[at] += factor * (factor * square - 2.0 * overlap);
        }
        self.factor.push_col(factor.as_ref());
        self.basis.push_col(basis.as_ref());
        self.projections.push_col(projection.as_ref());
        gain
    }
}

#[cfg(test)]
mod tests {
    use faer::linalg::solvers::Solve;

    use super::*;

    #[test]
    fn gains_are_those_of_fitting_each_split_anew() {
        let value =
            |row: usize, at: usize| ((row * row + 7 * at * (row + at)) % 23) as f32 / 8.0 - 1.4;
        let (design, outputs) =
            (Mat::from_fn(30, 5, value), Mat::from_fn(30, 2, |r, c| value(r, c + 4)));
        let held_out = [0..8, 8..21];
        let loss = |chosen: &[usize]| -> f64 {
            let of_split = |held: &Range<usize>| {
                let x = |is_held| {
                    let keeps = |row| f32::from(held.contains(&row) == is_held);
                    Mat::from_fn(30, chosen.len(), |row, at| keeps(row) * design[(row, chosen[at])])
                };
                let (learned, size) = (x(false), chosen.len());
                let penalty =
                    Scale(0.3 * (30 - held.len()) as f32) * Mat::<f32>::identity(size, size);
                let gram = learned.transpose() * &learned + penalty;
                let weights = gram.partial_piv_lu().solve(learned.transpose() * &outputs);
                (&outputs - x(true) * weights).subrows(held.start, held.len()).squared_norm_l2()
            };
            held_out.iter().map(of_split).map(f64::from).sum()
        };
        let mut ridge = Ridge::new(design.clone(), outputs.as_ref(), &held_out, 0.3);
        let order = [3, 0, 4, 1];
        for count in 1..=order.len() {
            let expected = ridge.loss - f64::from(ridge.gains()[order[count - 1]]);
            ridge.add(order[count - 1]);
            for found in [expected, ridge.loss] {
                assert!((found - loss(&order[..count])).abs() < 1e-3, "{count}: {found}");
            }
        }
    }
}
