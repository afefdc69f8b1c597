//! What a page is made of. All text reaches the HTML through the template, which escapes it.

use minijinja::{Environment, context, value::Serde};
use serde::Serialize;

use super::drawing::Drawing;

/// A whole report.
#[derive(Serialize)]
pub(super) struct Page {
    pub title: String,
    pub summary: String,
    /// The headline numbers and their names.
    pub figures: Vec<(&'static str, String)>,
    pub sections: Vec<(&'static str, Vec<Card>)>,
}

impl Page {
    pub fn render(&self) -> String {
        // The name's extension turns HTML escaping on.
        Environment::new()
            .render_named_str("page.html", include_str!("page.html"), context!(page => Serde(self)))
            .expect("the template suits every page")
    }
}

/// A drawing or a table, with its explanation.
#[derive(Default, Serialize)]
pub(super) struct Card {
    pub title: &'static str,
    pub caption: String,
    pub drawing: Option<Drawing>,
    /// Colours and their meanings.
    pub legend: Vec<(String, String)>,
    /// Rows of cells; the first is the header.
    pub table: Vec<Vec<String>>,
}

impl Card {
    pub fn new(title: &'static str, caption: impl Into<String>, drawing: Drawing) -> Self {
        Self { title, caption: caption.into(), drawing: Some(drawing), ..Self::default() }
    }
}
