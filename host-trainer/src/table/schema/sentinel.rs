//! Numbers that stand for a reading that failed.

use crate::text::quoted;

/// What devices and loggers write when they have no reading.
const SENTINELS: [f32; 14] = [
    -99999.0, -32768.0, -9999.0, -999.99, -999.9, -999.0, -200.0, -127.0, -99.9, -99.0, 999.0,
    9999.0, 65535.0, 99999.0,
];

/// A note on a value that lies far from the rest and is often written for "no reading".
pub fn sentinel(name: &str, values: &[f32]) -> Option<String> {
    let range = |without: f32| {
        let rest = values.iter().filter(|&&value| value != without);
        rest.fold((f32::INFINITY, f32::NEG_INFINITY), |(low, high), &value| {
            (if value < low { value } else { low }, if value > high { value } else { high })
        })
    };
    let (least, greatest) = range(f32::NAN);
    let value =
        [least, greatest].into_iter().filter(|value| SENTINELS.contains(value)).find(|&value| {
            let (low, high) = range(value);
            let gap = (low - value).max(value - high);
            low < high && (gap > high - low || (value < 0.0 && low > value / 10.0))
        })?;
    Some(format!(
        "{} has the value {value}, far from its other values; if that means \"no reading\", give --missing {value}",
        quoted(name)
    ))
}
