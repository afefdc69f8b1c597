//! The linear program that `fit` solves.

const TOLERANCE: f64 = 1e-9;

/// The `x >= 0` with the least `costs · x` for which `row · x >= least` in each of `constraints`.
/// Costs may not be negative.
///
/// This runs the simplex method on the dual program, for which the origin is then feasible. The
/// answer is what the slack variables cost at its optimum.
pub fn minimise(costs: &[f64], constraints: &[(Vec<f64>, f64)]) -> Vec<f64> {
    let (count, width) = (costs.len(), constraints.len() + costs.len());
    let row = |at: usize| {
        let slack = (0..count).map(|other| f64::from(other == at));
        constraints.iter().map(|(row, _)| row[at]).chain(slack).chain([costs[at]]).collect()
    };
    let mut rows: Vec<Vec<f64>> = (0..count).map(row).collect();
    rows.push(constraints.iter().map(|(_, least)| -least).chain(vec![0.0; count + 1]).collect());
    loop {
        let column = (0..width).min_by(|&a, &b| rows[count][a].total_cmp(&rows[count][b])).unwrap();
        if rows[count][column] > -TOLERANCE {
            return rows[count][constraints.len()..width].to_vec();
        }
        let ratio = |at: &usize| rows[*at][width] / rows[*at][column];
        let limiting = (0..count).filter(|&at| rows[at][column] > TOLERANCE);
        let at = limiting.min_by(|a, b| ratio(a).total_cmp(&ratio(b))).expect("a solution exists");
        let pivot: Vec<_> = rows[at].iter().map(|value| value / rows[at][column]).collect();
        for row in &mut rows {
            let factor = row[column];
            row.iter_mut().zip(&pivot).for_each(|(value, pivot)| *value -= factor * pivot);
        }
        rows[at] = pivot;
    }
}

#[test]
fn the_optimum_is_the_cheapest_corner() {
    // The corners are (0, 6), (1, 3) and (7, 0), which cost 18, 11 and 14.
    let x = minimise(&[2.0, 3.0], &[(vec![3.0, 1.0], 6.0), (vec![1.0, 2.0], 7.0)]);
    assert!((x[0] - 1.0).abs() + (x[1] - 3.0).abs() < 1e-9, "{x:?}");
}
