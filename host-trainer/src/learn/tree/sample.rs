//! A training row, as every step of growing a tree passes it on.

/// A row as a tree sees it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct WeightedRow {
    pub row: u32,
    /// At least 1, and below 2³¹ in all. Whole numbers add up exactly in any order.
    pub weight: u32,
    /// A class, or the bits of an `f32`.
    pub target: u32,
}
