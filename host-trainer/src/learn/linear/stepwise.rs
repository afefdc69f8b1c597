//! Forward selection of the products in a polynomial regression.

use super::basis::{Basis, Centring};
use super::lbfgs::{add_scaled, dot};
use super::terms::Term;
use crate::dataset::Target;
use crate::learn::Training;

/// The most rows on which products are tested.
const MOST_ROWS: usize = 4000;

/// The most products that are chosen. A law that needs more is no low-degree polynomial.
const MOST_PRODUCTS: usize = 48;

/// A column that keeps less than this share of its squares is only the rounding of `f32` values.
const ROUNDING: f64 = 1e-12;

/// A product that keeps less than this share is not determined by the rows. The square of a column
/// that was held at two set points, for example, differs from a line only by the noise at each.
const UNDETERMINED: f64 = 1e-3;

/// The likelihood ratio that one product must pass. Noise does so about once in a hundred times.
const SIGNIFICANT: f64 = 6.6;

/// Chooses among `terms`: every single column, and the products that lower the squared error by
/// more than chance.
///
/// Lower degrees are chosen first, and a product brings all that divide it. So the model does not
/// depend on where a column has its zero.
pub(super) fn select(terms: Vec<Term>, training: Training<'_>) -> Vec<Term> {
    let Training { data, rows, .. } = training;
    let (singles, most) =
        (terms.partition_point(|term| term.len() == 1), terms.last().map(Vec::len));
    let (Target::Values(labels), Some(most @ 2..)) = (&data.target, most) else { return terms };
    let rows: Vec<u32> = rows.iter().copied().step_by(rows.len().div_ceil(MOST_ROWS)).collect();
    let basis = Basis::fitted(terms, data, &rows, Centring::Full);
    let mut values = vec![0.0; basis.terms.len() * rows.len()];
    basis.fill(data, &rows, &mut values);
    let mut fit = Residuals {
        label: Residual::new(rows.iter().map(|&row| labels[row as usize])),
        terms: values.chunks(rows.len()).map(|term| Residual::new(term.iter().copied())).collect(),
        chosen: vec![false; basis.terms.len()],
        degrees_of_freedom: rows.len() as f64 - 1.0,
    };
    (0..singles).for_each(|term| fit.add(term));
    for degree in 2..=most {
        let open = singles..basis.terms.partition_point(|term| term.len() <= degree);
        // The best of many products is larger than any one of them by chance alone.
        let bar = SIGNIFICANT + 2.0 * (open.len() as f64).ln();
        while let Some(best) = fit.best(open.clone(), bar)
            && fit.chosen.iter().filter(|&&chosen| chosen).count() < singles + MOST_PRODUCTS
        {
            let divisors =
                (singles..=best).filter(|&at| divides(&basis.terms[at], &basis.terms[best]));
            divisors.for_each(|term| fit.add(term));
        }
    }
    let chosen = basis.terms.into_iter().zip(fit.chosen).filter(|(_, chosen)| *chosen);
    chosen.map(|(term, _)| term).collect()
}

/// Whether all factors of `part` are in `whole`. Both are ascending.
fn divides(part: &Term, whole: &Term) -> bool {
    let mut rest = whole.iter();
    part.iter().all(|factor| rest.any(|other| other == factor))
}

/// What the chosen terms leave unexplained of the label and of each other term.
struct Residuals {
    label: Residual,
    terms: Vec<Residual>,
    chosen: Vec<bool>,
    degrees_of_freedom: f64,
}

struct Residual {
    values: Vec<f64>,
    /// The sum of squares below which nothing is left but rounding.
    floor: f64,
    /// The sum of squares before anything was taken out.
    whole: f64,
}

impl Residual {
    fn new(values: impl Iterator<Item = f32>) -> Self {
        let mut values: Vec<f64> = values.map(f64::from).collect();
        let whole = dot(&values, &values);
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        values.iter_mut().for_each(|value| *value -= mean);
        Self { floor: ROUNDING * dot(&values, &values), whole, values }
    }

    fn squares(&self) -> Option<f64> {
        Some(dot(&self.values, &self.values)).filter(|&squares| squares > self.floor)
    }
}

impl Residuals {
    /// Chooses a term, by one step of the Gram-Schmidt process.
    fn add(&mut self, term: usize) {
        self.chosen[term] = true;
        let Some(squares) = self.terms[term].squares() else { return };
        let direction = std::mem::take(&mut self.terms[term].values);
        self.degrees_of_freedom -= 1.0;
        for other in self.terms.iter_mut().chain([&mut self.label]) {
            let share = dot(&other.values, &direction) / squares;
            add_scaled(&mut other.values, -share, &direction);
        }
    }

    /// The term among `open` that explains most, if its likelihood ratio passes `bar`.
    fn best(&self, open: std::ops::Range<usize>, bar: f64) -> Option<usize> {
        let gain = |at: usize| {
            let term = &self.terms[at];
            let squares = term.squares().filter(|squares| *squares > UNDETERMINED * term.whole)?;
            Some((at, dot(&term.values, &self.label.values).powi(2) / squares))
        };
        let (best, gain) = open.filter_map(gain).max_by(|a, b| a.1.total_cmp(&b.1))?;
        let before = self.label.squares()?;
        let after = (before - gain).max(self.label.floor);
        ((self.degrees_of_freedom - 1.0) * (before / after).ln() > bar).then_some(best)
    }
}
