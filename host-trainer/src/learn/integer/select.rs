//! Draws the candidates for the next terms, and keeps those that agree best with the errors.

use std::collections::HashSet;

use faer::MatRef;
use rand::seq::SliceRandom;

use super::terms::{Formula, product_factors};
use super::{Path, Terms};

/// The most rows on which all candidates are tried.
const SCREENING_ROWS: usize = 4000;

/// The most candidates at a time: keys, ramps, products of two keys, and products of more.
const POOL: [usize; 4] = [1000, 150, 350, 150];

/// The most keys in one product.
const MOST_FACTORS: usize = 4;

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
