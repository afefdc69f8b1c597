//! The hidden layers that a budget and a number of rows can carry.

use arbusto_model::record::layers::{BIAS_ROWS, LayerHeader};
use arbusto_model::schema::Layers;
use arbusto_model::spec::{Layer, Network};

use crate::error::Result;

/// The most units in a hidden layer, and the most for each input and score. More gain next to nothing.
const MOST_UNITS: usize = 128;
const UNITS_PER_END: usize = 8;

/// A network has at most this many weights times the square root of its rows, up to [`MOST_WEIGHTS`].
/// Beyond that its accuracy hardly rises, while its time does.
const WEIGHTS_PER_ROOT: usize = 128;
const MOST_WEIGHTS: usize = 16_384;

/// A second hidden layer pays once both can have this many units, and as many as there are scores.
/// One hidden layer may always have as many.
pub(super) const AMPLE_UNITS: usize = 16;

/// The fewest hidden units. One would only bend a line once.
pub(super) const LEAST_UNITS: usize = 2;

/// Says whether a network is within the budget.
pub(super) type Fits<'a> = &'a dyn Fn(Network) -> Result<bool>;

/// The two ends of a network.
pub(super) struct Ends {
    /// The network's keys, without layers.
    pub keyed: Network,
    pub inputs: usize,
    pub outputs: usize,
}

impl Ends {
    /// The number of weights with `hidden` units.
    pub fn weights(&self, hidden: &[usize]) -> usize {
        self.widths(hidden).windows(2).map(|pair| pair[0] * pair[1]).sum()
    }

    /// A network of the right size, whatever its weights would be.
    pub fn outline(&self, hidden: &[usize]) -> Network {
        let layer = |pair: &[usize]| Layer {
            header: LayerHeader { units: pair[1] as u8, shift: 0, top: 1, constant: 1 },
            weights: vec![1; (BIAS_ROWS + pair[0]) * pair[1]],
        };
        Network {
            layers: self.widths(hidden).windows(2).map(layer).collect(),
            ..self.keyed.clone()
        }
    }

    /// The units of the largest hidden layers that are worth training on `rows` rows, if any fit.
    pub fn hidden(&self, rows: usize, fits: Fits<'_>) -> Result<Option<Vec<usize>>> {
        let weights = (WEIGHTS_PER_ROOT * rows.isqrt()).min(MOST_WEIGHTS);
        let most = (UNITS_PER_END * (self.inputs + self.outputs)).min(MOST_UNITS);
        let allows = |hidden: &[usize]| {
            let is_worth = self.weights(hidden) <= weights || matches!(hidden, [..=AMPLE_UNITS]);
            Ok(is_worth && fits(self.outline(hidden))?)
        };
        // Two layers grow in turn by whole groups, which take no more time than parts of one.
        let both = |groups: usize| [groups.div_ceil(2), groups / 2].map(|it| it * Layers::GROUP);
        let least = self.outputs.max(AMPLE_UNITS).div_ceil(Layers::GROUP);
        let groups = 2 * least..=2 * (most / Layers::GROUP);
        if let Some(groups) = largest(groups, |groups| allows(&both(groups)))? {
            return Ok(Some(both(groups).to_vec()));
        }
        Ok(largest(LEAST_UNITS..=most, |units| allows(&[units]))?.map(|units| vec![units]))
    }

    fn widths(&self, hidden: &[usize]) -> Vec<usize> {
        [&[self.inputs], hidden, &[self.outputs]].concat()
    }
}

/// The last of the ascending `sizes` that is allowed, if all before an allowed one are too.
pub(super) fn largest(
    sizes: impl Iterator<Item = usize>,
    allows: impl Fn(usize) -> Result<bool>,
) -> Result<Option<usize>> {
    let (mut sizes, mut found) = (&Vec::from_iter(sizes)[..], None);
    while let (smaller, [middle, larger @ ..]) = sizes.split_at(sizes.len() / 2) {
        (sizes, found) = if allows(*middle)? { (larger, Some(*middle)) } else { (smaller, found) };
    }
    Ok(found)
}
