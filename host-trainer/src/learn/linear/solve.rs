//! The three ways to find weights: in closed form, by quasi-Newton steps, and by plain descent.

use faer::{Accum, Mat, Side};
use rayon::prelude::*;

use super::curvature::{Curvature, Plan};
use super::lbfgs::{Objective, add_scaled, minimise};
use super::loss::{Problem, Stripe, multiply};
use super::matrix::Block;
use crate::error::{Error, Result};
use crate::progress::Progress;

/// The most steps towards the optimum. Ordinary data needs 10 to 100.
const MAX_STEPS: usize = 2000;

/// Up to this many terms, least squares is solved in closed form, whose time grows with their cube.
const CLOSED_FORM_TERMS: usize = 1500;

/// A mix of standardised terms with less variance than this is only rounding: the terms are
/// collinear, and it gets no weight.
const COLLINEAR: f64 = 1e-10;

/// The units of the progress bar.
const TICKS: u64 = 1000;

/// Weights, and how they were reached.
pub(super) struct Solution {
    pub weights: Vec<f64>,
    /// The cost after some numbers of steps.
    pub curve: Vec<(u64, f64)>,
}

/// The weights with the least cost, to within a share `tolerance` of it. The terms are standardised.
pub(super) fn optimum(problem: &Problem<'_>, tolerance: f64, progress: &dyn Progress) -> Solution {
    progress.start("solving", TICKS);
    let closed = problem.classes() == 0 && problem.matrix.width() <= CLOSED_FORM_TERMS;
    if let Some(solution) = closed.then(|| least_squares(problem)).flatten() {
        return solution;
    }
    let (mut weights, stripes, plan) =
        (problem.intercepts(), problem.stripes(), Plan::new(problem));
    let mut search =
        Search { problem, stripes, plan, curvature: None, passes: 0, progress, ticks: 0 };
    let descent = minimise(&mut search, &mut weights, MAX_STEPS, tolerance);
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

/// Full-batch gradient descent from zero.
pub(super) fn descend(
    problem: &Problem<'_>,
    rate: f64,
    steps: u64,
    progress: &dyn Progress,
) -> Result<Solution> {
    progress.start("descending", TICKS);
    let (mut stripes, mut curve) = (problem.stripes(), Vec::new());
    let (mut weights, mut gradient) = (vec![0.0; problem.size()], vec![0.0; problem.size()]);
    let (tick, mut lowest) = (steps.div_ceil(TICKS), f64::INFINITY);
    for step in 0..=steps {
        let cost = problem.cost(&mut stripes, &weights, &mut gradient);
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

/// One exact Newton step. Of equally good weights, it takes the smallest.
fn least_squares(problem: &Problem<'_>) -> Option<Solution> {
    let (matrix, width) = (&problem.matrix, problem.matrix.width());
    let parts = matrix.stripes(width.div_ceil(2)).into_par_iter().map(|blocks| {
        let (mut block, mut sum) = (Block::new(), Mat::<f64>::zeros(width, width));
        for index in blocks {
            matrix.load(index, &mut block);
            multiply(sum.as_mut(), Accum::Add, block.values.transpose(), block.values.as_ref());
        }
        sum
    });
    let sum = parts.collect::<Vec<_>>().into_iter().reduce(|sum, part| sum + part)?;
    // A diagonal of ones keeps a heavily penalised term from drowning the others.
    let units: Vec<_> = problem.penalties.iter().map(|own| (1.0 + own).sqrt().recip()).collect();
    let hessian = Mat::from_fn(width, width, |down, across| {
        let penalty = if down == across { problem.penalties[down] } else { 0.0 };
        (sum[(down, across)] / matrix.rows.len() as f64 + penalty) * units[down] * units[across]
    });
    let eigen = hessian.self_adjoint_eigen(Side::Lower).ok()?;

    let (mut weights, mut stripes) = (problem.intercepts(), problem.stripes());
    let mut gradient = vec![0.0; width];
    let before = problem.cost(&mut stripes, &weights, &mut gradient);
    gradient.iter_mut().zip(&units).for_each(|(slope, unit)| *slope *= unit);
    for (mix, &variance) in eigen.U().col_iter().zip(eigen.S().column_vector().iter()) {
        if variance > COLLINEAR {
            let length = mix.iter().zip(&gradient).map(|(a, b)| a * b).sum::<f64>() / variance;
            let steps = mix.iter().zip(&units).map(|(share, unit)| length * share * unit);
            weights.iter_mut().zip(steps).for_each(|(weight, step)| *weight -= step);
        }
    }
    let after = problem.cost(&mut stripes, &weights, &mut gradient);
    Some(Solution { weights, curve: vec![(0, before), (1, after)] })
}

/// A problem as L-BFGS sees it.
struct Search<'a> {
    problem: &'a Problem<'a>,
    stripes: Vec<Stripe>,
    plan: Option<Plan>,
    curvature: Option<Curvature>,
    /// The passes over the rows since the last estimate of the curvature.
    passes: usize,
    progress: &'a dyn Progress,
    ticks: u64,
}

impl Objective for Search<'_> {
    fn evaluate(&mut self, weights: &[f64], gradient: &mut [f64]) -> f64 {
        self.passes += 1;
        self.problem.cost(&mut self.stripes, weights, gradient)
    }

    fn precondition(&self, direction: &mut [f64]) {
        let Problem { penalties, .. } = self.problem;
        let Some(curvature) = &self.curvature else {
            // The curvature along one standardised term, where all classes are equally likely.
            let own = (self.problem.classes().max(1) as f64).recip();
            let parts = direction.iter_mut().zip(penalties.iter().cycle());
            return parts.for_each(|(part, penalty)| *part /= own + penalty);
        };
        curvature.solve(direction);
        // Moving all classes' weights alike changes no probability, and only adds to the penalty.
        let (width, scores) = (penalties.len(), self.problem.scores());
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
        let Some(plan) = self.plan.filter(|plan| self.passes >= plan.price) else { return false };
        (self.passes, self.curvature) = (0, None);
        self.curvature = plan.estimate(self.problem, &mut self.stripes, weights);
        true
    }
}
