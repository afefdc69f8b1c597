//! What users can say about windows.

use arbusto_model::window::{MAX_LENGTH, max_bands};

use crate::{Error, Result};

/// The rates in hertz that a model can store.
pub(super) const RATES: std::ops::RangeInclusive<f64> = 0.001..=4e6;

/// How raw samples become rows of features.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(next_help_heading = "Windows"))]
pub struct WindowOptions {
    /// The rows are raw samples: learn from windows of N consecutive ones [default for WAV files:
    /// the length of a clip]
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub window: Option<u32>,
    /// The samples from one prediction to the next [default: half the window, or an eighth
    /// with --background]
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub hop: Option<u32>,
    /// The samples in a second; a board that runs the model live samples at this rate [default:
    /// from the files]
    #[cfg_attr(feature = "cli", arg(long, value_name = "HZ"))]
    pub sample_rate: Option<f64>,
    /// Use no shapes and no spectrum, and only the N highest octaves; 0 leaves the time-domain
    /// features [default: all features]
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub bands: Option<u32>,
}

impl WindowOptions {
    /// Refuses values that no data could make sense of.
    pub fn check(&self) -> Result<()> {
        let Self { window, hop, sample_rate, bands } = *self;
        let refuse = |message| Err(Error::Options(message));
        let longest = u32::from(MAX_LENGTH);
        let window = window.unwrap_or(longest);
        if !(2..=longest).contains(&window) {
            return refuse(format!("--window is from 2 to {longest} samples"));
        }
        if hop.is_some_and(|hop| !(1..=longest).contains(&hop)) {
            return refuse(format!("--hop is from 1 to {longest} samples"));
        }
        if sample_rate.is_some_and(|rate| !RATES.contains(&rate)) {
            return refuse(format!(
                "--sample-rate is from {} to {} Hz",
                RATES.start(),
                RATES.end()
            ));
        }
        let most = max_bands(window as u16);
        if bands.is_some_and(|bands| bands > most.into()) {
            return refuse(format!("--bands is at most {most} for a window of {window} samples"));
        }
        Ok(())
    }

    /// An option that is given, and means nothing without a window.
    pub(super) fn first_needing_window(&self) -> Option<&'static str> {
        let hop = self.hop.and(Some("--hop"));
        hop.or(self.sample_rate.and(Some("--sample-rate"))).or(self.bands.and(Some("--bands")))
    }
}
