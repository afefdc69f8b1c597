//! Chooses the rule that turns a model's answers into events, and scores it.

use arbusto_model::Model;
use arbusto_model::event::{EventRule, EventState};
use rayon::prelude::*;

use super::held_out::{self, Answer};
use crate::dataset::Dataset;
use crate::score::{EventTally, Matcher};
use crate::window::Timeline;
use crate::{Progress, Result};

/// The numbers of windows that are tried for the start and for the end of an event.
const COUNTS: [u8; 17] = [1, 2, 3, 4, 5, 6, 8, 11, 16, 23, 32, 45, 64, 90, 128, 180, 255];

/// The longest start and end that are tried, in lengths of a window. More would make an event late,
/// and join those that follow one another.
const LONGEST: [f64; 2] = [2.0, 4.0];

/// The start and the end that win among equally good rules, in lengths of a window.
const USUAL: [f64; 2] = [0.25, 0.5];

/// The stream is cut into this many parts, and each is scored with the rule that the others choose.
const PARTS: usize = 5;

/// Gives the model in `device` the rule that is best on the `held_out` answers for windows of `data`.
/// Returns the score that it can be expected to have.
pub fn add_rule(
    device: &mut Vec<u8>,
    data: &Dataset,
    timeline: &Timeline,
    held_out: &[Answer],
    progress: &dyn Progress,
) -> Result<EventTally> {
    let (model, mut answers) = (Model::load(device)?, held_out.to_vec());
    if answers.is_empty() {
        progress
            .note("Nothing can be held out, so the event rule is chosen on the training windows.");
        answers = held_out::answers(model, data, &Vec::from_iter(0..data.rows() as u32))?;
    }
    let rules = Rules::new(data, timeline, answers);
    *device = rules.rule(rules.choose(None)).add_to(&model)?;
    Ok(rules.score())
}

/// A model's answers for the windows of a stream, and the mistakes of each rule on them.
struct Rules<'a> {
    data: &'a Dataset,
    timeline: &'a Timeline,
    /// In the order of the stream.
    answers: Vec<Answer>,
    /// For each start and each end, the misses and false alarms in each part.
    mistakes: Vec<Vec<[i64; PARTS]>>,
}

impl<'a> Rules<'a> {
    /// Tries every rule on `answers`, which are for windows of `data`.
    fn new(data: &'a Dataset, timeline: &'a Timeline, mut answers: Vec<Answer>) -> Self {
        answers.sort_unstable_by_key(|answer| answer.row);
        let rules = Self { data, timeline, answers, mistakes: Vec::new() };
        let [starts, ends] = LONGEST.map(|lengths| rules.place(lengths) + 1);
        let with_start = |start| (0..ends).map(|end| rules.run([[start, end]; PARTS]).1).collect();
        Self { mistakes: (0..starts).into_par_iter().map(with_start).collect(), ..rules }
    }

    /// The score of rules that were chosen on other parts of the stream.
    fn score(&self) -> EventTally {
        let (matcher, _) = self.run(std::array::from_fn(|part| self.choose(Some(part))));
        let plan = self.data.window.as_ref();
        let (hop, millihertz) = plan.map_or((1, 0), |plan| (plan.hop, plan.millihertz));
        matcher.finish(self.answers.len() as u64 * u64::from(hop), millihertz)
    }

    /// The places in [`COUNTS`] of the start and the end that give the fewest mistakes, without a part
    /// that is `left_out`.
    ///
    /// The four neighbours of a rule count as much as it does, so that it is not best by luck.
    fn choose(&self, left_out: Option<usize>) -> [usize; 2] {
        let (starts, ends) = (self.mistakes.len(), self.mistakes[0].len());
        let own = |start: usize, end: usize| {
            let parts = &self.mistakes[start.min(starts - 1)][end.min(ends - 1)];
            parts.iter().sum::<i64>() - left_out.map_or(0, |part| parts[part])
        };
        let usual = USUAL.map(|lengths| self.place(lengths));
        let order = |&[start, end]: &[usize; 2]| {
            let of_start = own(start.saturating_sub(1), end) + own(start + 1, end);
            let of_end = own(start, end.saturating_sub(1)) + own(start, end + 1);
            let distance = start.abs_diff(usual[0]) + end.abs_diff(usual[1]);
            (4 * own(start, end) + of_start + of_end, distance)
        };
        let all = (0..starts).flat_map(|start| (0..ends).map(move |end| [start, end]));
        all.min_by_key(order).unwrap_or(usual)
    }

    /// Follows the stream with a rule for each part. Gives the mistakes in each part too.
    fn run(&self, rules: [[usize; 2]; PARTS]) -> (Matcher, [i64; PARTS]) {
        let Timeline { classes, in_window, .. } = self.timeline;
        let (mut matcher, mut mistakes) = (Matcher::default(), [0; PARTS]);
        let (rules, mut state, mut next) = (rules.map(|it| self.rule(it)), EventState::new(), 0);
        for (at, &Answer { row, prediction, .. }) in self.answers.iter().enumerate() {
            if row != next || self.data.recordings.binary_search(&row).is_ok() {
                state = EventState::new();
            }
            let part = at * PARTS / self.answers.len();
            let event = rules[part].step(prediction, &mut state);
            mistakes[part] += matcher.add(event, in_window[row as usize].clone(), classes);
            next = row + 1;
        }
        (matcher, mistakes)
    }

    fn rule(&self, [start, end]: [usize; 2]) -> EventRule {
        EventRule { background: self.timeline.background, start: COUNTS[start], end: COUNTS[end] }
    }

    /// The place of the greatest of [`COUNTS`] whose hops make up at most some `lengths` of a window.
    fn place(&self, lengths: f64) -> usize {
        let hops = lengths * f64::from(self.data.overlap + 1);
        COUNTS.iter().rposition(|&count| f64::from(count) <= hops).unwrap_or(0)
    }
}
