//! A score from a file that the user has set aside.

use std::path::PathBuf;

use arbusto_model::about::About;
use arbusto_model::spec::{Head, Linear};
use arbusto_model::{Goal, Probability};

use super::Trained;
use super::held_out::summary;
use crate::learn::Fit;
use crate::table::{LabelOptions, Labels, ReadOptions, Rows};
use crate::{Dataset, ModelFile, Progress, Result, Silent, score};

/// A file of labelled rows that no model learns from.
#[derive(Clone, Copy, Debug)]
pub struct TestFile<'a> {
    /// The file.
    pub path: &'a PathBuf,
    /// How to read it.
    pub reading: &'a ReadOptions,
    /// Where its labels are.
    pub labels: &'a LabelOptions,
}

impl TestFile<'_> {
    /// Reads the file's first rows, so that a missing column is found before the training on
    /// `data` and not after it. A pipe can be read only once, and is left alone.
    pub fn check(&self, data: &Dataset) -> Result<()> {
        if self.path.as_os_str() == "-" || self.path.metadata().is_ok_and(|file| !file.is_file()) {
            return Ok(());
        }
        let bias = vec![0.0; data.classes().len().max(1)];
        let blank = Linear { keys: Vec::new(), products: Vec::new(), weights: Vec::new(), bias };
        let (spec, _) = Fit::new(Head::Linear(blank), Probability::Softmax).into_spec(data, 0.0);
        let stand_in = ModelFile::encode(&spec, Goal::Balanced, data.about())?;
        self.open(&stand_in, &Silent)?.next_batch().map(drop)
    }

    /// Scores a `model` that learned from `data`, and makes that its validation score.
    pub fn score(
        &self,
        model: &ModelFile,
        data: &Dataset,
        progress: &dyn Progress,
    ) -> Result<Trained> {
        let tally = score::evaluate(model, &mut self.open(model, progress)?)?;
        // The path stays out of the model, whose bytes depend on the data alone.
        let validation =
            summary(&tally, data, format!("{} {} of a test file", tally.rows(), data.row_noun()));
        let about = About { validation, ..model.about().clone() };
        let model = ModelFile::new(model.device_bytes().to_vec(), about)?;
        Ok(Trained { model, held_out: tally })
    }

    fn open<'m>(&'m self, model: &'m ModelFile, progress: &'m dyn Progress) -> Result<Rows<'m>> {
        let paths = std::slice::from_ref(self.path);
        Rows::open(paths, model, self.reading, self.labels, Labels::Required, progress)
    }
}
