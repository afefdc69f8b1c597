//! The operators that are models, with onnxruntime's rules for two classes.

use std::rc::Rc;

use arbusto_model::Probability::{Shares, Softmax};

use super::ensemble::Ensemble;
use super::feature::Feature;
use super::linear::Affine;
use super::onnx::Node;
use super::refusal::refuse;
use super::size_limit::SizeLimit;
use super::value::{Form, Label, Scorer, Value};
use crate::Result;

/// The results of `node`, or `None` if it is not one of these operators.
pub fn apply<'a>(
    node: &Node,
    inputs: &[Value<'a>],
    limit: &mut SizeLimit,
) -> Result<Option<Vec<Value<'a>>>> {
    let Some((Value::Features(features), rest)) = inputs.split_first() else { return Ok(None) };
    let transform = node.text("post_transform").unwrap_or(b"NONE");
    let raw = |scorer| vec![Value::Scores(Rc::new(scorer), Form::Raw)];
    Ok(Some(match (node.operator.as_str(), rest) {
        ("TreeEnsembleClassifier" | "LinearClassifier", []) => {
            let names = node.labels()?;
            if !(2..=u16::MAX.into()).contains(&names.len()) {
                refuse!("a classifier needs 2 to 65535 classes, and this has {}", names.len());
            }
            let (scorer, form, cut) = match node.operator.as_str() {
                "LinearClassifier" => linear_classifier(node, transform, features)?,
                _ => tree_classifier(node, transform, names.len(), features, limit)?,
            };
            let scorer = Rc::new(scorer);
            let label = Label { scorer: scorer.clone(), cut, names: Some(names.into()) };
            vec![Value::Label(label), Value::Scores(scorer, form)]
        }
        ("TreeEnsembleRegressor" | "LinearRegressor", []) if transform != b"NONE" => {
            return unsupported(transform);
        }
        ("TreeEnsembleRegressor", []) => {
            one_target(node.int("n_targets").unwrap_or(1))?;
            let mut ensemble = Ensemble::read(node, "target", 1, features, limit)?;
            match node.text("aggregate_function").unwrap_or(b"SUM") {
                b"SUM" => {}
                b"AVERAGE" => ensemble.divide(ensemble.trees.len()),
                other => refuse!("the aggregate {} is not supported", other.escape_ascii()),
            }
            raw(Scorer::Trees(ensemble))
        }
        ("LinearRegressor", []) => {
            one_target(node.int("targets").unwrap_or(1))?;
            raw(Scorer::Linear(affine(node, features)?))
        }
        ("MatMul", [Value::Constant(matrix)]) => {
            // The matrix has a row for each feature.
            let (values, rows) = (matrix.reals(), features.len());
            if matrix.shape.first() != Some(&(rows as i64)) || !values.len().is_multiple_of(rows) {
                return Ok(None);
            }
            let scores = values.len() / rows;
            let weights = (0..values.len()).map(|at| values[at % rows * scores + at / rows]);
            raw(Scorer::Linear(Affine::new(features, weights.collect(), Vec::new())?))
        }
        _ => return Ok(None),
    }))
}

/// Refuses a regression model with several targets.
pub fn one_target(targets: i64) -> Result<()> {
    if targets != 1 {
        refuse!("the model predicts {targets} values; train and export one model for each");
    }
    Ok(())
}

fn unsupported<T>(transform: &[u8]) -> Result<T> {
    refuse!(
        "the post_transform {} is not supported for this model; export it with the converter's \
         default options",
        transform.escape_ascii()
    )
}

fn affine(node: &Node, features: &[Feature]) -> Result<Affine> {
    Affine::new(features, node.finite("coefficients")?, node.finite("intercepts")?)
}

/// The scorer, the form of the second output, and the cut.
type Classifier = (Scorer, Form, f32);

fn linear_classifier(node: &Node, transform: &[u8], features: &[Feature]) -> Result<Classifier> {
    let affine = affine(node, features)?;
    // The softmax of `-s, s` is the sigmoid of `2s`.
    let factor = if transform == b"SOFTMAX" { 2.0 } else { 1.0 };
    let given = affine.bias.len();
    let affine = affine.unmirrored(factor).unwrap_or(affine);
    let form = match (transform, affine.bias.len()) {
        (b"NONE", 1) => Form::Mirrored,
        (b"NONE", _) => Form::Raw,
        (b"LOGISTIC", 1) => Form::Probabilities(Softmax),
        (b"LOGISTIC", _) => Form::Sigmoid,
        (b"SOFTMAX", _) if given > 1 => Form::Probabilities(Softmax),
        _ => return unsupported(transform),
    };
    Ok((Scorer::Linear(affine), form, 0.0))
}

fn tree_classifier(
    node: &Node,
    transform: &[u8],
    classes: usize,
    features: &[Feature],
    limit: &mut SizeLimit,
) -> Result<Classifier> {
    // Two classes share a score: it has the id 0, but speaks for the second class.
    let shared = classes == 2;
    if shared && node.ints("class_ids").contains(&1) {
        return mirrored_trees(Ensemble::read(node, "class", 2, features, limit)?, transform);
    }
    let scores = if shared { 1 } else { classes };
    let ensemble = Ensemble::read(node, "class", scores, features, limit)?;
    // onnxruntime takes such weights for probabilities, whatever the transform.
    let positive = node.floats("class_weights").iter().all(|&weight| weight >= 0.0);
    let form = match (transform, shared) {
        (b"NONE", true) if positive => Form::Probabilities(Shares),
        (b"NONE", true) => Form::Mirrored,
        (b"NONE", false) if positive && ensemble.bias.iter().all(|&bias| bias == 0.0) => {
            Form::Probabilities(Shares)
        }
        (b"NONE", false) => Form::Raw,
        (b"LOGISTIC", true) | (b"SOFTMAX", false) => Form::Probabilities(Softmax),
        (b"LOGISTIC", false) => Form::Sigmoid,
        _ => return unsupported(transform),
    };
    Ok((Scorer::Trees(ensemble), form, if shared && positive { 0.5 } else { 0.0 }))
}

/// Trees with a score for each of two classes. CatBoost writes its one score `s` as `-s, s`.
fn mirrored_trees(ensemble: Ensemble, transform: &[u8]) -> Result<Classifier> {
    let factor = match transform {
        b"LOGISTIC" => 1.0,
        b"SOFTMAX" => 2.0,
        _ => return unsupported(transform),
    };
    let Some(ensemble) = ensemble.unmirrored(factor) else {
        refuse!(
            "the trees keep a separate score for each of two classes, for which onnxruntime's label \
             contradicts its probabilities; train with a binary objective"
        );
    };
    Ok((Scorer::Trees(ensemble), Form::Probabilities(Softmax), 0.0))
}
