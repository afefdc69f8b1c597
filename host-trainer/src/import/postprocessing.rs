//! The operators that come after a model: from its scores to probabilities and a label.
//!
//! Converters spell out sigmoids, averages and the choice of a class in general tensor operators.
//! Each rule here follows one such step, and anything without a rule is refused.

use std::rc::Rc;

use arbusto_model::Probability::{Shares, Sigmoids, Softmax};

use super::ensemble::Ensemble;
use super::onnx::{Node, Tensor, element};
use super::size_limit::SizeLimit;
use super::value::Form::{self, *};
use super::value::Value::{self, Constant, Members, Scores, True, Zero};
use super::value::{Label, Scorer};
use crate::Result;

/// The result of `node`, or `None` if no rule covers it.
pub fn apply<'a>(
    node: &Node,
    inputs: &[Value<'a>],
    limit: &mut SizeLimit,
) -> Result<Option<Value<'a>>> {
    let to = node.int("to").unwrap_or(0);
    Ok(Some(match (node.operator.as_str(), inputs) {
        ("Reshape", [label @ Value::Label(_), Constant(_)]) => label.clone(),
        ("Cast", [label @ Value::Label(_)])
            if [element::INT64, element::INT32, element::FLOAT, element::STRING].contains(&to) =>
        {
            label.clone()
        }
        ("ArrayFeatureExtractor", [Constant(names), Value::Label(index)])
            if index.names.is_none() =>
        {
            Value::Label(Label { names: Some(names.labels()?.into()), ..index.clone() })
        }
        ("ArgMax", [Scores(scorer, form)])
            if matches!(form, Raw | Mirrored | Sigmoid | Probabilities(_))
                && scorer.width(*form) > 1
                && matches!(node.int("axis"), Some(1 | -1))
                && node.int("select_last_index").unwrap_or(0) == 0 =>
        {
            let cut = if *form == Probabilities(Shares) { 0.5 } else { 0.0 };
            Value::Label(Label { scorer: scorer.clone(), cut, names: None })
        }

        ("Cast", [Scores(_, SigmoidTotal)]) if to == element::BOOL => True,
        ("Not", [True]) | ("Cast", [Zero]) | ("Mul", [Zero, Constant(_)]) => Zero,
        ("Add", [scores @ Scores(..), Zero]) => scores.clone(),

        ("Add", [Scores(scorer, Raw), Constant(bias)]) => {
            let (Scorer::Linear(affine), bias) = (&**scorer, bias.reals()) else { return Ok(None) };
            if bias.len() != affine.bias.len() {
                return Ok(None);
            }
            limit.spend(scorer.size())?;
            let mut affine = affine.clone();
            affine.bias.iter_mut().zip(bias).for_each(|(sum, bias)| *sum += bias);
            Scores(Rc::new(Scorer::Linear(affine)), Raw)
        }
        ("ReduceMean", [Members(members, form, axis), rest @ ..])
            if axes(node, rest) == [*axis] =>
        {
            limit.spend(members.iter().map(|member| member.size()).sum())?;
            return Ok(divided_sum(members, members.len()).map(|mean| Scores(mean, *form)));
        }
        // onnxmltools's option `split` cuts one ensemble into several.
        ("Sum", parts) => {
            let member = |part: &Value<'_>| match part {
                Scores(scorer, Raw) if scorer.scores() == 1 => Some(scorer.clone()),
                _ => None,
            };
            let Some(members) = parts.iter().map(member).collect::<Option<Vec<_>>>() else {
                return Ok(None);
            };
            limit.spend(members.iter().map(|member| member.size()).sum())?;
            return Ok(divided_sum(&members, 1).map(|sum| Scores(sum, Raw)));
        }
        _ => match next_form(node, inputs) {
            Some((scorer, form)) => Scores(scorer.clone(), form),
            None if node.operator == "Concat" => return join(node, inputs, limit),
            None => return Ok(None),
        },
    }))
}

/// The rules that turn one function of a model's scores into another.
fn next_form<'v>(node: &Node, inputs: &'v [Value<'_>]) -> Option<(&'v Rc<Scorer>, Form)> {
    let all = |tensor: &Tensor, number: f64| tensor.reals() == [number];
    let operator = node.operator.as_str();
    if let ("Sub", [Constant(one), Scores(scorer, Sigmoid)]) = (operator, inputs) {
        return all(one, 1.0).then_some((scorer, Complement));
    }
    let (Scores(scorer, form), rest) = inputs.split_first()? else { return None };
    let (shared, width) = (scorer.scores() == 1, scorer.width(*form) as i64);
    let across = matches!(node.int("axis"), Some(1 | -1));
    let second = |form| match form {
        Mirrored => Some(Raw),
        Probabilities(Softmax) if shared => Some(Sigmoid),
        _ => None,
    };
    let form = match (operator, *form, rest) {
        ("ZipMap", form, []) => form,
        ("Cast", form, []) if matches!(node.int("to"), Some(element::FLOAT | element::DOUBLE)) => {
            form
        }
        ("Reshape", form, [Constant(shape)]) => {
            let mut shape = shape.integers();
            shape.retain(|&size| size != 1);
            (shape == [-1, width] || shape == [-1] && width == 1).then_some(form)?
        }
        // LightGBM without a ZipMap.
        ("Mul", form, [Constant(factor)]) if all(factor, 1.0) => form,
        ("Mul", Raw, [Constant(factor)]) if all(factor, -1.0) => Negated,
        ("Neg", Raw, []) => Negated,
        ("Exp", Negated, []) => Decay,
        ("Add", Decay, [Constant(one)]) if all(one, 1.0) => OnePlusDecay,
        ("Reciprocal", OnePlusDecay, []) | ("Sigmoid", Raw, []) => Sigmoid,
        ("Softmax", Raw, []) if !shared && (across || node.int("axis").is_none()) => {
            Probabilities(Softmax)
        }
        ("Abs", form @ (Sigmoid | Probabilities(_)), []) => form,
        ("ReduceSum", Sigmoid, _) if axes(node, rest) == [1] => SigmoidTotal,
        ("ReduceSum", Probabilities(Softmax), _) if axes(node, rest) == [1] => Unit,
        ("Normalizer", form, []) if node.text("norm") == Some(b"L1") => match form {
            Sigmoid if !shared => Probabilities(Sigmoids),
            Probabilities(Softmax | Sigmoids) => form,
            _ => return None,
        },
        ("ArrayFeatureExtractor", form, [Constant(index)]) if index.integers() == [1] => {
            second(form)?
        }
        ("Slice", form, [Constant(start), Constant(end), Constant(axis)])
            if [start, end, axis].map(|tensor| tensor.integers()) == [[1], [2], [1]] =>
        {
            second(form)?
        }
        (_, form, [Scores(other, other_form)]) if Rc::ptr_eq(scorer, other) => {
            match (operator, form, other_form) {
                ("Div", Sigmoid, SigmoidTotal) if !shared => Probabilities(Sigmoids),
                ("Div", Probabilities(_), Unit) => form,
                ("Concat", Negated, Raw) if shared && across => Mirrored,
                ("Concat", Complement, Sigmoid) if shared && across => Probabilities(Softmax),
                _ => return None,
            }
        }
        _ => return None,
    };
    Some((scorer, form))
}

/// The axes of a reduction: an attribute in older operator sets, and an input in newer ones.
fn axes(node: &Node, rest: &[Value<'_>]) -> Vec<i64> {
    match rest {
        [Constant(axes)] => axes.integers(),
        _ => node.ints("axes").to_vec(),
    }
}

/// `Concat` of several models: the trees of a bagging, or one linear model for each class.
fn join<'a>(node: &Node, inputs: &[Value<'a>], limit: &mut SizeLimit) -> Result<Option<Value<'a>>> {
    let (Some(Scores(first, form)), Some(axis)) = (inputs.first(), node.int("axis")) else {
        return Ok(None);
    };
    let member = |input: &Value<'_>| match input {
        Scores(scorer, other) if other == form && scorer.scores() == first.scores() => {
            Some(scorer.clone())
        }
        _ => None,
    };
    let Some(members) = inputs.iter().map(member).collect::<Option<Rc<[_]>>>() else {
        return Ok(None);
    };
    Ok(match (&**first, form, axis) {
        (Scorer::Trees(_), Probabilities(Shares), 0) => Some(Members(members, *form, axis)),
        (Scorer::Trees(_), Raw, 0 | 1) if first.scores() == 1 => {
            Some(Members(members, *form, axis))
        }
        (Scorer::Linear(affine), Raw | Sigmoid, 1) => {
            limit.spend(members.iter().map(|member| member.size()).sum())?;
            let mut joined = affine.clone();
            for member in &members[1..] {
                match &**member {
                    Scorer::Linear(next) if next.features == joined.features => {
                        joined.weights.extend(&next.weights);
                        joined.bias.extend(&next.bias);
                    }
                    _ => return Ok(None),
                }
            }
            Some(Scores(Rc::new(Scorer::Linear(joined)), *form))
        }
        _ => None,
    })
}

/// One ensemble whose scores are the sum of the members', over `divisor`.
fn divided_sum(members: &[Rc<Scorer>], divisor: usize) -> Option<Rc<Scorer>> {
    let mut all = Ensemble { bias: vec![0.0; members.first()?.scores()], ..Ensemble::default() };
    for member in members {
        let Scorer::Trees(member) = &**member else { return None };
        all.trees.extend_from_slice(&member.trees);
        for (sum, bias) in all.bias.iter_mut().zip(&member.bias) {
            *sum += bias / divisor as f64;
        }
        all.has_directions |= member.has_directions;
        all.sees_missing |= member.sees_missing;
    }
    all.divide(divisor);
    Some(Rc::new(Scorer::Trees(all)))
}
