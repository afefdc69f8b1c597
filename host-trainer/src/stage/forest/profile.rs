//! Rows that resemble a forest's data, made up from the forest itself.
//!
//! A model does not store how often each branch is taken. But real rows end in shallow leaves more
//! often than in deep ones, and the trees mostly agree on them. Rows drawn with those two
//! preferences tell which branches to make fast. They can never change an answer.

use std::collections::BTreeMap;

use arbusto_model::spec::{Link, Tree};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::words::{Domain, WordSet};

/// The number of rows, unless the model is so large that they would take more steps than `WORK`.
const ROWS: usize = 8192;
const WORK: usize = 1 << 22;
/// The trees that shape a row. Later ones find little left to choose.
const SHAPING_TREES: usize = 16;
/// The weight of a leaf that disagrees with the first tree, where one that agrees has 1.
const DISSENT: f64 = 0.01;

/// A tree, with the words that go left at each split.
pub struct WordTree<'a> {
    pub learned: &'a Tree,
    pub left: Vec<WordSet>,
}

impl<'a> WordTree<'a> {
    pub fn new(domain: &Domain, tree: &'a Tree) -> Self {
        Self {
            learned: tree,
            left: tree.splits.iter().map(|split| domain.holding(split.test)).collect(),
        }
    }

    pub fn goes_left(&self, at: usize, row: &[i32]) -> bool {
        self.left[at].contains(row[usize::from(self.learned.splits[at].column)])
    }

    /// The leaf that `choose` leads to, by saying for each split whether to go left.
    pub fn walk(&self, mut choose: impl FnMut(usize) -> bool) -> u32 {
        self.learned.follow(self.learned.root, |at, _| choose(at))
    }

    /// For each split, the weight of the leaves on its left and on its right.
    fn weights(&self, weight: impl Fn(u32) -> f64) -> Vec<[f64; 2]> {
        let mut weights = vec![[0.0; 2]; self.left.len()];
        for (at, split) in self.learned.splits.iter().enumerate().rev() {
            weights[at] = [split.left, split.right].map(|link| match link {
                Link::Leaf(leaf) => weight(leaf),
                Link::Split(below) => weights[below as usize].iter().sum::<f64>() / 2.0,
            });
        }
        weights
    }
}

/// Makes up rows of words. `class` says which leaves agree.
pub fn rows(domain: &Domain, forest: &[WordTree<'_>], class: impl Fn(u32) -> u32) -> Vec<Vec<i32>> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let count = (WORK / (domain.columns + 8 * forest.len())).clamp(1, ROWS);
    let shaping = &forest[..forest.len().min(SHAPING_TREES)];
    let mut classes = BTreeMap::<u32, usize>::new();
    for tree in shaping.iter().cycle().take(count) {
        *classes.entry(class(tree.walk(|_| rng.random()))).or_default() += 1;
    }
    let mut rows = Vec::new();
    for (wanted, count) in classes {
        let weight = |leaf| if class(leaf) == wanted { 1.0 } else { DISSENT };
        let weights: Vec<_> = shaping.iter().map(|tree| tree.weights(weight)).collect();
        rows.extend((0..count).map(|_| row(domain, shaping, &weights, &mut rng)));
    }
    rows
}

/// Walks each tree in turn, and narrows the row wherever earlier trees have left a choice.
fn row(
    domain: &Domain,
    forest: &[WordTree<'_>],
    weights: &[Vec<[f64; 2]>],
    rng: &mut Xoshiro256PlusPlus,
) -> Vec<i32> {
    let mut possible: Vec<Option<WordSet>> = vec![None; domain.columns];
    let mut row = vec![0; domain.columns];
    let first = rng.random_range(0..forest.len());
    for (tree, weights) in forest.iter().zip(weights).cycle().skip(first).take(forest.len()) {
        tree.walk(|at| {
            let split = &tree.learned.splits[at];
            let column = usize::from(split.column);
            let known = possible[column].as_ref().unwrap_or(&domain.present);
            let (left, right) = (known.and(&tree.left[at]), known.without(&tree.left[at]));
            if left.is_empty() || right.is_empty() {
                return right.is_empty();
            }
            let goes_left = rng.random_bool(weights[at][0] / (weights[at][0] + weights[at][1]));
            let side = if goes_left { left } else { right };
            row[column] = side.nearest(domain.pivot(split.test)).unwrap_or(0);
            possible[column] = Some(side);
            goes_left
        });
    }
    row
}
