//! Checks that labels which were taken for classes are not a quantity.

use super::levels::{self, Response};
use crate::dataset::{Dataset, Target};
use crate::error::{Error, Result};
use crate::learn::Learner;
use crate::progress::Progress;
use crate::text::quoted;

/// More numeric labels than this are taken for classes only if they are evenly filled and numbered.
const FEW: usize = 20;

/// Refuses, or points out, numeric classes that the user did not ask for and that are more likely a
/// quantity.
pub fn check_guessed_classes(
    data: &Dataset,
    learner: Learner,
    progress: &dyn Progress,
) -> Result<()> {
    let Target::Classes { names, labels } = &data.target else { return Ok(()) };
    let values = names.iter().map(|name| name.parse().ok());
    let Some(values) = values.collect::<Option<Vec<f64>>>() else { return Ok(()) };
    let (label, count, rows) = (quoted(&data.label), values.len(), data.rows());
    if !(3..=FEW).contains(&count) {
        return Ok(());
    }
    let of_row: Vec<u32> = labels.iter().map(|&label| label.into()).collect();
    let numbers: Vec<f32> = labels.iter().map(|&label| values[usize::from(label)] as f32).collect();
    if !numbers.iter().all(|number| number.abs() < 1e18) {
        return Ok(());
    }
    let mut responses =
        levels::responses(data, &Vec::from_iter(0..rows as u32), &numbers, &of_row, count)?;
    responses.retain(|it| it.is_monotonic() && it.is_precise());
    // Any three codes are in the order of some feature, and many sets of four or five are.
    let is_law = |it: &Response| {
        it.is_straight(&values) || count > 5 || (count > 3 && it.is_convex(&values))
    };
    // Classes are often numbered in the order of their size, so such labels need more evidence.
    let is_numbered =
        matches!(values[0], 0.0 | 1.0) && values[count - 1] - values[0] < count as f64;
    let is_calibration = |it: &Response| count >= 5 && it.is_straight(&values) && it.has_gaps();
    let is_likely =
        responses.iter().any(|it| if is_numbered { is_calibration(it) } else { is_law(it) });
    responses.retain(|it| is_law(it) || !is_numbered);
    let finding = format!("the {count} numbers in {label} follow the features like a quantity");
    match responses[..] {
        [] => {}
        _ if is_likely && learner == Learner::Auto => {
            return Err(Error::Options(format!(
                "{finding}: add --task regress to predict the values between them too, or --task \
                 classify if they are classes"
            )));
        }
        _ => progress
            .note(&format!("The labels are taken for classes, but {finding}; see --task regress.")),
    }
    Ok(())
}
