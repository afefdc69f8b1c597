//! The tables of a network.

use alloc::vec::Vec;

use super::envelope::{Result, require, require_stored, table};
use crate::record::layers::{BIAS_ROWS, END};
use crate::schema::{EncodedHead, Keys, Layers, Scorer};
use crate::spec::{Network, Spec};

pub(super) fn network(spec: &Spec, network: &Network) -> Result<Vec<u8>> {
    let Network { keys, limit, scales, missing, layers, base, divisor } = network;
    keys.iter().flatten().try_for_each(|key| require_stored(spec, key))?;
    let (mut width, mut bytes) = (keys.as_ref().map_or(spec.columns.into(), Vec::len), Vec::new());
    for layer in layers {
        let units = usize::from(layer.header.units);
        let is_whole = layer.weights.len() == (BIAS_ROWS + width) * units;
        require(is_whole, "a layer does not have a row for each input")?;
        let are_small = layer.weights.iter().all(|weight| (-8..8).contains(weight));
        require(are_small, "a layer's weight is not from -8 to 7")?;
        bytes.extend(layer.header.write().into_iter().chain(layer.rows()));
        width = units;
    }
    bytes.extend(END);
    let head = EncodedHead::Layers(Layers {
        scales: &table(scales, |scale| scale.write()),
        missing: *missing,
        table: &bytes,
        widest: network.widths().max().unwrap_or(0) as u16,
        base: *base,
    });
    let records = keys.as_ref().map(|keys| table(keys, |key| key.write()));
    let keys =
        records.as_ref().map_or(Keys::InPlace, |table| Keys::Narrow { table, limit: *limit });
    spec.seal(Scorer { keys, head, outputs: width as u16, divisor: *divisor }, None)
}
