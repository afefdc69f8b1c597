//! L-BFGS: minimises a smooth convex function from its values and gradients.

use std::collections::VecDeque;

/// The recent steps from which the curvature is estimated.
const HISTORY: usize = 12;

/// A step must gain at least this share of what its slope promises (Armijo's rule).
const SUFFICIENT_GAIN: f64 = 1e-4;

/// After this many ever shorter tries, rounding hides whatever is left to gain.
const TRIES: usize = 30;

/// A function to minimise. A closure with the signature of [`Objective::evaluate`] is one.
pub trait Objective {
    /// The cost at `point`, whose gradient goes into `gradient`.
    fn evaluate(&mut self, point: &[f64], gradient: &mut [f64]) -> f64;

    /// Multiplies `direction` by a guess at the inverse Hessian.
    fn precondition(&self, _direction: &mut [f64]) {}

    /// A step has led to `point`, and about the share `done` of the work is over. Returns whether
    /// [`Objective::precondition`] has changed.
    fn arrive(&mut self, _point: &[f64], _done: f64) -> bool {
        false
    }
}

impl<F: FnMut(&[f64], &mut [f64]) -> f64> Objective for F {
    fn evaluate(&mut self, point: &[f64], gradient: &mut [f64]) -> f64 {
        self(point, gradient)
    }
}

/// How a minimisation went.
#[derive(Clone, Debug, PartialEq)]
pub struct Descent {
    /// The cost at the start and after each step.
    pub costs: Vec<f64>,
    /// Whether it ended because nothing was left to gain, and not for lack of steps.
    pub converged: bool,
}

/// A step, and what it did to the gradient.
struct Secant {
    step: Vec<f64>,
    change: Vec<f64>,
    /// Their dot product, which is positive.
    curvature: f64,
}

/// Moves `point` to the minimum: until a step promises less than `tolerance` times the cost.
pub fn minimise(
    objective: &mut dyn Objective,
    point: &mut [f64],
    max_steps: usize,
    tolerance: f64,
) -> Descent {
    let (mut gradient, mut history) = (vec![0.0; point.len()], VecDeque::new());
    let mut cost = objective.evaluate(point, &mut gradient);
    let (mut costs, first_cost) = (vec![cost], cost.abs());
    for _ in 0..max_steps {
        let direction = uphill(objective, &history, &gradient);
        let promise = dot(&direction, &gradient);
        // The floor ends the search where the cost itself falls towards 0.
        let enough = tolerance * cost.abs().max(1e-3 * first_cost);
        let next = (promise > enough).then(|| step(objective, point, cost, &direction, promise));
        let Some((next, next_cost, next_gradient)) = next.flatten() else {
            return Descent { costs, converged: true };
        };
        let (step, change) = (difference(&next, point), difference(&next_gradient, &gradient));
        let curvature = dot(&step, &change);
        if curvature > 0.0 {
            history.truncate(HISTORY - 1);
            history.push_front(Secant { step, change, curvature });
        }
        point.copy_from_slice(&next);
        (cost, gradient) = (next_cost, next_gradient);
        costs.push(cost);
        if objective.arrive(point, (promise / first_cost).ln() / (enough / first_cost).ln()) {
            history.clear();
        }
    }
    Descent { costs, converged: false }
}

/// The gradient times the inverse Hessian that `history`, newest first, stands for.
fn uphill(objective: &dyn Objective, history: &VecDeque<Secant>, gradient: &[f64]) -> Vec<f64> {
    let mut direction = gradient.to_vec();
    let mut shares = Vec::with_capacity(history.len());
    for secant in history {
        let share = dot(&secant.step, &direction) / secant.curvature;
        add_scaled(&mut direction, -share, &secant.change);
        shares.push(share);
    }
    objective.precondition(&mut direction);
    if let Some(newest) = history.front() {
        let mut expected = newest.change.clone();
        objective.precondition(&mut expected);
        let scale = newest.curvature / dot(&expected, &newest.change);
        direction.iter_mut().for_each(|part| *part *= scale);
    }
    for (secant, share) in history.iter().zip(shares).rev() {
        let excess = dot(&secant.change, &direction) / secant.curvature;
        add_scaled(&mut direction, share - excess, &secant.step);
    }
    direction
}

/// A lower point against `direction`, with its cost and gradient.
fn step(
    objective: &mut dyn Objective,
    point: &[f64],
    cost: f64,
    direction: &[f64],
    promise: f64,
) -> Option<(Vec<f64>, f64, Vec<f64>)> {
    let (mut length, mut gradient) = (1.0, vec![0.0; point.len()]);
    for _ in 0..TRIES {
        let mut next = point.to_vec();
        add_scaled(&mut next, -length, direction);
        let next_cost = objective.evaluate(&next, &mut gradient);
        let kept = (cost - next_cost) / (length * promise);
        if kept >= SUFFICIENT_GAIN {
            return Some((next, next_cost, gradient));
        }
        // The minimum of the parabola through what is known. `max` also replaces a NaN.
        length *= (0.5 / (1.0 - kept)).max(0.1);
    }
    None
}

/// The dot product, in eight running sums so that it vectorises.
pub(super) fn dot(left: &[f64], right: &[f64]) -> f64 {
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<8>(), right.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (left, right) in left.iter().zip(right) {
        sums = std::array::from_fn(|lane| sums[lane] + left[lane] * right[lane]);
    }
    sums.iter().sum::<f64>() + left_rest.iter().zip(right_rest).map(|(a, b)| a * b).sum::<f64>()
}

/// Adds `factor` times `other` to `sum`.
pub(super) fn add_scaled(sum: &mut [f64], factor: f64, other: &[f64]) {
    sum.iter_mut().zip(other).for_each(|(sum, other)| *sum += factor * other);
}

fn difference(left: &[f64], right: &[f64]) -> Vec<f64> {
    left.iter().zip(right).map(|(left, right)| left - right).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_narrow_valley_is_followed_to_its_minimum() {
        let mut valley = |point: &[f64], gradient: &mut [f64]| {
            let (across, along) = (point[0] - point[1] - 1.0, point[0] + point[1] - 5.0);
            gradient.copy_from_slice(&[2e4 * across + 2.0 * along, -2e4 * across + 2.0 * along]);
            1e4 * across * across + along * along
        };
        let mut point = [0.0, 0.0];
        let descent = super::minimise(&mut valley, &mut point, 50, 1e-14);
        assert!(descent.converged && descent.costs.is_sorted_by(|a, b| a > b));
        assert!((point[0] - 3.0).abs() < 1e-5 && (point[1] - 2.0).abs() < 1e-5, "{point:?}");
    }
}
