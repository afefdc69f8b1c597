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

mod anomaly;
mod candidates;
mod caveats;
mod distances;
mod events;
mod files;
pub mod folds;
mod given;
mod guard;
mod held_out;
mod levels;
mod options;
mod outliers;
mod polynomial;
mod problem;
mod sample;
mod search;
mod select;
mod supervised;
mod task;
mod threshold;
mod trainer;

pub use crate::learn::{Budget, DEFAULT_FLASH};
pub use files::{Files, TrainedOnFiles, train_on_files};
pub use given::from_weights;
pub use options::{ClassWeight, TrainOptions, Validate};

use crate::dataset::Dataset;
use crate::error::Result;
use crate::model_file::ModelFile;
use crate::progress::Progress;
use crate::score::Tally;
use crate::window;

/// What training gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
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
    if options.background.is_some() {
        // The background would outweigh every event. The event rule holds false alarms down instead.
        options.class_weight = ClassWeight::Balanced;
    }
    if let Some((learner, flag)) = options.implied(data.task()) {
        progress.note(&format!("Because of {flag}, this is --model {}.", learner.name()));
        options.model = learner;
    }
    let (model, held_out) = options.on_threads(|| {
        let (windows, timeline) = match &options.background {
            Some(label) => {
                Some(window::prepare_events(data, &options.window, label, options.seed, progress)?)
                    .unzip()
            }
            None => (window::prepare(data, &options.window, progress)?, None),
        };
        let features = windows.as_ref().unwrap_or(data);
        supervised::train(features, timeline.as_ref(), data.about(), &options, progress)
    })?;
    Ok(Trained { model, held_out })
}

/// Trains an anomaly detector on the normal rows of `data`, as `--task anomaly` does.
///
/// The labels are classes. If there are several, [`TrainOptions::background`] names the normal one,
/// and the other rows are only scored.
pub fn train_detector(
    data: &Dataset,
    options: &TrainOptions,
    progress: &dyn Progress,
) -> Result<Trained> {
    options.check_for_detector()?;
    data.check()?;
    options.note_assumed_flash(progress);
    let (model, held_out) = options.on_threads(|| anomaly::train(data, options, progress))?;
    Ok(Trained { model, held_out })
}
