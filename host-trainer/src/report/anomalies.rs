//! An anomaly detector's scores over time, and the columns behind its alarms.

use arbusto_model::about::ColumnInfo;
use arbusto_model::{Anomaly, Model};

use super::charts::{bars, descending};
use super::drawing::{Shape, colour};
use super::page::Card;
use super::plot::{Axis, Plot};
use crate::score::Truth;

/// The most spans of rows that are drawn, which is about one for each pixel.
const MOST_SPANS: usize = 512;
/// The most columns that get a bar.
const MOST_BARS: usize = 12;

/// What a detector made of rows in their order, in bounded memory.
pub(super) struct History {
    threshold: i32,
    rows: u64,
    /// The rows in each span. It doubles whenever there are too many spans.
    span_rows: u64,
    /// In each span, the highest score of a normal row and of one that is labelled otherwise.
    highest: Vec<[Option<i32>; 2]>,
    /// For each column, the alarms in which it was furthest from normal.
    alarms: Vec<f64>,
}

impl History {
    /// An empty history, if `model` is an anomaly detector.
    pub fn new(model: &Model<'_>) -> Option<Self> {
        let (threshold, alarms) = (model.anomaly_threshold()?, vec![0.0; model.columns()]);
        Some(Self { threshold, rows: 0, span_rows: 1, highest: Vec::new(), alarms })
    }

    /// Takes the next row.
    pub fn add(&mut self, truth: Truth, Anomaly { score, furthest }: Anomaly) {
        if self.rows == self.span_rows * MOST_SPANS as u64 {
            let join = |[a, b]: &[[Option<i32>; 2]; 2]| [a[0].max(b[0]), a[1].max(b[1])];
            self.highest = self.highest.as_chunks().0.iter().map(join).collect();
            self.span_rows *= 2;
        }
        let span = (self.rows / self.span_rows) as usize;
        self.highest.resize(span + 1, [None; 2]);
        let highest = &mut self.highest[span][usize::from(truth != Truth::Class(0))];
        *highest = Some(score).max(*highest);
        self.alarms[usize::from(furthest)] += f64::from(score > self.threshold);
        self.rows += 1;
    }

    /// The cards for rows that are called `noun`, in the plural, and have these `features`.
    pub fn cards(&self, noun: &str, features: &[ColumnInfo]) -> Vec<Card> {
        [self.scores(noun)].into_iter().chain(self.causes(features)).collect()
    }

    fn scores(&self, noun: &str) -> Card {
        let scores = self.highest.iter().flatten().flatten().chain([&self.threshold]);
        let y = Axis::counting("score", scores.map(|&score| score.max(0) as u64));
        let mut plot = Plot::new(Axis::around(noun, [1.0, self.rows as f64]), y);
        let mut legend = Vec::new();
        for (class, name) in ["labelled normal", "labelled otherwise"].into_iter().enumerate() {
            let spans = (0..).zip(&self.highest).filter_map(|(span, it)| Some((span, it[class]?)));
            legend.extend(spans.clone().next().map(|_| (colour(class), name.to_owned())));
            for (span, score) in spans {
                let at = plot.at(((span * self.span_rows + 1) as f64, score.into()));
                plot.drawing.add(Shape::dot(at, 2.0).colour(&colour(class)).opacity(0.8));
            }
        }
        let line = [0.0, 1.0].map(|end| (plot.x.value_at(end), self.threshold.into()));
        plot.line(line, |line| line.class("guide").hint("threshold"));
        let dots = match self.span_rows {
            1 => format!("The {noun} in their order."),
            rows => format!("The highest score in each {rows} {noun}, in their order."),
        };
        let caption = format!("{dots} The dashed line is the threshold, {}.", self.threshold);
        Card { legend, ..Card::new("Scores over time", caption, plot.drawing) }
    }

    fn causes(&self, features: &[ColumnInfo]) -> Option<Card> {
        let order = descending(&self.alarms).into_iter().filter(|&at| self.alarms[at] > 0.0);
        let items = order.take(MOST_BARS).map(|at| (&*features[at].name, self.alarms[at]));
        let items = Vec::from_iter(items);
        let caption = "The alarms in which each column was furthest from normal.";
        (!items.is_empty()).then(|| Card::new("Causes of alarms", caption, bars(&items)))
    }
}
