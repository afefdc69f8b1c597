//! What the templates are told about a model's window.

use std::collections::BTreeMap;

use arbusto_model::window::{FeatureKind, ROOTS, Window};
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
    kinds: u32,
    rings: usize,
    kept: usize,
    records: usize,
    scaled: bool,
    /// The words that mean "missing", as C numbers.
    reserved: Vec<String>,
    /// The number of each kind of feature that is used, under its name.
    uses: BTreeMap<&'static str, u8>,
    tables: BTreeMap<&'static str, String>,
}

impl WindowOutline {
    pub(super) fn new(window: &Window<'_>, language: Language) -> Self {
        let Window { length, hop, millihertz, bands, kinds, .. } = *window;
        let kinds_used =
            window.feature_records().map(|record| (kind_name(record.kind), record.kind as u8));
        let tables = [
            ("scales", window.scales),
            ("missing", window.missing),
            ("triples", window.triples),
            ("kept", window.kept),
            ("records", window.records),
            ("roots", &ROOTS.map(u16::to_le_bytes).concat()),
        ];
        Self {
            input: window.input.name(),
            length,
            power_of_two: length.is_power_of_two().then(|| length.ilog2()),
            hop,
            millihertz,
            bands,
            kinds,
            rings: window.rings(),
            kept: window.kept.len(),
            records: window.feature_records().count(),
            scaled: !window.scales.is_empty(),
            reserved: reserved_words(window.missing),
            uses: kinds_used.collect(),
            tables: tables.map(|(name, bytes)| (name, table_text(bytes, language))).into(),
        }
    }
}

/// The name of a kind in `window.h`, which fails to render if it has no call for that name.
fn kind_name(kind: FeatureKind) -> &'static str {
    match kind {
        FeatureKind::Magnitude => "magnitude",
        FeatureKind::Level => "level",
        FeatureKind::Spread => "spread",
        FeatureKind::Correlation => "correlation",
        FeatureKind::Band => "band",
    }
}
