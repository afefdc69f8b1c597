//! Linear regression in closed form: the cost is a parabola, so one Newton step reaches its minimum.

use faer::linalg::solvers::Solve;
use faer::{Accum, Mat, MatMut, Side};
use rayon::prelude::*;

use super::lbfgs::{add_scaled, dot};
use super::loss::{Loss, Solution, multiply};
use super::matrix::{Block, Matrix};
use crate::dataset::Target;

/// The most terms: their Hessian takes 128 MiB.
const MAX_WIDTH: usize = 4096;

/// Up to this many terms the step is taken along the Hessian's eigenvectors, which tells collinear
/// terms from nearly collinear ones but takes ten times as long as a Cholesky factor.
const EIGEN_WIDTH: usize = 600;

/// A mix of standardised terms with less variance than this is only rounding, and gets no weight.
const COLLINEAR: f64 = 1e-10;

/// What is added to the diagonal so that it has a Cholesky factor, and the steps that make up for it.
const DAMPING: f64 = 1e-8;
const DAMPED_STEPS: u64 = 4;

/// The optimum of a regression on standardised terms; of equally good weights, the smallest. `None`
/// for classes, or for too many terms.
pub(super) fn least_squares(loss: &Loss<'_>) -> Option<Solution> {
    let width = loss.matrix.width();
    if matches!(loss.target, Target::Classes { .. }) || width > MAX_WIDTH {
        return None;
    }
    // A diagonal of ones keeps a heavily penalised term from drowning the others.
    let units: Vec<_> = loss.penalties.iter().map(|own| (1.0 + own).sqrt().recip()).collect();
    let rescale = |values: &mut [f64]| values.iter_mut().zip(&units).for_each(|(a, b)| *a *= b);
    let mut hessian = outer_products(&loss.matrix)?;
    for (term, unit) in units.iter().enumerate() {
        let column = hessian.col_as_slice_mut(term);
        column.iter_mut().for_each(|sum| *sum *= unit / loss.matrix.rows.len() as f64);
        column[term] += loss.penalties[term] * unit;
        rescale(column);
    }
    let take_steps = |steps: u64, solve: &dyn Fn(&mut [f64])| {
        let (mut weights, mut stripes) = (loss.intercepts(), loss.stripes());
        let mut gradient = vec![0.0; width];
        let mut curve = vec![(0, loss.cost(&mut stripes, &weights, &mut gradient))];
        for step in 1..=steps {
            rescale(&mut gradient);
            solve(&mut gradient);
            rescale(&mut gradient);
            add_scaled(&mut weights, -1.0, &gradient);
            curve.push((step, loss.cost(&mut stripes, &weights, &mut gradient)));
        }
        Solution { weights, curve }
    };
    if width > EIGEN_WIDTH {
        (0..width).for_each(|term| hessian[(term, term)] += DAMPING);
        let factor = hessian.llt(Side::Lower).ok()?;
        return Some(take_steps(DAMPED_STEPS, &|slopes| {
            factor.solve_in_place(MatMut::from_column_major_slice_mut(slopes, width, 1));
        }));
    }
    let eigen = hessian.self_adjoint_eigen(Side::Lower).ok()?;
    Some(take_steps(1, &|slopes| {
        let mut step = vec![0.0; width];
        for (mix, &variance) in eigen.U().col_iter().zip(eigen.S().column_vector().iter()) {
            if variance > COLLINEAR {
                let mix: Vec<_> = mix.iter().copied().collect();
                add_scaled(&mut step, dot(&mix, slopes) / variance, &mix);
            }
        }
        slopes.copy_from_slice(&step);
    }))
}

/// The sum of each row times its own transpose.
fn outer_products(matrix: &Matrix<'_>) -> Option<Mat<f64>> {
    let (width, stripes) = (matrix.width(), matrix.stripes(matrix.width().div_ceil(2)));
    // Each thread has a sum of its own, so wide ones are shared among fewer.
    let together = (stripes.len() * width * width).div_ceil(2 * MAX_WIDTH * MAX_WIDTH);
    let parts = stripes.par_chunks(together).map(|stripes| {
        let (mut block, mut sum) = (Block::new(), Mat::zeros(width, width));
        for index in stripes.iter().cloned().flatten() {
            matrix.load(index, &mut block);
            multiply(sum.as_mut(), Accum::Add, block.values.transpose(), block.values.as_ref());
        }
        sum
    });
    parts.collect::<Vec<_>>().into_iter().reduce(|mut sum, part| {
        sum += part;
        sum
    })
}
