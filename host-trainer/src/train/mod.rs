//! From a data set to a validated model.
//!
//! ```
//! use arbusto::dataset::{Column, Target};
//! use arbusto::learn::Learner;
//! use arbusto::model::Prediction;
//! use arbusto::train::{TrainOptions, train};
//! use arbusto::{Dataset, Evaluator, Silent};
//!
//! // `table::read` makes a data set from CSV files.
//! let pressure = Column::numeric("pressure", vec![990.0, 992.0, 994.0, 1020.0, 1022.0, 1024.0]);
//! let names = vec!["rain".to_owned(), "sun".to_owned()];
//! let data = Dataset::new(vec![pressure], Target::Classes { names, labels: vec![0, 0, 0, 1, 1, 1] });
//!
//! let options = TrainOptions { model: Learner::Logistic, ..TrainOptions::default() };
//! let file = train(&data, &options, &Silent)?.model;
//! assert_eq!(file.about().validation.as_ref().map(|found| found.score), Some(1.0));
//!
//! let mut evaluator = Evaluator::new(file.model());
//! assert_eq!(evaluator.load([1018.0])?.predict()?, Prediction::Class(1));
//! # Ok::<(), arbusto::Error>(())
//! ```

pub mod folds;
mod given;
mod held_out;
mod options;
mod search;
mod test_file;
mod trainer;
mod validate;

use arbusto_model::about::About;

pub use given::from_weights;
pub use held_out::{HeldOut, baseline};
pub use options::{ClassWeight, TrainOptions, Validate};
pub use search::{Budget, DEFAULT_FLASH};
pub use test_file::TestFile;

use crate::dataset::Dataset;
use crate::error::{Error, Result};
use crate::model_file::ModelFile;
use crate::progress::Progress;
use crate::score::Tally;
use crate::window;
use trainer::{Learned, Purpose, Trainer};
use validate::{Estimate, cross_validate};

/// What training gives.
#[derive(Clone, Debug)]
pub struct Trained {
    /// The model, which learned from all rows.
    pub model: ModelFile,
    /// The answers behind its validation score; empty if it has none.
    pub held_out: Tally,
}

/// Trains a model on all rows of `data`, and estimates its score on rows that it has not seen.
///
/// The same data and options give the same bytes on any number of threads.
pub fn train(data: &Dataset, options: &TrainOptions, progress: &dyn Progress) -> Result<Trained> {
    options.check()?;
    data.check()?;
    let mut options = options.clone();
    if let Some((learner, flag)) = options.implied(data.classes().is_empty()) {
        progress.note(&format!("Because of {flag}, this is --model {}.", learner.name()));
        options.model = learner;
    }
    options.on_threads(|| {
        let windows = window::prepare(data, &options.window, progress)?;
        train_on_features(windows.as_ref().unwrap_or(data), data.about(), &options, progress)
    })
}

fn train_on_features(
    data: &Dataset,
    about: About,
    options: &TrainOptions,
    progress: &dyn Progress,
) -> Result<Trained> {
    check_learnable(data)?;
    options.check_for(data)?;
    let rows: Vec<_> = (0..data.rows() as u32).collect();
    let trainer = Trainer::new(data, options);
    let Learned { device, learner, mut findings, estimate } =
        trainer.learn(&rows, Purpose::Keep, progress)?;

    let estimate = match estimate {
        _ if options.validate == Some(Validate::None) => None,
        Some(estimate) => Some(estimate),
        None => Some(cross_validate(&trainer, &rows, progress)?),
    };
    if let Some(excuse) = estimate.as_ref().and_then(|estimate| estimate.excuse(data)) {
        progress.note(&format!("There is no validation score, because {excuse}."));
    }
    let Estimate { tally, validation } = estimate.unwrap_or_default();
    if tally.rows() > 0 {
        let caveats = [validate::unscored_classes(&tally, data), validate::confined_classes(data)];
        caveats.iter().flatten().for_each(|caveat| progress.note(caveat));
    }
    window::weights_in_user_units(data, &mut findings);
    let (learner, rows) = (learner.name().to_owned(), rows.len() as u64);
    let about = About { learner, rows, validation, findings, ..about };
    Ok(Trained { model: ModelFile::new(device, about)?, held_out: tally })
}

/// Refuses data that leaves nothing to learn.
fn check_learnable(data: &Dataset) -> Result<()> {
    Err(Error::Data(match data.classes() {
        _ if data.rows() == 0 => "there are no labelled rows to learn from".to_owned(),
        _ if data.columns.is_empty() => "there are no columns to learn from".to_owned(),
        [only] => format!(
            "every row of {:?} has the label {only:?}: a model needs at least two classes",
            data.label
        ),
        _ => return Ok(()),
    }))
}
