//! From a data set of samples to one of windows.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use arbusto_model::InputType;
use arbusto_model::window::{Axis, MAX_KEPT, Plan};

use super::options::RATES;
use super::replaced::Replaced;
use super::spectra::LONGEST_WITH_SAMPLES;
use super::stretches::{Stretches, dropped_by_class, stretches};
use super::{WindowOptions, axes, columns, length, spectra};
use crate::dataset::{Column, Groups, SampleRate, Target};
use crate::signal::Signal;
use crate::text::significant;
use crate::{Dataset, Error, Progress, Result};

/// Training skips windows if all together hold more samples than this, but never so many that a
/// window's length has fewer than [`FEWEST_HOPS`] of them.
const MOST_WINDOWED_SAMPLES: usize = 1 << 26;
const FEWEST_HOPS: usize = 8;

/// A row of features for each window of `samples`, or `None` if they are a table: `options` give no
/// window, and they are no clips of sound.
///
/// No window crosses the start of a recording, or a change of group or class. For regression, a
/// window has the value of its last sample.
pub fn prepare(
    samples: &Dataset,
    options: &WindowOptions,
    progress: &dyn Progress,
) -> Result<Option<Dataset>> {
    let Some(length) = length::choose(samples, options, progress)? else { return Ok(None) };
    let plan = checked_plan(samples, length, options, progress)?;
    let (mut long, mut short) = (Vec::new(), Vec::new());
    let mut counted = Stretches::new(plan.length);
    for stretch in stretches(samples) {
        let count = filled(samples, &stretch, plan.length.into()).len();
        counted.add(count, || format!("row {}", stretch.start + 1));
        if count < plan.length.into() { &mut short } else { &mut long }.push(stretch);
    }
    let absent = absent_classes(samples, &Vec::from_iter(long.iter().map(|it| it.start)));
    check_task(samples, &absent)?;
    counted.report(progress)?;
    dropped_by_class(samples, &short, &long).iter().for_each(|note| progress.note(note));
    check_classes(samples.classes().len(), &absent, progress)?;
    let step = thinning(&plan, &long);
    if step > 1 {
        progress
            .note(&format!("The windows overlap so far that training takes one window in {step}."));
    }
    let hop = plan.hop * step;
    let windows = windows(samples, Plan { hop, ..plan.clone() }, &long)?;
    let windows = Dataset { window: Some(plan), ..windows };
    windows.check_classes()?;
    Ok(Some(windows))
}

/// Of how many windows in a row training takes one. Those between are nearly the same, and would
/// only cost time.
pub(super) fn thinning(plan: &Plan, stretches: &[Range<usize>]) -> u16 {
    let (length, hop) = (usize::from(plan.length), usize::from(plan.hop));
    let windows: usize = stretches.iter().map(|it| it.len().saturating_sub(length) / hop).sum();
    let step = (windows * length * plan.axes.len()).div_ceil(MOST_WINDOWED_SAMPLES);
    step.min(length / (FEWEST_HOPS * hop)).max(1) as u16
}

/// The plan for windows of `length` samples, if the samples and the options allow one.
pub(super) fn checked_plan(
    samples: &Dataset,
    length: u32,
    options: &WindowOptions,
    progress: &dyn Progress,
) -> Result<Plan> {
    WindowOptions { window: Some(length), ..options.clone() }.check()?;
    check_axes(samples)?;
    let plan = plan(samples, length as u16, options, sample_rate(samples, options, progress)?);
    for (column, &axis) in samples.columns.iter().zip(&plan.axes) {
        let mut replaced = Replaced::new(&column.info.name, axis);
        column.values.iter().for_each(|&value| replaced.add(value));
        replaced.report(progress);
    }
    Ok(plan)
}

/// The windows of `stretches` that are long enough for one. Each has the label of its last sample.
pub(super) fn windows(
    samples: &Dataset,
    plan: Plan,
    stretches: &[Range<usize>],
) -> Result<Dataset> {
    let (length, hop) = (usize::from(plan.length), usize::from(plan.hop));
    let (mut recordings, mut last_samples, mut latest) = (Vec::new(), Vec::new(), None);
    for stretch in stretches {
        // A change of class or group ends a window, but the recording goes on.
        let recording =
            Some(samples.recordings.partition_point(|&start| start as usize <= stretch.start));
        if std::mem::replace(&mut latest, recording) != recording {
            recordings.push(last_samples.len() as u32);
        }
        let ends = filled(samples, stretch, length).skip(length - 1).step_by(hop);
        last_samples.extend(ends.map(|row| row.min(stretch.end - 1)));
    }
    let target = match &samples.target {
        Target::Classes { names, labels } => {
            Target::Classes { names: names.clone(), labels: pick(labels, &last_samples) }
        }
        Target::Values(values) => Target::Values(pick(values, &last_samples)),
    };
    let groups = samples.groups.as_ref().map(|groups| Groups {
        names: groups.names.clone(),
        ids: pick(&groups.ids, &last_samples),
    });
    let signal = signal(samples, &plan, stretches);
    let columns = columns(&signal, &signal.windows, &plan, |_| true)?;
    Ok(Dataset {
        input: InputType::I16,
        label: samples.label.clone(),
        groups,
        recordings,
        overlap: ((length - 1) / hop) as u32,
        window: Some(plan),
        signal: Some(Arc::new(signal)),
        ..Dataset::new(columns, target)
    })
}

/// The rate that is given or that the files show, which all recordings must have.
fn sample_rate(
    samples: &Dataset,
    options: &WindowOptions,
    progress: &dyn Progress,
) -> Result<Option<f64>> {
    let mut rates: Vec<_> = samples.timing.rates.iter().collect();
    rates.sort_by(|a, b| a.hertz.total_cmp(&b.hertz));
    let given = options
        .sample_rate
        .map(|hertz| SampleRate { place: "--sample-rate".to_owned(), ..SampleRate::stated(hertz) });
    let Some(expected) = given.as_ref().or(rates.get(rates.len() / 2).copied()) else {
        return Ok(None);
    };
    // Later files are compared with the model's rate alone, so these are too.
    let stated = SampleRate { tolerance: 0.0, ..expected.clone() };
    rates.iter().try_for_each(|rate| rate.check(&stated))?;
    if !expected.unit_is_known {
        let hertz = significant(expected.hertz, 4);
        progress.note(&format!(
            "The times have no unit and are taken to show {hertz} Hz; --sample-rate corrects that."
        ));
    }
    Ok(Some(expected.hertz).filter(|hertz| RATES.contains(hertz)))
}

/// A stretch with the silence that fills up a clip of sound to the `length` of a window.
fn filled(samples: &Dataset, stretch: &Range<usize>, length: usize) -> Range<usize> {
    stretch.start..stretch.end.max(if samples.timing.are_clips {
        stretch.start + length
    } else {
        0
    })
}

fn check_axes(samples: &Dataset) -> Result<()> {
    let columns = &samples.columns;
    let unfit = |column: &&Column| column.is_categorical() || column.values.len() != samples.rows();
    Err(Error::Data(match (columns.len(), columns.iter().find(unfit)) {
        (0, _) => "there are no columns of samples".to_owned(),
        (count @ 256.., _) => {
            format!("a window takes at most 255 axes, not {count}: choose some with --features")
        }
        (_, Some(Column { info, .. })) => format!(
            "{:?} does not have a number in each row, so it cannot be an axis of a window: if it is \
             the label give --label {}, or leave it out with --ignore, --recording or --group",
            info.name,
            samples.source.header.iter().position(|name| *name == info.name).unwrap_or(0) + 1
        ),
        _ => match &samples.timing.timer {
            Some(name) => format!(
                "{name:?} advances by equal steps, as a timer does: leave it out with --ignore {name:?}, \
                 or name it among the axes with --features"
            ),
            None => return Ok(()),
        },
    }))
}

fn plan(samples: &Dataset, length: u16, options: &WindowOptions, hertz: Option<f64>) -> Plan {
    let triples = axes::triples(&samples.columns);
    let scales = match samples.input {
        // Sound has 16 bits however faint the clips are, so that a louder microphone has room.
        InputType::F32 if samples.timing.are_clips => vec![Axis::UNCHANGED; samples.columns.len()],
        input => axes::scales(input, &samples.columns, &triples),
    };
    let hop = options.hop.map_or(length / 2, |hop| hop as u16);
    let plan = Plan::new(samples.input, scales, length, hop);
    let plan = Plan {
        missing: samples.reserved_values(),
        triples,
        millihertz: hertz.map_or(0, |hertz| (hertz * 1000.0).round() as u32),
        bands: options.bands.map_or(plan.bands, |bands| bands as u8),
        ..plan
    };
    // These are the features of a model without labels. The longest windows have no others.
    if length > MAX_KEPT || (length > LONGEST_WITH_SAMPLES && options.bands.is_none()) {
        spectra::with_energies(plan)
    } else {
        plan
    }
}

fn pick<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| values[row]).collect()
}

/// Refuses numeric labels that change so often that most of them have no window. They are more
/// likely a speed or a count, and the few that last would make a useless model with a good score.
fn check_task(samples: &Dataset, absent: &[&str]) -> Result<()> {
    let (label, classes) = (&samples.label, samples.classes());
    let numeric = || classes.iter().all(|name| name.parse::<f64>().is_ok());
    if classes.len() <= 2 || 2 * absent.len() <= classes.len() || !numeric() {
        return Ok(());
    }
    Err(Error::Data(format!(
        "{} of the {} labels in {label:?} never last for a whole window: give --task regress if \
         they are quantities, or else a shorter --window",
        absent.len(),
        classes.len()
    )))
}

/// The classes that none of `rows` has.
fn absent_classes<'a>(samples: &'a Dataset, rows: &[usize]) -> Vec<&'a str> {
    let Target::Classes { names, labels } = &samples.target else { return Vec::new() };
    let present: HashSet<_> = rows.iter().map(|&row| usize::from(labels[row])).collect();
    let absent = names.iter().enumerate().filter(|(class, _)| !present.contains(class));
    absent.map(|(_, name)| name.as_str()).collect()
}

/// Names the classes that no window has, and fails if that leaves nothing to tell apart.
fn check_classes(classes: usize, absent: &[&str], progress: &dyn Progress) -> Result<()> {
    let names = match absent {
        [] => return Ok(()),
        [only] => format!("{only:?}"),
        [first, second] => format!("{first:?} or {second:?}"),
        [first, rest @ ..] => format!("{first:?} or of {} more classes", rest.len()),
    };
    let fact = format!("no recording of {names} is long enough for a window");
    if classes - absent.len() == 1 {
        return Err(Error::Data(format!(
            "{fact}: use a shorter --window, or --background LABEL if it is an event"
        )));
    }
    progress.note(&format!("The model cannot learn every class: {fact}."));
    Ok(())
}

/// The samples of the windows in `stretches`.
fn signal(samples: &Dataset, plan: &Plan, stretches: &[Range<usize>]) -> Signal {
    let (length, axes) = (usize::from(plan.length), samples.columns.len());
    let (mut runs, mut windows) = (Vec::new(), Vec::new());
    for stretch in stretches {
        let count = filled(samples, stretch, length).len();
        let Some(last) = count.checked_sub(length) else { continue };
        windows.extend((0..=last).step_by(plan.hop.into()).map(|start| (runs.len(), start)));
        let mut run = Vec::with_capacity(count * axes);
        run.extend(stretch.clone().flat_map(|row| samples.row(row)));
        run.resize(count * axes, 0.0);
        runs.push(run);
    }
    Signal { axes: samples.about().columns, runs, windows }
}
