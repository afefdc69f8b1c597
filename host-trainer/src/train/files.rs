//! From files to a model, with the rules that join reading, training and a test.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;

use arbusto_model::about::About;
use arbusto_model::{InputType, Prediction};
use same_file::Handle;

use super::held_out::validation;
use super::options::{TrainOptions, Validate};
use super::task::check_guessed_classes;
use super::{Trained, anomaly, train, train_detector};
use crate::dataset::Task;
use crate::learn::Learner;
use crate::rows::Rows;
use crate::table::{
    self, ColumnOptions, Labels, ReadOptions, SampleSource, Samples, Summary, Table,
};
use crate::{Dataset, Error, ModelFile, Progress, Result, Silent, score};

/// The files to learn from and to be scored on, and how to read them.
#[derive(Clone, Copy, Debug)]
pub struct Files<'a> {
    /// What the model learns from.
    pub data: &'a [PathBuf],
    /// Labelled rows that no model learns from; there may be none.
    pub test: &'a [PathBuf],
    /// How text becomes cells.
    pub reading: &'a ReadOptions,
    /// Which column is which.
    pub columns: &'a ColumnOptions,
}

/// What training on files gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TrainedOnFiles {
    /// What each column was taken for.
    pub summary: Summary,
    /// The model, with its score on held-out rows.
    pub trained: Trained,
    /// The same model with its score on the test files, if there are any.
    pub tested: Option<Trained>,
}

/// Reads `files`, trains a model and tests it, as `arbusto train` does.
///
/// Logistic and linear regression imply their task. Test files take the place of held-out rows,
/// unless the options name a way to hold them out or there are groups.
pub fn train_on_files(
    files: Files<'_>,
    options: &TrainOptions,
    progress: &dyn Progress,
) -> Result<TrainedOnFiles> {
    options.check()?;
    files.check_apart()?;
    let (mut options, mut columns) = (options.clone(), files.columns.clone());
    columns.task = columns.task.or(match options.model {
        Learner::Logistic => Some(Task::Classify),
        Learner::Linear => Some(Task::Regress),
        _ => None,
    });
    options.clone().on_threads(|| {
        let Table { data, summary, task_is_guessed } =
            table::read(files.data, files.reading, &columns, progress)?;
        if task_is_guessed {
            check_guessed_classes(&data, options.model, progress)?;
        }
        let is_detector = columns.task == Some(Task::Anomaly);
        let about = match is_detector {
            true => {
                let background = options.background.as_deref();
                anomaly::about(&data, anomaly::normal_class(&data, background)?, background)
            }
            false => data.about(),
        };
        if !files.test.is_empty() {
            files.check_test(&about, data.input)?;
            options.always_explain = true;
            if data.groups.is_none() {
                options.validate.get_or_insert(Validate::None);
            }
        }
        let trained = if is_detector { train_detector } else { train }(&data, &options, progress)?;
        let tested = (!files.test.is_empty())
            .then(|| files.score(&trained.model, &data, progress))
            .transpose()?;
        Ok(TrainedOnFiles { summary, trained, tested })
    })
}

impl Files<'_> {
    fn check_apart(&self) -> Result<()> {
        if self.test.is_empty() {
            return Ok(());
        }
        // A handle knows a file under any of its links. Only its hash is kept, so that thousands of
        // files are not open at once. A pipe is not opened, since it can be read only once.
        let hasher = RandomState::new();
        let identity = |path: &PathBuf| match path.is_file().then(|| Handle::from_path(path)) {
            Some(Ok(handle)) => hasher.hash_one(handle),
            Some(Err(_)) | None => hasher.hash_one(path),
        };
        let learned: HashSet<_> = table::files(self.data)?.iter().map(identity).collect();
        match table::files(self.test)?.iter().find(|test| learned.contains(&identity(test))) {
            Some(test) => Err(Error::Options(format!(
                "--test {} is also a training file, so its score would flatter",
                test.display()
            ))),
            None => Ok(()),
        }
    }

    /// Reads the first test rows, so that a missing column is found before the training
    /// and not after it. A pipe can be read only once, and is left alone.
    fn check_test(&self, about: &About, input: InputType) -> Result<()> {
        if self.test[0].as_os_str() == "-"
            || self.test[0].metadata().is_ok_and(|it| !it.is_file() && !it.is_dir())
        {
            return Ok(());
        }
        let labels = &self.columns.labels;
        Samples::open(self.test, (about, input), self.reading, labels, Labels::Required, &Silent)?
            .next_batch()
            .map(drop)
    }

    /// Scores a `model` that learned from `data`, and makes that its validation score.
    fn score(&self, model: &ModelFile, data: &Dataset, progress: &dyn Progress) -> Result<Trained> {
        let mut rows = Rows::open(
            self.test,
            model,
            self.reading,
            &self.columns.labels,
            Labels::Required,
            progress,
        )?;
        let tally = score::evaluate(model, &mut rows)?;
        // The path stays out of the model, whose bytes depend on the data alone.
        let mut validation = validation(&tally, data, "of a test file");
        if let Some(found) = validation.as_mut().filter(|_| model.about().normal.is_some()) {
            found.baseline = tally.score_of_always(Prediction::Class(0)).unwrap_or_default();
        }
        tally.warning(model.about()).iter().for_each(|warning| progress.note(warning));
        let about = About { validation, ..model.about().clone() };
        let model = ModelFile::new(model.device_bytes().to_vec(), about)?;
        Ok(Trained { model, held_out: tally })
    }
}
