//! Charts of named values, which have no axes.

use super::drawing::{Drawing, Shape, colour, rounded};
use super::plot::WIDTH;

/// The most characters of a name above a column, and of one in front of a row. A term with products
/// has a long one.
const NAME: usize = 22;
const LONG_NAME: usize = 90;

/// The width of the longest of `names`, cut to `most` characters.
fn name_room<'a>(names: impl Iterator<Item = &'a str>, most: usize) -> f64 {
    7.5 * names.map(|name| name.chars().count().min(most)).max().unwrap_or(0) as f64 + 12.0
}

/// Indices from the greatest value to the least.
pub(super) fn descending(values: &[f64]) -> Vec<usize> {
    let mut order = Vec::from_iter(0..values.len());
    order.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
    order
}

/// A horizontal bar for each name.
pub(super) fn bars(items: &[(&str, f64)]) -> Drawing {
    const ROW: f64 = 20.0;
    let left = name_room(items.iter().map(|item| item.0), LONG_NAME).max(190.0);
    let width = left + WIDTH - 190.0;
    let right = width - 76.0;
    let values = || items.iter().map(|item| item.1);
    let (low, high) = (values().fold(0.0, f64::min), values().fold(f64::MIN_POSITIVE, f64::max));
    let x = |value: f64| left + (value - low) / (high - low) * (right - left);
    let mut drawing = Drawing::new(width, ROW * items.len() as f64);
    for (row, &(name, value)) in items.iter().enumerate() {
        let y = ROW * (row as f64 + 0.5);
        let bar = Shape::rect((x(value.min(0.0)), y - 7.0), (x(value) - x(0.0)).abs(), 14.0);
        drawing.add(bar.colour(&colour((value < 0.0).into())));
        drawing.add(Shape::label((left - 8.0, y), "end", name, LONG_NAME));
        drawing.add(Shape::text((width, y), "end", rounded(value)).class("muted"));
    }
    drawing
}

/// A cell of a [`heat_map`].
pub(super) struct Cell {
    pub row: usize,
    pub column: usize,
    /// From 0 to 1.
    pub strength: f64,
    pub colour: usize,
    /// Shown in the cell where it fits, and always as a hint.
    pub text: String,
}

/// A grid of tinted cells with named rows and columns.
pub(super) fn heat_map(
    rows: &[&str],
    columns: &[&str],
    cells: impl Iterator<Item = Cell>,
) -> Drawing {
    // Many columns leave no room for long names.
    let most = if columns.len() <= 11 { LONG_NAME } else { 2 * NAME };
    let (left, slant) =
        (name_room(rows.iter().copied(), most), name_room(columns.iter().copied(), NAME));
    let width = if columns.len() <= 11 {
        ((WIDTH - left.min(180.0)) / columns.len() as f64).min(90.0)
    } else {
        34.0
    };
    let height = (300.0 / rows.len() as f64).clamp(20.0, 60.0);
    let slanted = slant > width + 8.0;
    let (top, right) = if slanted {
        (slant * 0.72 + 12.0, (slant * 0.72 - width / 2.0).max(0.0))
    } else {
        (22.0, 0.0)
    };
    let corner =
        |row: usize, column: usize| (left + width * column as f64, top + height * row as f64);
    let (end_x, end_y) = corner(rows.len(), columns.len());
    let mut drawing = Drawing::new(end_x + right + 1.0, end_y + 1.0);
    for (row, name) in rows.iter().enumerate() {
        let (x, y) = corner(row, 0);
        drawing.add(Shape::rect((x, y), end_x - x, height).class("grid"));
        drawing.add(Shape::label((x - 6.0, y + height / 2.0), "end", name, most));
    }
    for (column, name) in columns.iter().enumerate() {
        let at = (corner(0, column).0 + width / 2.0, top - 11.0);
        let label = Shape::label(at, if slanted { "start" } else { "middle" }, name, NAME);
        drawing.add(if slanted { label.turned(-45, at) } else { label });
    }
    for Cell { row, column, strength, colour: hue, text } in cells {
        let (x, y) = corner(row, column);
        let tint =
            Shape::rect((x, y), width, height).colour(&colour(hue)).opacity(0.1 + 0.9 * strength);
        drawing.add(tint.hint(format_args!("{}, {}: {text}", rows[row], columns[column])));
        if 6.0 * text.len() as f64 <= width {
            let class = if strength > 0.6 { "small reversed" } else { "small" };
            drawing
                .add(Shape::text((x + width / 2.0, y + height / 2.0), "middle", text).class(class));
        }
    }
    drawing
}
