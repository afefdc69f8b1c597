//! What files show about when their samples were taken.

use crate::text::significant;
use crate::{Error, Result};

/// A stated rate may have been rounded by this share.
const ROUNDING: f64 = 0.01;

/// What the training files show. It matters only if their rows are cut into windows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Timing {
    /// The rate of each recording that has one.
    pub rates: Vec<SampleRate>,
    /// A column that advances by equal steps, and has no name or one such as `device_time`.
    pub timer: Option<String>,
    /// Whether every recording is a clip of sound, which silence may fill up to a window.
    pub are_clips: bool,
    /// The rows at which a left-out column such as `take_id` changes, in any order.
    pub runs: Vec<u32>,
}

/// The rate of one recording.
#[derive(Clone, Debug, PartialEq)]
pub struct SampleRate {
    /// The samples in a second.
    pub hertz: f64,
    /// The share by which another rate may differ and still be the same.
    pub tolerance: f64,
    /// If not, its times had no unit and it may be off by a power of 1000.
    pub unit_is_known: bool,
    /// The file and line where the recording starts.
    pub place: String,
}

impl SampleRate {
    /// A rate that is stated and not measured, without a place.
    pub(crate) fn stated(hertz: f64) -> Self {
        Self { hertz, tolerance: ROUNDING, unit_is_known: true, place: String::new() }
    }

    /// Refuses a rate that is not the `expected` one, whose place says who expects it.
    pub(crate) fn check(&self, expected: &Self) -> Result<()> {
        let mut distance = (self.hertz / expected.hertz).ln();
        if !(self.unit_is_known && expected.unit_is_known) {
            distance -= (distance / 1000f64.ln()).round() * 1000f64.ln();
        }
        if distance.abs() <= self.tolerance.max(expected.tolerance).ln_1p() {
            return Ok(());
        }
        let [found, wanted] = [self, expected].map(|rate| significant(rate.hertz, 4));
        Err(Error::Data(format!(
            "{}: the sample rate is {found} Hz, but {} has {wanted} Hz; record or resample at one rate, \
             or give --ignore-times",
            self.place, expected.place
        )))
    }
}
