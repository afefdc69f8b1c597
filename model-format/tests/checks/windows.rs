//! Faults in windows.

use arbusto_model::event::EventRule;
use arbusto_model::schema::Parts;
use arbusto_model::window::Window;
use arbusto_model::{InputType, LoadError};

use crate::scorers::{LINEAR, VOTE};
use crate::{Case, changed};

/// Three axes with one band each, which makes 3 × 7 places and 3 more for their correlations. It
/// keeps two of them, and computes the level of the first.
const WINDOW: Window<'_> = Window {
    input: InputType::I16,
    axes: 3,
    length: 4,
    hop: 2,
    millihertz: 0,
    bands: 1,
    scales: &[],
    missing: &[],
    triples: &[],
    kept: &[0, 1],
    records: &[1, 0, 0, 0],
    kinds: 1 << 1,
    features: 24,
};

const WINDOWED: Parts<'_> =
    Parts { input: InputType::I16, columns: 24, window: Some(WINDOW), ..LINEAR };

/// Loads a model whose row has as many columns as this window says.
fn with(window: Window<'_>) -> Result<(), LoadError> {
    changed(WINDOWED, |it| (it.window, it.columns) = (Some(window), window.features))
}

pub fn events() -> Vec<Case> {
    let classes = Parts { scorer: VOTE.scorer, output: VOTE.output, ..WINDOWED };
    let with = |parts, background, start, end| {
        changed(parts, |it| it.optional.events = Some(EventRule { background, start, end }))
    };
    let unfit = "expected classes and a window for events, found a model without";
    vec![
        (with(VOTE, 0, 1, 1), unfit),
        (with(WINDOWED, 0, 1, 1), unfit),
        (with(classes, 2, 1, 1), "expected a background below 2, found 2"),
        (with(classes, 0, 0, 1), "expected at least 1 window to start an event, found 0"),
        (with(classes, 0, 1, 0), "expected at least 1 window to end an event, found 0"),
    ]
}

pub fn sizes() -> Vec<Case> {
    let bad_shift = [[0; 6], [0; 6], [18, 0, 0, 0, 0, 0]].concat();
    vec![
        (
            changed(WINDOWED, |it| it.input = InputType::U8),
            "expected 2 bytes in a feature, found 1",
        ),
        (
            changed(WINDOWED, |it| it.missing = &[0; 4]),
            "expected 0 bytes of missing values among features, found 4",
        ),
        (changed(WINDOWED, |it| it.columns = 25), "expected 25 features for the row, found 24"),
        (
            with(Window { length: 1, bands: 0, features: 21, ..WINDOW }),
            "expected a length from 2 on, found 1",
        ),
        (
            with(Window { length: 32768, ..WINDOW }),
            "expected to keep at most 32767 samples, found 32768",
        ),
        (with(Window { hop: 0, ..WINDOW }), "expected a hop from 1 on, found 0"),
        (with(Window { length: 3, ..WINDOW }), "expected at most 0 bands, found 1"),
        (
            with(Window { features: 23, ..WINDOW }),
            "expected at least 24 places in the row, found 23",
        ),
        (
            with(Window { axes: 0, kept: &[], records: &[], kinds: 0, ..WINDOW }),
            "expected at least 1 axis, found 0",
        ),
        (
            with(Window { triples: &[0, 1, 2, 0, 1, 2], features: 38, ..WINDOW }),
            "expected at most 3 axes in magnitudes, found 6",
        ),
        (
            with(Window { triples: &[0, 1, 3], features: 31, ..WINDOW }),
            "expected a magnitude's axes below 3, found 3",
        ),
        (
            with(Window { triples: &[0, 1], ..WINDOW }),
            "expected 0 axes after the last magnitude, found 2",
        ),
        (with(Window { kept: &[0, 3], ..WINDOW }), "expected a kept axis below 3, found 3"),
        (
            with(Window { kept: &[1, 1], ..WINDOW }),
            "expected the next kept axis from 2 on, found 1",
        ),
        (with(Window { scales: &[0; 12], ..WINDOW }), "expected 18 bytes of scales, found 12"),
        (with(Window { input: InputType::F32, ..WINDOW }), "expected 18 bytes of scales, found 0"),
        (with(Window { missing: &[0; 4], ..WINDOW }), "expected 18 bytes of scales, found 0"),
        (
            with(Window { scales: &bad_shift, ..WINDOW }),
            "expected a shift from -14 to 17, found 18",
        ),
        (
            with(Window { scales: &[0; 18], missing: &[0; 2], ..WINDOW }),
            "expected 0 bytes after the last missing value, found 2",
        ),
    ]
}

pub fn records() -> Vec<Case> {
    let only = |records: &[u8]| with(Window { records, kinds: 1 << (records[0] & 7), ..WINDOW });
    vec![
        (only(&[39, 0, 0, 0]), "expected a known kind of feature, found the code 39"),
        (only(&[1, 0, 0, 0, 1, 0]), "expected 0 bytes after the last feature, found 2"),
        (with(Window { kinds: 0, ..WINDOW }), "expected the set of kinds 2, found 0"),
        (only(&[4 + 8, 0, 6, 0]), "expected a band below 1, found 1"),
        // The rings of a magnitude, a level, a correlation and a band.
        (only(&[0, 2, 0, 0]), "expected a ring below 2, found 2"),
        (only(&[0, 0, 2, 0]), "expected a ring below 2, found 2"),
        (only(&[0, 0, 0, 2]), "expected a ring below 2, found 2"),
        (only(&[1, 2, 0, 0]), "expected a ring below 2, found 2"),
        (only(&[3 + 8, 1, 21, 0]), "expected a ring below 2, found 2"),
        (only(&[4, 2, 6, 0]), "expected a ring below 2, found 2"),
        // The places of a spread, a correlation and a band.
        (only(&[2, 0, 19, 0]), "expected a feature to end by place 24, found 25"),
        (only(&[3 + 8, 0, 24, 0]), "expected a feature to end by place 24, found 25"),
        (only(&[4, 0, 24, 0]), "expected a feature to end by place 24, found 25"),
    ]
}

pub fn shapes() -> Vec<Case> {
    let only = |records: &[u8]| with(Window { records, kinds: 1 << 5, features: 27, ..WINDOW });
    let shape = [5, 0, 24, 0, 0, 0, 1, 0, 2, 0, 3, 0, 1, 0, 0, 0];
    only(&shape).unwrap();
    let set = |at: usize, byte: u8| only(&[&shape[..at], &[byte], &shape[at + 1..]].concat());
    vec![
        (only(&shape[..12]), "expected 12 bytes of taps after a shape"),
        (set(1, 2), "expected a shape's rings below 2, found 2"),
        (set(12, 2), "expected a shape's rings below 2, found 2"),
        (set(6, 4), "expected a shape's offsets below 4, found 4"),
        (set(2, 23), "expected the next further place from 24 on, found 23"),
        (only(&shape.repeat(2)), "expected the next further place from 27 on, found 24"),
        (set(2, 25), "expected further places to end by 27, found 28"),
    ]
}

pub fn spectra() -> Vec<Case> {
    let window = Window { length: 20, kinds: 1 << 6 | 1 << 7, features: 26, ..WINDOW };
    // Two frames of 16 points, 4 apart, of axis 2 in two bands; and their energy.
    let records = [6 + 8 * 4, 1, 4, 0, 2, 0, 1, 2, 2, 3, 5, 7, 0, 24, 0];
    let only = |records: &[u8]| with(Window { records, ..window });
    only(&records).unwrap();
    let set = |at: usize, byte: u8| only(&[&records[..at], &[byte], &records[at + 1..]].concat());
    vec![
        (set(0, 8 * 4), "expected the spectrum's kind 6 first, found 0"),
        (set(0, 6 + 8 * 9), "expected frames of 2^4 to 2^8 points, found 9"),
        (set(1, 0), "expected at least 1 axis in the spectrum, found 0"),
        (set(2, 0), "expected a step from 1 to 32767, found 0"),
        (set(2, 5), "expected frames within 20 samples, found 21"),
        (set(4, 0), "expected 1 to 512 frames, found 0"),
        (set(6, 0), "expected at least 1 sample in a point, found 0"),
        (set(7, 0), "expected 1 to 64 bands in the spectrum, found 0"),
        (set(8, 3), "expected the spectrum's axes below 3, found 3"),
        (set(9, 0), "expected at least 1 bin in a band, found 0"),
        (set(9, 4), "expected at most 8 bins, found 9"),
        (set(11, 6), "expected one whole spectrum, as the first record, found the kind 6"),
        (set(12, 1), "expected an axis of the spectrum below 1, found 1"),
        (
            only(&records[11..]),
            "expected one whole spectrum, as the first record, found the kind 7",
        ),
    ]
}
