//! From trained layers to integers that no input can overflow.

use arbusto_model::record::layers::LayerHeader;
use arbusto_model::spec::{Layer, Network};

use super::dense::{Dense, whole};
use super::inputs::Inputs;
use super::objective::Objective;

/// The rows from which the greatest input of each layer, and the base of a quantity, are taken.
const SAMPLE: usize = 2048;

/// The greatest bias that two weights hold, in units of the layer's constant.
const LARGEST_BIAS: f64 = 7.0 + 16.0 * 7.0;

/// The format's limits on a network's base and on a quantity's divisor.
const LARGEST_BASE: f64 = (1 << 30) as f64;
const LARGEST_DIVISOR: f64 = (1u128 << 90) as f64;

/// What the integers that a layer is given stand for: each is `centre + scale * real`.
struct Units {
    centres: Vec<f64>,
    scale: f64,
}

/// Gives `network`, which has its keys, the integer copies of `layers`.
pub(super) fn rounded(
    mut network: Network,
    layers: &[Dense],
    inputs: &Inputs,
    objective: &Objective,
) -> Network {
    let stride = inputs.rows().div_ceil(SAMPLE);
    let rows = inputs.bytes.chunks(inputs.count()).step_by(stride);
    let mut values: Vec<i32> = rows.flatten().map(|&byte| byte.into()).collect();
    let centres = inputs.means.iter().map(|&mean| mean.into()).collect();
    let mut units = Units { centres, scale: inputs.spread.into() };
    let mut greatest = inputs.bytes.iter().max().map_or(0, |&byte| byte.into());
    for (at, dense) in layers.iter().enumerate() {
        let is_last = at + 1 == layers.len();
        // A lone score has all of its bias in the base, which is exact.
        let alone = (is_last && dense.units == 1).then(|| objective.units.unwrap_or((0.0, 1.0)));
        let attempt = |shift| Attempt::new(dense, &units, shift, greatest, alone);
        let Attempt { mut layer, scale, base, .. } =
            (0..15).map(attempt).find(Attempt::is_valid).unwrap_or_else(|| attempt(15));
        // The first layer was trained on bytes, whatever lies beyond them.
        let most = if at == 0 { u8::MAX >> layer.header.shift.min(7) } else { u8::MAX };
        raise_top(&mut layer, most);
        values = values.chunks(dense.inputs).flat_map(|row| sums(&layer, row)).collect();
        greatest = values.iter().copied().max().unwrap_or(0);
        units = Units { centres: vec![0.0; dense.units], scale };
        (network.base, network.divisor) = (base as i32, scale as f32);
        network.layers.push(layer);
    }
    if let Some(quantities) = objective.quantities() {
        network.divisor = network.divisor.log2().round().clamp(-90.0, 90.0).exp2();
        // Rounded biases and shifts move all answers alike, and the base takes that back.
        let gap =
            |(quantity, &sum): (f64, &i32)| quantity * f64::from(network.divisor) - f64::from(sum);
        let total: f64 = quantities.step_by(stride).zip(&values).map(gap).sum();
        network.base =
            (total / values.len() as f64).round().clamp(-LARGEST_BASE, LARGEST_BASE) as i32;
    }
    network
}

/// A layer in integers, for one shift of its inputs.
struct Attempt {
    layer: Layer,
    /// How many of its sums make one of the real layer's, or one of the quantity that it gives.
    scale: f64,
    base: f64,
    /// Whether its top and its bias hold what they should.
    holds: bool,
}

impl Attempt {
    /// `alone` has the mean and the standard deviation of what a lone score stands for.
    fn new(
        dense: &Dense,
        units: &Units,
        shift: u8,
        greatest: i32,
        alone: Option<(f64, f64)>,
    ) -> Self {
        let step = f64::from(1 << shift);
        let mut scale = units.scale / step / f64::from(dense.step);
        let weights = dense.rows().flatten().map(|weight| whole(weight / dense.step) as i8);
        let weights = Vec::from_iter(weights);
        let real = &dense.bias.now.values[..dense.units];
        let mut bias = Vec::from_iter(real.iter().map(|&bias| scale * f64::from(bias)));
        for (row, &centre) in weights.chunks(dense.units).zip(&units.centres) {
            // A shift rounds down. An input that is centred on 0 is mostly 0 itself.
            let centre = (centre - (step - 1.0) / 2.0).max(0.0) / step;
            bias.iter_mut()
                .zip(row)
                .for_each(|(bias, &weight)| *bias -= centre * f64::from(weight));
        }
        let mut base = 0.0;
        if let Some((mean, spread)) = alone {
            scale /= spread;
            base = (std::mem::take(&mut bias[0]) + mean * scale).round();
        }
        let constant =
            (bias.iter().fold(1.0f64, |most, it| most.max(it.abs())) / LARGEST_BIAS).ceil();
        let top = (greatest >> shift).max(1);
        let header = LayerHeader {
            units: dense.units as u8,
            shift,
            top: top.min(255) as u8,
            constant: constant as u8,
        };
        let bias = Vec::from_iter(bias.iter().map(|bias| (bias / constant).round() as i8));
        let low = bias.iter().map(|bias| bias << 4 >> 4);
        let high = bias.iter().map(|bias| (bias + 8) >> 4);
        let layer = Layer { header, weights: low.chain(high).chain(weights).collect() };
        Self { layer, scale, base, holds: top <= 255 && constant <= 255.0 }
    }

    fn is_valid(&self) -> bool {
        let is_stored = self.base.abs() <= LARGEST_BASE && self.scale <= LARGEST_DIVISOR;
        self.holds && is_stored && !self.layer.can_overflow()
    }
}

/// Lets the layer's inputs grow beyond those of training, as far as `most` and its sums allow.
fn raise_top(layer: &mut Layer, most: u8) {
    let safe = std::mem::replace(&mut layer.header.top, most);
    while layer.header.top > safe && layer.can_overflow() {
        layer.header.top = safe.max(layer.header.top - layer.header.top.div_ceil(8));
    }
}

/// The layer's sums for one row of inputs.
fn sums(layer: &Layer, inputs: &[i32]) -> Vec<i32> {
    let (header, constant) = (layer.header, i32::from(layer.header.constant));
    let factors = inputs.iter().map(|&input| header.activation(input).unwrap_or(0));
    let mut sums = vec![0; header.units.into()];
    let rows = layer.weights.chunks(sums.len());
    for (factor, row) in [constant, 16 * constant].into_iter().chain(factors).zip(rows) {
        sums.iter_mut().zip(row).for_each(|(sum, &weight)| *sum += factor * i32::from(weight));
    }
    sums
}
