//! Chooses how many columns and centres a budget can pay for.

use arbusto_model::record::Coordinate;
use arbusto_model::spec::Clusters;

use super::dimensions::Dimension;
use crate::error::Result;

/// After the first column that does not fit, this many more are tried. A window's feature is nearly
/// free beside one of the same kind.
const LATER_COLUMNS: usize = 512;

/// The dimensions and the number of centres of a stage.
#[derive(Clone, Debug)]
pub struct Size {
    pub dimensions: Vec<Dimension>,
    /// The number of columns that these come from.
    pub columns: usize,
    pub centres: usize,
}

/// The size of a stage if there is no budget, and what to give up first if there is one.
#[derive(Clone, Debug)]
pub struct Wanted {
    /// The dimensions of each column, the most useful first.
    pub columns: Vec<Vec<Dimension>>,
    pub most_columns: usize,
    /// So many columns matter more than a second centre.
    pub needed_columns: usize,
    /// So many centres matter more than the other columns.
    pub needed_centres: usize,
    pub most_centres: usize,
}

impl Wanted {
    /// The largest size whose [`placeholder`] `fits`, or `None` if no column does.
    pub fn within(&self, fits: impl Fn(&Clusters) -> Result<bool>) -> Result<Option<Size>> {
        let fits = |columns: &[usize], centres| fits(&placeholder(&self.size(columns, centres)));
        let mut centres = self.needed_centres.min(self.most_centres);
        let mut columns = self.columns(self.most_columns, |columns| fits(columns, centres))?;
        if columns.len() < self.needed_columns.min(self.columns.len()) {
            (columns, centres) =
                (self.columns(self.needed_columns, |columns| fits(columns, 1))?, 1);
        }
        if columns.is_empty() {
            return Ok(None);
        }
        let more = greatest(self.most_centres - centres, |more| fits(&columns, centres + more))?;
        Ok(Some(self.size(&columns, centres + more)))
    }

    /// The size with these places in [`Self::columns`].
    pub fn size(&self, columns: &[usize], centres: usize) -> Size {
        let dimensions = columns.iter().flat_map(|&at| self.columns[at].iter().copied()).collect();
        Size { dimensions, columns: columns.len(), centres }
    }

    /// At `most` so many places in [`Self::columns`] that together `fit`.
    fn columns(&self, most: usize, fit: impl Fn(&[usize]) -> Result<bool>) -> Result<Vec<usize>> {
        let (all, most) = (Vec::from_iter(0..self.columns.len()), most.min(self.columns.len()));
        let mut kept = all[..greatest(most, |count| fit(&all[..count]))?].to_vec();
        for &later in all.iter().skip(kept.len() + 1).take(LATER_COLUMNS) {
            kept.push(later);
            if kept.len() > most || !fit(&kept)? {
                kept.pop();
            }
        }
        Ok(kept)
    }
}

/// Clusters that cost what those of this `size` will.
pub fn placeholder(size: &Size) -> Clusters {
    let keys = Vec::from_iter(size.dimensions.iter().map(|dimension| dimension.key));
    let coordinates = vec![Coordinate { position: 0, precision: 0 }; keys.len() * size.centres];
    Clusters { keys, coordinates, bias: vec![0; size.centres] }
}

/// The greatest count up to `most` that `fits`, or else 0. Fewer always fit if more do.
fn greatest(most: usize, fits: impl Fn(usize) -> Result<bool>) -> Result<usize> {
    let (mut low, mut high, mut next) = (0, most, most);
    while low < high {
        if fits(next)? {
            low = next;
        } else {
            high = next - 1;
        }
        next = (low + high).div_ceil(2);
    }
    Ok(low)
}
