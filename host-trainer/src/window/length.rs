//! What the lengths of the recordings suggest, if no window is given.

use std::ops::Range;

use arbusto_model::window::MAX_LENGTH;

use super::WindowOptions;
use super::stretches::stretches;
use crate::text::significant;
use crate::{Dataset, Error, Progress, Result};

/// Clips up to this long are taken for one word or one noise each. Longer ones are taken for a
/// lasting sound, and are cut into windows of a second.
const LONGEST_CLIP_SECONDS: f64 = 2.0;

/// Shorter blocks are more likely repeated measurements than a signal.
const SHORTEST_BLOCK: usize = 8;

/// The samples in a window: as given, or as suits clips of sound. `None` if the rows are a table.
pub(super) fn choose(
    samples: &Dataset,
    options: &WindowOptions,
    progress: &dyn Progress,
) -> Result<Option<u32>> {
    if options.window.is_some() {
        return Ok(options.window);
    }
    if samples.timing.are_clips {
        return Ok(Some(of_clips(usual_length(stretches(samples)), samples, options, progress)));
    }
    if let Some(flag) = options.first_needing_window() {
        return Err(Error::Options(format!("{flag} needs --window")));
    }
    if let Some(block) = block(samples) {
        progress.note(&format!(
            "The rows come in blocks of {block}, and each row is learned alone. If a block is one \
             gesture or signal, give --window {block} --hop {block}."
        ));
    }
    Ok(None)
}

/// The length that 19 of 20 `stretches` do not exceed. A few long ones then cost no RAM.
pub(super) fn usual_length(stretches: impl IntoIterator<Item = Range<usize>>) -> usize {
    let mut lengths = Vec::from_iter(stretches.into_iter().map(|stretch| stretch.len()));
    lengths.sort_unstable();
    lengths.get(lengths.len() * 19 / 20).copied().unwrap_or(0)
}

/// The window for clips of sound that have a `usual` length.
pub(super) fn of_clips(
    usual: usize,
    samples: &Dataset,
    options: &WindowOptions,
    progress: &dyn Progress,
) -> u32 {
    let usual = usual as f64;
    let hertz = options.sample_rate.or(samples.timing.rates.first().map(|rate| rate.hertz));
    let second = hertz.filter(|hertz| usual > LONGEST_CLIP_SECONDS * hertz);
    let length = second.unwrap_or(usual).clamp(2.0, MAX_LENGTH.into()).round();
    let time = hertz.map(|hertz| format!(" ({} s)", significant(length / hertz, 3)));
    let reason = match second {
        Some(_) => "as the clips are long",
        None if length < usual => "the longest that there can be",
        None => "which nearly every clip fits",
    };
    progress.note(&format!(
        "Using a window of {length} samples{}, {reason}; --window sets another.",
        time.unwrap_or_default()
    ));
    length as u32
}

/// The length of the blocks, if the rows come in several equal ones for each class.
fn block(samples: &Dataset) -> Option<usize> {
    let mut edges = Vec::from_iter(stretches(samples).iter().map(|stretch| stretch.start));
    edges.extend(samples.timing.runs.iter().map(|&row| row as usize).chain([samples.rows()]));
    edges.sort_unstable();
    edges.dedup();
    let lengths = Vec::from_iter(edges.array_windows().map(|[start, end]| end - start));
    let block = *lengths.iter().min()?;
    // Neighbours with one label look like one block of twice the length.
    let singles = lengths.iter().filter(|&&length| length == block).count();
    let is_regular = lengths.iter().all(|length| length % block == 0)
        && singles >= (2 * samples.classes().len().max(2)).max(lengths.len() / 2);
    let fits = (SHORTEST_BLOCK..=MAX_LENGTH.into()).contains(&block)
        && !samples.columns.iter().any(|column| column.is_categorical());
    (is_regular && fits).then_some(block)
}
