//! Example windows of each class, and their spectra.

use arbusto_model::about::About;
use arbusto_model::window::Window;

use super::drawing::{Drawing, Point, Shape, colour, shortened};
use super::page::Card;
use super::plot::Axis;
use super::spectrum;
use crate::stage::window::sample_rate;
use crate::text::significant;
use crate::window::{Example, Examples};

const WIDTH: f64 = 1140.0;
/// The height of a class's row: its name, its plots and the numbers below them.
const ROW: f64 = 116.0;
const PLOT_HEIGHT: f64 = 76.0;
/// The room for the titles of the columns, and for the numbers to the left of a plot.
const TITLES: f64 = 14.0;
const NUMBERS: f64 = 58.0;
/// The most plots of samples in a row, and the most windows that they show.
const PLOTS: usize = 6;
const WINDOWS: usize = 3;
/// A line of samples has at most about twice this many points, which keeps the page small.
const STEPS: usize = 100;
/// Spectra are drawn down to this far below their highest value.
const DECIBELS: f64 = 80.0;

/// The lines of one plot, each with the place of its axis among those that are drawn.
type Lines = Vec<(usize, Vec<Point>)>;

/// One plot for each class, on the same scales.
struct Column {
    title: String,
    x: Axis,
    y: Axis,
    plots: Vec<Lines>,
}

/// A row of plots for each class that has windows. `classes` are their labels.
pub(super) fn card(
    window: &Window<'_>,
    about: &About,
    classes: &[String],
    examples: &Examples,
) -> Card {
    let names = Vec::from_iter(examples.axes.iter().map(|&axis| &*about.columns[axis].name));
    let kept = Vec::from_iter(examples.classes.values().map(|(_, kept)| &kept[..]));
    let (hertz, length) = (sample_rate(window), f64::from(window.length));
    let (period, time) = match hertz {
        Some(hertz) if length < 2.0 * hertz => (1000.0 / hertz, "ms"),
        Some(hertz) => (1.0 / hertz, "s"),
        None => (1.0, "samples"),
    };
    let time = Axis::between(time, 0.0, (length - 1.0) * period);
    let mut columns = Vec::new();
    let shown = (PLOTS / names.len()).min(WINDOWS);
    for index in 0..shown {
        for (axis, name) in names.iter().enumerate() {
            let trace = |example: &Example| (axis, outline(&example[axis], period));
            let values = kept.iter().flat_map(|kept| kept.iter().take(shown));
            let y = Axis::around("", values.flat_map(|it| &it[axis]).map(|&it| f64::from(it)));
            let plots = kept.iter().map(|kept| Vec::from_iter(kept.get(index).map(trace)));
            let title = format!("{}, window {}", shortened(name, 10), index + 1);
            columns.push(Column { title, x: time.clone(), y, plots: plots.collect() });
        }
    }
    columns.push(spectra(&kept, names.len(), hertz));

    let label = |&class: &u32| classes.get(class as usize).unwrap_or(&about.label).as_str();
    let drawing = draw(&Vec::from_iter(examples.classes.keys().map(label)), &columns);
    let mut caption =
        "Windows drawn at random, in the units of the samples. A spectrum is the mean \
        of up to eight windows, and a sine with an amplitude of one unit has 0 dB."
            .to_owned();
    if names.len() < window.axes.into() {
        caption += &format!(" {} of the {} axes are shown.", names.len(), window.axes);
    }
    let legend = names.iter().enumerate().map(|(axis, name)| (colour(axis), shortened(name, 40)));
    Card { legend: legend.collect(), ..Card::new("Example windows", caption, drawing) }
}

/// The points of a line through `values`. Of many neighbours it keeps the least and the greatest.
fn outline(values: &[f32], period: f64) -> Vec<Point> {
    let points = (0..).zip(values).map(|(at, &value)| (f64::from(at) * period, f64::from(value)));
    let points = Vec::from_iter(points.filter(|point| !point.1.is_nan()));
    let extremes = |run: &[Point]| {
        let by_value = |a: &&Point, b: &&Point| a.1.total_cmp(&b.1);
        let ends = [run.iter().min_by(by_value), run.iter().max_by(by_value)];
        let mut ends = Vec::from_iter(ends.into_iter().flatten().copied());
        ends.sort_by(|a, b| a.0.total_cmp(&b.0));
        ends
    };
    points.chunks(values.len().div_ceil(STEPS)).flat_map(extremes).collect()
}

fn spectra(kept: &[&[Example]], axes: usize, hertz: Option<f64>) -> Column {
    let (rate, unit) = hertz.map_or((1.0, "of the rate"), |hertz| (hertz, "Hz"));
    let line = |kept: &[Example], axis: usize| {
        let power = spectrum::power(kept.iter().map(|example| &example[axis][..]));
        let points = power.into_iter().map(|(cycles, power)| (cycles * rate, 10.0 * power.log10()));
        (axis, points.collect())
    };
    let plots: Vec<Lines> =
        kept.iter().map(|kept| (0..axes).map(|axis| line(kept, axis)).collect()).collect();
    let levels = || plots.iter().flatten().flat_map(|line| &line.1).map(|point| point.1);
    let floor = levels().fold(f64::NEG_INFINITY, f64::max) - DECIBELS;
    let y = Axis::around("", levels().map(|level| level.max(floor)));
    Column { title: "spectrum, dB".to_owned(), x: Axis::between(unit, 0.0, rate / 2.0), y, plots }
}

fn draw(labels: &[&str], columns: &[Column]) -> Drawing {
    let mut drawing = Drawing::new(WIDTH, TITLES + ROW * labels.len() as f64);
    let step = (WIDTH - 2.0) / columns.len() as f64;
    for (row, label) in labels.iter().enumerate() {
        let top = TITLES + ROW * row as f64;
        drawing.add(Shape::label((0.0, top + 9.0), "start", label, 90));
        for (place, column) in columns.iter().enumerate() {
            let corner = (step * place as f64 + NUMBERS, top + 20.0);
            column.draw(row, corner, step - NUMBERS, &mut drawing);
        }
    }
    for (place, column) in columns.iter().enumerate() {
        let middle = step * place as f64 + NUMBERS.midpoint(step);
        drawing.add(Shape::text((middle, 7.0), "middle", &column.title).class("muted small"));
    }
    drawing
}

impl Column {
    fn draw(&self, row: usize, (left, top): Point, width: f64, drawing: &mut Drawing) {
        let (Self { x, y, plots, .. }, bottom) = (self, top + PLOT_HEIGHT);
        let at = |&(across, up): &Point| {
            (left + width * x.share(across), bottom - PLOT_HEIGHT * y.share(up))
        };
        drawing.add(Shape::rect((left, top), width, PLOT_HEIGHT).class("grid"));
        let mut number = |at: Point, anchor: &str, text: String| {
            drawing.add(Shape::text(at, anchor, text).class("muted small"));
        };
        let ticks = y.ticks();
        for &tick in ticks.first().into_iter().chain(ticks.last()) {
            number((left - 4.0, at(&(0.0, tick)).1), "end", significant(tick, 7));
        }
        number((left, bottom + 8.0), "start", "0".to_owned());
        let end = format!("{} {}", significant(x.value_at(1.0), 4), x.name);
        number((left + width, bottom + 8.0), "end", end);
        for (axis, points) in plots[row].iter().filter(|line| !line.1.is_empty()) {
            drawing.add(Shape::line(points.iter().map(at)).class("trace").colour(&colour(*axis)));
        }
    }
}
