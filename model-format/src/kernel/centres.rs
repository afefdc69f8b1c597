//! From keys to the distance from the nearest centre.

use super::raw::as_i16;
use super::{keys, pairs};
use crate::input::Value;
use crate::record::{Coordinate, NarrowKey};
use crate::schema::{Centres, Guard};

/// The most sixteenths of a standard deviation that a key counts for. The square of this can be
/// added to any distance without overflow.
const FURTHEST: u32 = i16::MAX as u32;

type Record = [u8; Coordinate::BYTES];

/// How far a key is from a centre, in sixteenths of a standard deviation.
#[inline(always)]
fn deviation(key: i16, record: &Record) -> u32 {
    let coordinate = Coordinate::read(record);
    let steps = (i32::from(key) - i32::from(coordinate.position)).unsigned_abs();
    if key == Centres::SKIPPED { 0 } else { ((steps * coordinate.weight()) >> 7).min(FURTHEST) }
}

/// The least distance, and the coordinates from the first centre that has it onwards.
#[inline(always)]
fn nearest<'a>(centres: &Centres<'a>, keys: &[i16]) -> (i32, &'a [Record]) {
    let mut rest = centres.coordinates.as_chunks().0;
    let (mut least, mut best) = (i32::MAX as u32, rest);
    for &bias in centres.bias.as_chunks().0 {
        let Some((row, later)) = rest.split_at_checked(keys.len()) else { break };
        let (mut distance, mut at) = (u32::from_le_bytes(bias), 0);
        // A centre is given up as soon as it cannot be the nearest, so the sum never overflows.
        while distance < least {
            let (Some(&key), Some(record)) = (keys.get(at), row.get(at)) else {
                (least, best) = (distance, rest);
                break;
            };
            let deviation = deviation(key, record);
            (distance, at) = (distance + deviation * deviation, at + 1);
        }
        rest = later;
    }
    (least as i32, best)
}

/// Gives the distance and, if `scores` has a second place, the column of the furthest key.
/// `table` has the records of `keys`.
#[inline]
pub(crate) fn scores(centres: &Centres<'_>, table: &[u8], keys: &[i16], scores: &mut [i32]) {
    let (distance, row) = nearest(centres, keys);
    let [first, rest @ ..] = scores else { return };
    *first = distance;
    let [second, ..] = rest else { return };
    let (_, furthest, _) = pairs::fold(keys, row, (0, 0, 0), |(most, best, at), &key, record| {
        let deviation = deviation(key, record);
        if deviation > most { (deviation, at, at + 1) } else { (most, best, at + 1) }
    });
    let record = table.as_chunks().0.get(furthest);
    *second = record.map_or(0, |record| NarrowKey::read(record).column.into());
}

/// Whether `guard` refuses `row`, or `None` if `scratch` is too short for its keys.
#[inline(always)]
pub fn refuses<T: Value>(
    guard: &Guard<'_>,
    missing: &[u8],
    row: &[T],
    scratch: &mut [i32],
) -> Option<bool> {
    let terms = as_i16(scratch).get_mut(..guard.keys.len() / NarrowKey::BYTES)?;
    keys::narrow(guard.keys, Centres::KEY_LIMIT, missing, row, terms);
    Some(nearest(&guard.centres, terms).0 > guard.threshold)
}
