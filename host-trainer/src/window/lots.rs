//! Deals occurrences and background into lots that share no sample and no group.
//!
//! Each lot becomes one spliced stream, and validation holds out whole streams.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::stretches::{recordings, runs};
use crate::Dataset;

/// As many as there are folds.
const LOTS: usize = 5;

/// The rows for one stream.
#[derive(Default)]
pub(super) struct Lot {
    /// Each has an occurrence, or several close ones, and the background next to them.
    pub clips: Vec<Range<usize>>,
    pub background: Vec<Range<usize>>,
    /// The groups of the clips.
    pub groups: BTreeSet<u32>,
}

/// The samples, the class of each, and the length of a window.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub samples: &'a Dataset,
    pub labels: &'a [u16],
    pub background: u16,
    pub length: usize,
}

impl Source<'_> {
    /// The runs of one label among `rows`, which are those of the background or else the others.
    pub fn runs(self, rows: Range<usize>, of_background: bool) -> Vec<Range<usize>> {
        let mut runs = runs(rows, |row| self.labels[row]);
        runs.retain(|run| (self.labels[run.start] == self.background) == of_background);
        runs
    }

    /// The rows of every occurrence.
    pub fn occurrences(self) -> Vec<Range<usize>> {
        recordings(self.samples).into_iter().flat_map(|rows| self.runs(rows, false)).collect()
    }

    /// Whether some class has a fifth of its occurrences in recordings that do not show them amid
    /// background. Fewer are more likely fragments between two gaps of a continuous recording.
    pub fn has_clips(self) -> bool {
        let mut counts = vec![(0, 0); self.samples.classes().len()];
        for recording in recordings(self.samples) {
            let is_clip = recording.len() < 2 * self.length
                || !self.labels[recording.clone()].contains(&self.background);
            for run in self.runs(recording, false) {
                let (all, in_clips) = &mut counts[usize::from(self.labels[run.start])];
                (*all, *in_clips) = (*all + 1, *in_clips + usize::from(is_clip));
            }
        }
        counts.into_iter().any(|(all, in_clips)| all > 0 && 5 * in_clips >= all)
    }

    /// The lots, each of which has clips.
    pub fn lots(self) -> Vec<Lot> {
        let (clips, background) = self.separate();
        let mut lots = match &self.samples.groups {
            Some(groups) => by_group(clips, &groups.ids),
            None => self.by_class(clips),
        };
        lots.retain(|lot| !lot.clips.is_empty());
        let home = |rows: &Range<usize>| {
            let group = self.samples.groups.as_ref()?.ids[rows.start];
            lots.iter().position(|lot| lot.groups.contains(&group))
        };
        let mut homes = Vec::from_iter(background.iter().map(home));
        // Without background, a stream would show nothing of false alarms.
        if !homes.contains(&None) && (0..lots.len()).any(|lot| !homes.contains(&Some(lot))) {
            homes.fill(None);
        }
        let mut common = Vec::new();
        for (rows, home) in background.into_iter().zip(homes) {
            home.map_or(&mut common, |lot| &mut lots[lot].background).push(rows);
        }
        self.share(common, &mut lots);
        lots
    }

    /// The clips and the background. A clip keeps up to a window of its own background on each side.
    fn separate(self) -> (Vec<Range<usize>>, Vec<Range<usize>>) {
        let (mut clips, mut background) = (Vec::new(), Vec::new());
        for recording in recordings(self.samples) {
            let mut start = recording.start;
            for run in self.runs(recording.clone(), true) {
                let margin = |is_inner: bool| if is_inner { self.length } else { 0 };
                let first = run.start + margin(run.start > recording.start);
                let end = run.end.saturating_sub(margin(run.end < recording.end));
                if run == recording || first + self.length / 2 <= end {
                    clips.push(std::mem::replace(&mut start, end)..first);
                    background.push(first..end);
                }
            }
            clips.push(start..recording.end);
        }
        clips.retain(|clip| !clip.is_empty());
        (clips, background)
    }

    /// Cuts the clips of each class into blocks. If they are too few for that, long ones are cut.
    fn by_class(self, clips: Vec<Range<usize>>) -> Vec<Lot> {
        let mut classes = BTreeMap::<_, Vec<_>>::new();
        for clip in clips {
            let class = self.labels[clip.clone()].iter().find(|&&class| class != self.background);
            classes.entry(class).or_default().push(clip);
        }
        let mut lots = Vec::from_iter((0..LOTS).map(|_| Lot::default()));
        for clips in classes.into_values() {
            let most = LOTS.div_ceil(clips.len());
            let cut = |clip: Range<usize>| {
                let count = (clip.len() / (2 * self.length)).clamp(1, most);
                let edge = move |part: usize| clip.start + clip.len() * part / count;
                (0..count).map(move |part| edge(part)..edge(part + 1))
            };
            let clips = Vec::from_iter(clips.into_iter().flat_map(cut));
            for (place, clip) in clips.iter().enumerate() {
                lots[place * LOTS / clips.len()].clips.push(clip.clone());
            }
        }
        lots
    }

    /// Gives each lot an equal and contiguous part of some `background`. What is short stays whole.
    fn share(self, background: Vec<Range<usize>>, lots: &mut [Lot]) {
        let part = background.iter().map(Range::len).sum::<usize>().div_ceil(lots.len());
        let mut given = 0;
        for mut rest in background {
            let is_short = rest.len() < 2 * self.length;
            while !rest.is_empty() {
                let count = if is_short { rest.len() } else { rest.len().min(part - given % part) };
                lots[given / part].background.push(rest.start..rest.start + count);
                (given, rest.start) = (given + count, rest.start + count);
            }
        }
    }
}

/// Deals the groups in turn. `groups` has that of each row.
fn by_group(clips: Vec<Range<usize>>, groups: &[u32]) -> Vec<Lot> {
    let (mut lots, mut homes) =
        (Vec::from_iter((0..LOTS).map(|_| Lot::default())), BTreeMap::new());
    for clip in clips {
        let (group, next) = (groups[clip.start], homes.len() % LOTS);
        let lot = &mut lots[*homes.entry(group).or_insert(next)];
        lot.groups.insert(group);
        lot.clips.push(clip);
    }
    lots
}
