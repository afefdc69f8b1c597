//! Drawings with two axes.

use super::drawing::{Drawing, Point, Shape, colour, rounded};
use crate::text::significant;

/// The width of a drawing that shares its row with another.
pub(super) const WIDTH: f64 = 540.0;
const HEIGHT: f64 = 360.0;
const LEFT: f64 = 72.0;
const RIGHT: f64 = WIDTH - 24.0;
const TOP: f64 = 10.0;
const BOTTOM: f64 = HEIGHT - 46.0;

/// A range of values and its name.
#[derive(Clone)]
pub(super) struct Axis {
    pub name: String,
    low: f64,
    high: f64,
    logarithmic: bool,
    whole: bool,
}

impl Axis {
    pub fn between(name: &str, low: f64, high: f64) -> Self {
        Self { name: name.to_owned(), low, high, logarithmic: false, whole: false }
    }

    /// Covers the finite `values`, with a margin.
    pub fn around(name: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let finite = values.into_iter().filter(|value| value.is_finite());
        let ends = finite.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (low, high) = ends.unwrap_or((0.0, 1.0));
        let margin = if high > low { (high - low) / 25.0 } else { (low.abs() / 10.0).max(0.01) };
        Self::between(name, low - margin, high + margin)
    }

    /// Covers counts, on a logarithmic scale if they span a wide range.
    pub fn counting(name: &str, values: impl Iterator<Item = u64> + Clone) -> Self {
        let (low, high) = (values.clone().min().unwrap_or(1), values.clone().max().unwrap_or(1));
        if high <= 40 * low.max(1) && (low < 100 || high < 4 * low) {
            return Self { whole: true, ..Self::around(name, values.map(|value| value as f64)) };
        }
        let logarithms = values.map(|value| (value.max(1) as f64).log10());
        Self { logarithmic: true, ..Self::around(name, logarithms) }
    }

    /// The value at a share of the way along a linear axis.
    pub fn value_at(&self, share: f64) -> f64 {
        self.low + share * (self.high - self.low)
    }

    /// How far along the axis a value lies, from 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        let value = if self.logarithmic { value.max(1.0).log10() } else { value };
        ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0)
    }

    /// Round values, at most about eight.
    pub fn ticks(&self) -> Vec<f64> {
        let span = self.high - self.low;
        if self.logarithmic {
            let factors: &[f64] = if span < 2.5 { &[1.0, 2.0, 5.0] } else { &[1.0] };
            let values =
                (0..20).flat_map(|power| factors.iter().map(move |f| f * 10f64.powi(power)));
            return values
                .filter(|value| (self.low..=self.high).contains(&value.log10()))
                .collect();
        }
        let power = 10f64.powf((span / 6.5).log10().floor());
        let steps = [1.0, 2.0, 5.0].map(|factor| factor * power);
        let step = steps.into_iter().find(|step| span / step <= 6.5).unwrap_or(10.0 * power);
        let step = if self.whole { step.max(1.0) } else { step };
        let first = (self.low / step).ceil();
        let values = (0..8).map(|index| (first + f64::from(index)) * step + 0.0);
        values.filter(|&value| value <= self.high + step * 1e-9).collect()
    }
}

/// A drawing with two axes.
pub(super) struct Plot {
    pub x: Axis,
    pub y: Axis,
    pub drawing: Drawing,
}

impl Plot {
    pub fn new(x: Axis, y: Axis) -> Self {
        let mut plot = Self { x, y, drawing: Drawing::new(WIDTH, HEIGHT) };
        let Self { x, y, drawing } = &mut plot;
        for tick in x.ticks() {
            let (at, _) = Self::frame(x.share(tick), 0.0);
            drawing.add(Shape::line([(at, TOP), (at, BOTTOM)]).class("grid"));
            drawing.add(
                Shape::text((at, BOTTOM + 12.0), "middle", significant(tick, 7)).class("muted"),
            );
        }
        for tick in y.ticks() {
            let (_, at) = Self::frame(0.0, y.share(tick));
            drawing.add(Shape::line([(LEFT, at), (RIGHT, at)]).class("grid"));
            drawing.add(Shape::text((LEFT - 6.0, at), "end", significant(tick, 7)).class("muted"));
        }
        drawing.add(Shape::rect((LEFT, TOP), RIGHT - LEFT, BOTTOM - TOP).class("grid"));
        drawing.add(Shape::label(((LEFT + RIGHT) / 2.0, HEIGHT - 12.0), "middle", &x.name, 60));
        let side = (9.0, (TOP + BOTTOM) / 2.0);
        drawing.add(Shape::label(side, "middle", &y.name, 44).turned(-90, side));
        plot
    }

    /// The position at shares of the way along the axes.
    pub fn frame(x: f64, y: f64) -> Point {
        (LEFT + x * (RIGHT - LEFT), BOTTOM - y * (BOTTOM - TOP))
    }

    /// The position of a pair of values; outside the axes, the nearest one on their edge.
    pub fn at(&self, (x, y): Point) -> Point {
        Self::frame(self.x.share(x), self.y.share(y))
    }

    pub fn line(
        &mut self,
        values: impl IntoIterator<Item = Point>,
        style: impl Fn(Shape) -> Shape,
    ) {
        let finite = values.into_iter().filter(|(x, y)| x.is_finite() && y.is_finite());
        let points: Vec<_> = finite.map(|point| self.at(point)).collect();
        if !points.is_empty() {
            self.drawing.add(style(Shape::line(points)));
        }
    }

    /// The dashed line from one corner to the other.
    pub fn diagonal(&mut self) {
        self.drawing
            .add(Shape::line([Self::frame(0.0, 0.0), Self::frame(1.0, 1.0)]).class("guide"));
    }
}

/// A quantity against a count.
pub(super) fn curve(x: &str, y: &str, points: &[(u64, f64)]) -> Plot {
    let x = Axis::counting(x, points.iter().map(|point| point.0));
    // A logarithmic axis has no place for 0.
    let points = &points[usize::from(x.logarithmic && points.len() > 1 && points[0].0 == 0)..];
    let mut plot = Plot::new(x, Axis::around(y, points.iter().map(|point| point.1)));
    let values = || points.iter().map(|&(x, y)| (x as f64, y)).filter(|(_, y)| y.is_finite());
    plot.line(values(), |line| line.class("line").colour(&colour(0)));
    for point in values().take(if points.len() <= 40 { 40 } else { 0 }) {
        let hint = format!("{}: {}", point.0, rounded(point.1));
        plot.drawing.add(Shape::dot(plot.at(point), 3.0).colour(&colour(0)).hint(hint));
    }
    plot
}
