//! Chooses the terms that would lower the loss most for their bytes.

use std::collections::HashSet;

use arbusto_model::record::{NarrowKey, Product};
use faer::{Mat, MatRef, Side};
use rand::seq::SliceRandom;

use super::terms::{Formula, Term, product_factors};
use super::{Path, Terms};
use crate::error::{Error, Result};

/// The most rows on which all candidates are tried.
const SCREENING_ROWS: usize = 4000;

/// The most candidates at a time: keys, ramps, products of two keys, and products of more.
const POOL: [usize; 4] = [1000, 150, 350, 150];

/// The most keys in one product.
const MOST_FACTORS: usize = 4;

/// The gain of a ramp or product counts this much, as there are many more to be lucky among.
const CURVE_DISCOUNT: f64 = 0.7;

impl Path<'_> {
    /// The `count` candidates that agree best with the errors, each taken alone.
    pub(super) fn shortlist(&mut self, count: usize) -> Vec<Formula> {
        let pool = self.pool();
        if pool.len() <= count {
            return pool;
        }
        let scores = || self.slopes.chunks(self.places.len());
        let in_doubt = |&place: &u32| scores().any(|slopes| slopes[place as usize].abs() > 0.005);
        let doubts: Vec<u32> = self.places.iter().copied().filter(in_doubt).collect();
        let stride = doubts.len().div_ceil(SCREENING_ROWS).max(1);
        let places: Vec<u32> = doubts.into_iter().step_by(stride).collect();
        let slopes = scores().flat_map(|slopes| places.iter().map(|&place| slopes[place as usize]));
        let slopes: Vec<f32> = slopes.collect();
        let mut design = Vec::with_capacity(pool.len() * places.len());
        for &formula in &pool {
            design.extend(self.term(formula, &places).standardised());
        }
        let design = MatRef::from_column_major_slice(&design, places.len(), pool.len());
        let gradient = self.objective.gradient(design, &slopes);
        let mut ranked: Vec<_> =
            gradient.row_iter().map(|row| row.squared_norm_l2()).zip(pool).collect();
        // What a column adds to those like it does not show here, so plain keys are kept apart.
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (mut best, curves): (Vec<_>, Vec<_>) = ranked
            .into_iter()
            .map(|ranked| ranked.1)
            .partition(|formula| matches!(formula, Formula::Key(_)));
        best.truncate(count - curves.len().min(count / 2));
        best.extend(curves.into_iter().take(count - best.len()));
        best
    }

    /// A random choice of the terms that the model could take next.
    fn pool(&mut self) -> Vec<Formula> {
        let taken: HashSet<_> = self.terms.iter().map(|term| term.formula).collect();
        let mut kinds: [Vec<Formula>; 4] = Default::default();
        for &key in self.keys.iter().filter(|key| !taken.contains(key)) {
            kinds[usize::from(matches!(key, Formula::Ramp(_)))].push(key);
        }
        if self.settings.terms == Terms::Curved {
            let mut seen: HashSet<_> = self.terms.iter().map(|term| term.factors.clone()).collect();
            let keys = (0..self.terms.len()).filter(|&at| self.terms[at].factors.is_empty());
            for key in keys {
                for other in 0..self.terms.len() {
                    let factors = product_factors(&self.terms, other, key);
                    let degree = factors.len();
                    if degree <= MOST_FACTORS && seen.insert(factors) {
                        kinds[degree.min(3)].push(Formula::Product(other, key));
                    }
                }
            }
        }
        for (kind, most) in kinds.iter_mut().zip(POOL) {
            kind.shuffle(&mut self.random);
            kind.truncate(most);
        }
        kinds.concat()
    }
}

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
