//! The checks on a window.
//!
//! Its kernels index nothing unchecked, but their twins in the C export do, and so does the code
//! that names its features.

use super::keys;
use crate::error::{LoadError, ensure, load_error, try_const};
use crate::record::window::{Axis, FeatureKind, FeatureRecord, Statistic};
use crate::schema::window::{MAX_LENGTH, PARTNERS, Window, max_bands};
use crate::schema::{InputType, Parts};

/// Checks that the window is well formed, and gives the rows that `parts` takes.
pub(super) const fn check(window: &Window<'_>, parts: &Parts<'_>) -> Result<(), LoadError> {
    let Window { axes, length, hop, bands, features, .. } = *window;
    let Parts { input, columns, missing, .. } = *parts;
    ensure!(Window, input.bytes(), == size_of::<i16>(), "{} bytes in a feature");
    ensure!(Window, missing.len(), == 0, "{} bytes of missing values among features");
    ensure!(Window, features, == columns, "{} features for the row");
    ensure!(Window, length, in 2, MAX_LENGTH, "a length from {} to {}");
    ensure!(Window, hop, in 1, MAX_LENGTH, "a hop from {} to {}");
    ensure!(Window, bands, <= max_bands(length), "at most {} bands");
    try_const!(channels(window));
    // Without an axis there is no place, so this also refuses a window that has none.
    let places = standard_places(axes, window.triples.as_chunks::<3>().0.len(), bands);
    ensure!(Window, features as usize, == places, "{} places in the row");
    try_const!(scales(window));
    records(window)
}

const fn standard_places(axes: u8, magnitudes: usize, bands: u8) -> usize {
    let mut places = (axes as usize + magnitudes) * (Statistic::ALL.len() + bands as usize);
    let mut later = 0;
    while later < axes as usize {
        places += if later < PARTNERS { later } else { PARTNERS };
        later += 1;
    }
    places
}

const fn channels(
    &Window { axes, mut triples, mut kept, .. }: &Window<'_>,
) -> Result<(), LoadError> {
    ensure!(Window, triples.len(), <= axes as usize, "at most {} axes in magnitudes");
    while let [x, y, z, ref later @ ..] = *triples {
        let last = max(x as usize, max(y as usize, z as usize));
        ensure!(Window, last, < axes as usize, "a magnitude's axes below {}");
        triples = later;
    }
    ensure!(Window, triples.len(), == 0, "{} axes after the last magnitude");
    let mut least = 0;
    while let [axis, ref later @ ..] = *kept {
        ensure!(Window, axis, < axes, "a kept axis below {}");
        ensure!(Window, axis, >= least, "the next kept axis from {} on");
        (kept, least) = (later, axis + 1);
    }
    Ok(())
}

const fn scales(window: &Window<'_>) -> Result<(), LoadError> {
    try_const!(keys::missing(window.missing));
    let may_lack = matches!(window.input, InputType::I16) && window.missing.is_empty();
    if !(may_lack && window.scales.is_empty()) {
        let bytes = window.axes as usize * Axis::BYTES;
        ensure!(Window, window.scales.len(), == bytes, "{} bytes of scales");
    }
    let mut table = window.scales;
    while let Some((record, later)) = table.split_first_chunk() {
        try_const!(keys::shift(window.input, Axis::read(record).shift));
        table = later;
    }
    Ok(())
}

const fn records(window: &Window<'_>) -> Result<(), LoadError> {
    let (mut table, mut kinds) = (window.records, 0);
    while let Some((bytes, later)) = table.split_first_chunk() {
        let Some(record) = FeatureRecord::read(bytes) else {
            return Err(load_error!(
                Unsupported,
                "expected a known kind of feature, found the code {}",
                bytes[0]
            ));
        };
        try_const!(feature(window, record));
        (table, kinds) = (later, kinds | record.kind.bit());
    }
    ensure!(Window, table.len(), == 0, "{} bytes after the last feature");
    ensure!(Window, window.kinds, == kinds, "the set of kinds {}");
    Ok(())
}

const fn feature(window: &Window<'_>, record: FeatureRecord) -> Result<(), LoadError> {
    let FeatureRecord { kind, parameter, ring, place } = record;
    let (ring, place, kept) = (ring as usize, place as usize, window.kept.len());
    // The last ring that it reads, how many rings it may read, and the end of its places.
    let (last, rings, end) = match kind {
        FeatureKind::Magnitude => (max(ring, max(place % 256, place / 256)), kept, 0),
        FeatureKind::Level | FeatureKind::Spread => {
            (ring, window.rings(), place + Statistic::ALL.len())
        }
        FeatureKind::Correlation => (ring + parameter as usize, kept, place + 1),
        FeatureKind::Band => {
            ensure!(Window, parameter, < window.bands, "a band below {}");
            (ring, window.rings(), place + 1)
        }
    };
    ensure!(Window, last, < rings, "a ring below {}");
    ensure!(Window, end, <= window.features as usize, "a feature to end by place {}");
    Ok(())
}

const fn max(first: usize, second: usize) -> usize {
    if first > second { first } else { second }
}
