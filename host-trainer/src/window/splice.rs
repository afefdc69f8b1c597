//! Splices separate recordings of occurrences into background, as a chip will meet them.

use std::iter::repeat_n;
use std::ops::Range;

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

use super::lots::{Lot, Source};
use crate::Dataset;
use crate::dataset::{Column, Groups, Target, Timing};
use crate::text::first_of;

/// One clip in this many lies between copies of its first and last sample. The model then knows
/// silence and a still sensor, with which a lone clip is filled up when it is scored.
const STILL_EVERY: usize = 5;

/// Few clips are used several times, at other offsets and amid other background, until together they
/// are as long as this many windows. On gestures, three passes saved about a tenth of the mistakes.
const ENOUGH_WINDOWS: usize = 300;
const MOST_PASSES: usize = 3;

/// The samples of a few streams, each of which is one recording. Every sample of `source` is used.
pub(super) fn splice(source: Source<'_>, seed: u64) -> Dataset {
    let (samples, lots) = (source.samples, source.lots());
    let in_clips: usize = lots.iter().flat_map(|lot| &lot.clips).map(Range::len).sum();
    let passes = (ENOUGH_WINDOWS * source.length).div_ceil(in_clips).min(MOST_PASSES);
    let random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut streams = Streams { source, random, rows: Vec::new(), labels: Vec::new() };
    let (mut recordings, mut ids) = (Vec::new(), Vec::new());
    for (id, lot) in (0..).zip(&lots) {
        recordings.push(streams.rows.len() as u32);
        streams.add(lot, passes);
        ids.resize(streams.rows.len(), id);
    }
    let groups = samples.groups.as_ref().map(|groups| {
        let name = |&group: &u32| groups.names[group as usize].clone();
        let names = lots.iter().map(|lot| first_of(&Vec::from_iter(lot.groups.iter().map(name))));
        Groups { names: names.collect(), ids }
    });
    let column = |Column { info, values }: &Column| Column {
        info: info.clone(),
        values: streams.rows.iter().map(|&row| values[row as usize]).collect(),
    };
    let columns = samples.columns.iter().map(column).collect();
    let target = Target::Classes { names: samples.classes().to_vec(), labels: streams.labels };
    let (input, label, timing) = (samples.input, samples.label.clone(), Timing::default());
    Dataset { input, label, groups, recordings, timing, ..Dataset::new(columns, target) }
}

/// The streams so far: for each sample, its row in the source and its class.
struct Streams<'a> {
    source: Source<'a>,
    random: Xoshiro256PlusPlus,
    rows: Vec<u32>,
    labels: Vec<u16>,
}

impl Streams<'_> {
    /// Adds the clips of `lot` in random order, in each of some `passes`, and spreads its background
    /// over the gaps between them.
    fn add(&mut self, lot: &Lot, passes: usize) {
        let (length, mut clips) = (self.source.length, Vec::new());
        for _ in 0..passes {
            clips.extend(lot.clips.iter().cloned());
            let first = clips.len() - lot.clips.len();
            clips[first..].shuffle(&mut self.random);
        }
        let mut pieces = self.pieces(&lot.background);
        let (count, mut taken) = (pieces.len(), 0);
        for gap in 0..=clips.len() {
            // The first and the last clip must pass through the whole window too.
            let least = if gap % clips.len() == 0 { length } else { length / 2 };
            let end = self.rows.len() + least;
            while count > 0
                && (self.rows.len() < end || taken * (clips.len() + 1) < count * (gap + 1))
            {
                if pieces.is_empty() {
                    pieces = self.pieces(&lot.background);
                }
                self.copy(pieces.pop().unwrap_or_default());
                taken += 1;
            }
            let Some(clip) = clips.get(gap) else { break };
            let copies = if count == 0 || gap % STILL_EVERY == 1 { length } else { 0 };
            self.hold(clip.start, copies);
            self.copy(clip.clone());
            self.hold(clip.end - 1, copies);
        }
    }

    /// Cuts `background` into pieces of half a window to three, in random order. The joins between
    /// them teach the model that a join is no sign of an occurrence.
    fn pieces(&mut self, background: &[Range<usize>]) -> Vec<Range<usize>> {
        let (length, mut pieces) = (self.source.length, Vec::new());
        for mut rest in background.iter().cloned() {
            while rest.len() > 2 * length {
                let count = self.random.random_range(length / 2..=3 * length).min(rest.len());
                pieces.push(rest.start..rest.start + count);
                rest.start += count;
            }
            pieces.extend((!rest.is_empty()).then_some(rest));
        }
        pieces.shuffle(&mut self.random);
        pieces
    }

    fn copy(&mut self, rows: Range<usize>) {
        self.labels.extend(&self.source.labels[rows.clone()]);
        self.rows.extend(rows.start as u32..rows.end as u32);
    }

    fn hold(&mut self, row: usize, copies: usize) {
        self.labels.extend(repeat_n(self.source.background, copies));
        self.rows.extend(repeat_n(row as u32, copies));
    }
}
