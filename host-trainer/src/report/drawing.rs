//! SVG elements, and the colours and short texts that they are given.

use std::fmt::Display;

use serde::Serialize;

/// An SVG image.
#[derive(Serialize)]
pub(super) struct Drawing {
    pub width: u32,
    pub height: u32,
    pub shapes: Vec<Shape>,
}

impl Drawing {
    pub fn new(width: f64, height: f64) -> Self {
        Self { width: width.ceil() as u32, height: height.ceil() as u32, shapes: Vec::new() }
    }

    pub fn add(&mut self, shape: Shape) {
        self.shapes.push(shape);
    }
}

/// An SVG element.
#[derive(Serialize)]
pub(super) struct Shape {
    tag: &'static str,
    attributes: Vec<(&'static str, String)>,
    text: String,
    hint: String,
}

/// A position in a drawing.
pub(super) type Point = (f64, f64);

impl Shape {
    fn new(tag: &'static str, lengths: &[(&'static str, f64)]) -> Self {
        let attributes = lengths.iter().map(|&(name, length)| (name, format!("{length:.1}")));
        Self { tag, attributes: attributes.collect(), text: String::new(), hint: String::new() }
    }

    fn with(mut self, name: &'static str, value: impl Display) -> Self {
        self.attributes.push((name, value.to_string()));
        self
    }

    pub fn path(data: String) -> Self {
        Self::new("path", &[]).with("d", data)
    }

    pub fn line(points: impl IntoIterator<Item = Point>) -> Self {
        let mut points: Vec<_> =
            points.into_iter().map(|(x, y)| format!("{x:.0} {y:.0}")).collect();
        points.dedup();
        Self::path(format!("M{}", points.join("L")))
    }

    pub fn rect((x, y): Point, width: f64, height: f64) -> Self {
        Self::new("rect", &[("x", x), ("y", y), ("width", width), ("height", height)])
    }

    pub fn dot((x, y): Point, radius: f64) -> Self {
        Self::new("circle", &[("cx", x), ("cy", y), ("r", radius)]).class("dot")
    }

    /// Text that is centred vertically; `anchor` is `start`, `middle` or `end`.
    pub fn text((x, y): Point, anchor: &str, text: impl Display) -> Self {
        let shape = Self::new("text", &[("x", x), ("y", y + 4.0)]).with("text-anchor", anchor);
        Self { text: text.to_string(), ..shape }
    }

    /// Text of at most `length` characters, with the whole of it as a hint.
    pub fn label(at: Point, anchor: &str, text: &str, length: usize) -> Self {
        let short = shortened(text, length);
        let hint = if short == text { "" } else { text };
        Self::text(at, anchor, short).hint(hint)
    }

    pub fn turned(self, degrees: i32, (x, y): Point) -> Self {
        self.with("transform", format_args!("rotate({degrees} {x:.1} {y:.1})"))
    }

    pub fn class(self, class: &str) -> Self {
        self.with("class", class)
    }

    pub fn colour(self, colour: &str) -> Self {
        self.with("style", format_args!("color:{colour}"))
    }

    pub fn opacity(self, opacity: f64) -> Self {
        self.with("fill-opacity", format_args!("{opacity:.2}"))
    }

    /// What a pointer that rests on it shows.
    pub fn hint(self, hint: impl Display) -> Self {
        Self { hint: hint.to_string(), ..self }
    }
}

/// Cuts out the middle, since names often differ only at their ends.
pub(super) fn shortened(text: &str, length: usize) -> String {
    let characters: Vec<char> = text.chars().collect();
    if characters.len() <= length {
        return text.to_owned();
    }
    let (head, tail) =
        (&characters[..length / 2], &characters[characters.len() - (length - 1) / 2..]);
    head.iter().chain(&['…']).chain(tail).collect()
}

/// The colour of a class. Blue and orange come first, as most people can tell them apart.
pub(super) fn colour(class: usize) -> String {
    const HUES: [usize; 8] = [212, 26, 150, 325, 268, 52, 184, 0];
    let turn = class / HUES.len();
    let (hue, saturation) = (HUES[class % HUES.len()] + 17 * turn, [75, 35, 95][turn % 3]);
    format!("hsl({} {saturation}% var(--light))", hue % 360)
}

/// A number to four significant digits.
pub(super) fn rounded(value: f64) -> String {
    crate::text::significant(value, 4)
}
