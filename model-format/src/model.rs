//! A checked model, and the calls that evaluate it.

use crate::error::{CallError, LoadError};
use crate::kernel::Value;
use crate::kernel::answer::{Prediction, Scores};
use crate::kernel::scorer::Call;
use crate::schema::{EncodedHead, EncodedOutput, InputType, Parts, Scorer};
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
            Err(error) => panic!("{}", error.message()),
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

    /// The number of classes; 0 for regression.
    pub const fn classes(&self) -> usize {
        match self.parts.output {
            EncodedOutput::Class { classes, .. } => classes as usize,
            EncodedOutput::Value => 0,
        }
    }

    /// The length of the scratch memory that is enough for every call.
    pub const fn scratch_words(&self) -> usize {
        let words = self.parts.scorer.scratch_words();
        match &self.parts.frequencies {
            Some(frequencies) if frequencies.scratch_words() > words => frequencies.scratch_words(),
            _ => words,
        }
    }

    /// The class or regression value of a row.
    #[inline(always)]
    pub fn predict<T: Value>(
        &self,
        row: &[T],
        scratch: &mut [i32],
    ) -> Result<Prediction, CallError> {
        let Parts { scorer, output, .. } = &self.parts;
        let call = self.call(scorer, row, scratch)?;
        Ok(match &scorer.head {
            EncodedHead::Vote { forest, quorum } => match call.elect(forest, *quorum) {
                Some(class)
                    if usize::from(scorer.outputs) == self.classes() || class < self.classes() =>
                {
                    Prediction::Class(class as u16)
                }
                _ => Prediction::Unknown,
            },
            _ => scorer.scores(call.scores()).answer(output),
        })
    }

    /// The raw scores from which a row's probabilities or regression value come.
    #[inline(always)]
    pub fn scores<'s, T: Value>(
        &'s self,
        row: &'s [T],
        scratch: &'s mut [i32],
    ) -> Result<Scores<'s>, CallError> {
        let scorer = match &self.parts.frequencies {
            Some(frequencies) => frequencies,
            None => &self.parts.scorer,
        };
        Ok(scorer.scores(self.call(scorer, row, scratch)?.scores()))
    }

    /// Gives each class its probability. `out` has [`Model::classes`] places.
    #[inline(always)]
    pub fn probabilities<T: Value>(
        &self,
        row: &[T],
        scratch: &mut [i32],
        out: &mut [f32],
    ) -> Result<(), CallError> {
        if out.len() != self.classes() {
            return Err(CallError::Probabilities);
        }
        if let EncodedOutput::Class { probability, .. } = self.parts.output {
            self.scores(row, scratch)?.probabilities(probability, out);
        }
        Ok(())
    }

    #[inline(always)]
    fn call<'s, T: Value>(
        &self,
        scorer: &'s Scorer<'s>,
        row: &'s [T],
        scratch: &'s mut [i32],
    ) -> Result<Call<'s, T>, CallError> {
        if T::TYPE != self.parts.input || row.len() != self.columns() {
            return Err(CallError::Row);
        }
        Call::new(&self.parts, scorer, row, scratch).ok_or(CallError::Scratch)
    }
}

impl Scorer<'_> {
    /// Gives raw score words their meaning.
    #[inline(always)]
    pub const fn scores<'s>(&self, words: &'s [i32]) -> Scores<'s> {
        Scores { words, number: self.head.number(), divisor: self.divisor }
    }
}
