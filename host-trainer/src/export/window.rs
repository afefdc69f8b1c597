//! What the templates are told about a model's window.

use std::collections::BTreeMap;

use arbusto_model::window::{Pass, ROOTS, Window};
use serde::Serialize;

use super::Language;
use super::outline::{reserved_words, table_text};

/// A window's constants and tables, ready to stand in source code.
#[derive(Serialize)]
pub(super) struct WindowOutline {
    input: &'static str,
    length: u16,
    /// The exponent, if the length is a power of two.
    power_of_two: Option<u32>,
    hop: u16,
    millihertz: u32,
    bands: u8,
    passes: u8,
    rings: usize,
    kept: usize,
    steps: usize,
    scaled: bool,
    /// The words that mean "missing", as C numbers.
    reserved: Vec<String>,
    /// The code of each pass that is made, under its name.
    makes: BTreeMap<&'static str, u8>,
    tables: BTreeMap<&'static str, String>,
}

impl WindowOutline {
    pub(super) fn new(window: &Window<'_>, language: Language) -> Self {
        let Window { length, hop, millihertz, bands, passes, .. } = *window;
        let named = [
            ("magnitude", Pass::Magnitude),
            ("level", Pass::Level),
            ("spread", Pass::Spread),
            ("correlation", Pass::Correlation),
            ("band", Pass::Band),
        ];
        let made = named.into_iter().filter(|&(_, pass)| window.makes(pass));
        let tables = [
            ("scales", window.scales),
            ("missing", window.missing),
            ("triples", window.triples),
            ("kept", window.kept),
            ("steps", window.steps),
            ("roots", &ROOTS.map(u16::to_le_bytes).concat()),
        ];
        Self {
            input: window.input.name(),
            length,
            power_of_two: length.is_power_of_two().then(|| length.ilog2()),
            hop,
            millihertz,
            bands,
            passes,
            rings: window.rings(),
            kept: window.kept.len(),
            steps: window.program().count(),
            scaled: !window.scales.is_empty(),
            reserved: reserved_words(window.missing),
            makes: made.map(|(name, pass)| (name, pass as u8)).collect(),
            tables: tables.map(|(name, bytes)| (name, table_text(bytes, language))).into(),
        }
    }
}
