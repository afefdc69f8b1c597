//! The device's window stage, fed with the host's samples of `f32`.

use arbusto_model::window::{Window, restart};

use crate::Result;
use crate::row::{Row, typed};

/// A window stage with the memory that it needs.
#[derive(Clone, Debug)]
pub struct Stream<'a> {
    window: Window<'a>,
    sample: Row,
    state: Vec<i16>,
}

impl<'a> Stream<'a> {
    /// Allocates for `window`, at the start of a recording.
    pub fn of(window: Window<'a>) -> Self {
        let sample = Row::new(window.input, window.axes.into(), window.missing);
        Self { window, sample, state: vec![0; window.state_len()] }
    }

    /// The stage that it runs.
    pub fn window(&self) -> &Window<'a> {
        &self.window
    }

    /// Starts a new recording.
    pub fn restart(&mut self) {
        restart(&mut self.state);
    }

    /// Takes a sample, in which NaN is a missing value. If it completes a window, gives its row.
    pub fn push(&mut self, sample: &[f32]) -> Result<Option<&[i16]>> {
        self.sample.load(sample.iter().copied())?;
        Ok(typed!(&self.sample.values, values => self.window.push(values, &mut self.state))?)
    }

    /// The last sample as the device is given it: little-endian values of the input type.
    pub fn sample_bytes(&self) -> Vec<u8> {
        self.sample.bytes(0)
    }
}
