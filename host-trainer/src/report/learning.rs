//! What the model has learned.

use arbusto_model::about::{About, ColumnInfo};
use arbusto_model::{Model, Probability, schema::EncodedOutput};

use super::charts::{Cell, bars, descending, heat_map};
use super::drawing::{Shape, colour, rounded};
use super::page::Card;
use super::plot::{Axis, Plot};
use super::survey::Survey;
use crate::score::Truth;
use crate::text::significant;
use crate::{Evaluator, Result};

/// The most bars, or rows of weights.
const MAX_BARS: usize = 18;
/// The most classes side by side.
const MAX_CLASSES: usize = 28;

/// The indices of the values that get a bar, and a sentence if that is not all. Among many values,
/// zeros would only fill the room.
fn largest(values: &[f64]) -> (Vec<usize>, String) {
    let mut order = descending(values);
    if order.len() <= MAX_BARS {
        return (order, String::new());
    }
    if values.iter().any(|&value| value != 0.0) {
        order.retain(|&at| values[at] != 0.0);
    }
    let note = match order.len() {
        count @ ..=MAX_BARS => format!(" The other {} are 0.", values.len() - count),
        _ => format!(" These are the {MAX_BARS} largest of {}.", values.len()),
    };
    order.truncate(MAX_BARS);
    (order, note)
}

pub(super) fn importances(about: &About, features: &[ColumnInfo], measured: &[f64]) -> Vec<Card> {
    let card = |title, caption: &str, values: &[f64]| {
        let (order, note) = largest(values);
        let items: Vec<_> = order.iter().map(|&at| (&*features[at].name, values[at])).collect();
        (!items.is_empty()).then(|| Card::new(title, format!("{caption}{note}"), bars(&items)))
    };
    let found = &about.findings;
    let permutation = match &found.permutation_importance[..] {
        [] if about.classes.is_empty() => {
            ("How far R² on a sample of these rows falls when a column is shuffled.", measured)
        }
        [] => (
            "How far the mean probability of the right class falls when a column is shuffled.",
            measured,
        ),
        stored => ("How far the out-of-bag score falls when a column is shuffled.", stored),
    };
    let impurity = "Each column's share of the drop in impurity during training.";
    let cards = [
        card("Permutation importance", permutation.0, permutation.1),
        card("Impurity importance", impurity, &found.impurity_importance),
    ];
    cards.into_iter().flatten().collect()
}

pub(super) fn weights(about: &About) -> Option<Card> {
    let (terms, weights) = (&about.findings.terms, &about.findings.weights);
    let size = |term: usize| weights.iter().map(|row| row[term + 1].abs()).fold(0.0, f64::max);
    let sizes: Vec<_> = (0..terms.len()).map(size).collect();
    let (order, note) = largest(&sizes);
    let caption = format!("What one unit of a term adds to the score.{note}");
    if let [row] = &weights[..] {
        let items: Vec<_> = order.iter().map(|&term| (&*terms[term], row[term + 1])).collect();
        let caption = format!("{caption} The intercept is {}.", rounded(row[0]));
        return Some(Card::new("Weights", caption, bars(&items)));
    }
    let greatest = sizes[*order.first()?].max(f64::MIN_POSITIVE);
    let names: Vec<_> = order.iter().map(|&term| &*terms[term]).collect();
    let classes = about.classes.iter().take(MAX_CLASSES.min(weights.len()));
    let classes: Vec<_> = classes.map(String::as_str).collect();
    let cell = |row: usize, column: usize| {
        let weight = weights[column][order[row] + 1];
        let (strength, text) = (weight.abs() / greatest, significant(weight, 2));
        Cell { row, column, strength, colour: (weight < 0.0).into(), text }
    };
    let places =
        (0..names.len()).flat_map(|row| (0..classes.len()).map(move |column| (row, column)));
    let drawing = heat_map(&names, &classes, places.map(|(row, column)| cell(row, column)));
    let legend =
        vec![(colour(0), "for the class".to_owned()), (colour(1), "against it".to_owned())];
    let cut = if classes.len() < weights.len() {
        format!(" Only the first {MAX_CLASSES} classes are shown.")
    } else {
        String::new()
    };
    Some(Card { legend, ..Card::new("Weights", caption + &cut, drawing) })
}

/// The curve from score to probability, for two classes that share one score.
pub(super) fn sigmoid(model: Model<'_>, survey: &Survey) -> Result<Option<Card>> {
    let scorer = &model.parts().scorer;
    let EncodedOutput::Class { classes: 2, probability: Probability::Softmax, cut, .. } =
        model.parts().output
    else {
        return Ok(None);
    };
    if scorer.outputs != 1 {
        return Ok(None);
    }
    let logit = |word: i32| f64::from(scorer.head.number().to_f32(word) / scorer.divisor);
    let name = format!("probability of {}", survey.classes[1]);
    let mut plot =
        Plot::new(Axis::between("score", -10.0, 10.0), Axis::between(&name, -0.06, 1.06));
    let scores = (-100..=100).map(|tenth| f64::from(tenth) / 10.0);
    plot.line(scores.map(|score| (score, 1.0 / (1.0 + (-score).exp()))), |line| line.class("line"));
    plot.line([(logit(cut), -1.0), (logit(cut), 2.0)], |line| line.class("guide"));
    let mut evaluator = Evaluator::new(model);
    for row in &survey.sample {
        let score = logit(evaluator.load(row.values.iter().copied())?.scores()?.words[0]);
        if let (Truth::Class(class @ 0..2), false) = (row.truth, score.is_nan()) {
            let dot = Shape::dot(plot.at((score, class.into())), 3.5);
            plot.drawing.add(dot.colour(&colour(class as usize)).opacity(0.7));
        }
    }
    let caption =
        "Each row stands at its score and its label. The answer changes at the dashed line.";
    let legend = (0..2).map(|class| (colour(class), survey.classes[class].clone())).collect();
    Ok(Some(Card { legend, ..Card::new("Sigmoid", caption, plot.drawing) }))
}
