//! How a model's training went.

use arbusto_model::about::{About, TradeOff};

use super::drawing::{Shape, colour};
use super::page::Card;
use super::plot::curve;
use crate::text::four_decimals;

pub(super) fn curves(about: &About) -> Vec<Card> {
    let found = &about.findings;
    let card = |title, caption: &str, x, y, points: &[(u64, f64)]| {
        (points.len() > 1).then(|| Card::new(title, caption, curve(x, y, points).drawing))
    };
    let pruning = "The cross-validated error of the tree at each size.";
    let out_of_bag = "The error on the rows that each tree did not learn from.";
    let cards = [
        card("Cost", "What the solver minimised.", "steps", "cost", &found.cost_curve),
        card("Pruning", pruning, "leaves", "error", &found.pruning_curve),
        card("Out-of-bag error", out_of_bag, "trees", "error", &found.out_of_bag_curve),
    ];
    cards.into_iter().flatten().collect()
}

/// The score against flash, as a plot and as a table.
pub(super) fn trade_off(models: &[TradeOff], score: &str) -> Vec<Card> {
    if models.is_empty() {
        return Vec::new();
    }
    let points: Vec<_> = models.iter().map(|model| (model.flash_bytes, model.score)).collect();
    let mut plot = curve("flash bytes", score, &points);
    let mut table = vec![["model", "bytes", "instructions", score].map(String::from).to_vec()];
    for TradeOff { model, flash_bytes, instructions, score, chosen } in models {
        if *chosen {
            let dot = Shape::dot(plot.at((*flash_bytes as f64, *score)), 6.0);
            plot.drawing.add(dot.colour(&colour(1)).hint(model));
        }
        let name = format!("{model}{}", if *chosen { " (this model)" } else { "" });
        table.push(vec![
            name,
            flash_bytes.to_string(),
            instructions.to_string(),
            four_decimals(*score),
        ]);
    }
    let caption = "The best cross-validated score that the search found at each size.";
    let legend = vec![(colour(1), "this model".to_owned())];
    let instructions =
        "Instructions are the most that a prediction takes on a Cortex-M0.".to_owned();
    vec![
        Card { legend, ..Card::new("Score against flash", caption, plot.drawing) },
        Card {
            title: "Models that the search found",
            caption: instructions,
            table,
            ..Card::default()
        },
    ]
}
