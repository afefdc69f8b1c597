//! A bound on the importer's time and memory.

use super::refusal::refuse;
use crate::Result;

/// How many more items (splits, weights, columns) the importer may make.
///
/// A graph can use one value many times, and a tree can reach one node by many paths, so a small
/// file can describe a model of any size. Code that copies or expands something first
/// takes its size from this limit.
pub struct SizeLimit(usize);

impl SizeLimit {
    /// The limit is far more than a file of this size holds if it uses each value once.
    pub fn for_file(bytes: usize) -> Self {
        Self(bytes.saturating_add(1 << 21))
    }

    pub fn spend(&mut self, items: usize) -> Result<()> {
        let Some(left) = self.0.checked_sub(items) else {
            refuse!(
                "the model grows too large when its shared nodes and values are written out; \
                 if it has categorical splits, train it with fewer categories or with numeric \
                 columns only"
            );
        };
        self.0 = left;
        Ok(())
    }
}
