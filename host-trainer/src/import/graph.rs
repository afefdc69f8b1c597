//! Follows a graph from its inputs to its outputs.

use std::collections::HashMap;
use std::rc::Rc;

use arbusto_model::record::MAX_COLUMNS;

use super::feature::Feature;
use super::onnx::{Graph, Node, ValueInfo, element};
use super::refusal::{AS_FLOAT32, refuse};
use super::size_limit::SizeLimit;
use super::unsupported::{SUPPORTED, unsupported};
use super::value::{Form, Label, Scorer, Value};
use super::{models, postprocessing, preprocessing};
use crate::Result;

/// The one model that a graph computes.
pub struct ImportedModel {
    pub columns: usize,
    /// The columns' names, if each is an input of its own, as from a data frame.
    pub names: Option<Vec<String>>,
    pub scorer: Rc<Scorer>,
    /// The class, for a classifier.
    pub label: Option<Label>,
    /// What the graph gives beside the class.
    pub form: Form,
}

pub fn follow(graph: &Graph, limit: &mut SizeLimit) -> Result<ImportedModel> {
    let constants = graph.constants.iter().map(|it| (it.name.as_str(), Value::Constant(it)));
    let mut values: HashMap<_, _> = constants.collect();
    let (mut columns, mut names) = (0, Vec::new());
    for input in &graph.inputs {
        // Older files list their constants among the inputs.
        if !values.contains_key(input.name.as_str()) {
            let end = columns + width(input, MAX_COLUMNS - columns)?;
            let features = (columns..end).map(|column| Feature::new(column as u16));
            values.insert(&input.name, Value::Features(features.collect()));
            names.push(input.name.clone());
            columns = end;
        }
    }
    for node in &graph.nodes {
        let inputs = node.inputs.iter().map(|name| {
            let value = find(&values, name)?;
            limit.spend(value.size())?;
            Ok(value.clone())
        });
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        let Some(results) = apply(node, &inputs, limit)? else {
            refuse!("{}", unsupported(graph, node, &inputs));
        };
        values.extend(node.outputs.iter().map(String::as_str).zip(results));
    }
    let (mut labels, mut scores) = (Vec::new(), Vec::new());
    for output in &graph.outputs {
        match find(&values, &output.name)? {
            Value::Label(label) => labels.push(label.clone()),
            Value::Scores(scorer, form) => scores.push((scorer.clone(), *form)),
            // The list of classes, from the option `output_class_labels`.
            Value::Constant(_) => {}
            _ => refuse!("the output {} is not a model's answer; {SUPPORTED}", output.name),
        }
    }
    let (scorer, form) = match (&labels[..], &scores[..]) {
        ([], [scores]) => scores.clone(),
        ([label], []) => (label.scorer.clone(), Form::Raw),
        ([label], [scores]) if Rc::ptr_eq(&label.scorer, &scores.0) => scores.clone(),
        _ => refuse!("the graph's outputs are not those of one model; export each on its own"),
    };
    let names = (columns > 1 && names.len() == columns).then_some(names);
    Ok(ImportedModel { columns, names, scorer, label: labels.pop(), form })
}

fn find<'v, 'a>(values: &'v HashMap<&str, Value<'a>>, name: &str) -> Result<&'v Value<'a>> {
    match values.get(name) {
        Some(value) => Ok(value),
        None => refuse!("the graph uses the value {name:?} before any node computes it"),
    }
}

/// The number of columns in an input, which may be at most `room`.
fn width(input: &ValueInfo, room: usize) -> Result<usize> {
    let (name, tensor) = (&input.name, input.kind.as_ref().and_then(|kind| kind.tensor.as_ref()));
    let shape = match tensor.map(|tensor| (tensor.element, &tensor.shape)) {
        Some((element::FLOAT | element::INT32 | element::INT64, shape)) => shape,
        Some((element::DOUBLE, _)) => refuse!("the input {name} is float64; {AS_FLOAT32}"),
        Some((element::STRING, _)) => {
            refuse!("the input {name} is text; encode it as numbers before training")
        }
        _ => refuse!("the input {name} is not a table of float32; {AS_FLOAT32}"),
    };
    match shape.as_ref().map(|shape| &shape.dimensions[..]) {
        Some([_, columns]) if columns.size > room as i64 => {
            refuse!("the model has more than {MAX_COLUMNS} columns")
        }
        Some([_, columns]) if columns.size > 0 => Ok(columns.size as usize),
        _ => refuse!("the input {name} does not say how many columns it has; {AS_FLOAT32}"),
    }
}

/// The results of `node`, or `None` if no rule covers it.
fn apply<'a>(
    node: &Node,
    inputs: &[Value<'a>],
    limit: &mut SizeLimit,
) -> Result<Option<Vec<Value<'a>>>> {
    let operator = node.operator.as_str();
    if !["", "ai.onnx", "ai.onnx.ml"].contains(&node.domain.as_str()) {
        refuse!("the operator {}.{operator} is not supported; {SUPPORTED}", node.domain);
    }
    if let ("Identity", [value]) = (operator, inputs) {
        return Ok(Some(vec![value.clone()]));
    }
    if let Some(results) = models::apply(node, inputs, limit)? {
        return Ok(Some(results));
    }
    if let Some(features) = preprocessing::apply(node, inputs)? {
        return Ok(Some(vec![features]));
    }
    Ok(postprocessing::apply(node, inputs, limit)?.map(|result| vec![result]))
}
