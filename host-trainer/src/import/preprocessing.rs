//! The operators that come before a model: scalers, imputers and choices of columns.

use super::feature::{Feature, Step};
use super::onnx::{Node, Tensor, element};
use super::refusal::refuse;
use super::value::Value::{self, Constant, Features};
use crate::Result;

/// The result of `node`, or `None` if it is not one of these operators.
pub fn apply<'a>(node: &Node, inputs: &[Value<'a>]) -> Result<Option<Value<'a>>> {
    let Some((Features(features), rest)) = inputs.split_first() else { return Ok(None) };
    let mut features = features.to_vec();
    let rounded = |features: &mut [Feature], operands: &[f64], step: fn(f64) -> Step| {
        each(node, features, operands, step)?;
        each(node, features, &[0.0], |_| Step::Round)
    };
    match (node.operator.as_str(), rest) {
        ("Scaler", []) => {
            rounded(&mut features, &reals(node, "offset"), |offset| Step::Add(-offset))?;
            rounded(&mut features, &reals(node, "scale"), Step::Multiply)?;
        }
        (operator @ ("Add" | "Sub" | "Mul" | "Div"), [Constant(operands)]) => {
            let step = match operator {
                "Add" => Step::Add,
                "Sub" => |operand: f64| Step::Add(-operand),
                "Mul" => Step::Multiply,
                _ => Step::Divide,
            };
            // Both operands of an operator have one type.
            match operands.element {
                element::FLOAT => rounded(&mut features, &operands.reals(), step)?,
                element::DOUBLE => each(node, &mut features, &operands.reals(), step)?,
                _ => return Ok(None),
            }
        }
        ("Cast", []) => match node.int("to") {
            Some(element::FLOAT) => each(node, &mut features, &[0.0], |_| Step::Round)?,
            Some(element::DOUBLE) => {}
            _ => return Ok(None),
        },
        ("Imputer", []) => {
            if !node.attribute("replaced_value_float").is_some_and(|it| it.float.is_nan()) {
                refuse!(
                    "Imputer is supported only where it replaces NaN; fit it with \
                     missing_values=numpy.nan, and name your marker with --missing"
                );
            }
            each(node, &mut features, &reals(node, "imputed_value_floats"), Step::Fill)?;
        }
        ("Clip", [Constant(low), Constant(high)]) => {
            let (&[low], &[high]) = (&low.reals()[..], &high.reals()[..]) else { return Ok(None) };
            each(node, &mut features, &[0.0], |_| Step::Clip(low, high))?;
        }
        ("ArrayFeatureExtractor", [Constant(indices)]) => features = select(&features, indices)?,
        ("Gather", [Constant(indices)]) if node.int("axis") == Some(1) => {
            features = select(&features, indices)?;
        }
        ("Concat", _) if matches!(node.int("axis"), Some(1 | -1)) => {
            for input in rest {
                let Features(more) = input else { return Ok(None) };
                features.extend_from_slice(more);
            }
        }
        ("Reshape", [Constant(shape)]) if shape.integers() == [-1, features.len() as i64] => {}
        _ => return Ok(None),
    }
    Ok(Some(Features(features.into())))
}

fn reals(node: &Node, name: &str) -> Vec<f64> {
    node.floats(name).iter().map(|&value| value.into()).collect()
}

/// Adds a step to every feature. There is an operand for each, or one for all.
fn each(
    node: &Node,
    features: &mut [Feature],
    operands: &[f64],
    step: impl Fn(f64) -> Step,
) -> Result<()> {
    if ![1, features.len()].contains(&operands.len()) {
        refuse!("{} has {} values for {} columns", node.operator, operands.len(), features.len());
    }
    let mut pairs = features.iter_mut().zip(operands.iter().cycle());
    pairs.try_for_each(|(feature, &operand)| feature.push(step(operand)))
}

fn select(features: &[Feature], indices: &Tensor) -> Result<Vec<Feature>> {
    let pick = |&index: &i64| features.get(usize::try_from(index).ok()?).cloned();
    match indices.integers().iter().map(pick).collect::<Option<Vec<_>>>() {
        Some(chosen) if !chosen.is_empty() => Ok(chosen),
        _ => refuse!("{} does not choose among the {} columns", indices.name, features.len()),
    }
}
