//! Whether numeric labels are classes or a quantity.

use crate::dataset::Task;

/// Up to this many different numbers can be classes.
pub const FEW: usize = 20;
/// More different whole numbers than this are a quantity, unless they count up from 0 or 1.
const MANY: usize = 100;
/// Whole numbers from here on are more likely codes than measurements.
const CODES: f64 = 16_777_216.0;

/// The task for labels with these values, ascending, and numbers of rows. `None` if it is not plain.
pub fn guess(labels: &[(f64, u64)]) -> Option<Task> {
    let different = labels.len();
    let counts = || labels.iter().map(|&(_, rows)| rows);
    let rows = counts().sum::<u64>() as usize;
    let repeats = 2 * different <= rows;
    if labels.iter().any(|(value, _)| value.fract() != 0.0) {
        return (different > FEW || !repeats).then_some(Task::Regress);
    }
    let (first, last) = (labels.first()?.0, labels.last()?.0);
    let numbered = (first == 0.0 || first == 1.0) && last - first + 1.0 == different as f64;
    let (least, most) = (counts().min()?, counts().max()?);
    if (different <= FEW && (repeats || rows < 10)) || (numbered && least >= 2 && most <= 2 * least)
    {
        Some(Task::Classify)
    } else if numbered || last >= CODES {
        None
    } else {
        (different > MANY || (different > FEW && !repeats)).then_some(Task::Regress)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn task(values: impl IntoIterator<Item = i32>, scale: f64, rows: u64) -> Option<Task> {
        guess(&values.into_iter().map(|value| (f64::from(value) * scale, rows)).collect::<Vec<_>>())
    }

    #[test]
    fn a_few_whole_numbers_and_evenly_filled_numbered_classes_are_classes() {
        assert_eq!(task([3, 7, 10], 1.0, 1), Some(Task::Classify));
        assert_eq!(task(0..300, 1.0, 5), Some(Task::Classify));
    }

    #[test]
    fn many_different_values_are_a_quantity() {
        assert_eq!(task(0..21, 0.1, 50), Some(Task::Regress));
        assert_eq!(task(400..900, 1.0, 50), Some(Task::Regress));
        assert_eq!(task(100..140, 7.0, 1), Some(Task::Regress));
    }

    #[test]
    fn labels_near_the_edge_are_not_guessed() {
        assert_eq!(task(1..4, 0.5, 50), None);
        assert_eq!(task(18..60, 1.0, 9), None);
        assert_eq!(task(0..200, 1.0, 1), None);
    }
}
