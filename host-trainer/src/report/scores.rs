//! How good the answers are.

use std::cmp::Reverse;

use arbusto_model::about::About;

use super::charts::{Cell, heat_map};
use super::drawing::{Point, Shape, colour};
use super::page::Card;
use super::plot::{Axis, Plot};
use super::survey::Survey;
use crate::dataset::Task;
use crate::predict::unknown_label;
use crate::score::{ClassTally, Truth, area};

/// The classes that the confusion matrix has room for.
const MAX_MATRIX: usize = 30;
/// The curves that get a colour and a name.
const MAX_NAMED: usize = 10;
/// The curves that are drawn at all, and the rows in the table of classes.
const MAX_DRAWN: usize = 40;

pub(super) fn cards(survey: &Survey, about: &About) -> Vec<Card> {
    let label = &about.label;
    match Task::of(about) {
        Task::Classify | Task::Anomaly => class_cards(survey),
        Task::Regress => vec![predicted_against_actual(survey, label), residuals(survey, label)],
    }
}

fn class_cards(survey: &Survey) -> Vec<Card> {
    let mut cards = vec![confusion(survey)];
    if !survey.curves.is_empty() {
        cards.extend([roc(survey), precision_recall(survey)]);
    }
    // Beside the matrix while that is narrow.
    cards.insert(if survey.classes.len() > MAX_NAMED { cards.len() } else { 1 }, classes(survey));
    if let Some(events) = &survey.tally.events {
        let caption = "An event finds an occurrence of its class that reaches into its window. A \
            second event for one occurrence, or one of another class, is a false alarm."
            .to_owned();
        let table = events.as_table(&survey.classes);
        cards.insert(0, Card { title: "Events", caption, table, ..Card::default() });
    }
    cards
}

/// At most `most` classes in their order, those with the most wrong rows if there are more, and a
/// sentence that says so.
fn worst_classes(survey: &Survey, most: usize) -> (Vec<(u32, ClassTally)>, String) {
    let mut classes = Vec::from_iter(survey.tally.classes());
    let count = classes.len();
    classes.sort_by_key(|(_, class)| Reverse(class.rows + class.answered - 2 * class.right));
    classes.truncate(most);
    classes.sort_by_key(|&(class, _)| class);
    let note = format!(" These are the {most} of {count} classes with the most mistakes.");
    (classes, if count > most { note } else { String::new() })
}

fn confusion(survey: &Survey) -> Card {
    let (classes, note) = worst_classes(survey, MAX_MATRIX);
    let rows: Vec<_> = classes.iter().map(|&(class, _)| &*survey.classes[class as usize]).collect();
    let (mut columns, unknown) = (rows.clone(), unknown_label(&survey.classes));
    columns.extend(survey.tally.unknown().filter(|&share| share > 0.0).map(|_| &*unknown));
    let place = |class: u32| classes.binary_search_by_key(&class, |&(class, _)| class).ok();
    let cells = survey.tally.confusion().filter_map(|(truth, answer, count)| {
        let (row, column) =
            (place(truth)?, answer.map_or(Some(rows.len()), |class| place(class.into()))?);
        let strength = (count as f64 / classes[row].1.rows as f64).sqrt();
        Some(Cell {
            row,
            column,
            strength,
            colour: (row != column).into(),
            text: count.to_string(),
        })
    });
    let caption = format!("A row for each label, a column for each answer.{note}");
    Card::new("Confusion matrix", caption, heat_map(&rows, &columns, cells))
}

fn classes(survey: &Survey) -> Card {
    let (classes, note) = worst_classes(survey, MAX_DRAWN);
    let share = |part: u64, whole: u64| match whole {
        0 => "–".to_owned(),
        _ => format!("{:.3}", part as f64 / whole as f64),
    };
    let mut table = vec![["class", "rows", "precision", "recall"].map(String::from).to_vec()];
    for (class, ClassTally { rows, answered, right }) in classes {
        let name = survey.classes[class as usize].clone();
        table.push(vec![name, rows.to_string(), share(right, answered), share(right, rows)]);
    }
    let caption = format!(
        "Precision: of the rows given this answer, the share that is right. \
         Recall: of the rows with this label, the share that is found.{note}"
    );
    Card { title: "Classes", caption, table, ..Card::default() }
}

fn roc(survey: &Survey) -> Card {
    let mut plot = unit_plot("false positive rate", "true positive rate");
    plot.diagonal();
    curves("ROC", plot, survey, survey.curves.iter().map(|(class, curve)| (*class, curve.roc())))
}

fn precision_recall(survey: &Survey) -> Card {
    let lines = survey.curves.iter().map(|(class, curve)| (*class, curve.precision_recall()));
    curves("Precision and recall", unit_plot("recall", "precision"), survey, lines)
}

fn unit_plot(x: &str, y: &str) -> Plot {
    Plot::new(Axis::between(x, -0.01, 1.01), Axis::between(y, -0.01, 1.01))
}

fn curves(
    title: &'static str,
    mut plot: Plot,
    survey: &Survey,
    lines: impl Iterator<Item = (usize, Vec<Point>)>,
) -> Card {
    let mut lines: Vec<_> = lines.map(|(class, points)| (class, area(&points), points)).collect();
    let mean = lines.iter().map(|line| line.1).sum::<f64>() / lines.len() as f64;
    let mut caption = "Each class against the rest, with the area under its curve.".to_owned();
    let crowded = lines.len() > MAX_NAMED;
    if crowded {
        lines.sort_by(|a, b| a.1.total_cmp(&b.1));
        caption += &format!(" The worst are in colour; the mean area is {mean:.3}.");
    }
    let named = if crowded { MAX_NAMED / 2 } else { lines.len() };
    let mut legend = Vec::new();
    for (rank, (class, area, points)) in lines.into_iter().take(MAX_DRAWN).enumerate().rev() {
        let name = format!("{} ({area:.3})", survey.classes[class]);
        if rank < named {
            let colour = colour(if crowded { rank } else { class });
            plot.line(points, |line| line.class("line").colour(&colour).hint(&name));
            legend.insert(0, (colour, name));
        } else {
            plot.line(points, |line| line.class("faint").hint(&name));
        }
    }
    Card { legend, ..Card::new(title, caption, plot.drawing) }
}

/// The actual and the predicted value of each sampled row.
fn pairs(survey: &Survey) -> Vec<Point> {
    let pairs = survey.sample.iter().filter_map(|row| match row.truth {
        Truth::Value(actual) => Some((actual.into(), row.prediction.value()?.into())),
        Truth::Class(_) => None,
    });
    pairs.filter(|(_, predicted): &Point| predicted.is_finite()).collect()
}

fn scatter(mut plot: Plot, points: impl IntoIterator<Item = Point>) -> Plot {
    for point in points {
        plot.drawing.add(Shape::dot(plot.at(point), 2.6).colour(&colour(0)).opacity(0.7));
    }
    plot
}

fn predicted_against_actual(survey: &Survey, label: &str) -> Card {
    let pairs = pairs(survey);
    let axis =
        |side| Axis::around(&format!("{side} {label}"), pairs.iter().flat_map(|p| [p.0, p.1]));
    let mut plot = scatter(Plot::new(axis("actual"), axis("predicted")), pairs.iter().copied());
    plot.diagonal();
    let caption = format!("{} rows. A perfect answer lies on the dashed line.", pairs.len());
    Card::new("Predicted against actual", caption, plot.drawing)
}

fn residuals(survey: &Survey, label: &str) -> Card {
    let points: Vec<_> = pairs(survey).into_iter().map(|(a, p)| (p, p - a)).collect();
    let x = Axis::around(&format!("predicted {label}"), points.iter().map(|point| point.0));
    let y = Axis::around("predicted − actual", points.iter().flat_map(|point| [point.1, -point.1]));
    let mut plot = scatter(Plot::new(x, y), points);
    plot.line([0.0, 1.0].map(|end| (plot.x.value_at(end), 0.0)), |line| line.class("guide"));
    Card::new("Errors", "A pattern here is something that the model has not learned.", plot.drawing)
}
