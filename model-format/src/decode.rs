//! From a model back to a [`Spec`], for everything that shows or translates a model.

use alloc::{vec, vec::Vec};

use crate::error::SpecError;
use crate::model::Model;
use crate::record::layers::{EncodedLayer, Scale};
use crate::record::{
    Coordinate, KeyKind, NarrowKey, Product, ScaledKey, read_float_product, read_missing, unordered,
};
use crate::schema::{
    Centres, EncodedHead, EncodedOutput, Forest, InputType, Keys, Node, Number, Parts, Scorer,
    Weight, Width,
};
use crate::spec::{
    Clusters, Head, IntegerLinear, Layer, Linear, Link, Network, Output, Spec, Split, Sum, Test,
    Tree,
};
use crate::window::Plan;

type Result<T> = core::result::Result<T, SpecError>;

const UNUSUAL: SpecError = SpecError::Invalid("the model is valid, but was not written by Arbusto");

impl Spec {
    /// What a model computes, in the user's units. Each split is followed by its left subtree.
    ///
    /// The optional stages are no part of it.
    ///
    /// This fails only on bytes that [`Spec::encode`] never writes, such as trees that share nodes.
    pub fn decode(model: &Model<'_>) -> Result<Self> {
        let parts = model.parts();
        let head = match parts.frequencies.map(|scorer| head(parts, &scorer)).transpose()? {
            None => Head::decode(model)?,
            Some(Head::FloatSum(Sum { mut trees, width, values, bias, divisor: 1.0 }))
                if trees.len() == 1 && bias == vec![0.0; width.into()] =>
            {
                Head::Frequencies { tree: trees.remove(0), shares: values }
            }
            Some(_) => return Err(UNUSUAL),
        };
        let output = match parts.output {
            EncodedOutput::Class { classes, probability, cut, min_confidence } => {
                // Half a step below the least score that passes, so that no rounding moves it.
                let between = match parts.scorer.head.number() {
                    _ if cut == 0 => 0.0,
                    Number::Integer => f64::from(cut) - 0.5,
                    Number::Float => {
                        let cut = f32::from_bits(cut as u32);
                        f64::from(cut).midpoint(cut.next_down().into())
                    }
                };
                let cut = between / f64::from(parts.scorer.divisor);
                Output::Class { classes, probability, cut, min_confidence }
            }
            EncodedOutput::Value => Output::Value,
            EncodedOutput::Anomaly { threshold } => Output::Anomaly { threshold },
        };
        let (missing, window) =
            (read_missing(parts.input, parts.missing), model.window().map(Plan::of));
        Ok(Self { input: parts.input, columns: parts.columns, missing, window, head, output })
    }
}

impl Head {
    /// The head that [`Model::predict`] evaluates.
    ///
    /// It differs from that of [`Spec::decode`] only for a single tree with frequencies, which is
    /// here a vote of one smaller tree. Its leaf after the last class means "unknown".
    pub fn decode(model: &Model<'_>) -> Result<Self> {
        head(model.parts(), &model.parts().scorer)
    }
}

fn records<T, const N: usize>(table: &[u8], read: impl Fn([u8; N]) -> T) -> Vec<T> {
    table.as_chunks().0.iter().map(|&record| read(record)).collect()
}

fn head(parts: &Parts<'_>, scorer: &Scorer<'_>) -> Result<Head> {
    let Scorer { keys, divisor, .. } = *scorer;
    let trees = scorer.head.forest().map(|forest| trees(parts.input, &keys, forest));
    let trees = trees.transpose()?.unwrap_or_default();
    let integers = |table| records(table, i32::from_le_bytes);
    let floats = |table| records(table, f32::from_le_bytes);
    Ok(match (scorer.head, keys) {
        (EncodedHead::Vote { .. }, _) => Head::Vote { trees },
        (EncodedHead::WeightedVote { bits, bias, .. }, _) => {
            Head::WeightedVote { trees, bits, bias: integers(bias), divisor }
        }
        (EncodedHead::Sum { number: Number::Integer, width, values, bias, .. }, _) => {
            let (values, bias) = (integers(values), integers(bias));
            Head::IntegerSum(Sum { trees, width, values, bias, divisor })
        }
        (EncodedHead::Sum { number: Number::Float, width, values, bias, .. }, _) => {
            Head::FloatSum(Sum {
                trees,
                width,
                values: floats(values),
                bias: floats(bias),
                divisor,
            })
        }
        (EncodedHead::Dot { .. }, Keys::Scaled { .. }) if divisor != 1.0 => return Err(UNUSUAL),
        (EncodedHead::Dot { products, weights, bias, .. }, Keys::Scaled { table }) => {
            Head::Linear(Linear {
                keys: records(table, |record| ScaledKey::read(&record)),
                products: records(products, |record| read_float_product(&record)),
                weights: floats(weights),
                bias: floats(bias),
            })
        }
        (EncodedHead::Dot { products, weight, weights, bias }, _) => {
            let (keys, limit) = integer_keys(keys)?;
            let weights = match weight {
                Weight::I8 => records(weights, |[byte]| (byte as i8).into()),
                Weight::I16 => records(weights, i16::from_le_bytes),
                Weight::F32 => return Err(UNUSUAL),
            };
            let products = records(products, |record| Product::read(&record));
            let bias = integers(bias);
            Head::IntegerLinear(IntegerLinear { keys, limit, products, weights, bias, divisor })
        }
        (EncodedHead::Layers(head), _) => {
            let layers = EncodedLayer::all(head.table, keys.count(parts.columns));
            let (layers, (keys, limit)) = (layers.map(Layer::from).collect(), integer_keys(keys)?);
            let (scales, missing) = (records(head.scales, |it| Scale::read(&it)), head.missing);
            Head::Network(Network {
                keys,
                limit,
                scales,
                missing,
                layers,
                base: head.base,
                divisor,
            })
        }
        (EncodedHead::Centres(centres), Keys::Narrow { table, limit: Centres::KEY_LIMIT }) => {
            Head::Centres(Clusters {
                keys: records(table, |record| NarrowKey::read(&record)),
                coordinates: records(centres.coordinates, |record| Coordinate::read(&record)),
                bias: records(centres.bias, u32::from_le_bytes),
            })
        }
        (EncodedHead::Centres(_), _) => return Err(UNUSUAL),
    })
}

/// The keys of a head that multiplies integers, and their limit.
fn integer_keys(keys: Keys<'_>) -> Result<(Option<Vec<NarrowKey>>, i16)> {
    match keys {
        Keys::Narrow { table, limit } => {
            Ok((Some(records(table, |record| NarrowKey::read(&record))), limit))
        }
        Keys::InPlace => Ok((None, i16::MAX)),
        Keys::Exact { .. } | Keys::Scaled { .. } => Err(UNUSUAL),
    }
}

fn trees(input: InputType, keys: &Keys<'_>, forest: &Forest<'_>) -> Result<Vec<Tree>> {
    let mut seen = vec![false; forest.nodes.len() / forest.node_bytes()];
    let tree = |nodes: core::ops::Range<usize>| {
        let mut tree = Tree::leaf(0);
        // Links still to follow, each with the split and the side that it belongs to.
        let mut open = vec![(None, Ok(nodes.start))];
        while let Some((parent, target)) = open.pop() {
            let link = match target {
                Err(leaf) => Link::Leaf(leaf),
                Ok(at) => {
                    if core::mem::replace(&mut seen[at], true) {
                        return Err(UNUSUAL);
                    }
                    let node = forest.node(at);
                    let mut targets = node.links.map(|link| forest.target(at, link).ok_or(link));
                    if targets[0] == targets[1] {
                        open.push((parent, targets[0]));
                        continue;
                    }
                    let (column, test) = node_test(input, keys, forest.threshold, node)?;
                    if !matches!(test, Test::AtMost { .. }) {
                        targets.reverse();
                    }
                    let index = tree.splits.len();
                    open.extend([(Some((index, 1)), targets[1]), (Some((index, 0)), targets[0])]);
                    tree.splits.push(Split { column, test, left: tree.root, right: tree.root });
                    Link::Split(index as u32)
                }
            };
            match parent {
                None => tree.root = link,
                Some((index, 0)) => tree.splits[index].left = link,
                Some((index, _)) => tree.splits[index].right = link,
            }
        }
        Ok(tree)
    };
    forest.tree_ranges().map(tree).collect()
}

/// The test that a node makes. It goes left on a threshold, and right on any other test.
fn node_test(input: InputType, keys: &Keys<'_>, width: Width, node: Node) -> Result<(u16, Test)> {
    let as_stored = || match width {
        Width::Four => match (unordered(node.threshold), node.missing_left) {
            (threshold, _) if threshold.is_nan() || node.threshold == i32::MIN => Err(UNUSUAL),
            (f32::INFINITY, false) => Ok(Test::IsMissing),
            (threshold, missing_left) => Ok(Test::AtMost { threshold, missing_left }),
        },
        Width::One | Width::Two => {
            Ok(Test::AtMost { threshold: node.threshold as f32, missing_left: false })
        }
    };
    let table = match *keys {
        Keys::InPlace => return Ok((node.key as u16, as_stored()?)),
        Keys::Narrow { table, limit: i16::MAX } | Keys::Exact { table } => table,
        Keys::Narrow { .. } | Keys::Scaled { .. } => return Err(UNUSUAL),
    };
    let NarrowKey { column, kind, shift, offset, missing } =
        NarrowKey::read(&table.as_chunks().0[node.key as usize]);
    let test = match (kind, node.threshold, shift, missing) {
        (KeyKind::Value, ..) if width == Width::Four => as_stored()?,
        (KeyKind::Value, ..32767, ..) if NarrowKey::shifts(input).contains(&shift) => {
            Test::AtMost {
                threshold: libm::scalbnf((node.threshold + offset) as f32, shift.into()),
                missing_left: i32::from(missing) <= node.threshold,
            }
        }
        (KeyKind::Is, 0, 0, 0) => Test::Is(offset.try_into().map_err(|_| UNUSUAL)?),
        (KeyKind::Zero, 0, _, 1) => Test::IsMissing,
        _ => return Err(UNUSUAL),
    };
    Ok((column, test))
}
