//! What a `Spec` means, worked out in the plainest way and without the kernels.

use arbusto_model::record::{Coordinate, KeyKind, NarrowKey};
use arbusto_model::spec::{
    Clusters, Head, IntegerLinear, Linear, Network, Output, Spec, Sum, Tree,
};
use arbusto_model::{Prediction, Probability};

/// The scores of a row, and what they are divided by.
pub fn scores(spec: &Spec, row: &[f32]) -> (Vec<f64>, f64) {
    let present = |value: &f32| if spec.missing.contains(value) { f32::NAN } else { *value };
    let row: Vec<f32> = row.iter().map(present).collect();
    let leaf = |tree: &Tree| tree.walk(|column| row[usize::from(column)]) as usize;
    let classes = match spec.output {
        Output::Class { classes, .. } => usize::from(classes),
        Output::Value | Output::Anomaly { .. } => 0,
    };
    match &spec.head {
        Head::Vote { trees } => {
            let mut votes = vec![0; classes];
            trees.iter().for_each(|tree| votes[leaf(tree)] += 1);
            widen(&votes, trees.len() as f32)
        }
        Head::Frequencies { tree, shares } => {
            widen(&shares[leaf(tree) * classes..][..classes], 1.0)
        }
        Head::WeightedVote { trees, bits, bias, divisor } => {
            let mut scores = bias.clone();
            for leaf in trees.iter().map(leaf) {
                scores[leaf >> bits] += (leaf % (1 << bits)) as i32;
            }
            widen(&scores, *divisor)
        }
        Head::IntegerSum(sum) => widen(&add_up(sum, leaf), sum.divisor),
        Head::FloatSum(sum) => widen(&add_up(sum, leaf), sum.divisor),
        Head::Linear(linear) => widen(&float_linear(linear, &row), 1.0),
        Head::IntegerLinear(linear) => widen(&integer_linear(linear, &row), linear.divisor),
        Head::Network(network) => widen(&layers(network, &row), network.divisor),
        Head::Centres(clusters) => widen(&nearest_centre(clusters, &row), 1.0),
    }
}

/// The distance from the nearest centre, and the column that adds most to it.
fn nearest_centre(clusters: &Clusters, row: &[f32]) -> [i32; 2] {
    let keys = narrow_keys(&clusters.keys, 32_766, row);
    let square = |(it, &key): (&Coordinate, &i32)| {
        let weight = (2 + i64::from(it.precision % 2)) * 2i64.pow((it.precision / 2).into());
        let steps = if key == -32_768 { 0 } else { key - i32::from(it.position) };
        (i64::from(steps.abs()) * weight / 128).min(32_767).pow(2)
    };
    let centre = |(coordinates, &bias): (&[Coordinate], &u32)| {
        let squares = Vec::from_iter(coordinates.iter().zip(&keys).map(square));
        let furthest = squares.iter().position(|it| Some(it) == squares.iter().max()).unwrap();
        let distance = (i64::from(bias) + squares.iter().sum::<i64>()).min(i32::MAX.into());
        [distance as i32, clusters.keys[furthest].column.into()]
    };
    let centres = clusters.coordinates.chunks(keys.len()).zip(&clusters.bias).map(centre);
    centres.min_by_key(|&[distance, _]| distance).unwrap()
}

fn widen<N: Copy + Into<f64>>(scores: &[N], divisor: f32) -> (Vec<f64>, f64) {
    (scores.iter().map(|&score| score.into()).collect(), divisor.into())
}

fn add_up<N: Copy + std::ops::AddAssign>(sum: &Sum<N>, leaf: impl Fn(&Tree) -> usize) -> Vec<N> {
    let (mut scores, width) = (sum.bias.clone(), usize::from(sum.width));
    for (index, tree) in sum.trees.iter().enumerate() {
        for at in 0..width {
            scores[(index * width + at) % sum.bias.len()] += sum.values[leaf(tree) * width + at];
        }
    }
    scores
}

fn float_linear(linear: &Linear, row: &[f32]) -> Vec<f32> {
    let limit = 2f32.powi(60);
    let mut terms = Vec::new();
    for key in &linear.keys {
        let value = row[usize::from(key.column)];
        terms.push(match key.kind {
            _ if value.is_nan() => key.missing,
            KeyKind::Value => (value * key.scale - key.centre).clamp(-limit, limit),
            KeyKind::Is => f32::from(value * key.scale == key.centre),
            KeyKind::Zero => 0.0,
        });
    }
    for &[first, second] in &linear.products {
        terms.push((terms[usize::from(first)] * terms[usize::from(second)]).clamp(-limit, limit));
    }
    dot(&linear.weights, &linear.bias, &terms)
}

fn narrow_keys(keys: &[NarrowKey], limit: i16, row: &[f32]) -> Vec<i32> {
    let (mut terms, limit) = (Vec::new(), f64::from(limit));
    for key in keys {
        let value = f64::from(row[usize::from(key.column)]);
        let steps = (value / 2f64.powi(key.shift.into())).ceil() - f64::from(key.offset);
        terms.push(match key.kind {
            _ if value.is_nan() => key.missing.into(),
            KeyKind::Value => steps.clamp(-limit - 1.0, limit) as i32,
            KeyKind::Is => (steps == 0.0).into(),
            KeyKind::Zero => 0,
        });
    }
    terms
}

fn layers(network: &Network, row: &[f32]) -> Vec<i32> {
    let terms: Vec<f64> = match &network.keys {
        Some(keys) => narrow_keys(keys, network.limit, row).into_iter().map(f64::from).collect(),
        None => row.iter().map(|&value| value.into()).collect(),
    };
    let input = |(at, term): (usize, f64)| {
        let scale = network.scales.get(at).copied().unwrap_or_default();
        let steps = (term / 2f64.powi(scale.shift.into())).ceil() - f64::from(scale.offset);
        if term.is_nan() { network.missing.into() } else { i32::from(steps as i16) }
    };
    let mut sums: Vec<i32> = terms.into_iter().enumerate().map(input).collect();
    for layer in &network.layers {
        let (header, constant) = (layer.header, i32::from(layer.header.constant));
        let inputs = sums.iter().map(|sum| sum.div_euclid(1 << header.shift));
        let inputs = inputs.map(|input| input.clamp(0, header.top.into()));
        let factors: Vec<i32> = [constant, 16 * constant].into_iter().chain(inputs).collect();
        let sum = |unit| {
            let weights = layer.weights[unit..].iter().step_by(header.units.into());
            weights.zip(&factors).map(|(&weight, factor)| i32::from(weight) * factor).sum()
        };
        sums = (0..usize::from(header.units)).map(sum).collect();
    }
    sums.iter().map(|sum| sum + network.base).collect()
}

fn integer_linear(linear: &IntegerLinear, row: &[f32]) -> Vec<i32> {
    let mut terms = match &linear.keys {
        Some(keys) => narrow_keys(keys, linear.limit, row),
        None => row.iter().map(|&value| value as i32).collect(),
    };
    for product in &linear.products {
        let exact = terms[usize::from(product.first)] * terms[usize::from(product.second)];
        terms.push(exact.div_euclid(1 << product.shift));
    }
    let weights: Vec<i32> = linear.weights.iter().map(|&weight| weight.into()).collect();
    dot(&weights, &linear.bias, &terms)
}

fn dot<N>(weights: &[N], bias: &[N], terms: &[N]) -> Vec<N>
where
    N: Copy + std::ops::Add<Output = N> + std::ops::Mul<Output = N>,
{
    let score =
        |(row, &bias): (&[N], &N)| row.iter().zip(terms).fold(bias, |sum, (&w, &t)| sum + w * t);
    weights.chunks(terms.len()).zip(bias).map(score).collect()
}

/// The prediction and the probabilities, or a detector's scores. There is no prediction where the confidence is within
/// rounding of the minimum.
pub fn answer(spec: &Spec, row: &[f32]) -> (Option<Prediction>, Vec<f64>) {
    let (scores, divisor) = scores(spec, row);
    let real: Vec<f64> = scores.iter().map(|score| score / divisor).collect();
    if let Output::Anomaly { threshold } = spec.output {
        return (Some(Prediction::Class((real[0] > threshold.into()).into())), real);
    }
    let Output::Class { classes, probability, cut, min_confidence } = spec.output else {
        return (Some(Prediction::Value(real[0] as f32)), vec![]);
    };
    let sigmoid = |logit: f64| 1.0 / (1.0 + (-logit).exp());
    let top = real.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let (class, probabilities) = if real.len() < classes.into() {
        let second = if probability == Probability::Shares { real[0] } else { sigmoid(real[0]) };
        (usize::from(real[0] >= cut), vec![1.0 - second, second])
    } else {
        let weight = |&score: &f64| match probability {
            Probability::Shares => score,
            Probability::Softmax => (score - top).exp(),
            // Softmax of the logarithms of the sigmoids, which stays finite far below 0.
            Probability::Sigmoids if top < -50.0 => (score - top).exp(),
            Probability::Sigmoids => sigmoid(score),
        };
        let total =
            if probability == Probability::Shares { 1.0 } else { real.iter().map(weight).sum() };
        let class = real.iter().position(|&score| score == top).unwrap();
        (class, real.iter().map(|score| weight(score) / total).collect())
    };
    let margin = probabilities[class] - f64::from(min_confidence);
    let prediction = match margin {
        _ if min_confidence == 0.0 || margin == 0.0 && probability == Probability::Shares => {
            Some(Prediction::Class(class as u16))
        }
        // The test in integers may refuse a probability that is just above the minimum.
        1e-3.. => Some(Prediction::Class(class as u16)),
        ..-1e-5 => Some(Prediction::Unknown),
        _ => None,
    };
    (prediction, probabilities)
}
