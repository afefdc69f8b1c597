//! The errors of loading, calling and writing a model.

use core::fmt;

/// Why bytes are not a model.
///
/// On a PC it also says what the failed check expected and found. A chip keeps only the
/// [`LoadErrorKind`], so that the checks' texts and numbers take none of its flash.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LoadError {
    pub(crate) kind: LoadErrorKind,
    /// A phrase, and a number for each `{}` in it.
    #[cfg(not(target_os = "none"))]
    pub(crate) detail: (&'static str, [f64; 3]),
}

/// The part of a model that was refused. A board sends it to its host, so new kinds go at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum LoadErrorKind {
    /// The bytes do not start with the magic number.
    Magic,
    /// They are in this format version, which this release does not know.
    Version(u16),
    /// They are shorter or longer than their header says.
    Length,
    /// A checksum does not match.
    Checksum,
    /// postcard cannot decode a section.
    Envelope,
    /// The key table is malformed, or does not suit the input or the next stage.
    Keys,
    /// A tree is malformed: a link leaves it, or a node names a key that does not exist.
    Trees,
    /// A table of weights, products, leaf values or biases does not fit the rest.
    Tables,
    /// The scores do not fit the kind of output.
    Output,
    /// The section for people does not describe the device section.
    About,
    /// The window stage is malformed, or does not give the rows that the rest takes.
    Window,
    /// The model has a stage or a kind of feature that a later release has added.
    Unsupported,
}

/// A [`LoadError`] from its kind, a phrase, and up to three numbers for the `{}` in the phrase.
macro_rules! load_error {
    ($kind:expr, $phrase:expr $(, $number:expr)*) => {
        $crate::error::LoadError {
            kind: {
                use $crate::error::LoadErrorKind::*;
                $kind
            },
            #[cfg(not(target_os = "none"))]
            detail: ($phrase, *[$($number as f64,)* 0.0, 0.0, 0.0].first_chunk().unwrap()),
        }
    };
}

/// Returns a [`load_error!`] unless the condition holds.
macro_rules! require {
    ($condition:expr, $($error:tt)+) => {
        if !$condition {
            return Err($crate::error::load_error!($($error)+));
        }
    };
}

/// [`require!`] for one number, which it compares with a limit or a range. The phrase has a `{}`
/// for each limit, and stands between "expected" and "found".
macro_rules! ensure {
    ($kind:expr, $found:expr, in $low:expr, $high:expr, $phrase:literal) => {
        let (found, low, high) = ($found, $low, $high);
        $crate::error::require!(low <= found && found <= high, $kind,
            concat!("expected ", $phrase, ", found {}"), low, high, found);
    };
    ($kind:expr, $found:expr, $relation:tt $limit:expr, $phrase:literal) => {
        let (found, limit) = ($found, $limit);
        $crate::error::require!(found $relation limit, $kind,
            concat!("expected ", $phrase, ", found {}"), limit, found);
    };
}

/// The `?` operator, which a `const fn` may not use.
macro_rules! try_const {
    ($result:expr) => {
        if let Err(error) = $result {
            return Err(error);
        }
    };
}

pub(crate) use {ensure, load_error, require, try_const};

impl LoadError {
    /// The part of the model that was refused.
    pub const fn kind(&self) -> LoadErrorKind {
        self.kind
    }
}

impl LoadErrorKind {
    /// The same in words.
    pub const fn message(self) -> &'static str {
        match self {
            Self::Magic => "not an Arbusto model",
            Self::Version(_) => "the model has an unknown format version",
            Self::Length => "the model is damaged: its length is wrong",
            Self::Checksum => "the model is damaged: its checksum does not match",
            Self::Envelope => "the model has a malformed section",
            Self::Keys => "the model has malformed keys",
            Self::Trees => "the model has malformed trees",
            Self::Tables => "the model has malformed tables",
            Self::Output => "the model has a malformed output",
            Self::About => "the model has a malformed description",
            Self::Window => "the model has a malformed window",
            Self::Unsupported => "the model needs a later release of Arbusto",
        }
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.kind.message())?;
        #[cfg(not(target_os = "none"))]
        {
            let (phrase, numbers) = self.detail;
            let mut texts = phrase.split("{}");
            write!(f, " ({}", texts.next().unwrap_or_default())?;
            texts.zip(numbers).try_for_each(|(text, number)| write!(f, "{number}{text}"))?;
            f.write_str(")")?;
        }
        Ok(())
    }
}

impl core::error::Error for LoadError {}

/// Why a call does not suit the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CallError {
    /// The row has the wrong type or length.
    Row,
    /// The scratch memory is shorter than [`Model::scratch_words`](crate::Model::scratch_words).
    Scratch,
    /// There is not exactly one place for each class's probability, or the model is an anomaly
    /// detector, which has none.
    Probabilities,
    /// The model has no window, or the state is shorter than
    /// [`Model::state_len`](crate::Model::state_len).
    State,
    /// The model is no anomaly detector.
    Anomaly,
}

impl fmt::Display for CallError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Row => "the row does not have the model's input type and number of columns",
            Self::Scratch => "the scratch memory is smaller than the model needs",
            Self::Probabilities => "the probabilities need exactly one place for each class",
            Self::State => "the model has no window, or the state is smaller than it needs",
            Self::Anomaly => "the model is no anomaly detector",
        })
    }
}

impl core::error::Error for CallError {}

/// Why a [`Spec`](crate::spec::Spec) cannot be encoded, or a model not decoded into one.
#[cfg(feature = "alloc")]
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum SpecError {
    /// It breaks the rule that this text states.
    Invalid(&'static str),
    /// A loader would refuse its encoding.
    Refused(LoadError),
}

#[cfg(feature = "alloc")]
impl fmt::Display for SpecError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid(rule) => f.write_str(rule),
            Self::Refused(error) => error.fmt(f),
        }
    }
}

#[cfg(feature = "alloc")]
impl core::error::Error for SpecError {}
