//! What the templates are told about a model.

use std::collections::BTreeMap;
use std::fmt::Write;

use arbusto_model::schema::{EncodedHead, EncodedOutput, Keys, Number, Parts, Probability, Scorer};
use serde::Serialize;

use super::names::{Constants, literal};
use super::window::WindowOutline;
use super::{ExportOptions, Language, Optimize};
use crate::ModelFile;

/// A model's constants and names. Every text in it is ready to stand in source code.
#[derive(Default, Serialize)]
pub(super) struct Outline {
    optimize: Optimize,
    /// The functions of a speed export; empty for a size export.
    code: String,
    /// C's name for each of Rust's input types.
    types: BTreeMap<&'static str, &'static str>,
    input: &'static str,
    columns: Vec<Name>,
    classes: Vec<Name>,
    /// The words that mean "missing", as C numbers and as the inside of a Rust byte string.
    reserved: Vec<String>,
    missing: String,
    /// Whether any scorer has a key stage.
    keyed: bool,
    /// The scorer of the answer, and that of the probabilities if it is another.
    scorers: Vec<ScorerOutline>,
    /// The last of them, without its tables.
    reported: ScorerOutline,
    probability: Option<Probability>,
    cut: u32,
    min_confidence: Option<String>,
    window: Option<WindowOutline>,
    /// The columns of a sample, if there is a window.
    axes: Vec<Name>,
}

#[derive(Serialize)]
struct Name {
    constant: String,
    literal: String,
    categories: Vec<Name>,
}

#[derive(Default, Serialize)]
struct ScorerOutline {
    /// What the names of its tables and functions start with.
    prefix: &'static str,
    tables: Vec<Table>,
    keys: &'static str,
    limit: i16,
    /// The type of the terms, their number, and how many of them are products.
    term: &'static str,
    terms: usize,
    products: usize,
    combine: &'static str,
    forest: Option<ForestOutline>,
    quorum: u16,
    enough: usize,
    bits: u8,
    width: u16,
    weight_bytes: usize,
    float: bool,
    outputs: u16,
    divisor: Divisor,
}

#[derive(Serialize)]
struct ForestOutline {
    link: usize,
    threshold: usize,
    leaves: u32,
    trees: usize,
}

#[derive(Default, Serialize)]
struct Divisor {
    text: String,
    one: bool,
}

#[derive(Serialize)]
struct Table {
    name: &'static str,
    bytes: usize,
    text: String,
}

/// A scorer's tables and their names.
pub(crate) fn tables<'a>(scorer: &Scorer<'a>) -> Vec<(&'static str, &'a [u8])> {
    let mut tables = match scorer.keys {
        Keys::InPlace => vec![],
        Keys::Narrow { table, .. } | Keys::Exact { table } | Keys::Scaled { table } => {
            vec![("keys", table)]
        }
    };
    if let Some(forest) = scorer.head.forest() {
        tables.extend([("sizes", forest.sizes), ("nodes", forest.nodes)]);
    }
    match scorer.head {
        EncodedHead::Vote { .. } => {}
        EncodedHead::WeightedVote { bias, .. } => tables.push(("bias", bias)),
        EncodedHead::Sum { values, bias, .. } => {
            tables.extend([("values", values), ("bias", bias)])
        }
        EncodedHead::Dot { products, weights, bias, .. } => {
            tables.extend((!products.is_empty()).then_some(("products", products)));
            tables.extend([("weights", weights), ("bias", bias)]);
        }
    }
    tables
}

/// The inside of a C array or of a Rust byte string.
pub(super) fn table_text(bytes: &[u8], language: Language) -> String {
    let (start, end, between) = match language {
        // C has no empty arrays.
        Language::C if bytes.is_empty() => return "    0".to_owned(),
        Language::C => ("0x", ",", "\n"),
        Language::Rust => ("\\x", "", "\\\n"),
    };
    let line = |bytes: &[u8]| {
        bytes.iter().fold("    ".to_owned(), |mut line, byte| {
            let _ = write!(line, "{start}{byte:02x}{end}");
            line
        })
    };
    bytes.chunks(16).map(line).collect::<Vec<_>>().join(between)
}

/// The words of a table of values that mean "missing", as C numbers.
pub(super) fn reserved_words(table: &[u8]) -> Vec<String> {
    table.as_chunks().0.iter().map(|&word| format!("{:#x}u", u32::from_le_bytes(word))).collect()
}

impl Outline {
    pub(super) fn new(file: &ModelFile, options: &ExportOptions, code: String) -> Self {
        let (model, about, features) = (file.model(), file.about(), file.features());
        let (parts, language) = (model.parts(), options.language);
        let mut constants = Constants::new();
        let mut names = |prefix: &str, texts: &mut dyn Iterator<Item = &String>| -> Vec<Name> {
            let name = |(index, text): (usize, &String)| Name {
                constant: constants.name(prefix, text, index),
                literal: literal(text, language),
                categories: Vec::new(),
            };
            texts.enumerate().map(name).collect()
        };
        let mut columns = names("COLUMN", &mut features.iter().map(|column| &column.name));
        for (name, column) in columns.iter_mut().zip(&features) {
            let prefix = name.constant.replacen("COLUMN", "CATEGORY", 1);
            name.categories = names(&prefix, &mut column.categories.iter());
        }
        let scorers = [Some(&parts.scorer), parts.frequencies.as_ref()].into_iter().flatten();
        let scorers = scorers.zip(["", "shares_"]).map(|(scorer, prefix)| {
            let mut outline = ScorerOutline { prefix, ..ScorerOutline::new(parts, scorer) };
            if code.is_empty() {
                let table = |(name, bytes): (_, &[u8])| Table {
                    name,
                    bytes: bytes.len(),
                    text: table_text(bytes, language),
                };
                outline.tables = tables(scorer).into_iter().map(table).collect();
            }
            outline
        });
        let scorers: Vec<_> = scorers.collect();
        let mut outline = Self {
            optimize: options.optimize,
            code,
            types: [("u8", "uint8_t"), ("i16", "int16_t"), ("f32", "float")].into(),
            input: parts.input.name(),
            columns,
            window: model.window().map(|window| WindowOutline::new(window, language)),
            axes: names(
                "AXIS",
                &mut about
                    .columns
                    .iter()
                    .map(|axis| &axis.name)
                    .filter(|_| model.window().is_some()),
            ),
            classes: names("CLASS", &mut about.classes.iter()),
            reserved: reserved_words(parts.missing),
            missing: table_text(parts.missing, Language::Rust).trim_start().to_owned(),
            keyed: scorers.iter().any(|scorer| scorer.keys != "InPlace"),
            scorers,
            reported: ScorerOutline::new(
                parts,
                parts.frequencies.as_ref().unwrap_or(&parts.scorer),
            ),
            ..Self::default()
        };
        if let EncodedOutput::Class { probability, cut, min_confidence, .. } = parts.output {
            outline.probability = Some(probability);
            outline.cut = cut as u32;
            outline.min_confidence = (min_confidence > 0.0).then(|| format!("{min_confidence:?}"));
        }
        outline
    }
}

impl ScorerOutline {
    fn new(parts: &Parts<'_>, scorer: &Scorer<'_>) -> Self {
        let Scorer { keys, head, outputs, divisor } = *scorer;
        let mut outline = Self {
            term: keys.key_type(parts.input).name(),
            terms: keys.count(parts.columns) + head.products(),
            products: head.products(),
            forest: head.forest().map(|forest| ForestOutline {
                link: forest.link.bytes(),
                threshold: forest.threshold.bytes(),
                leaves: forest.leaves,
                trees: forest.trees(),
            }),
            float: head.number() == Number::Float,
            outputs,
            divisor: Divisor { text: format!("{divisor:?}"), one: divisor == 1.0 },
            ..Self::default()
        };
        (outline.keys, outline.limit) = match keys {
            Keys::InPlace => ("InPlace", 0),
            Keys::Narrow { limit, .. } => ("Narrow", limit),
            Keys::Exact { .. } => ("Exact", 0),
            Keys::Scaled { .. } => ("Scaled", 0),
        };
        match head {
            EncodedHead::Vote { forest, quorum } => {
                (outline.combine, outline.quorum) = ("Vote", quorum);
                outline.enough = forest.decisive_votes(quorum);
            }
            EncodedHead::WeightedVote { bits, .. } => {
                (outline.combine, outline.bits) = ("WeightedVote", bits);
            }
            EncodedHead::Sum { width, .. } => (outline.combine, outline.width) = ("Sum", width),
            EncodedHead::Dot { weight, .. } => {
                (outline.combine, outline.weight_bytes) = ("Dot", weight.bytes());
            }
        }
        outline
    }
}
