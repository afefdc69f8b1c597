//! The tables that say what the leaves of trees mean.

use alloc::{vec, vec::Vec};
use core::hint::select_unpredictable;

use hashbrown::HashMap;

use super::envelope::{Result, outputs, require, require_no_overflow, table};
use super::forest::{ForestTables, Goal};
use crate::error::SpecError;
use crate::kernel::answer::highest;
use crate::schema::{EncodedHead, Number, Scorer};
use crate::spec::{Link, Output, Spec, Sum, Tree};

const NO_SUCH_LEAF: SpecError = SpecError::Invalid("a leaf has no class or row of values");

fn classes_and_confidence(spec: &Spec) -> Result<(u16, f32)> {
    match spec.output {
        Output::Class { classes: classes @ 1.., min_confidence, .. } => {
            Ok((classes, min_confidence))
        }
        _ => Err(SpecError::Invalid("a vote needs classes")),
    }
}

/// Trees whose leaves are stored as they are, and are below `leaves`.
fn plain(spec: &Spec, trees: &[Tree], leaves: u32, goal: Goal) -> Result<ForestTables> {
    let checked = |leaf| if leaf < leaves { Ok(leaf) } else { Err(NO_SUCH_LEAF) };
    ForestTables::new(spec, super::simplify::all(spec, trees, checked)?, leaves, goal)
}

fn vote_scorer(tables: &ForestTables, quorum: u16) -> Scorer<'_> {
    let forest = tables.forest();
    let head = EncodedHead::Vote { forest, quorum };
    tables.scorer(head, forest.leaves as u16, forest.trees() as f32)
}

pub(super) fn vote(spec: &Spec, trees: &[Tree], goal: Goal) -> Result<Vec<u8>> {
    let (classes, min_confidence) = classes_and_confidence(spec)?;
    let tables = plain(spec, trees, classes.into(), goal)?;
    let confident = |&votes: &u16| f32::from(votes) / trees.len() as f32 >= min_confidence;
    let quorum = (0..=u16::MAX).find(confident).unwrap_or(0);
    spec.seal(vote_scorer(&tables, quorum), None)
}

/// The class comes from a tree of its own, which needs no table of shares and so is much smaller.
pub(super) fn frequencies(spec: &Spec, tree: &Tree, shares: &[f32], goal: Goal) -> Result<Vec<u8>> {
    let (classes, min_confidence) = classes_and_confidence(spec)?;
    let words = float_words(shares)?;
    let class_of = |row: &[i32]| match highest(Number::Float, row) {
        best if Number::Float.to_f32(row[best]) < min_confidence => classes.into(),
        best => best as u32,
    };
    let answers: Vec<u32> = words.chunks_exact(classes.into()).map(class_of).collect();
    let leaves = u32::from(classes) + u32::from(answers.contains(&classes.into()));
    let trees = core::slice::from_ref(tree);
    let answer = |leaf: u32| answers.get(leaf as usize).copied().ok_or(NO_SUCH_LEAF);
    let decider =
        ForestTables::new(spec, super::simplify::all(spec, trees, answer)?, leaves, goal)?;
    let is_pure =
        |row: &[f32]| row.contains(&1.0) && row.iter().filter(|&&p| p != 0.0).count() == 1;
    if shares.chunks_exact(classes.into()).all(is_pure) {
        return spec.seal(vote_scorer(&decider, 0), None);
    }
    let sum = SumTables::new(spec, trees, classes, &words, &vec![0; classes.into()], goal)?;
    spec.seal(vote_scorer(&decider, 0), Some(sum.scorer(Number::Float, 1.0)))
}

pub(super) fn weighted_vote(
    spec: &Spec,
    trees: &[Tree],
    bits: u8,
    bias: &[i32],
    divisor: f32,
    goal: Goal,
) -> Result<Vec<u8>> {
    require(bits < 16, "a leaf's weight has at most 15 bits")?;
    let outputs = outputs(bias)?;
    require_no_overflow(largest(bias) + ((trees.len() as u64) << bits))?;
    // Codes above the highest leaf are left to jumps.
    let used = trees.iter().flat_map(leaves_of).max().unwrap_or(0).saturating_add(1);
    let tables = plain(spec, trees, used.min(u32::from(outputs) << bits), goal)?;
    let bias = &table(bias, i32::to_le_bytes);
    let head = EncodedHead::WeightedVote { forest: tables.forest(), bits, bias };
    spec.seal(tables.scorer(head, outputs, divisor), None)
}

pub(super) fn integer_sum(spec: &Spec, sum: &Sum<i32>, goal: Goal) -> Result<Vec<u8>> {
    let tables = SumTables::new(spec, &sum.trees, sum.width, &sum.values, &sum.bias, goal)?;
    let width = usize::from(sum.width);
    let mut reach: Vec<u64> = sum.bias.chunks(width).map(largest).collect();
    let turns = reach.len();
    for (index, tree) in sum.trees.iter().enumerate() {
        let row_size = |leaf: u32| largest(&sum.values[leaf as usize * width..][..width]);
        reach[index % turns] += leaves_of(tree).map(row_size).max().unwrap_or(0);
    }
    reach.into_iter().try_for_each(require_no_overflow)?;
    spec.seal(tables.scorer(Number::Integer, sum.divisor), None)
}

pub(super) fn float_sum(spec: &Spec, sum: &Sum<f32>, goal: Goal) -> Result<Vec<u8>> {
    let (values, bias) = (float_words(&sum.values)?, float_words(&sum.bias)?);
    let tables = SumTables::new(spec, &sum.trees, sum.width, &values, &bias, goal)?;
    spec.seal(tables.scorer(Number::Float, sum.divisor), None)
}

fn float_words(values: &[f32]) -> Result<Vec<i32>> {
    require(values.iter().all(|value| value.is_finite()), "a leaf's value is not a finite f32")?;
    Ok(values.iter().map(|value| value.to_bits() as i32).collect())
}

fn largest(values: &[i32]) -> u64 {
    values.iter().map(|value| value.unsigned_abs().into()).max().unwrap_or(0)
}

fn links_of(tree: &Tree) -> impl Iterator<Item = Link> {
    tree.splits.iter().flat_map(|split| [split.left, split.right]).chain([tree.root])
}

fn leaves_of(tree: &Tree) -> impl Iterator<Item = u32> {
    links_of(tree).filter_map(|link| match link {
        Link::Leaf(leaf) => Some(leaf),
        Link::Split(_) => None,
    })
}

/// The different rows of `words` that `trees` use, and before them the place of each row among those.
fn distinct_rows(trees: &[Tree], words: &[i32], width: usize) -> (Vec<u32>, Vec<i32>) {
    // A link that is no row marks a spare place, since a branch on that could not be predicted.
    let spare = words.len() / width;
    let mut codes = vec![0; spare + 1];
    trees.iter().flat_map(links_of).for_each(|link| {
        let (Link::Leaf(to) | Link::Split(to)) = link;
        codes[select_unpredictable(matches!(link, Link::Leaf(_)), spare.min(to as usize), spare)] =
            1;
    });
    codes.pop();
    let (mut singles, mut rows, mut values) = (HashMap::new(), HashMap::new(), Vec::new());
    for (code, row) in codes.iter_mut().zip(words.chunks_exact(width)).filter(|it| *it.0 == 1) {
        let add = || {
            values.extend_from_slice(row);
            (values.len() / width - 1) as u32
        };
        // One number is found several times as fast as a slice of one.
        *code = match *row {
            [single] => *singles.entry(single).or_insert_with(add),
            _ => *rows.entry(row).or_insert_with(add),
        };
    }
    (codes, values)
}

/// Trees with a table that holds each different row of values once.
struct SumTables {
    trees: ForestTables,
    width: u16,
    outputs: u16,
    values: Vec<u8>,
    bias: Vec<u8>,
}

impl SumTables {
    fn new(
        spec: &Spec,
        trees: &[Tree],
        width: u16,
        words: &[i32],
        bias: &[i32],
        goal: Goal,
    ) -> Result<Self> {
        require(width > 0, "a leaf needs at least one value")?;
        let (codes, values) = distinct_rows(trees, words, width.into());
        let code = |leaf: u32| codes.get(leaf as usize).copied().ok_or(NO_SUCH_LEAF);
        let leaves = (values.len() / usize::from(width)) as u32;
        let trees =
            ForestTables::new(spec, super::simplify::all(spec, trees, code)?, leaves, goal)?;
        let values = table(&values, i32::to_le_bytes);
        let (outputs, bias) = (outputs(bias)?, table(bias, i32::to_le_bytes));
        Ok(Self { trees, width, outputs, values, bias })
    }

    fn scorer(&self, number: Number, divisor: f32) -> Scorer<'_> {
        let Self { trees, width, outputs, values, bias } = self;
        let head = EncodedHead::Sum { forest: trees.forest(), number, width: *width, values, bias };
        trees.scorer(head, *outputs, divisor)
    }
}
