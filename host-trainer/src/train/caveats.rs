//! What a user should know about a validation score.

use crate::dataset::{Dataset, Target};
use crate::score::Tally;

/// Why the rows in `tally` give no score.
pub fn missing_score(tally: &Tally, data: &Dataset) -> String {
    let reason = match data.groups {
        _ if tally.rows() > 0 => "R² is not defined for a label that never changes",
        Some(_) => "--group needs at least two groups",
        None => "there are too few rows to hold any out",
    };
    format!("There is no validation score, because {reason}.")
}

/// A note on the classes that `tally` says nothing about, because they have too few rows.
pub fn unscored_classes(tally: &Tally, data: &Dataset) -> Option<String> {
    let scored = tally.classes();
    let is_scored = |class: &u32| scored.get(class).is_some_and(|class| class.rows > 0);
    let others = (0..).zip(data.classes()).filter(|(class, _)| !is_scored(class));
    let which = classes_have(others.map(|(_, name)| name))?;
    Some(format!("{which} too few rows to be held out, and no part in the score."))
}

/// A note on the classes that only one group has, which no fold can both learn and score.
pub fn confined_classes(data: &Dataset) -> Option<String> {
    let (Some(groups), Target::Classes { names, labels }) = (&data.groups, &data.target) else {
        return None;
    };
    let (mut homes, mut spread) = (vec![None; names.len()], vec![false; names.len()]);
    for (class, group) in labels.iter().copied().map(usize::from).zip(&groups.ids) {
        spread[class] |= *homes[class].get_or_insert(group) != group;
    }
    let confined = (0..names.len()).filter(|&class| homes[class].is_some() && !spread[class]);
    let which = classes_have(confined.map(|class| &names[class]))?;
    Some(format!(
        "{which} rows in only one group. Held out, those rows are always wrong, which lowers the \
         score: record each class in at least two groups."
    ))
}

/// The start of a sentence about some classes, unless there are none.
fn classes_have<'a>(mut names: impl Iterator<Item = &'a String>) -> Option<String> {
    let first = names.next()?;
    Some(match names.count() {
        0 => format!("The class {first:?} has"),
        more => format!("{first:?} and {more} more of the classes have"),
    })
}
