//! Trees as nested `if` statements.

use std::collections::HashMap;

use arbusto_model::schema::Parts;
use arbusto_model::spec::{Link, Tree};

use super::condition::Condition;
use super::profile::{self, WordTree};
use super::words::{Domain, WordSet};
use crate::codegen::Code;

/// Compilers take more than linear time over a function, so trees are inlined only up to this many
/// splits, and larger subtrees than this get functions of their own.
const FUNCTION_SPLITS: usize = 3000;
/// So do taller subtrees, which bounds the recursion here and in compilers.
pub const FUNCTION_HEIGHT: usize = 128;
/// Beyond this depth only the smaller side is nested, which stays within C99's 127 levels.
const FREE_NESTING: usize = 64;

/// Code in which every path ends in a jump.
pub enum Flow {
    End(String),
    Fork(Box<Fork>),
}

pub struct Fork {
    column: u16,
    /// Holds on the likelier side, which is the first.
    condition: Condition,
    sides: [Flow; 2],
    /// Whether more than two rows in three take that side.
    lopsided: bool,
    size: usize,
}

impl Flow {
    /// The number of tests.
    pub fn size(&self) -> usize {
        match self {
            Self::End(_) => 0,
            Self::Fork(fork) => fork.size,
        }
    }

    /// `loaded` is the column that `v` holds.
    pub fn write(self, code: &mut Code, loaded: Option<u16>) {
        let Fork { column, mut condition, mut sides, lopsided, .. } = match self {
            Self::End(statement) => return code.line(statement),
            Self::Fork(fork) => *fork,
        };
        if loaded != Some(column) {
            code.line(format!("v = {};", code.read(column.into())));
        }
        let swap = code.depth() >= FREE_NESTING && sides[0].size() > sides[1].size();
        if swap {
            sides.reverse();
            condition = condition.not();
        }
        let mut text = condition.text(code);
        if lopsided && !swap {
            // Rust's hint made no code faster.
            text = code.pick(format!("$_likely({text})"), text);
        }
        let [nested, after] = sides;
        code.when(text, |code| nested.write(code, Some(column)));
        after.write(code, Some(column));
    }
}

/// What the tests on a path have shown about the row.
pub struct Path<'a> {
    domain: &'a Domain,
    known: HashMap<u16, WordSet>,
}

impl<'a> Path<'a> {
    pub fn new(domain: &'a Domain) -> Self {
        Self { domain, known: HashMap::new() }
    }

    /// Follows `link` past the splits that the path has settled.
    pub fn settle(&self, tree: &WordTree<'_>, mut link: Link) -> Link {
        while let Link::Split(at) = link {
            let split = &tree.learned.splits[at as usize];
            link = match self.sides(tree, at as usize) {
                [left, _] if left.is_empty() => split.right,
                [_, right] if right.is_empty() => split.left,
                _ => break,
            };
        }
        link
    }

    fn sides(&self, tree: &WordTree<'_>, at: usize) -> [WordSet; 2] {
        let known = self.known.get(&tree.learned.splits[at].column).unwrap_or(&self.domain.all);
        [known.and(&tree.left[at]), known.without(&tree.left[at])]
    }

    /// The code of a split that is not settled. `side` gives the code of each link, for the rows
    /// that take it.
    pub fn fork<'r>(
        &mut self,
        tree: &WordTree<'_>,
        at: usize,
        rows: &[&'r [i32]],
        mut side: impl FnMut(&mut Self, Link, &[&'r [i32]]) -> Flow,
    ) -> Flow {
        let split = tree.learned.splits[at];
        let (left, right): (Vec<_>, Vec<_>) = rows.iter().partition(|row| tree.goes_left(at, row));
        let mut words = self.sides(tree, at);
        let before = self.known.remove(&split.column);
        let branches = [(split.left, &left, &words[0]), (split.right, &right, &words[1])];
        let mut sides = branches.map(|(link, rows, words)| {
            self.known.insert(split.column, words.clone());
            side(self, link, rows)
        });
        self.known.insert(split.column, before.unwrap_or_else(|| self.domain.all.clone()));
        let mut rows = [left.len(), right.len()];
        if (rows[1], sides[1].size()) > (rows[0], sides[0].size()) {
            sides.reverse();
            words.reverse();
            rows.reverse();
        }
        let condition = Condition::between(&words[0], &words[1], self.domain.pivot(split.test));
        let lopsided = rows[0] > 2 * (rows[1] + 1);
        let size = 1 + sides[0].size() + sides[1].size();
        Flow::Fork(Box::new(Fork { column: split.column, condition, sides, lopsided, size }))
    }
}

/// Trees, and the made-up rows by which their code is laid out.
pub struct ForestWriter<'a> {
    pub domain: Domain,
    pub trees: Vec<WordTree<'a>>,
    pub rows: Vec<Vec<i32>>,
    /// The number of trees, from the first, that stand in the calling function.
    pub inlined: usize,
}

impl<'a> ForestWriter<'a> {
    /// `class` says which leaves agree with one another.
    pub fn new(parts: &Parts<'_>, trees: &'a [Tree], class: impl Fn(u32) -> u32) -> Self {
        let domain = Domain::new(parts);
        let mut splits = 0;
        let fits = |tree: &&Tree| {
            splits += tree.splits.len() + 1;
            splits <= FUNCTION_SPLITS
        };
        let inlined = trees.iter().take_while(fits).count();
        let trees: Vec<_> = trees.iter().map(|tree| WordTree::new(&domain, tree)).collect();
        Self { rows: profile::rows(&domain, &trees, class), domain, trees, inlined }
    }

    /// Writes code that sets `leaf` to the `word` of the leaf that a row reaches in a tree.
    pub fn write_tree(&self, code: &mut Code, index: usize, word: &dyn Fn(u32) -> i32) {
        let tree = &self.trees[index];
        let mut writer = TreeWriter { domain: &self.domain, tree, word, calls: HashMap::new() };
        let rows: Vec<_> = self.rows.iter().map(Vec::as_slice).collect();
        for at in cuts(tree.learned) {
            let call = writer.function(code, Link::Split(at), &[]);
            writer.calls.insert(at, call);
        }
        if index < self.inlined {
            let label = code.name("tree");
            let end = |leaf| format!("leaf = {leaf}; {}", code.leave(&label));
            let flow =
                writer.flow(code, &mut Path::new(&self.domain), tree.learned.root, &rows, &end);
            code.labelled(&label, |code| flow.write(code, None));
        } else {
            let call = writer.function(code, tree.learned.root, &rows);
            code.line(format_args!("leaf = {call};"));
        }
    }
}

/// The splits whose subtrees get functions of their own, each after those below it.
fn cuts(tree: &Tree) -> Vec<u32> {
    let (mut cuts, mut extents) = (Vec::new(), vec![(0, 0); tree.splits.len()]);
    for (at, split) in tree.splits.iter().enumerate().skip(1).rev() {
        let [left, right] = [split.left, split.right].map(|link| match link {
            Link::Split(below) => extents[below as usize],
            Link::Leaf(_) => (0, 0),
        });
        let (size, height) = (1 + left.0 + right.0, 1 + left.1.max(right.1));
        if size >= FUNCTION_SPLITS || height >= FUNCTION_HEIGHT {
            cuts.push(at as u32);
        } else {
            extents[at] = (size, height);
        }
    }
    cuts
}

/// One tree, while its functions are written.
struct TreeWriter<'a> {
    domain: &'a Domain,
    tree: &'a WordTree<'a>,
    word: &'a dyn Fn(u32) -> i32,
    /// The call that stands for each subtree that has a function.
    calls: HashMap<u32, String>,
}

impl TreeWriter<'_> {
    fn function(&self, code: &mut Code, root: Link, rows: &[&[i32]]) -> String {
        let end = |leaf| format!("return {leaf};");
        let flow = self.flow(code, &mut Path::new(self.domain), root, rows, &end);
        let name = code.name("tree");
        code.word_function(&name, |code| flow.write(code, None))
    }

    fn flow(
        &self,
        code: &Code,
        path: &mut Path<'_>,
        link: Link,
        rows: &[&[i32]],
        end: &dyn Fn(String) -> String,
    ) -> Flow {
        match path.settle(self.tree, link) {
            Link::Leaf(leaf) => Flow::End(end(code.integer((self.word)(leaf)))),
            Link::Split(at) => match self.calls.get(&at) {
                Some(call) => Flow::End(end(call.clone())),
                None => path.fork(self.tree, at as usize, rows, |path, link, rows| {
                    self.flow(code, path, link, rows, end)
                }),
            },
        }
    }
}
