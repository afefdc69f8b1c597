//! Trees as nested `if` statements.

use std::collections::HashMap;

use arbusto_model::spec::{Link, Tree};

use super::condition::Condition;
use super::profile::{self, Routes};
use super::syntax::Source;
use super::words::{Input, Words};

/// Compilers take more than linear time over a function, so trees are inlined only up to this many
/// splits, and larger subtrees than this get functions of their own.
const FUNCTION_SPLITS: usize = 3000;
/// So do taller subtrees, which bounds the recursion here and in compilers.
pub(super) const FUNCTION_HEIGHT: usize = 128;
/// Beyond this depth only the smaller side is nested, which stays within C99's 127 levels.
const FREE_NESTING: usize = 64;

/// Code in which every path ends in a jump.
pub(super) enum Flow {
    End(String),
    Fork(Box<Fork>),
}

pub(super) struct Fork {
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
    pub(super) fn size(&self) -> usize {
        match self {
            Self::End(_) => 0,
            Self::Fork(fork) => fork.size,
        }
    }

    /// `loaded` is the column that `v` holds.
    pub(super) fn write(self, source: &mut Source, loaded: Option<u16>) {
        let Fork { column, mut condition, mut sides, lopsided, .. } = match self {
            Self::End(statement) => return source.line(statement),
            Self::Fork(fork) => *fork,
        };
        if loaded != Some(column) {
            source.line(format!("v = {};", source.read(column.into())));
        }
        let swap = source.depth() >= FREE_NESTING && sides[0].size() > sides[1].size();
        if swap {
            sides.reverse();
            condition = condition.not();
        }
        let mut text = source.condition(&condition);
        if lopsided && !swap {
            // Rust's hint made no code faster.
            text = source.pick(format!("$_likely({text})"), text);
        }
        let [nested, after] = sides;
        source.when(text, |source| nested.write(source, Some(column)));
        after.write(source, Some(column));
    }
}

/// What the tests on a path have shown about the row.
pub(super) struct Path<'a> {
    input: &'a Input,
    known: HashMap<u16, Words>,
}

impl<'a> Path<'a> {
    pub(super) fn new(input: &'a Input) -> Self {
        Self { input, known: HashMap::new() }
    }

    /// Follows `link` past the splits that the path has settled.
    pub(super) fn settle(&self, routes: &Routes<'_>, mut link: Link) -> Link {
        while let Link::Split(at) = link {
            let split = &routes.tree.splits[at as usize];
            link = match self.sides(routes, at as usize) {
                [left, _] if left.is_empty() => split.right,
                [_, right] if right.is_empty() => split.left,
                _ => break,
            };
        }
        link
    }

    fn sides(&self, routes: &Routes<'_>, at: usize) -> [Words; 2] {
        let known = self.known.get(&routes.tree.splits[at].column).unwrap_or(&self.input.all);
        [known.and(&routes.left[at]), known.without(&routes.left[at])]
    }

    /// The code of a split that is not settled. `side` gives the code of each link, for the rows
    /// that take it.
    pub(super) fn fork<'r>(
        &mut self,
        routes: &Routes<'_>,
        at: usize,
        rows: &[&'r [i32]],
        mut side: impl FnMut(&mut Self, Link, &[&'r [i32]]) -> Flow,
    ) -> Flow {
        let split = routes.tree.splits[at];
        let (left, right): (Vec<_>, Vec<_>) =
            rows.iter().partition(|row| routes.goes_left(at, row));
        let mut words = self.sides(routes, at);
        let before = self.known.remove(&split.column);
        let branches = [(split.left, &left, &words[0]), (split.right, &right, &words[1])];
        let mut sides = branches.map(|(link, rows, words)| {
            self.known.insert(split.column, words.clone());
            side(self, link, rows)
        });
        self.known.insert(split.column, before.unwrap_or_else(|| self.input.all.clone()));
        let mut rows = [left.len(), right.len()];
        if (rows[1], sides[1].size()) > (rows[0], sides[0].size()) {
            sides.reverse();
            words.reverse();
            rows.reverse();
        }
        let condition = Condition::between(&words[0], &words[1], self.input.pivot(split.test));
        let lopsided = rows[0] > 2 * (rows[1] + 1);
        let size = 1 + sides[0].size() + sides[1].size();
        Flow::Fork(Box::new(Fork { column: split.column, condition, sides, lopsided, size }))
    }
}

/// Trees, and the made-up rows by which their code is laid out.
pub(super) struct Forest<'a> {
    pub(super) input: &'a Input,
    pub(super) trees: Vec<Routes<'a>>,
    pub(super) rows: Vec<Vec<i32>>,
    /// The number of trees, from the first, that stand in the calling function.
    pub(super) inlined: usize,
}

impl<'a> Forest<'a> {
    /// `class` says which leaves agree with one another.
    pub(super) fn new(input: &'a Input, trees: &'a [Tree], class: impl Fn(u32) -> u32) -> Self {
        let mut splits = 0;
        let fits = |tree: &&Tree| {
            splits += tree.splits.len() + 1;
            splits <= FUNCTION_SPLITS
        };
        let inlined = trees.iter().take_while(fits).count();
        let trees: Vec<_> = trees.iter().map(|tree| Routes::new(input, tree)).collect();
        Self { input, rows: profile::rows(input, &trees, class), trees, inlined }
    }

    /// Writes code that sets `leaf` to the `word` of the leaf that a row reaches in a tree.
    pub(super) fn write_tree(&self, source: &mut Source, tree: usize, word: &dyn Fn(u32) -> i32) {
        let routes = &self.trees[tree];
        let mut pieces = Pieces { input: self.input, routes, word, calls: HashMap::new() };
        let rows: Vec<_> = self.rows.iter().map(Vec::as_slice).collect();
        for at in cuts(routes.tree) {
            let call = pieces.function(source, Link::Split(at), &[]);
            pieces.calls.insert(at, call);
        }
        if tree < self.inlined {
            let label = source.name("tree");
            let end = |leaf| format!("leaf = {leaf}; {}", source.leave(&label));
            let flow =
                pieces.flow(source, &mut Path::new(self.input), routes.tree.root, &rows, &end);
            source.labelled(&label, |source| flow.write(source, None));
        } else {
            let call = pieces.function(source, routes.tree.root, &rows);
            source.line(format_args!("leaf = {call};"));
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
struct Pieces<'a> {
    input: &'a Input,
    routes: &'a Routes<'a>,
    word: &'a dyn Fn(u32) -> i32,
    /// The call that stands for each subtree that has a function.
    calls: HashMap<u32, String>,
}

impl Pieces<'_> {
    fn function(&self, source: &mut Source, root: Link, rows: &[&[i32]]) -> String {
        let end = |leaf| format!("return {leaf};");
        let flow = self.flow(source, &mut Path::new(self.input), root, rows, &end);
        let name = source.name("tree");
        source.word_function(&name, |source| flow.write(source, None))
    }

    fn flow(
        &self,
        source: &Source,
        path: &mut Path<'_>,
        link: Link,
        rows: &[&[i32]],
        end: &dyn Fn(String) -> String,
    ) -> Flow {
        match path.settle(self.routes, link) {
            Link::Leaf(leaf) => Flow::End(end(source.integer((self.word)(leaf)))),
            Link::Split(at) => match self.calls.get(&at) {
                Some(call) => Flow::End(end(call.clone())),
                None => path.fork(self.routes, at as usize, rows, |path, link, rows| {
                    self.flow(source, path, link, rows, end)
                }),
            },
        }
    }
}
