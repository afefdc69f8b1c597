//! Which label of the training data is the normal one.

use arbusto_model::about::About;

use crate::dataset::{Dataset, Target};
use crate::error::{Error, Result};
use crate::text::{listed, quoted};

/// The answers of an anomaly detector.
const CLASSES: [&str; 2] = ["normal", "anomaly"];

/// The index of the normal class: the only one, or the one that `background` names.
pub fn normal_class(data: &Dataset, background: Option<&str>) -> Result<u16> {
    let (names, label) = (data.classes(), quoted(&data.label));
    match (background, names) {
        (_, []) => Err(Error::Data(format!(
            "an anomaly detector needs classes for labels, and {label} is a quantity"
        ))),
        (None, [_]) => Ok(0),
        (None, _) => Err(Error::Options(format!(
            "{label} has the values {}: name the normal one with --background",
            listed(names)
        ))),
        (Some(_), _) if is_unlabelled(data) => Ok(0),
        (Some(given), _) => data.background_class(given),
    }
}

/// Whether every row is normal because the files have no label.
fn is_unlabelled(data: &Dataset) -> bool {
    data.classes() == [CLASSES[0]] && !data.source.header.contains(&data.label)
}

/// What a detector keeps about the files that it learned from. If they have no label, `background`
/// is the normal one of the files that it is scored on.
pub fn about(data: &Dataset, normal: u16, background: Option<&str>) -> About {
    let given = background.filter(|_| is_unlabelled(data));
    About {
        learner: "centres".to_owned(),
        classes: CLASSES.map(String::from).into(),
        positive: Some(1),
        normal: Some(given.unwrap_or(&data.classes()[usize::from(normal)]).to_owned()),
        ..data.about()
    }
}

/// The rows that have the `normal` class, and the others.
pub fn split(data: &Dataset, normal: u16) -> (Vec<u32>, Vec<u32>) {
    (0..data.rows() as u32).partition(|&row| match &data.target {
        Target::Classes { labels, .. } => labels[row as usize] == normal,
        Target::Values(_) => true,
    })
}
