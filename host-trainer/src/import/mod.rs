//! Models from scikit-learn, XGBoost, LightGBM and CatBoost, by way of ONNX-ML.
//!
//! The importer follows the graph with symbolic values in place of tensors, which leaves one tree
//! ensemble or linear model over the raw columns. Where the ONNX specification is vague, it does
//! what onnxruntime does.

mod ensemble;
mod feature;
mod graph;
mod head;
mod linear;
mod models;
mod onnx;
mod postprocessing;
mod preprocessing;
mod refusal;
mod size_limit;
#[cfg(test)]
mod tests;
mod unsupported;
mod value;

use std::collections::HashSet;
use std::io::Read;
use std::path::Path;

use arbusto_model::about::{About, ColumnInfo};
use arbusto_model::spec::{Head, Output, Spec, Test};
use arbusto_model::{Goal, InputType, Probability};
use prost::Message;

use crate::{Error, ModelFile, Progress, Result};
use ensemble::Ensemble;
use graph::ImportedModel;
use refusal::refuse;
use size_limit::SizeLimit;
use value::{Form, Scorer};

/// The most that a protocol buffer can hold.
const MAX_FILE_BYTES: u64 = i32::MAX as u64;

/// What an ONNX file does not say.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(next_help_heading = "Columns and classes"))]
#[non_exhaustive]
pub struct ImportOptions {
    /// The type of the values that the device is given: f32, i16 or u8
    #[cfg_attr(feature = "cli", arg(long, value_name = "TYPE", default_value = "f32"))]
    #[cfg_attr(feature = "cli", arg(value_parser = crate::table::parse_input))]
    pub input: InputType,
    /// Names for the columns, in the model's order [default: match a file's columns by position]
    #[cfg_attr(feature = "cli", arg(long, value_name = "A,B", value_delimiter = ','))]
    pub features: Vec<String>,
    /// Labels for the classes, in the model's order [default: the model's own]
    #[cfg_attr(feature = "cli", arg(long, value_name = "X,Y", value_delimiter = ','))]
    #[cfg_attr(feature = "cli", arg(allow_hyphen_values = true))]
    pub classes: Vec<String>,
    /// A number that stands for a missing value, which the source model sees as NaN (repeatable)
    #[cfg_attr(feature = "cli", arg(long, value_name = "VALUE", allow_negative_numbers = true))]
    pub missing: Vec<f32>,
}

impl ImportOptions {
    /// Whether the device can be given a missing value.
    fn can_miss(&self) -> bool {
        self.input == InputType::F32 || !self.missing.is_empty()
    }
}

/// Imports the ONNX file at `path`. Wherever the result may surprise, `progress` gets a note.
pub fn import(path: &Path, options: &ImportOptions, progress: &dyn Progress) -> Result<ModelFile> {
    let read = || {
        let (file, mut bytes) = (std::fs::File::open(path)?, Vec::new());
        if file.metadata()?.len() > MAX_FILE_BYTES {
            return Err(std::io::Error::other("an ONNX file cannot be larger than 2 GiB"));
        }
        file.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    let bytes = read().map_err(Error::io(path))?;
    import_bytes(bytes, options, progress).map_err(|error| match error {
        Error::Import(message) => Error::Import(format!("{}: {message}", path.display())),
        other => other,
    })
}

/// [`import`] for a file in memory. Time and memory are in proportion to its length.
pub fn import_bytes(
    bytes: Vec<u8>,
    options: &ImportOptions,
    progress: &dyn Progress,
) -> Result<ModelFile> {
    if let Some(value) = options.missing.iter().find(|&&value| !options.input.holds(value)) {
        let input = options.input.name();
        return Err(Error::Options(format!("--missing {value} does not fit --input {input}")));
    }
    let mut limit = SizeLimit::for_file(bytes.len());
    let (source, producer) = match onnx::Model::decode(prost::bytes::Bytes::from(bytes)) {
        Ok(onnx::Model { graph: Some(graph), producer }) => {
            (graph::follow(&graph, &mut limit)?, producer)
        }
        _ => refuse!(
            "not an ONNX model, or cut short; convert the model with skl2onnx (scikit-learn) or \
             onnxmltools (XGBoost, LightGBM), and save the result's SerializeToString()"
        ),
    };
    let mut notes = Vec::new();
    let (output, classes) = output(&source, &mut notes)?;
    if classes == ["0", "1"] && options.classes.is_empty() {
        notes.push("ONNX writes False and True as 0 and 1; if those were the labels, give --classes False,True");
    }
    let by_position = options.features.is_empty() && source.names.is_none();
    let numbered = || (1..=source.columns).map(|number| format!("x{number}")).collect();
    let names = source.names.clone().unwrap_or_else(numbered);
    let names = rename(names, &options.features, "--features", "columns")?;
    let missing: Vec<f32> = options.missing.iter().copied().filter(|it| !it.is_nan()).collect();
    let mut about = About {
        label: "label".to_owned(),
        columns: names.into_iter().map(|name| ColumnInfo { name, categories: vec![] }).collect(),
        by_position,
        classes: rename(classes, &options.classes, "--classes", "classes")?,
        missing: missing.iter().map(f32::to_string).collect(),
        ..About::default()
    };
    let head = match &*source.scorer {
        Scorer::Trees(ensemble) => {
            // Of the models that come through skl2onnx, only histogram boosting has directions.
            let boosting_library =
                ["OnnxMLTools", "CatBoost"].contains(&&*producer) || ensemble.has_directions;
            about.learner = tree_learner(ensemble, output, boosting_library).to_owned();
            tree_notes(ensemble, options, boosting_library, &mut notes);
            head::choose(ensemble, output, &mut limit)?
        }
        Scorer::Linear(affine) => {
            limit.spend(affine.bias.len().saturating_mul(source.columns))?;
            let head = affine.head()?;
            if options.can_miss() && affine.features.iter().any(|it| it.apply(f32::NAN).is_nan()) {
                notes.push(
                    "the source has no answer for a missing value; here it counts as the value \
                     that the scaler maps to 0, or as 0 without a scaler",
                );
            }
            about.learner = match output {
                Output::Class { .. } => "logistic".to_owned(),
                Output::Value | Output::Anomaly { .. } => "linear".to_owned(),
            };
            about.findings = linear::findings(&head, &about.columns);
            Head::Linear(head)
        }
    };
    let spec = Spec {
        input: options.input,
        columns: source.columns as u16,
        missing,
        window: None,
        head,
        output,
    };
    let file = ModelFile::encode(&spec, Goal::Balanced, about)?;
    if by_position {
        notes.push("the columns have no names, so they match by position; --features names them");
    }
    notes.into_iter().for_each(|note| progress.note(note));
    Ok(file)
}

/// What the model answers, and the labels of its classes.
fn output(source: &ImportedModel, notes: &mut Vec<&'static str>) -> Result<(Output, Vec<String>)> {
    let Some(label) = &source.label else {
        if source.form != Form::Raw {
            refuse!("the graph transforms its scores but gives no label; export both outputs");
        }
        models::one_target(source.scorer.scores() as i64)?;
        return Ok((Output::Value, Vec::new()));
    };
    let count = source.scorer.classes();
    let indices = || (0..count).map(|index| index.to_string()).collect();
    let names = label.names.as_ref().map_or_else(indices, |names| names.to_vec());
    let (true, Ok(classes)) = (names.len() == count, u16::try_from(count)) else {
        refuse!("the model has {} labels for {count} classes", names.len());
    };
    if let Some(twice) = repeated(&names) {
        refuse!("two classes have the label {twice:?}");
    }
    let probability = match source.form {
        Form::Probabilities(probability) => probability,
        Form::Sigmoid => {
            notes.push("the source's sigmoids do not add up to 1; here they are scaled to do so");
            Probability::Sigmoids
        }
        Form::Raw | Form::Mirrored => {
            notes.push(
                "the source gives scores but no probabilities; the classes are its own, and the \
                 probabilities are the softmax of its scores, which is not calibrated",
            );
            Probability::Softmax
        }
        _ => refuse!("the graph's second output is neither scores nor probabilities"),
    };
    if label.cut != 0.0 && probability != Probability::Shares {
        notes.push(
            "no leaf is negative, so onnxruntime picks the second class from a probability of \
             0.62, not 0.5, and so does this model; the library that trained it may not",
        );
    }
    // A score at the cut gives the first class.
    let cut = label.cut.next_up().into();
    Ok((Output::Class { classes, probability, cut, min_confidence: 0.0 }, names))
}

/// The names that the user has `given` with `option`, or else the model's `own`.
fn rename(own: Vec<String>, given: &[String], option: &str, what: &str) -> Result<Vec<String>> {
    if given.is_empty() {
        return Ok(own);
    }
    let given: Vec<_> = given.iter().map(|name| name.trim().to_owned()).collect();
    if given.iter().any(String::is_empty) {
        return Err(Error::Options(format!("{option} has an empty name")));
    }
    if let Some(twice) = repeated(&given) {
        return Err(Error::Options(format!("{option} has the name {twice:?} twice")));
    }
    if given.len() != own.len() {
        refuse!("the model has {} {what}, but {option} names {}", own.len(), given.len());
    }
    Ok(given)
}

fn repeated(names: &[String]) -> Option<&String> {
    let mut seen = HashSet::new();
    names.iter().find(|&name| !seen.insert(name))
}

/// The nearest of `--model`'s names. The file does not say how its trees were grown.
fn tree_learner(ensemble: &Ensemble, output: Output, boosting_library: bool) -> &'static str {
    match output {
        _ if ensemble.trees.len() == 1 => "tree",
        Output::Class { probability: Probability::Shares, .. } => "forest",
        Output::Value if ensemble.bias == [0.0] && !boosting_library => "forest",
        Output::Class { .. } | Output::Value | Output::Anomaly { .. } => "boosted",
    }
}

fn tree_notes(
    ensemble: &Ensemble,
    options: &ImportOptions,
    keeps_directions: bool,
    notes: &mut Vec<&'static str>,
) {
    if ensemble.sees_missing && !keeps_directions && options.can_miss() {
        notes.push(
            "the file sends a missing value right at every split, as onnxruntime does; skl2onnx \
             drops the directions that trees and forests learn, so if rows have gaps, put a \
             SimpleImputer in the pipeline",
        );
    }
    let mut splits = ensemble.trees.iter().flat_map(|tree| &tree.tree.splits);
    if options.input == InputType::F32 && splits.any(|split| matches!(split.test, Test::Is(_))) {
        notes.push(
            "the model tests categories, so give those columns whole numbers: a fraction is \
             rounded up here, and matches no category in onnxruntime",
        );
    }
}
