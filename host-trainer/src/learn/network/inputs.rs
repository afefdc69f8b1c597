//! What a network's first layer is given: a byte for each column, category and gap.
//!
//! The bytes depend on the values alone, and not on the type in which the device is given them.

use arbusto_model::record::layers::Scale;
use arbusto_model::record::{KeyKind, NarrowKey};
use arbusto_model::spec::Network;

use super::matrix::Matrix;
use crate::dataset::Dataset;
use crate::learn::Training;
use crate::learn::integer::plain_keys;
use crate::learn::linear::vectorised;
use crate::learn::moments::moments;

/// A linear model's keys are this many doublings finer. A column then has a standard deviation of
/// 20 to 40, so a byte reaches more than three of them to either side.
const COARSER: i8 = 3;

/// The byte of a column's mean.
const MIDDLE: i32 = 128;

/// A test that holds is 2 to this power, which gives it about the spread of a column.
const TEST_SHIFT: i8 = 6;

/// Columns of bytes are used as they are unless one has less than this share of the widest one's
/// standard deviation. The largest weight is eight times the smallest, and makes up for no more.
const LEAST_SPREAD: f64 = 1.0 / 8.0;

/// A column that is 0 in this share of the rows, such as the edge of an image, is judged by the mean
/// of its other values instead. Those of a flag are too small beside a wide column.
const IDLE: f64 = 0.75;

/// If at most one column in this many is constant, weights for those cost less than the keys that
/// would leave them out.
const COLUMNS_PER_CONSTANT: usize = 8;

/// Some keys, and their bytes on the rows of a training.
#[derive(Clone)]
pub(super) struct Inputs {
    keys: Vec<NarrowKey>,
    /// The bytes of each row, one row after another.
    pub bytes: Vec<u8>,
    /// The mean of each key's bytes.
    pub means: Vec<f32>,
    /// The root mean square of their standard deviations. Training divides all by this one number,
    /// since all weights of a layer share one step.
    pub spread: f32,
}

impl Inputs {
    /// Every key that a network of `training` could use.
    pub fn all(training: Training<'_>) -> Self {
        Self::new(training, bytes_as_they_are(training).unwrap_or_else(|| scaled_keys(training)))
    }

    /// The keys at `places`, in the order of their columns.
    pub fn keys_at(&self, places: &[usize]) -> Vec<NarrowKey> {
        let mut places = places.to_vec();
        places.sort_unstable();
        places.into_iter().map(|at| self.keys[at]).collect()
    }

    pub fn new(training: Training<'_>, keys: Vec<NarrowKey>) -> Self {
        let mut bytes = vec![0; keys.len() * training.rows.len()];
        let (mut means, mut variance) = (Vec::new(), 0.0);
        for (at, key) in keys.iter().enumerate() {
            let column = &training.data.columns[usize::from(key.column)].values;
            let own =
                Vec::from_iter(training.rows.iter().map(|&row| byte(key, column[row as usize])));
            bytes[at..].iter_mut().step_by(keys.len()).zip(&own).for_each(|(to, &byte)| *to = byte);
            let (mean, spread) = moments(own.into_iter().map(f64::from));
            means.push(mean as f32);
            variance += spread * spread / keys.len() as f64;
        }
        Self {
            keys,
            bytes,
            means,
            spread: if variance > 0.0 { variance.sqrt() as f32 } else { 1.0 },
        }
    }

    pub fn keys(&self) -> &[NarrowKey] {
        &self.keys
    }

    pub fn count(&self) -> usize {
        self.keys.len()
    }

    pub fn rows(&self) -> usize {
        self.bytes.len() / self.count()
    }

    /// Fills `batch` with the rows at `places` as training sees them, each with one of `noises`.
    pub fn standardise(&self, places: &[u32], noises: &[&[f32]], batch: &mut Matrix) {
        let (count, factor) = (self.count(), self.spread.recip());
        let rows = batch.rows_mut().zip(places).zip(noises);
        vectorised(
            #[inline(always)]
            || {
                for ((row, &place), noise) in rows {
                    let bytes = self.bytes[place as usize * count..][..count].iter();
                    for ((value, noise), (&byte, mean)) in
                        row.iter_mut().zip(*noise).zip(bytes.zip(&self.means))
                    {
                        *value = (f32::from(byte) - mean) * factor + noise;
                    }
                }
            },
        );
    }
}

/// The byte of `key` for a value that may be missing.
fn byte(key: &NarrowKey, value: f32) -> u8 {
    let term = if value.is_nan() { key.missing } else { key.apply(value, u8::MAX.into()) };
    (term << if key.kind == KeyKind::Value { 0 } else { TEST_SHIFT }).clamp(0, 255) as u8
}

/// Keys that bring each column to a like spread, and tests for categories and gaps.
fn scaled_keys(training: Training<'_>) -> Vec<NarrowKey> {
    let coarsest = *NarrowKey::shifts(training.data.input).end();
    let key = |key: NarrowKey| match key.kind {
        KeyKind::Value => {
            let shift = (key.shift + COARSER).min(coarsest);
            let offset = (key.offset >> (shift - key.shift)) - MIDDLE;
            NarrowKey { shift, offset, missing: MIDDLE as i16, ..key }
        }
        KeyKind::Is => key,
        KeyKind::Zero => NarrowKey { missing: 1, ..key },
    };
    let keys = Vec::from_iter(plain_keys(training).map(key));
    with_constant_columns(&keys, training.data).unwrap_or(keys)
}

/// A key for every column, if `keys` lack only a few constant ones for the row to be read in place.
fn with_constant_columns(keys: &[NarrowKey], data: &Dataset) -> Option<Vec<NarrowKey>> {
    let columns = data.columns.len();
    // Each feature of a window that is read must also be computed.
    let is_worth = data.window.is_none()
        && keys.iter().all(|key| key.kind == KeyKind::Value)
        && (columns - keys.len()) * COLUMNS_PER_CONSTANT <= columns;
    // With the coarsest step the byte stays where it is, should the column vary in use.
    let (kind, shift) = (KeyKind::Value, *NarrowKey::shifts(data.input).end());
    let key = |column| match keys.binary_search_by_key(&column, |key| key.column) {
        Ok(at) => keys[at],
        Err(_) => NarrowKey { column, kind, shift, offset: -MIDDLE, missing: MIDDLE as i16 },
    };
    is_worth.then(|| (0..columns as u16).map(key).collect())
}

/// Keys that change nothing, if all columns hold bytes of a like spread. They take no flash.
fn bytes_as_they_are(training: Training<'_>) -> Option<Vec<NarrowKey>> {
    let (mut spreads, mut middle) = (Vec::new(), 0.0);
    for column in &training.data.columns {
        let values = || training.rows.iter().map(|&row| column.values[row as usize]);
        if column.is_categorical() || values().any(|value| value != f32::from(value as u8)) {
            return None;
        }
        let zeros = values().filter(|&value| value == 0.0).count() as f64;
        let share = zeros / training.rows.len() as f64;
        let (mean, spread) = moments(values().map(f64::from));
        spreads.push((spread, if share >= IDLE { mean / (1.0 - share) } else { spread }));
        middle += mean / training.data.columns.len() as f64;
    }
    let widest = spreads.iter().fold(0.0f64, |widest, &(spread, _)| widest.max(spread));
    let are_alike =
        spreads.iter().all(|&(spread, size)| spread == 0.0 || size >= LEAST_SPREAD * widest);
    let (kind, missing) = (KeyKind::Value, middle.round() as i16);
    let key = |column| NarrowKey { column, kind, shift: 0, offset: 0, missing };
    (are_alike && widest > 0.0).then(|| (0..spreads.len() as u16).map(key).collect())
}

/// A network without layers that computes the bytes of `keys` in the least flash.
pub(super) fn encode(keys: &[NarrowKey], data: &Dataset) -> Network {
    let scale = |(key, column): (&NarrowKey, u16)| {
        let is_plain = key.kind == KeyKind::Value && key.column == column;
        Some(Scale { shift: key.shift, offset: key.offset.try_into().ok().filter(|_| is_plain)? })
    };
    let are_columns = keys.len() == data.columns.len() && data.reserved_values().is_empty();
    let in_place = keys.iter().zip(0..).map(scale).collect::<Option<Vec<_>>>();
    let (stored, mut scales) = match in_place.filter(|_| are_columns) {
        Some(scales) => (None, scales),
        None => {
            let shift = |key: &NarrowKey| if key.kind == KeyKind::Value { 0 } else { -TEST_SHIFT };
            let scales = keys.iter().map(|key| Scale { shift: shift(key), offset: 0 });
            (Some(keys.to_vec()), scales.collect())
        }
    };
    if scales.iter().all(|&scale| scale == Scale::default()) {
        scales.clear();
    }
    let (limit, missing) = (u8::MAX.into(), keys.first().map_or(0, |key| key.missing as u8));
    Network { keys: stored, limit, scales, missing, layers: Vec::new(), base: 0, divisor: 1.0 }
}
