//! How rows, labels and classes lie in recordings and in other units.

use super::deal;
use crate::dataset::{Dataset, Target};

/// The recording of each row.
pub fn recordings(data: &Dataset) -> Vec<u32> {
    (0..data.rows() as u32).map(|row| recording(data, row) as u32).collect()
}

fn recording(data: &Dataset, row: u32) -> usize {
    data.recordings.partition_point(|&start| start <= row)
}

/// Whether the label of a regression changes only from one recording to the next.
pub fn has_one_value_a_recording(data: &Dataset) -> bool {
    let Target::Values(labels) = &data.target else { return false };
    let mut changes = (1..labels.len()).filter(|&row| labels[row - 1] != labels[row]);
    changes.all(|row| data.recordings.binary_search(&(row as u32)).is_ok())
}

/// The classes that have more than a `share` of their `rows` in one of `units`, ascending. Stretches
/// are cut without regard to classes, so there a class also counts if it is `one_run` of rows.
pub fn confined_classes(
    data: &Dataset,
    rows: &[u32],
    units: &[u32],
    share: f64,
    one_run: bool,
) -> Vec<usize> {
    let is_confined = |members: &Vec<usize>| {
        let unit = |at: &usize| units[rows[*at] as usize];
        let parts = members.chunk_by(|a, b| unit(a) == unit(b));
        let largest = parts.map(<[usize]>::len).max().unwrap_or(0);
        let is_run = matches!(data.target, Target::Classes { .. })
            && members[members.len() - 1] - members[0] < members.len();
        largest as f64 > share * members.len() as f64 || (one_run && is_run)
    };
    let classes = deal::by_class(data, rows).into_iter().enumerate();
    let confined = classes.filter(|(_, members)| !members.is_empty() && is_confined(members));
    confined.map(|(class, _)| class).collect()
}

/// Whether `row` shares samples with one of the ascending `others`.
pub fn overlaps(data: &Dataset, row: u32, others: &[u32]) -> bool {
    let (before, after) = others.split_at(others.partition_point(|&other| other < row));
    let mut nearest = before.last().into_iter().chain(after.first());
    nearest.any(|&other| {
        other.abs_diff(row) <= data.overlap && recording(data, other) == recording(data, row)
    })
}
