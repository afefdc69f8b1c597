//! Ranks candidate terms by what a Newton step would gain with each.

use arbusto_model::record::{NarrowKey, Product};
use faer::{Mat, MatRef, Side};

use super::terms::{Formula, Term};
use crate::error::{Error, Result};

/// The gain of a ramp or product counts this much, as there are many more to be lucky among.
const CURVE_DISCOUNT: f64 = 0.7;

/// Orders up to `count` of `candidates`, each the best addition to the model and those before it.
///
/// `hessians` and `gradient` cover the model's weights and then the candidates'. A term's gain is
/// that of a Newton step in which each score's other weights move too.
pub(super) fn best_first(
    candidates: &[Term],
    hessians: &[Mat<f64>],
    gradient: &Mat<f64>,
    count: usize,
) -> Result<Vec<usize>> {
    let size = candidates.len();
    let old = gradient.nrows() - size;
    // What remains of each candidate once the model's terms have explained what they can.
    let mut rests = Vec::new();
    for (hessian, gradient) in hessians.iter().zip(gradient.col_iter()) {
        let mut shared = hessian.submatrix(0, old, old, size).to_owned();
        cholesky(hessian.submatrix(0, 0, old, old))?.solve_lower_triangular_in_place(&mut shared);
        let rest = hessian.submatrix(old, old, size, size) - shared.transpose() * &shared;
        rests.push((rest, gradient.iter().skip(old).copied().collect::<Vec<_>>()));
    }
    let worth = |term: &Term| {
        let per_byte = |record: usize| 1.0 / (hessians.len() + record) as f64;
        match term.formula {
            Formula::Key(_) => per_byte(NarrowKey::BYTES),
            Formula::Ramp(_) => CURVE_DISCOUNT * per_byte(NarrowKey::BYTES),
            Formula::Product(..) => CURVE_DISCOUNT * per_byte(Product::BYTES),
        }
    };
    let mut order = Vec::new();
    while order.len() < count.min(size) {
        let gain = |at: usize| -> f64 {
            rests.iter().map(|(rest, slopes)| slopes[at].powi(2) / rest[(at, at)]).sum()
        };
        let open = (0..size).filter(|at| !order.contains(at));
        let gains = open.map(|at| (gain(at) * worth(&candidates[at]), at));
        let Some((_, best)) = gains.max_by(|a, b| a.0.total_cmp(&b.0)) else { break };
        order.push(best);
        for (rest, slopes) in &mut rests {
            let (pivot, slope) = (rest.col_as_slice(best).to_vec(), slopes[best]);
            for at in 0..size {
                let factor = pivot[at] / pivot[best];
                slopes[at] -= factor * slope;
                let column = rest.col_as_slice_mut(at).iter_mut();
                column.zip(&pivot).for_each(|(entry, pivot)| *entry -= factor * pivot);
            }
        }
    }
    Ok(order)
}

/// The lower triangle `L` of `matrix = L Lᵀ`.
pub(super) fn cholesky(matrix: MatRef<'_, f64>) -> Result<Mat<f64>> {
    match matrix.llt(Side::Lower) {
        Ok(factors) => Ok(factors.L().to_owned()),
        Err(_) => Err(Error::Data("the loss's Hessian is not positive definite".to_owned())),
    }
}
