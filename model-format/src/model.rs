//! A checked model, and its sizes. The calls that evaluate it are in `predict`.

use crate::error::LoadError;
use crate::schema::window::Window;
use crate::schema::{EncodedOutput, EventRule, InputType, Parts};
use crate::{check, file};

/// A model whose tables have been checked. It borrows them, and is safe on any input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Model<'a> {
    parts: Parts<'a>,
}

impl<'a> Model<'a> {
    /// Checks the device section at the start of `bytes`, which may have any alignment. Whatever
    /// follows it is ignored, so this can be given a whole file or a whole page of flash.
    pub fn load(bytes: &'a [u8]) -> Result<Self, LoadError> {
        let (payload, _) = file::device_section(bytes)?;
        Self::new(file::decode(payload)?)
    }

    /// Checks every size, index and jump.
    pub const fn new(parts: Parts<'a>) -> Result<Self, LoadError> {
        match check::parts(&parts) {
            Ok(()) => Ok(Self { parts }),
            Err(error) => Err(error),
        }
    }

    /// [`Model::new`] for a `const`: the compiler does the checks, and no loader is linked.
    ///
    /// # Panics
    ///
    /// If a check fails, which in a `const` stops the build.
    pub const fn compiled(parts: Parts<'a>) -> Self {
        match Self::new(parts) {
            Ok(model) => model,
            Err(error) => panic!("{}", error.kind().message()),
        }
    }

    /// The envelope and its tables.
    #[inline(always)]
    pub const fn parts(&self) -> &Parts<'a> {
        &self.parts
    }

    /// The type of each value in a row.
    pub const fn input(&self) -> InputType {
        self.parts.input
    }

    /// The number of values in a row.
    pub const fn columns(&self) -> usize {
        self.parts.columns as usize
    }

    /// The number of classes; 0 for regression, and 2 for an anomaly detector.
    pub const fn classes(&self) -> usize {
        match self.parts.output {
            EncodedOutput::Class { classes, .. } => classes as usize,
            EncodedOutput::Value => 0,
            EncodedOutput::Anomaly { .. } => 2,
        }
    }

    /// For an anomaly detector, the score above which a row is an anomaly.
    #[inline(always)]
    pub const fn anomaly_threshold(&self) -> Option<i32> {
        match self.parts.output {
            EncodedOutput::Anomaly { threshold } => Some(threshold),
            EncodedOutput::Class { .. } | EncodedOutput::Value => None,
        }
    }

    /// The same anomaly detector with another threshold, such as that of a
    /// [`Calibration`](crate::Calibration). Any other model stays as it is.
    #[inline(always)]
    pub const fn with_anomaly_threshold(mut self, new: i32) -> Self {
        if let EncodedOutput::Anomaly { threshold } = &mut self.parts.output {
            *threshold = new;
        }
        self
    }

    /// The length of the scratch memory that is enough for [`Model::predict`].
    pub const fn prediction_scratch_words(&self) -> usize {
        let words = self.parts.scorer.scratch_words();
        match &self.parts.optional.guard {
            Some(guard) if guard.scratch_words() > words => guard.scratch_words(),
            _ => words,
        }
    }

    /// The length of the scratch memory that is enough for every call.
    pub const fn scratch_words(&self) -> usize {
        let words = self.prediction_scratch_words();
        match &self.parts.frequencies {
            Some(frequencies) if frequencies.scratch_words() > words => frequencies.scratch_words(),
            _ => words,
        }
    }

    /// The stage that turns samples into this model's rows, if it has one.
    #[inline(always)]
    pub const fn window(&self) -> Option<&Window<'a>> {
        self.parts().window.as_ref()
    }

    /// The rule that turns its answers into events, if it was trained with a background.
    #[inline(always)]
    pub const fn events(&self) -> Option<&EventRule> {
        self.parts.optional.events.as_ref()
    }

    /// The type of the values that the user supplies: a sample's, or without a window a row's.
    pub const fn sample_type(&self) -> InputType {
        match self.window() {
            Some(window) => window.input,
            None => self.input(),
        }
    }

    /// The number of values that the user supplies at a time.
    pub const fn sample_len(&self) -> usize {
        match self.window() {
            Some(window) => window.axes as usize,
            None => self.columns(),
        }
    }

    /// The length of the state that [`Model::push`] needs; 0 without a window.
    pub const fn state_len(&self) -> usize {
        match self.window() {
            Some(window) => window.state_len(),
            None => 0,
        }
    }
}
