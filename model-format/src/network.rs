//! A network as learners describe it. [`spec`](crate::spec) makes these types public.

use alloc::vec::Vec;

use crate::record::NarrowKey;
use crate::record::layers::{BIAS_ROWS, EncodedLayer, LayerHeader, Scale};

/// Layers of 4-bit weights with a rectifier between them, in integers. The writer refuses one whose
/// sums could overflow.
#[derive(Clone, Debug, PartialEq)]
pub struct Network {
    /// The keys, or `None` to read the row in place.
    pub keys: Option<Vec<NarrowKey>>,
    /// Keys saturate at `-limit - 1` and `limit`.
    pub limit: i16,
    /// One for each key or column. With none, each is rounded up to a whole number.
    pub scales: Vec<Scale>,
    /// What the first layer is given for NaN in a row that is read in place.
    pub missing: u8,
    /// Each is given the sums of the one before.
    pub layers: Vec<Layer>,
    /// What is added to each sum of the last layer to give a score.
    pub base: i32,
    /// What scores are divided by.
    pub divisor: f32,
}

/// One layer of a [`Network`].
#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    /// Its units, and what it does to its inputs.
    pub header: LayerHeader,
    /// The rows of the bias and then one for each input, with a weight from -8 to 7 for each unit.
    pub weights: Vec<i8>,
}

impl Layer {
    /// The row of weights of each input.
    pub fn input_rows(&self) -> impl ExactSizeIterator<Item = &[i8]> {
        self.weights.chunks(usize::from(self.header.units).max(1)).skip(BIAS_ROWS)
    }

    /// Whether any inputs give a sum that no `i16` holds. Its rows must be whole.
    pub fn can_overflow(&self) -> bool {
        let (header, inputs) = (self.header, self.input_rows().len());
        EncodedLayer { header, inputs, rows: &self.rows() }.overflow().is_some()
    }

    /// The rows as they are stored.
    pub(crate) fn rows(&self) -> Vec<u8> {
        let byte =
            |pair: &[i8]| pair.iter().rfold(0, |byte, weight| byte << 4 | (weight + 8) as u8);
        let rows = self.weights.chunks(usize::from(self.header.units).max(1));
        rows.flat_map(|row| row.chunks(2).map(byte)).collect()
    }
}

impl From<EncodedLayer<'_>> for Layer {
    fn from(layer: EncodedLayer<'_>) -> Self {
        let row = |row| (0..layer.header.units.into()).map(move |unit| layer.weight(row, unit));
        Self {
            header: layer.header,
            weights: (0..BIAS_ROWS + layer.inputs).flat_map(row).collect(),
        }
    }
}

impl Network {
    /// The number of inputs, and then the units of each layer.
    pub fn widths(&self) -> impl Iterator<Item = usize> {
        let inputs = self.layers.first().map(|layer| layer.input_rows().len());
        inputs.into_iter().chain(self.layers.iter().map(|layer| layer.header.units.into()))
    }

    /// The columns whose values can change a score.
    pub(crate) fn reads(&self) -> Vec<u16> {
        if let Some(keys) = &self.keys {
            return keys.iter().map(|key| key.column).collect();
        }
        let rows = self.layers.iter().take(1).flat_map(Layer::input_rows).zip(0..=u16::MAX);
        rows.filter(|(row, _)| row.iter().any(|&weight| weight != 0)).map(|(_, at)| at).collect()
    }
}
