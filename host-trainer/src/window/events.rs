//! The windows from which a model of events learns: all those of a stream, as the chip will meet them.

use std::ops::Range;

use super::WindowOptions;
use super::length::{self, usual_length};
use super::lots::Source;
use super::occurrences::Occurrences;
use super::prepare::{checked_plan, thinning, windows};
use super::splice::splice;
use super::stretches::{Stretches, recordings};
use crate::dataset::Target;
use crate::text::{counted, listed, quoted};
use crate::{Dataset, Error, Progress, Result};

/// By default an occurrence passes through this many windows, so that several hold nearly all of it.
const HOPS_IN_A_WINDOW: u32 = 8;

/// The event rule counts windows, so none can be skipped. This many times the windows that other
/// models learn from take minutes, and more are refused.
const MOST_UNTHINNED: u16 = 8;

/// A window that holds more than this share of an occurrence, and too little to have its class, is
/// not learned from. To teach such windows as background cost a fifth more mistakes on gestures.
const UNSURE: f64 = 0.5;

/// A window longer than this is taken for sound, and has the second share in place of the first. The
/// summaries of a spectrum hardly tell a part of a word from a whole one, and with half a word as
/// background, a third fewer words were found.
const LONGEST_MOTION: usize = 1024;
const UNSURE_SOUND: f64 = 0.1;

/// What happens in each of some windows.
pub struct Timeline {
    /// The class of nothing.
    pub background: u16,
    /// The class of each occurrence.
    pub classes: Vec<u32>,
    /// For each window, the numbers of the occurrences that have a sample in it.
    pub in_window: Vec<Range<usize>>,
}

/// A row of features for each window of `samples`, across changes of label too. The background
/// has this `label`.
///
/// Occurrences that were recorded apart are first spliced into the background, as `seed` decides.
pub fn prepare_events(
    samples: &Dataset,
    options: &WindowOptions,
    label: &str,
    seed: u64,
    progress: &dyn Progress,
) -> Result<(Dataset, Timeline)> {
    let (labels, background) = labels(samples, label)?;
    let source = Source { samples, labels, background, length: 0 };
    let usual = usual_length(source.occurrences());
    let length = match options.window {
        Some(length) => length,
        None if samples.timing.are_clips => length::of_clips(usual, samples, options, progress),
        None => {
            return Err(Error::Options(format!(
                "--background needs --window: nearly all occurrences here would fit in --window {}",
                usual.max(2)
            )));
        }
    };
    let hop = options.hop.or(Some((length / HOPS_IN_A_WINDOW).max(1)));
    let plan = checked_plan(samples, length, &WindowOptions { hop, ..options.clone() }, progress)?;
    let source = Source { length: plan.length.into(), ..source };
    let spliced = source.has_clips().then(|| splice(source, seed));
    let stream = match &spliced {
        Some(samples) => Source { samples, labels: self::labels(samples, label)?.0, ..source },
        None => source,
    };
    if spliced.is_some() {
        let [own, spliced] = [source, stream].map(|it| it.occurrences().len() as u64);
        progress.note(&format!(
            "The streams to learn from are spliced: {} amid the background, from the {own} in the \
             data. Only a continuous recording, given to --test or evaluate, can show the false \
             alarms of real use.",
            counted(spliced, "occurrence")
        ));
    }
    let (mut recordings, mut counted) = (recordings(stream.samples), Stretches::new(plan.length));
    for rows in &recordings {
        counted.add(rows.len(), || format!("row {}", rows.start + 1));
    }
    counted.report(progress)?;
    recordings.retain(|rows| rows.len() >= stream.length);
    let excess = thinning(&plan, &recordings).div_ceil(MOST_UNTHINNED);
    if excess > 1 {
        return Err(Error::Options(format!(
            "--background learns from every window, and these overlap too far for so many samples: \
             use a --hop of at least {}",
            plan.hop * excess
        )));
    }

    let (labels, unsure, timeline) = follow(stream, &recordings, plan.hop);
    let target = Target::Classes { names: samples.classes().to_vec(), labels };
    check_classes(&target, samples, background, progress)?;
    Ok((Dataset { target, unsure, ..windows(stream.samples, plan, &recordings)? }, timeline))
}

/// The class of each sample, and the class with the label `background`.
fn labels<'a>(samples: &'a Dataset, background: &str) -> Result<(&'a [u16], u16)> {
    let column = quoted(&samples.label);
    let Target::Classes { names, labels } = &samples.target else {
        return Err(Error::Options(format!(
            "--background is for classes, and {column} is a quantity (see --task)"
        )));
    };
    let class = samples.background_class(background)?;
    if names.len() == 1 {
        return Err(Error::Data(format!(
            "every sample has the label {}, so there is no event to learn",
            quoted(background)
        )));
    }
    Ok((labels, class))
}

/// The right answer for each window of some `recordings`, the unsure windows, and what happens in each.
fn follow(
    stream: Source<'_>,
    recordings: &[Range<usize>],
    hop: u16,
) -> (Vec<u16>, Vec<u32>, Timeline) {
    let Source { labels, background, length, .. } = stream;
    let spans = Vec::from_iter(recordings.iter().flat_map(|rows| stream.runs(rows.clone(), false)));
    let share = if length > LONGEST_MOTION { UNSURE_SOUND } else { UNSURE };
    let mut occurrences = Occurrences::new(background, length as u16, hop);
    let (mut answers, mut unsure, mut in_window) = (Vec::new(), Vec::new(), Vec::new());
    for rows in recordings {
        occurrences.restart();
        let mut next = rows.start;
        for end in (rows.start + length..=rows.end).step_by(hop.into()) {
            labels[next..end].iter().for_each(|&class| occurrences.push(Some(class.into())));
            let holds_much = |span: &Range<usize>| {
                let inside = span.end.min(end) - span.start.max(end - length);
                inside as f64 > share * span.len().min(length) as f64
            };
            let (answer, numbers) = (occurrences.label() as u16, occurrences.in_window());
            if answer == background && spans[numbers.clone()].iter().any(holds_much) {
                unsure.push(answers.len() as u32);
            }
            answers.push(answer);
            in_window.push(numbers);
            next = end;
        }
        labels[next..rows.end].iter().for_each(|&class| occurrences.push(Some(class.into())));
    }
    (answers, unsure, Timeline { background, classes: occurrences.classes, in_window })
}

/// Names the classes that no window has, and fails without the background or without any other.
fn check_classes(
    windows: &Target,
    samples: &Dataset,
    background: u16,
    progress: &dyn Progress,
) -> Result<()> {
    let sizes = windows.class_sizes();
    let absent = samples.classes().iter().zip(&sizes).filter(|(_, size)| **size == 0);
    let absent = Vec::from_iter(absent.map(|(name, _)| name));
    let fact = format!("no window is one of {}", listed(&absent));
    if sizes[usize::from(background)] == 0 || absent.len() + 1 == sizes.len() {
        return Err(Error::Data(format!("{fact}: use a shorter --window or --hop")));
    }
    if !absent.is_empty() {
        progress.note(&format!("The model cannot learn every class: {fact}."));
    }
    Ok(())
}
