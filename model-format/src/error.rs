//! What can go wrong.

use core::fmt;

/// Why bytes are not a model. A board sends it to its host, so new reasons go at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum LoadError {
    /// They do not start with the magic number.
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
    /// The scores do not fit the kind of answer.
    Answer,
    /// The section for people does not describe the device section.
    About,
    /// The window stage is malformed, or does not give the rows that the rest takes.
    Window,
    /// The model has a stage or a kind of feature that a later release has added.
    Unsupported,
}

impl LoadError {
    /// The cause, in words.
    pub const fn message(self) -> &'static str {
        match self {
            Self::Magic => "not an Arbusto model: it does not start with ARBU",
            Self::Version(_) => "the model has an unknown format version",
            Self::Length => "the model is damaged: its length is not what its header says",
            Self::Checksum => "the model is damaged: its checksum does not match",
            Self::Envelope => "the model is malformed: a section cannot be decoded",
            Self::Keys => "the model is malformed: its keys do not fit its input",
            Self::Trees => "the model is malformed: a link or an index leaves its tree",
            Self::Tables => "the model is malformed: a table does not fit the rest",
            Self::Answer => "the model is malformed: its scores do not fit its answer",
            Self::About => "the model is malformed: its names do not fit its tables",
            Self::Window => "the model is malformed: its window does not fit its rows",
            Self::Unsupported => "the model needs a later release of Arbusto",
        }
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())?;
        match self {
            Self::Version(found) => {
                write!(f, ": found {found}, and this release reads 1 to {}", crate::file::VERSION)
            }
            _ => Ok(()),
        }
    }
}

impl core::error::Error for LoadError {}

/// Why a call does not suit the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallError {
    /// The row has the wrong type or length.
    Row,
    /// The scratch memory is shorter than [`Model::scratch_words`](crate::Model::scratch_words).
    Scratch,
    /// There is not exactly one place for each class's probability.
    Probabilities,
    /// The model has no window, or the state is shorter than
    /// [`Model::state_len`](crate::Model::state_len).
    State,
}

impl fmt::Display for CallError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Row => "the row does not have the model's input type and number of columns",
            Self::Scratch => "the scratch memory is smaller than the model needs",
            Self::Probabilities => "the probabilities need exactly one place for each class",
            Self::State => "the model has no window, or the state is smaller than it needs",
        })
    }
}

impl core::error::Error for CallError {}

/// Why a [`Spec`](crate::spec::Spec) cannot be encoded, or a model not decoded into one.
#[cfg(feature = "alloc")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SpecError(pub &'static str);

#[cfg(feature = "alloc")]
impl fmt::Display for SpecError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

#[cfg(feature = "alloc")]
impl core::error::Error for SpecError {}
