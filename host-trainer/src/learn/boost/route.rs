//! Sends the training rows through a tree or a split.

use arbusto_model::spec::{Split, Tree};

use super::errors::Errors;
use crate::learn::tree::Grid;

/// Takes an applied `tree` out of the errors. Gives the leaf that each row had.
pub(super) fn withdraw(
    tree: &Tree,
    grid: &Grid<'_>,
    rows: &[u32],
    errors: &mut Errors,
) -> Vec<u32> {
    let leaves: Vec<u32> =
        rows.iter().map(|&row| tree.walk(|column| grid.value(column, row))).collect();
    leaves.iter().enumerate().for_each(|(place, &leaf)| errors.apply(place, leaf, true));
    leaves
}

/// Divides `places` among `rows` into those for which `split` holds and the rest, each in order.
pub(super) fn divide<'a>(
    split: &Split,
    grid: &Grid<'_>,
    rows: &[u32],
    places: &'a mut [u32],
    scratch: &mut Vec<u32>,
) -> (&'a mut [u32], &'a mut [u32]) {
    let values = &grid.columns[usize::from(split.column)].values;
    scratch.resize(scratch.len().max(places.len()), 0);
    let mut holds = 0;
    for at in 0..places.len() {
        // Writing to both sides avoids a branch that could not be predicted.
        let place = places[at];
        (places[holds], scratch[at - holds]) = (place, place);
        holds += usize::from(split.test.holds(values[rows[place as usize] as usize]));
    }
    let (holds, fails) = places.split_at_mut(holds);
    fails.copy_from_slice(&scratch[..fails.len()]);
    (holds, fails)
}
