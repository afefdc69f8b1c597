//! How long work tells its caller what is going on.

/// Receives progress and notes. Every method does nothing unless it is overridden.
pub trait Progress: Sync {
    /// A stage of `steps` steps begins, and the previous one is over.
    fn start(&self, _stage: &str, _steps: u64) {}

    /// More steps are done. Any thread may call this.
    fn advance(&self, _steps: u64) {}

    /// Something that the user should know, as a sentence.
    fn note(&self, _text: &str) {}
}

/// Ignores all progress and notes.
#[derive(Clone, Copy, Debug)]
pub struct Silent;

impl Progress for Silent {}
