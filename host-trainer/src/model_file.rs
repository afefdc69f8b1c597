//! A model file in memory: the device's bytes and the section for people.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use arbusto_model::about::{About, ColumnInfo};
use arbusto_model::schema::{EncodedOutput, Parts};
use arbusto_model::spec::Spec;
use arbusto_model::window::Plan;
use arbusto_model::{Goal, LoadError, Model, Probability, file};

use crate::error::{Error, Result};
use crate::window::Stream;

self_cell::self_cell! {
    /// The device's bytes, and the proof that they were checked.
    struct Device {
        owner: Vec<u8>,
        #[covariant]
        dependent: Model,
    }
    impl { Debug, PartialEq }
}

/// A model file that has passed every check.
#[derive(Clone, Debug, PartialEq)]
pub struct ModelFile {
    device: Arc<Device>,
    about: About,
}

impl ModelFile {
    /// Encodes a model.
    pub fn encode(spec: &Spec, goal: Goal, about: About) -> Result<Self> {
        Self::new(spec.encode(goal)?, about)
    }

    /// Joins what [`Spec::encode`] gives to its names.
    pub fn new(device: Vec<u8>, about: About) -> Result<Self> {
        Ok(Self::checked(device, about)?)
    }

    fn checked(device: Vec<u8>, about: About) -> Result<Self, LoadError> {
        let device = Device::try_new(device, |bytes| Model::load(bytes))?;
        about.check(device.borrow_dependent())?;
        Ok(Self { device: Arc::new(device), about })
    }

    /// Checks the bytes of a whole file.
    pub fn from_bytes(mut bytes: Vec<u8>) -> Result<Self, LoadError> {
        let (_, rest) = file::device_section(&bytes)?;
        let about = About::from_bytes(rest)?;
        bytes.truncate(bytes.len() - rest.len());
        Self::checked(bytes, about)
    }

    /// Reads and checks a file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let read = || {
            // A large file of another kind is refused without being read.
            let (mut file, mut bytes) = (std::fs::File::open(path)?, Vec::new());
            file.by_ref().take(file::MAGIC.len() as u64).read_to_end(&mut bytes)?;
            if bytes == file::MAGIC {
                file.read_to_end(&mut bytes)?;
            }
            Ok(bytes)
        };
        Self::from_bytes(read().map_err(Error::io(path))?)
            .map_err(|source| Error::ModelFile { path: path.to_owned(), source })
    }

    /// The bytes of the whole file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok([self.device_bytes(), &self.about.to_bytes()?].concat())
    }

    /// Writes the file, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        crate::output::write(path.as_ref(), &self.to_bytes()?)
    }

    /// The evaluator.
    pub fn model(&self) -> Model<'_> {
        *self.device.borrow_dependent()
    }

    /// What goes onto the chip: the file without the section for people.
    pub fn device_bytes(&self) -> &[u8] {
        self.device.borrow_owner()
    }

    /// The CRC of the device's bytes, which tells one model from another.
    pub fn checksum(&self) -> u32 {
        file::fingerprint(self.device_bytes()).map_or(0, |(_, crc)| crc)
    }

    /// The columns that the model's trees and weights refer to.
    pub fn features(&self) -> Vec<ColumnInfo> {
        match self.model().window() {
            Some(window) => crate::window::feature_columns(&Plan::of(window), &self.about.columns),
            None => self.about.columns.clone(),
        }
    }

    /// Its window stage at the start of a recording, if it has one.
    pub fn stream(&self) -> Option<Stream<'_>> {
        self.model().window().copied().map(Stream::of)
    }

    /// The probability from which the second of two classes wins, unless that is a half.
    pub fn threshold(&self) -> Option<f64> {
        let model = self.model();
        let Parts { scorer, output: EncodedOutput::Class { probability, cut, .. }, .. } =
            *model.parts()
        else {
            return None;
        };
        let cut = f64::from(scorer.head.number().to_f32(cut)) / f64::from(scorer.divisor);
        let threshold = match probability {
            Probability::Shares => cut,
            Probability::Softmax | Probability::Sigmoids => (1.0 + (-cut).exp()).recip(),
        };
        (scorer.outputs == 1 && (threshold - 0.5).abs() > 1e-6).then_some(threshold)
    }

    /// What one prediction is made for, in the plural: "rows" or "windows".
    pub fn row_noun(&self) -> &'static str {
        crate::text::row_noun(self.model().window().is_some())
    }

    /// Names, and what is known about the training.
    pub fn about(&self) -> &About {
        &self.about
    }
}
