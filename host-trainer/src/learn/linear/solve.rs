//! Finding the weights: their optimum, or where plain gradient descent gets to.

use super::curvature::{Curvature, Sampling};
use super::lbfgs::{Objective, add_scaled, minimise};
use super::least_squares::least_squares;
use super::loss::{Loss, Solution, Stripe};
use crate::dataset::Target;
use crate::error::{Error, Result};
use crate::progress::{Progress, Silent};

/// The most steps towards the optimum. Ordinary data needs 10 to 100.
const MAX_STEPS: usize = 2000;

/// The rows of each class, for each term, that are enough to get near the optimum.
const SAMPLE_ROWS_A_TERM: usize = 30;

/// The units of the progress bar.
const TICKS: u64 = 1000;

/// The weights with the least cost, to within a share `tolerance` of it. The terms are standardised.
pub(super) fn optimum(loss: &Loss<'_>, tolerance: f64, progress: &dyn Progress) -> Solution {
    progress.start("solving", TICKS);
    if let Some(solution) = least_squares(loss) {
        return solution;
    }
    let head_start = head_start(loss);
    let mut weights = head_start.clone().unwrap_or_else(|| loss.intercepts());
    let mut minimisation = Minimisation::new(loss, progress);
    if head_start.is_some() {
        minimisation.estimate_curvature(&weights);
    }
    let descent = minimise(&mut minimisation, &mut weights, MAX_STEPS, tolerance);
    if !descent.converged {
        progress.note(&format!(
            "The solver stopped after {MAX_STEPS} steps, short of the optimum. A larger --l2 makes \
             it easier to find."
        ));
    }
    let last = descent.costs.len() as u64 - 1;
    let curve = (0..).zip(descent.costs).filter(|&(step, _)| is_on_curve(step, last)).collect();
    Solution { weights, curve }
}

/// Weights near the optimum of a long table, from an even sample of each class whose rows are
/// weighted to stand for the rest. Most steps are then taken on the sample.
fn head_start(loss: &Loss<'_>) -> Option<Vec<f64>> {
    let Target::Classes { labels, .. } = loss.target else { return None };
    let class = |row: u32| usize::from(labels[row as usize]);
    let (all, mut counts) = (loss.matrix.rows, vec![0usize; loss.classes()]);
    all.iter().for_each(|&row| counts[class(row)] += 1);
    let wanted = (SAMPLE_ROWS_A_TERM * loss.matrix.width()).max(all.len() / 32 / counts.len());
    let strides: Vec<_> = counts.iter().map(|count| count.div_ceil(wanted)).collect();
    let mut rows = all.to_vec();
    rows.retain(|&row| {
        counts[class(row)] -= 1;
        counts[class(row)].is_multiple_of(strides[class(row)])
    });
    let share = rows.len() as f64 / all.len() as f64;
    if share > 0.25 {
        return None;
    }
    let class_weights = loss.class_weights.iter().zip(strides);
    let sample = Loss {
        matrix: loss.matrix.for_rows(&rows),
        target: loss.target,
        class_weights: class_weights.map(|(own, stride)| own * stride as f64 * share).collect(),
        penalties: loss.penalties.clone(),
    };
    let mut weights = sample.intercepts();
    minimise(&mut Minimisation::new(&sample, &Silent), &mut weights, MAX_STEPS, 1e-4);
    Some(weights)
}

/// Full-batch gradient descent from zero.
pub(super) fn descend(
    loss: &Loss<'_>,
    rate: f64,
    steps: u64,
    progress: &dyn Progress,
) -> Result<Solution> {
    progress.start("descending", TICKS);
    let (mut stripes, mut curve) = (loss.stripes(), Vec::new());
    let (mut weights, mut gradient) = (vec![0.0; loss.size()], vec![0.0; loss.size()]);
    let (tick, mut lowest) = (steps.div_ceil(TICKS), f64::INFINITY);
    for step in 0..=steps {
        let cost = loss.cost(&mut stripes, &weights, &mut gradient);
        if is_on_curve(step, steps) {
            curve.push((step, cost));
        }
        if !cost.is_finite() || (step == steps && cost > curve[0].1 * (1.0 + 1e-9)) {
            return Err(Error::Data(format!(
                "gradient descent diverges: the cost rose from {:.4} to {cost:.4e} in {step} \
                 steps. Use a --rate below {rate}, or leave out --solver gd",
                curve[0].1
            )));
        }
        lowest = lowest.min(cost);
        if step < steps {
            add_scaled(&mut weights, -rate, &gradient);
        } else if cost > lowest * 1.001 + curve[0].1 * 1e-9 {
            progress.note("The cost went up and down: a lower --rate would bring it further.");
        }
        if step % tick == 0 {
            progress.advance(TICKS / steps.min(TICKS));
        }
    }
    Ok(Solution { weights, curve })
}

/// The curve keeps the last step and those with two significant digits: 90 for each power of ten.
fn is_on_curve(step: u64, last: u64) -> bool {
    step == last || step.is_multiple_of(10u64.pow(step.max(10).ilog10() - 1))
}

/// A loss as L-BFGS sees it.
struct Minimisation<'a> {
    loss: &'a Loss<'a>,
    stripes: Vec<Stripe>,
    sampling: Option<Sampling>,
    curvature: Option<Curvature>,
    /// The passes over the rows since the last estimate of the curvature.
    passes: usize,
    progress: &'a dyn Progress,
    ticks: u64,
}

impl<'a> Minimisation<'a> {
    fn new(loss: &'a Loss<'a>, progress: &'a dyn Progress) -> Self {
        let (stripes, sampling) = (loss.stripes(), Sampling::new(loss));
        Self { loss, stripes, sampling, curvature: None, passes: 0, progress, ticks: 0 }
    }

    fn estimate_curvature(&mut self, weights: &[f64]) {
        // The old estimate goes first, so that two are never in memory.
        (self.passes, self.curvature) = (0, None);
        let estimate =
            |sampling: Sampling| sampling.estimate(self.loss, &mut self.stripes, weights);
        self.curvature = self.sampling.and_then(estimate);
    }
}

impl Objective for Minimisation<'_> {
    fn evaluate(&mut self, weights: &[f64], gradient: &mut [f64]) -> f64 {
        self.passes += 1;
        self.loss.cost(&mut self.stripes, weights, gradient)
    }

    fn precondition(&self, direction: &mut [f64]) {
        let Loss { penalties, .. } = self.loss;
        let Some(curvature) = &self.curvature else {
            // The curvature along one standardised term, where all classes are equally likely.
            let own = (self.loss.classes().max(1) as f64).recip();
            let parts = direction.iter_mut().zip(penalties.iter().cycle());
            return parts.for_each(|(part, penalty)| *part /= own + penalty);
        };
        curvature.solve(direction);
        // Moving all classes' weights alike changes no probability, and only adds to the penalty.
        let (width, scores) = (penalties.len(), self.loss.scores());
        for term in (0..width).filter(|_| scores > 1) {
            let mean = direction[term..].iter().step_by(width).sum::<f64>() / scores as f64;
            direction[term..].iter_mut().step_by(width).for_each(|part| *part -= mean);
        }
    }

    /// Estimates the curvature anew once the steps since the last estimate have taken as long as
    /// another would. At worst that doubles the time; mostly it saves nine steps in ten.
    fn arrive(&mut self, weights: &[f64], done: f64) -> bool {
        let ticks = ((done * TICKS as f64) as u64).clamp(self.ticks, TICKS);
        self.progress.advance(ticks - std::mem::replace(&mut self.ticks, ticks));
        let is_due = self.sampling.is_some_and(|sampling| self.passes >= sampling.price);
        if is_due {
            self.estimate_curvature(weights);
        }
        is_due
    }
}
