//! Chooses how each axis becomes an `i16`, and which axes form a vector.

use arbusto_model::InputType;
use arbusto_model::record::NarrowKey;
use arbusto_model::window::Axis;
use rayon::prelude::*;

use crate::dataset::Column;

/// A float axis can go at least this many times as far from its centre as it did in training
/// before it saturates.
const HEADROOM: f64 = 2.0;
/// The share of the samples at either end of an axis that may be glitches.
const GLITCH_SHARE: f64 = 0.001;
/// Such samples widen the range to at most this many times that of the rest. A single reading of
/// 1e9 would otherwise round all others to 0.
const GLITCH_REACH: f64 = 16.0;
/// An axis whose middle is this many times its range from zero, such as an air pressure, is
/// measured from that middle.
const FAR: f64 = 8.0;

/// The shifts for a vector of a sensor's 16-bit counts. Coarser steps would round them. Finer ones
/// tell no more, and a board would take the narrow range for a sign of another unit.
const STEPS_OF_COUNTS: std::ops::RangeInclusive<i8> = -6..=0;

/// The columns whose names differ only in one letter that is x, y and z. Each is in one at most.
pub(super) fn triples(columns: &[Column]) -> Vec<[u8; 3]> {
    let mut found: Vec<[u8; 3]> = Vec::new();
    for (x, column) in columns.iter().enumerate() {
        let name = &column.info.name;
        let triple = name.match_indices(['x', 'X']).find_map(|(at, letter)| {
            let [y, z] = if letter == "x" { ["y", "z"] } else { ["Y", "Z"] }.map(|letter| {
                let sibling = [&name[..at], letter, &name[at + 1..]].concat();
                columns.iter().position(|column| column.info.name == sibling)
            });
            let triple = [x, y?, z?].map(|at| at as u8);
            found.as_flattened().iter().all(|at| !triple.contains(at)).then_some(triple)
        });
        found.extend(triple);
    }
    found
}

/// The scale of each column. Whole numbers stay exact over the range of their type.
pub(super) fn scales(input: InputType, columns: &[Column], triples: &[[u8; 3]]) -> Vec<Axis> {
    let ranges: Vec<_> = columns.par_iter().map(|column| Range::of(&column.values)).collect();
    let own_shift = |range: &Range| match input {
        InputType::U8 => -7,
        InputType::I16 => 0,
        InputType::F32 => range.shift(),
    };
    let mut shifts: Vec<_> = ranges.iter().map(own_shift).collect();
    for triple in triples.iter().map(|triple| triple.map(usize::from)) {
        let mut widest = shifts[triple[0]].max(shifts[triple[1]]).max(shifts[triple[2]]);
        if input == InputType::F32 && triple.iter().all(|&at| ranges[at].is_counts) {
            widest = widest.clamp(*STEPS_OF_COUNTS.start(), *STEPS_OF_COUNTS.end());
        }
        triple.into_iter().for_each(|at| shifts[at] = widest);
    }
    let axis = |(range, shift): (&Range, i8)| {
        let centre = if input == InputType::F32 { range.centre } else { 0.0 };
        let offset = (centre / f64::from(shift).exp2()).round() as i32;
        let axis = Axis { shift, offset, first: 0 };
        Axis { first: axis.steps(range.median).clamp(-32768, 32767) as i16, ..axis }
    };
    ranges.iter().zip(shifts).map(axis).collect()
}

/// Where the values of an axis lie.
#[derive(Default)]
struct Range {
    median: f32,
    /// The value that becomes 0.
    centre: f64,
    /// How far from the centre they go, glitches aside.
    reach: f64,
    /// Whether all are whole numbers that fit an `i16`.
    is_counts: bool,
}

impl Range {
    fn of(values: &[f32]) -> Self {
        let mut values: Vec<_> = values.iter().copied().filter(|value| value.is_finite()).collect();
        let Some(last) = values.len().checked_sub(1) else { return Self::default() };
        let tail = (values.len() as f64 * GLITCH_SHARE).ceil().min((last / 4) as f64) as usize;
        let [least, low, median, high, greatest] = [0, tail, last / 2, last - tail, last]
            .map(|rank| f64::from(*values.select_nth_unstable_by(rank, f32::total_cmp).1));
        // An axis that is constant but for rare events is all about those events.
        let (low, high) = if low == high { (least, greatest) } else { (low, high) };
        let centre = if median.abs() > FAR * (high - low) && low < high { median } else { 0.0 };
        let reach = |low: f64, high: f64| (high - centre).max(centre - low);
        let reach = reach(least, greatest).min(GLITCH_REACH * reach(low, high));
        let is_counts = values.iter().all(|&value| InputType::I16.holds(value));
        Self { median: median as f32, centre, reach, is_counts }
    }

    /// The least shift at which the reach has its headroom and the centre fits an offset.
    fn shift(&self) -> i8 {
        let widest_offset = f64::from(Axis::OFFSETS.end - 1);
        let step = (HEADROOM * self.reach / 32768.0).max(self.centre.abs() / widest_offset);
        let shifts = NarrowKey::shifts(InputType::F32);
        shifts.clone().find(|&shift| f64::from(shift).exp2() >= step).unwrap_or(*shifts.end())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(names: &[&str]) -> Vec<Column> {
        names.iter().map(|name| Column::numeric(*name, Vec::new())).collect()
    }

    fn scale(values: impl Iterator<Item = f32>) -> Axis {
        scales(InputType::F32, &[Column::numeric("a", values.collect())], &[])[0]
    }

    #[test]
    fn triples_are_found_wherever_the_letter_and_the_columns_stand() {
        let names = ["flux_z", "X (µg)", "flux_x", "Y (µg)", "Z (µg)", "flux_y", "mx", "my", "t"];
        assert_eq!(triples(&named(&names)), [[1, 3, 4], [2, 5, 0]]);
        assert!(triples(&named(&["x1", "x2", "x3"])).is_empty());
    }

    #[test]
    fn a_vector_of_counts_is_not_rounded() {
        let columns =
            ["x", "y", "z"].map(|name| Column::numeric(name, vec![-32768.0, 1.0, 32767.0]));
        let axes = scales(InputType::F32, &columns, &triples(&columns));
        assert!(axes.iter().all(|axis| axis.steps(32767.0f32) == 32767));
    }

    #[test]
    fn a_glitch_does_not_cost_the_other_samples_their_digits() {
        let axis = scale((0..500).map(|at| if at == 7 { 1e9 } else { (at as f32).sin() }));
        assert!(axis.steps(1.0f32) - axis.steps(0.0f32) >= 512);
    }

    #[test]
    fn an_axis_far_from_zero_keeps_its_digits() {
        let axis = scale((0..500).map(|at| 101_325.0 + 10.0 * (at as f32).sin()));
        assert!(axis.steps(101_325.1f32) - axis.steps(101_325.0f32) >= 4);
        assert!(axis.steps(101_345.0f32).abs() < 32768);
    }
}
