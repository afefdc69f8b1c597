//! The first trees of a vote, merged along the paths that rows are likely to take.
//!
//! After a leaf of one tree, the merged code goes on with its own copy of the next, from which all
//! that the path has settled is left out. Votes are known there without counting, so an easy row
//! gets its class after a few tests. Any other path rejoins the plain trees.

use std::collections::HashMap;
use std::ops::Range;

use arbusto_model::spec::Link;

use super::counters::{Counters, Majority};
use crate::codegen::Code;
use crate::stage::forest::{FUNCTION_HEIGHT, Flow, ForestWriter, Path};

/// The most trees that are merged. Each adds a level of nesting.
const MERGED_TREES: usize = 32;
/// What counting a tree's vote costs, in tests.
const VOTE_COST: f64 = 2.0;
/// The tests that one more test in the code must save an average row.
const PRICE: f64 = 0.003;
/// Fewer rows than this say too little about a path.
const FEWEST_ROWS: f64 = 8.0;

/// The merged code.
pub struct MergedTrees {
    flow: Flow,
    /// The trees at whose start it can rejoin the plain code, rising.
    exits: Vec<usize>,
}

impl MergedTrees {
    /// Gives `None` where merging does not pay.
    pub fn grow(
        code: &Code,
        forest: &ForestWriter<'_>,
        majority: Majority,
        counters: Counters,
    ) -> Option<Self> {
        if forest.inlined == 0 {
            return None;
        }
        let rows: Vec<_> = forest.rows.iter().map(Vec::as_slice).collect();
        let remaining =
            rows.iter().map(|row| (row.as_ptr(), remaining(forest, majority, row))).collect();
        let price = PRICE * rows.len() as f64;
        let mut merger = Merger {
            code,
            forest,
            majority,
            counters,
            remaining,
            price,
            votes: Vec::new(),
            exits: Vec::new(),
            depth: 0,
        };
        let (flow, _) =
            merger.best(&mut Path::new(&forest.domain), forest.trees[0].learned.root, &rows);
        let mut exits = merger.exits;
        exits.sort_unstable();
        exits.dedup();
        (flow.size() > 0).then_some(Self { flow, exits })
    }

    /// Writes the merged code, and through `plain` the trees up to its last exit, which it returns.
    pub fn write(mut self, code: &mut Code, plain: &dyn Fn(&mut Code, Range<usize>)) -> usize {
        let Some(last) = self.exits.pop() else {
            self.flow.write(code, None);
            return usize::MAX;
        };
        code.labelled(&label(last), |code| {
            let next = self.write(code, plain);
            plain(code, next..last);
        });
        last
    }
}

fn label(tree: usize) -> String {
    format!("from_tree_{tree}")
}

/// What the plain code costs a row from the start of each tree on, in tests.
fn remaining(forest: &ForestWriter<'_>, majority: Majority, row: &[i32]) -> Vec<f64> {
    let (mut costs, mut votes) = (Vec::new(), HashMap::<u32, usize>::new());
    for tree in &forest.trees {
        let mut cost = VOTE_COST;
        let class = tree.walk(|at| {
            cost += 1.0;
            tree.goes_left(at, row)
        });
        costs.push(cost);
        let count = votes.entry(class).or_default();
        *count += 1;
        if *count >= majority.needed(class as usize) {
            break;
        }
    }
    for tree in (1..costs.len()).rev() {
        costs[tree - 1] += costs[tree];
    }
    costs.truncate(MERGED_TREES + 1);
    costs
}

struct Merger<'a> {
    code: &'a Code,
    forest: &'a ForestWriter<'a>,
    majority: Majority,
    counters: Counters,
    /// [`remaining`] for each row, by its address.
    remaining: HashMap<*const i32, Vec<f64>>,
    /// The tests that one more test in the code must save, over all rows.
    price: f64,
    /// The votes on the current path, so also the number of its tree.
    votes: Vec<u32>,
    exits: Vec<usize>,
    depth: usize,
}

impl Merger<'_> {
    /// The cheapest code from `link` of the current tree on, and its cost.
    fn best(&mut self, path: &mut Path<'_>, link: Link, rows: &[&[i32]]) -> (Flow, f64) {
        let (forest, tree) = (self.forest, self.votes.len());
        let current = &forest.trees[tree];
        let at = match path.settle(current, link) {
            Link::Split(at) => at as usize,
            Link::Leaf(class) => {
                self.votes.push(class);
                let best = match self.majority.settled(&self.votes) {
                    Some(answer) => (Flow::End(format!("return {answer};")), 0.0),
                    None if tree + 1 == MERGED_TREES => self.rejoin(rows),
                    None => self.best(path, forest.trees[tree + 1].learned.root, rows),
                };
                self.votes.pop();
                return best;
            }
        };
        // The plain code has no first tree, so the merged code holds all of it, at no price.
        let optional = tree > 0 || self.depth >= FUNCTION_HEIGHT;
        if self.depth >= FUNCTION_HEIGHT
            || (optional && (rows.len() as f64) < self.price.max(FEWEST_ROWS))
        {
            return self.rejoin(rows);
        }
        let (exits, mut cost) = (self.exits.len(), rows.len() as f64 + self.price);
        self.depth += 1;
        let flow = path.fork(current, at, rows, |path, link, rows| {
            let (flow, below) = self.best(path, link, rows);
            cost += below;
            flow
        });
        self.depth -= 1;
        if optional && cost >= self.plain_cost(rows) {
            self.exits.truncate(exits);
            return self.rejoin(rows);
        }
        (flow, cost)
    }

    fn plain_cost(&self, rows: &[&[i32]]) -> f64 {
        let costs =
            rows.iter().filter_map(|row| self.remaining[&row.as_ptr()].get(self.votes.len()));
        costs.map(|cost| cost + 1.0).sum()
    }

    /// Starts the current tree again in the plain code.
    fn rejoin(&mut self, rows: &[&[i32]]) -> (Flow, f64) {
        self.exits.push(self.votes.len());
        let preset = self.counters.preset(self.code, &self.votes);
        (Flow::End(preset + &self.code.leave(&label(self.votes.len()))), self.plain_cost(rows))
    }
}
