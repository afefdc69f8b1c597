//! Which label of the training data is the normal one.

use arbusto_model::about::About;

use crate::dataset::{Dataset, Target};
use crate::error::{Error, Result};
use crate::text::{did_you_mean, listed, quoted};

/// The answers of an anomaly detector.
const CLASSES: [&str; 2] = ["normal", "anomaly"];

/// The index of the normal class: the only one, or the one that `background` names.
pub fn normal_class(data: &Dataset, background: Option<&str>) -> Result<u16> {
    let (names, label) = (data.classes(), quoted(&data.label));
    let is_named = |name: &String, given: &str| {
        name == given || name.parse::<f64>().is_ok_and(|value| given.parse() == Ok(value))
    };
    match (background, names) {
        (_, []) => Err(Error::Data(format!(
            "an anomaly detector needs classes for labels, and {label} is a quantity"
        ))),
        (None, [_]) => Ok(0),
        (None, _) => Err(Error::Options(format!(
            "{label} has the values {}: name the normal one with --background",
            listed(names)
        ))),
        (Some(given), _) => {
            names.iter().position(|name| is_named(name, given)).map(|at| at as u16).ok_or_else(
                || {
                    Error::Options(format!(
                        "--background {} is none of the labels {}{}",
                        quoted(given),
                        listed(names),
                        did_you_mean(given, names)
                    ))
                },
            )
        }
    }
}

/// What a detector keeps about the files that it learned from.
pub fn about(data: &Dataset, normal: u16) -> About {
    About {
        learner: "centres".to_owned(),
        classes: CLASSES.map(String::from).into(),
        positive: Some(1),
        normal: Some(data.classes()[usize::from(normal)].clone()),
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
