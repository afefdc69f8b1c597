//! The checks on a window.
//!
//! Its kernels index nothing unchecked, but their twins in the C export do, and so does the code
//! that names its features.

use super::keys;
use crate::error::{LoadError, ensure, load_error, try_const};
use crate::record::spectrum::{Framing, Spectrum, Summary};
use crate::record::window::{Axis, FeatureKind, FeatureRecord, Statistic, Taps};
use crate::schema::window::{MAX_KEPT, PARTNERS, Window, max_bands, take};
use crate::schema::{InputType, Parts};

/// Checks that the window is well formed, and gives the rows that `parts` takes.
pub(super) const fn check(window: &Window<'_>, parts: &Parts<'_>) -> Result<(), LoadError> {
    let Window { axes, length, hop, bands, features, .. } = *window;
    let Parts { input, columns, missing, .. } = *parts;
    ensure!(Window, input.bytes(), == size_of::<i16>(), "{} bytes in a feature");
    ensure!(Window, missing.len(), == 0, "{} bytes of missing values among features");
    ensure!(Window, features, == columns, "{} features for the row");
    ensure!(Window, length, >= 2, "a length from {} on");
    ensure!(Window, hop, >= 1, "a hop from {} on");
    ensure!(Window, bands, <= max_bands(length), "at most {} bands");
    try_const!(channels(window));
    ensure!(Window, axes, >= 1, "at least {} axis");
    try_const!(scales(window));
    records(window)
}

const fn standard_places(window: &Window<'_>) -> usize {
    let (axes, magnitudes) = (window.axes as usize, window.triples.as_chunks::<3>().0.len());
    let mut places = (axes + magnitudes) * (Statistic::ALL.len() + window.bands as usize);
    let mut later = 0;
    while later < axes {
        places += if later < PARTNERS { later } else { PARTNERS };
        later += 1;
    }
    if window.length > MAX_KEPT { 0 } else { places }
}

const fn channels(
    &Window { axes, length, mut triples, mut kept, .. }: &Window<'_>,
) -> Result<(), LoadError> {
    ensure!(Window, triples.len(), <= axes as usize, "at most {} axes in magnitudes");
    while let [x, y, z, ref later @ ..] = *triples {
        let last = max(x as usize, max(y as usize, z as usize));
        ensure!(Window, last, < axes as usize, "a magnitude's axes below {}");
        triples = later;
    }
    ensure!(Window, triples.len(), == 0, "{} axes after the last magnitude");
    if !kept.is_empty() {
        ensure!(Window, length, <= MAX_KEPT, "to keep at most {} samples");
    }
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
    let ((found, mut table), standard) = (window.spectrum(), standard_places(window));
    ensure!(Window, window.features as usize, >= standard, "at least {} places in the row");
    let (mut kinds, mut free) = (0, standard);
    if let (Some(found), [code, ..]) = (&found, window.records) {
        let kind = *code & 7;
        ensure!(Window, kind, == FeatureKind::Spectrum as u8, "the spectrum's kind {} first");
        try_const!(spectrum(window, found));
        kinds = FeatureKind::Spectrum.bit();
    }
    while let Some(bytes) = take(&mut table) {
        let Some(record) = FeatureRecord::read(bytes) else {
            return Err(load_error!(
                Unsupported,
                "expected a known kind of feature, found the code {}",
                bytes[0]
            ));
        };
        let places = match (record.kind, Summary::of(record.kind), &found) {
            (FeatureKind::Shape, ..) => {
                try_const!(shape(window, record, take(&mut table)));
                Taps::PLACES
            }
            (_, Some(summary), Some(Spectrum { axes, widths, .. })) => {
                ensure!(Window, record.ring as usize, < axes.len(), "an axis of the spectrum below {}");
                summary.places(widths.len())
            }
            _ => {
                try_const!(feature(window, record, standard));
                0
            }
        };
        if places > 0 {
            ensure!(Window, record.place as usize, >= free, "the next further place from {} on");
            free = record.place as usize + places;
            ensure!(Window, free, <= window.features as usize, "further places to end by {}");
        }
        kinds |= record.kind.bit();
    }
    ensure!(Window, table.len(), == 0, "{} bytes after the last feature");
    ensure!(Window, window.kinds, == kinds, "the set of kinds {}");
    Ok(())
}

/// Checks a record that fills some of the `standard` places.
const fn feature(
    window: &Window<'_>,
    record: FeatureRecord,
    standard: usize,
) -> Result<(), LoadError> {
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
        _ => {
            return Err(load_error!(
                Window,
                "expected one whole spectrum, as the first record, found the kind {}",
                kind as u8
            ));
        }
    };
    ensure!(Window, last, < rings, "a ring below {}");
    ensure!(Window, end, <= standard, "a feature to end by place {}");
    Ok(())
}

const fn shape(
    window: &Window<'_>,
    record: FeatureRecord,
    taps: Option<&[u8; Taps::BYTES]>,
) -> Result<(), LoadError> {
    let Some(taps) = taps else {
        return Err(load_error!(Window, "expected {} bytes of taps after a shape", Taps::BYTES));
    };
    let taps = Taps::read(taps);
    let last = max(record.ring as usize, taps.other as usize);
    ensure!(Window, last, < window.kept.len(), "a shape's rings below {}");
    ensure!(Window, taps.reach(), < window.length as usize, "a shape's offsets below {}");
    Ok(())
}

const fn spectrum(window: &Window<'_>, spectrum: &Spectrum<'_>) -> Result<(), LoadError> {
    let Spectrum { framing, mut axes, mut widths } = *spectrum;
    ensure!(Window, framing.bits, in Framing::BITS[0], Framing::BITS[1], "frames of 2^{} to 2^{} points");
    ensure!(Window, framing.decimation, >= 1, "at least {} sample in a point");
    ensure!(Window, framing.step, in 1, MAX_KEPT, "a step from {} to {}");
    ensure!(Window, framing.frames, in 1, Framing::MAX_FRAMES, "{} to {} frames");
    ensure!(Window, framing.span(), <= window.length as u64, "frames within {} samples");
    ensure!(Window, widths.len(), in 1, Spectrum::MAX_BANDS, "{} to {} bands in the spectrum");
    ensure!(Window, axes.len(), >= 1, "at least {} axis in the spectrum");
    while let [axis, ref later @ ..] = *axes {
        ensure!(Window, axis, < window.axes, "the spectrum's axes below {}");
        axes = later;
    }
    let mut bins = 0;
    while let [width, ref later @ ..] = *widths {
        ensure!(Window, width, >= 1, "at least {} bin in a band");
        (widths, bins) = (later, bins + width as usize);
    }
    ensure!(Window, bins, <= framing.size() / 2, "at most {} bins");
    Ok(())
}

const fn max(first: usize, second: usize) -> usize {
    if first > second { first } else { second }
}
