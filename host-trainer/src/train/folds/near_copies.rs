//! Finds copies that were rounded, or that had a little noise added to them.

use super::deal;
use crate::dataset::Dataset;

/// The most rows of a class that are searched. The time grows with their square.
const MOST_ROWS: usize = 10_000;

/// The fewest rows of a class that show how far apart its rows usually are.
const FEWEST_ROWS: usize = 20;

/// The furthest that a copy lies from its original, in deviations of each column.
const FURTHEST: f32 = 0.15;

/// More rows than this in one place are a state that will come again.
const MOST_COPIES: usize = 40;

/// Adds to the `originals` of exact copies the rows that lie far closer to another row of their class
/// than chance allows.
pub fn join(data: &Dataset, exact: Option<Vec<u32>>) -> Option<Vec<u32>> {
    let mut originals = exact.unwrap_or_else(|| (0..data.rows() as u32).collect());
    let distinct =
        Vec::from_iter((0..originals.len() as u32).filter(|&row| originals[row as usize] == row));
    let mut leaders: Vec<u32> = (0..originals.len() as u32).collect();
    for class in deal::by_class(data, &distinct) {
        if data.window.is_none() && (FEWEST_ROWS..=MOST_ROWS).contains(&class.len()) {
            for set in sets(data, class.into_iter().map(|at| distinct[at]).collect()) {
                set.iter()
                    .filter(|_| set.len() <= MOST_COPIES)
                    .for_each(|&row| leaders[row as usize] = set[0]);
            }
        }
    }
    originals.iter_mut().for_each(|original| *original = leaders[*original as usize]);
    (0..).zip(&originals).any(|(row, &original)| row != original).then_some(originals)
}

/// Divides `rows` into sets, of which each lies close around its first row.
fn sets(data: &Dataset, mut rows: Vec<u32>) -> Vec<Vec<u32>> {
    let mut columns = Vec::from_iter(
        data.columns.iter().map(|it| (&it.values[..], deviation(&it.values, &rows))),
    );
    // Columns without a deviation, such as codes, must be equal. They come last.
    columns.sort_by_key(|&(_, deviation)| deviation == 0.0);
    let continuous = columns.partition_point(|&(_, deviation)| deviation > 0.0);
    if continuous < 2 {
        return Vec::new();
    }
    // At this distance, one in fifty independent rows would have a neighbour.
    let reach = (1.8 * (0.02 / rows.len() as f32).powf(1.0 / continuous as f32)).min(FURTHEST);
    let is_near = |a: u32, b: u32, &(values, deviation): &(&[f32], f32)| {
        let (a, b) = (values[a as usize], values[b as usize]);
        (a - b).abs() <= reach * deviation || (a.is_nan() && b.is_nan())
    };
    rows.sort_by(|&a, &b| columns[0].0[a as usize].total_cmp(&columns[0].0[b as usize]));
    let mut sets: Vec<Vec<u32>> = Vec::new();
    for row in rows {
        let mut recent = sets.iter_mut().rev().take_while(|set| is_near(set[0], row, &columns[0]));
        match recent.find(|set| columns.iter().all(|column| is_near(set[0], row, column))) {
            Some(set) => set.push(row),
            None => sets.push(vec![row]),
        }
    }
    sets
}

/// The standard deviation of a column, as the nearest tenth of some pairs of `rows` shows it. So a
/// class of several clusters has the deviation within one.
fn deviation(values: &[f32], rows: &[u32]) -> f32 {
    // Multiples of two large primes pair rows without regard to their order.
    let value = |at: usize| values[rows[at % rows.len()] as usize];
    let gaps = (1..400).map(|pair| (value(pair * 7919) - value(pair * pair * 104_729 + 1)).abs());
    let mut gaps = Vec::from_iter(gaps.filter(|gap| !gap.is_nan()));
    gaps.sort_unstable_by(f32::total_cmp);
    // A tenth of the pairs of normal values lie within this many deviations.
    gaps.get(gaps.len() / 10).map_or(0.0, |gap| gap / 0.178)
}
