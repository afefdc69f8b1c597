//! The checks on a window.
//!
//! Its kernels index nothing unchecked, but their twins in the C export do, and so does the code
//! that names its features.

use super::keys;
use crate::error::{LoadError, load_error, require, try_const};
use crate::record::window::{Axis, FeatureKind, FeatureRecord, Statistic};
use crate::schema::window::{MAX_LENGTH, PARTNERS, Window, max_bands};
use crate::schema::{InputType, Parts};

/// Checks that the window is well formed, and gives the rows that `parts` takes.
pub(super) const fn check(window: &Window<'_>, parts: &Parts<'_>) -> Result<(), LoadError> {
    let Window { axes, length, hop, bands, features, .. } = *window;
    let Parts { input, columns, missing, .. } = *parts;
    require!(
        matches!(input, InputType::I16),
        Window,
        "expected rows of i16, found {}-byte values",
        input.bytes()
    );
    require!(
        missing.is_empty(),
        Window,
        "expected no missing values among features, found {} bytes",
        missing.len()
    );
    require!(
        columns == features,
        Window,
        "expected {} features for the row, found {}",
        columns,
        features
    );
    require!(
        matches!(length, 2..=MAX_LENGTH),
        Window,
        "expected a length from 2 to {}, found {}",
        MAX_LENGTH,
        length
    );
    require!(
        matches!(hop, 1..=MAX_LENGTH),
        Window,
        "expected a hop from 1 to {}, found {}",
        MAX_LENGTH,
        hop
    );
    require!(
        bands <= max_bands(length),
        Window,
        "expected at most {} bands, found {}",
        max_bands(length),
        bands
    );
    try_const!(channels(window));
    // Without an axis there is no place, so this also refuses a window that has none.
    let places = standard_places(axes, window.triples.as_chunks::<3>().0.len(), bands);
    require!(
        features as usize == places,
        Window,
        "expected {} places in the row, found {}",
        places,
        features
    );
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
    require!(
        triples.len() <= axes as usize,
        Window,
        "expected at most {} axes in magnitudes, found {}",
        axes,
        triples.len()
    );
    while let [x, y, z, ref later @ ..] = *triples {
        let last = max(x as usize, max(y as usize, z as usize));
        require!(
            last < axes as usize,
            Window,
            "expected a magnitude's axes below {}, found {}",
            axes,
            last
        );
        triples = later;
    }
    require!(triples.is_empty(), Window, "expected 3 axes in a magnitude, found {}", triples.len());
    let mut least = 0;
    while let [axis, ref later @ ..] = *kept {
        require!(axis < axes, Window, "expected a kept axis below {}, found {}", axes, axis);
        require!(
            axis >= least,
            Window,
            "expected the next kept axis from {} on, found {}",
            least,
            axis
        );
        (kept, least) = (later, axis + 1);
    }
    Ok(())
}

const fn scales(window: &Window<'_>) -> Result<(), LoadError> {
    try_const!(keys::missing(window.missing));
    let (wanted, found) = (window.axes as usize * Axis::BYTES, window.scales.len());
    let may_lack = matches!(window.input, InputType::I16) && window.missing.is_empty();
    require!(
        found == wanted || (found == 0 && may_lack),
        Window,
        "expected {} bytes of scales, found {}",
        wanted,
        found
    );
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
    require!(
        table.is_empty(),
        Window,
        "expected whole feature records, found {} more bytes",
        table.len()
    );
    require!(
        kinds == window.kinds,
        Window,
        "expected the set of kinds {}, found {}",
        kinds,
        window.kinds
    );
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
            require!(
                parameter < window.bands,
                Window,
                "expected a band below {}, found {}",
                window.bands,
                parameter
            );
            (ring, window.rings(), place + 1)
        }
    };
    require!(last < rings, Window, "expected a ring below {}, found {}", rings, last);
    let places = window.features as usize;
    require!(
        end <= places,
        Window,
        "expected a feature's places below {}, found {}",
        places,
        end - 1
    );
    Ok(())
}

const fn max(first: usize, second: usize) -> usize {
    if first > second { first } else { second }
}
