//! The checks on a network. Its kernel reads the table without bounds checks, and keeps two sums in
//! one word, so both its safety and its answers rest on these.

use super::keys;
use crate::error::{LoadError, ensure, require, try_const};
use crate::record::layers::{END, EncodedLayer, Scale};
use crate::schema::{InputType, Keys, Layers, Scorer};

/// Checks the `layers` of a scorer that has `terms` keys of `key_type`.
pub(super) const fn check(
    layers: &Layers<'_>,
    scorer: &Scorer<'_>,
    key_type: InputType,
    terms: usize,
) -> Result<(), LoadError> {
    let is_read = matches!(scorer.keys, Keys::InPlace | Keys::Narrow { .. });
    require!(is_read, Keys, "expected a row or narrow keys for layers, found float keys");
    try_const!(scales(layers.scales, key_type, terms));
    let (mut rest, mut inputs, mut widest) = (layers.table, terms, terms);
    while let Some((layer, later)) = EncodedLayer::split(rest, inputs) {
        ensure!(Tables, layer.header.shift, < 16, "a layer's shift below {}");
        // A factor of 0 would end the kernel's list of rows.
        ensure!(Tables, layer.header.top, >= 1, "a layer's top of at least {}");
        ensure!(Tables, layer.header.constant, >= 1, "a layer's constant of at least {}");
        let overflow = if let Some(sum) = layer.overflow() { sum } else { 0 };
        require!(overflow == 0, Tables, "expected sums within 16 bits, found {}", overflow);
        (rest, inputs) = (later, layer.header.units as usize);
        widest = if inputs > widest { inputs } else { widest };
    }
    require!(
        matches!(rest, [0, 0, 0]) && layers.table.len() > END.len(),
        Tables,
        "expected whole layers and three zeros, found {} other bytes",
        rest.len()
    );
    ensure!(Tables, inputs, == scorer.outputs as usize, "{} units in the last layer");
    ensure!(Tables, layers.widest as usize, == widest, "a greatest width of {}");
    ensure!(Tables, layers.base.unsigned_abs(), <= 1 << 30, "a base of at most {} in size");
    Ok(())
}

const fn scales(mut table: &[u8], key_type: InputType, terms: usize) -> Result<(), LoadError> {
    if !table.is_empty() {
        ensure!(Keys, table.len(), == terms * Scale::BYTES, "{} bytes of a network's scales");
    }
    while let Some((record, later)) = table.split_first_chunk() {
        try_const!(keys::shift(key_type, Scale::read(record).shift));
        table = later;
    }
    Ok(())
}
