//! The names and the units of a window's features.

use std::collections::HashMap;

use arbusto_model::about::{ColumnInfo, Findings};
use arbusto_model::window::Plan;

use crate::Dataset;

/// A column for each place in the row.
pub(crate) fn feature_columns(plan: &Plan, axes: &[ColumnInfo]) -> Vec<ColumnInfo> {
    let names = plan.names(&axes.iter().map(|axis| axis.name.as_str()).collect::<Vec<_>>());
    names.into_iter().map(|name| ColumnInfo { name, ..ColumnInfo::default() }).collect()
}

/// The [`Plan::unit`] of each place in the row; none without a window.
pub(crate) fn units(plan: Option<&Plan>) -> Vec<(f64, f64)> {
    plan.iter().flat_map(|plan| plan.features().map(|at| plan.unit(at))).collect()
}

/// Restates weights that were learned from the integer features of `data` for features in the
/// user's units. Products stay products of the integers, and their names say so.
pub(crate) fn weights_in_user_units(data: &Dataset, findings: &mut Findings) {
    let Some(plan) = data.window.as_ref().filter(|_| !findings.weights.is_empty()) else { return };
    // The features that were not selected have no weight, and may be hundreds.
    let weighs = |place: usize| place == 0 || findings.weights.iter().any(|row| row[place] != 0.0);
    let kept = Vec::from_iter((0..=findings.terms.len()).filter(|&place| weighs(place)));
    findings.terms = kept[1..].iter().map(|&place| findings.terms[place - 1].clone()).collect();
    for row in &mut findings.weights {
        *row = kept.iter().map(|&place| row[place]).collect();
    }
    let names = data.columns.iter().map(|column| column.info.name.as_str());
    let units: HashMap<_, _> = names.zip(units(Some(plan))).collect();
    for (place, term) in (1..).zip(&mut findings.terms) {
        let Some(&(factor, constant)) = units.get(term.as_str()) else {
            term.push_str(" (in integer steps)");
            continue;
        };
        for row in &mut findings.weights {
            row[place] /= factor;
            row[0] -= row[place] * constant;
        }
    }
}
