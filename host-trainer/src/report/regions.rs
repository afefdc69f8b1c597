//! The model's answers over two columns, with the rows on top.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use arbusto_model::about::ColumnInfo;
use arbusto_model::spec::Spec;
use arbusto_model::{InputType, Need, Prediction};
use rayon::prelude::*;

use super::drawing::{Shape, colour, rounded, shortened};
use super::page::Card;
use super::plot::{Axis, Plot};
use super::survey::{Example, Survey};
use crate::dataset::Task;
use crate::score::Truth;
use crate::{Evaluator, ModelFile, Result};

/// The cells along each axis.
const CELLS: usize = 150;
/// The colours that stand for ranges of a regression value.
const LEVELS: usize = 8;
/// With more classes than this, colours cannot be told apart, and a row is drawn as its label.
const MAX_COLOURS: usize = 10;
/// The most entries in the legend.
const MAX_LEGEND: usize = 40;

/// Turns answers and labels into colours.
enum Palette<'a> {
    Classes(&'a [String]),
    Levels(Axis),
}

impl<'a> Palette<'a> {
    fn of(task: Task, survey: &'a Survey) -> Self {
        let values = survey.sample.iter().map(|row| truth_value(row.truth));
        match task {
            Task::Classify | Task::Anomaly => Self::Classes(&survey.classes),
            Task::Regress => Self::Levels(Axis::around("", values)),
        }
    }

    fn index(&self, value: f64) -> usize {
        match self {
            Self::Classes(_) => value as usize,
            Self::Levels(axis) => ((axis.share(value) * LEVELS as f64) as usize).min(LEVELS - 1),
        }
    }

    fn colour(&self, index: usize) -> String {
        match self {
            Self::Classes(_) => colour(index),
            Self::Levels(..) => format!("hsl({} 70% var(--light))", 260 - 36 * index),
        }
    }

    fn name(&self, index: usize) -> String {
        match self {
            Self::Classes(names) => names[index].clone(),
            Self::Levels(axis) => {
                let edge = |index: usize| rounded(axis.value_at(index as f64 / LEVELS as f64));
                format!("{} to {}", edge(index), edge(index + 1))
            }
        }
    }
}

fn truth_value(truth: Truth) -> f64 {
    match truth {
        Truth::Class(class) => class.into(),
        Truth::Value(value) => value.into(),
    }
}

/// The values of a column that are not missing, ascending.
fn sorted(sample: &[Example], column: usize, reserved: &[f32]) -> Vec<f32> {
    let values = sample.iter().map(|row| row.values[column]);
    let mut values: Vec<_> = values.filter(|v| v.is_finite() && !reserved.contains(v)).collect();
    values.sort_by(f32::total_cmp);
    values
}

/// Draws the regions over `across` and, unless the model has one column, `up`.
pub(super) fn card(
    file: &ModelFile,
    spec: &Spec,
    features: &[ColumnInfo],
    survey: &Survey,
    (across, up): (usize, Option<usize>),
) -> Result<Card> {
    let (model, reserved) = (file.model(), &spec.missing[..]);
    // The model takes a window's features as integers, but the axes are in the user's units.
    let units = crate::window::units(spec.window.as_ref());
    let unit = |column: usize| units.get(column).copied().unwrap_or((1.0, 0.0));
    let in_units = |column: usize, value: f32| {
        let (factor, constant) = unit(column);
        f64::from(value) * factor + constant
    };
    let axis = |column: usize| {
        // A few wild values must not squeeze all others into a corner.
        let values = sorted(&survey.sample, column, reserved);
        let trim = values.len() / 200;
        let name = axis_name(&features[column]);
        Axis::around(
            &name,
            values[trim..values.len() - trim].iter().map(|&value| in_units(column, value)),
        )
    };
    let spread = || Axis::between("rows, spread out", 0.0, 1.0);
    let mut plot = Plot::new(axis(across), up.map_or_else(spread, axis));
    let palette = Palette::of(Task::of(file.about()), survey);
    let median = |column| {
        let values = sorted(&survey.sample, column, reserved);
        values.get(values.len() / 2).copied().unwrap_or(f32::NAN)
    };
    let typical: Vec<f32> = (0..features.len()).map(median).collect();

    let cell_row = |y: usize| {
        let rows = (0..CELLS).map(|x| {
            let mut row = typical.clone();
            for (column, axis, cell) in [(Some(across), &plot.x, x), (up, &plot.y, y)] {
                if let Some(column) = column {
                    let (factor, constant) = unit(column);
                    let shown = axis.value_at((cell as f64 + 0.5) / CELLS as f64);
                    let value = ((shown - constant) / factor) as f32;
                    row[column] = nearest_input(value, model.input(), &features[column]);
                }
            }
            row
        });
        Evaluator::new(model).map_rows(rows, Need::Predictions, |_, evaluator| {
            Ok(match evaluator.predict()? {
                Prediction::Class(class) => Some(palette.index(class.into())),
                Prediction::Value(value) => Some(palette.index(value.into())),
                Prediction::Unknown => None,
            })
        })
    };
    let cells = (0..CELLS).into_par_iter().map(cell_row).collect::<Result<Vec<_>>>()?;
    let mut shown = BTreeSet::new();
    for (index, outline) in outlines(&cells) {
        let region = Shape::path(outline).class("region").colour(&palette.colour(index));
        plot.drawing.add(region.opacity(0.25).hint(palette.name(index)));
        shown.insert(index);
    }

    let as_labels = survey.classes.len() > MAX_COLOURS;
    let rows = &survey.sample[..survey.sample.len().min(if as_labels { 300 } else { usize::MAX })];
    for (place, row) in rows.iter().enumerate() {
        let height = up.map_or((place as f32 * 0.618).fract(), |column| row.values[column]);
        let point = [row.values[across], height];
        if point.iter().any(|value| value.is_nan() || reserved.contains(value)) {
            continue;
        }
        let height = up.map_or(height.into(), |column| in_units(column, height));
        let at = plot.at((in_units(across, point[0]), height));
        let index = palette.index(truth_value(row.truth));
        let mark = match as_labels {
            true => Shape::text(at, "middle", shortened(&palette.name(index), 3)).class("mark"),
            false => Shape::dot(at, 3.0),
        };
        plot.drawing.add(mark.colour(&palette.colour(index)));
        shown.insert(index);
    }

    let mut caption =
        format!("The model's answer, under {} rows in the colour of their label.", rows.len());
    if features.len() > 2 {
        caption += " The other columns are held at their medians, so a row can be answered rightly \
                    and still lie in another region.";
    }
    let legend = shown.into_iter().map(|index| (palette.colour(index), palette.name(index)));
    let legend = legend.take(MAX_LEGEND).collect();
    Ok(Card { legend, ..Card::new("Decision regions", caption, plot.drawing) })
}

fn axis_name(column: &ColumnInfo) -> String {
    let codes = column.categories.iter().enumerate().map(|(code, name)| format!("{code} {name}"));
    match Vec::from_iter(codes.take(MAX_LEGEND)).join(", ") {
        codes if codes.is_empty() => column.name.clone(),
        codes => format!("{} ({codes})", column.name),
    }
}

fn nearest_input(value: f32, input: InputType, column: &ColumnInfo) -> f32 {
    let (low, high) = input.range();
    let whole = input != InputType::F32 || !column.categories.is_empty();
    if whole { value.round().clamp(low, high) } else { value }
}

/// For each colour, a path of one rectangle for each run of its cells.
fn outlines(cells: &[Vec<Option<usize>>]) -> BTreeMap<usize, String> {
    let corner = |x: usize, y: usize| Plot::frame(x as f64 / CELLS as f64, y as f64 / CELLS as f64);
    let (mut outlines, mut y) = (BTreeMap::<usize, String>::new(), 0);
    for rows in cells.chunk_by(|a, b| a == b) {
        let mut x = 0;
        for run in rows[0].chunk_by(|a, b| a == b) {
            let ((left, bottom), (right, top)) =
                (corner(x, y), corner(x + run.len(), y + rows.len()));
            if let Some(index) = run[0] {
                let outline = outlines.entry(index).or_default();
                let _ = write!(outline, "M{left:.0} {bottom:.0}H{right:.0}V{top:.0}H{left:.0}Z");
            }
            x += run.len();
        }
        y += rows.len();
    }
    outlines
}
