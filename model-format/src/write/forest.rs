//! Chooses a forest's key stage and node layout, and writes its nodes.

use alloc::vec::Vec;
use core::hint::select_unpredictable;

use super::envelope::{Result, table};
use super::keys::{Comparison, Scheme, schemes};
use super::layout::{Placed, lay_out};
use super::threads::map_trees;
use crate::error::SpecError;
use crate::record::NarrowKey;
use crate::schema::{EncodedHead, Forest, InputType, Keys, Node, Scorer, Width};
use crate::spec::{Link, Spec, Tree};

const WIDTHS: [Width; 3] = [Width::One, Width::Two, Width::Four];

/// What the writer prefers among exact encodings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Goal {
    /// The smallest that is not much slower than the fastest.
    #[default]
    Balanced,
    /// The smallest.
    Flash,
}

/// A forest that owns its tables.
pub(super) struct ForestTables {
    /// Empty if the row is read in place.
    keys: Vec<u8>,
    /// The forest without its tables.
    shape: Forest<'static>,
    sizes: Vec<u8>,
    nodes: Vec<u8>,
}

impl ForestTables {
    /// Encodes simplified trees whose leaves are below `leaves`.
    pub(super) fn new(spec: &Spec, trees: Vec<Tree>, leaves: u32, goal: Goal) -> Result<Self> {
        const TOO_LARGE: SpecError =
            SpecError::Invalid("the trees have too many leaves or different tests");
        let schemes = schemes(spec, &trees);
        // Where a tree is out of reach of narrow links, the choice is made again without them.
        for least in WIDTHS {
            let (scheme, shape) =
                choose(spec, &schemes, &trees, leaves, least, goal).ok_or(TOO_LARGE)?;
            if let Some(tables) = Self::write(scheme, shape, &trees) {
                return Ok(tables);
            }
        }
        Err(TOO_LARGE)
    }

    fn write(scheme: &Scheme, shape: Forest<'static>, trees: &[Tree]) -> Option<Self> {
        let trees = map_trees(trees, |tree| nodes_of(scheme, &shape, tree));
        let (trees, mut sizes) = (trees.into_iter().collect::<Option<Vec<_>>>()?, Vec::new());
        for size in trees.iter().map(|nodes| nodes.len() / shape.node_bytes()) {
            match shape.link {
                Width::Four => sizes.extend(u32::try_from(size).ok()?.to_le_bytes()),
                _ => sizes.extend(u16::try_from(size).ok()?.to_le_bytes()),
            }
        }
        let nodes = trees.concat();
        Some(Self { keys: table(&scheme.records, |key| key.write()), shape, sizes, nodes })
    }

    pub(super) fn forest(&self) -> Forest<'_> {
        Forest { sizes: &self.sizes, nodes: &self.nodes, ..self.shape }
    }

    /// Puts the forest's keys in front of a `head` that holds its trees.
    pub(super) fn scorer<'a>(
        &'a self,
        head: EncodedHead<'a>,
        outputs: u16,
        divisor: f32,
    ) -> Scorer<'a> {
        let keys = match (&self.keys[..], self.shape.threshold) {
            ([], _) => Keys::InPlace,
            (table, Width::Four) => Keys::Exact { table },
            (table, Width::One | Width::Two) => Keys::Narrow { table, limit: i16::MAX },
        };
        Scorer { keys, head, outputs, divisor }
    }
}

/// The table of one tree's nodes, unless its links cannot reach them all.
fn nodes_of(scheme: &Scheme, shape: &Forest<'_>, tree: &Tree) -> Option<Vec<u8>> {
    let reach = codes(shape.link).checked_sub(shape.leaves.into())?;
    let placed = lay_out(tree, usize::try_from(reach).unwrap_or(usize::MAX))?;
    let mut nodes = Vec::with_capacity(placed.len() * shape.node_bytes());
    for (at, Placed { split, links }) in (0..).zip(placed) {
        let split = split.map(|split| scheme.comparison(&tree.splits[split as usize]));
        let Comparison { key, threshold, missing_left, negated } = split.unwrap_or_default();
        let mut links = links.map(|link| {
            let (Link::Leaf(to) | Link::Split(to)) = link;
            let jump = shape.leaves.wrapping_add(to).wrapping_sub(at + 1);
            select_unpredictable(matches!(link, Link::Leaf(_)), to, jump)
        });
        if negated {
            links.reverse();
        }
        shape.write_node(Node { key, missing_left, links, threshold }, &mut nodes);
    }
    Some(nodes)
}

/// How many different values a field holds.
fn codes(width: Width) -> u64 {
    1 << (8 * width.bytes())
}

fn choose<'a>(
    spec: &Spec,
    schemes: &'a [Scheme],
    trees: &[Tree],
    leaves: u32,
    least: Width,
    goal: Goal,
) -> Option<(&'a Scheme, Forest<'static>)> {
    let candidate = |scheme: &'a Scheme| {
        let threshold = scheme.threshold;
        let holds = |&link: &Width| {
            let keys = if threshold == Width::Four { codes(link) / 2 } else { codes(link) };
            link >= least && u64::from(scheme.last_key) < keys && u64::from(leaves) <= codes(link)
        };
        let link = WIDTHS.into_iter().find(holds)?;
        let shape = Forest { link, threshold, leaves, sizes: &[], nodes: &[] };
        Some((scheme, shape, Estimate::of(spec.input, scheme, &shape, trees)))
    };
    let candidates: Vec<_> = schemes.iter().filter_map(candidate).collect();
    let fastest = candidates.iter().map(|(.., estimate)| estimate.instructions).min()?;
    let acceptable =
        |estimate: &Estimate| goal == Goal::Flash || 2 * estimate.instructions <= 3 * fastest;
    let candidates = candidates.into_iter().filter(|(.., estimate)| acceptable(estimate));
    candidates.min_by_key(|(.., estimate)| estimate.bytes).map(|(scheme, shape, _)| (scheme, shape))
}

/// Rough costs on a Cortex-M0, which only rank the encodings of one model.
struct Estimate {
    bytes: usize,
    instructions: usize,
}

impl Estimate {
    fn of(input: InputType, scheme: &Scheme, shape: &Forest<'_>, trees: &[Tree]) -> Self {
        let keys = scheme.records.len();
        let (stage_bytes, per_key) = match (keys, input) {
            (0, _) => (0, 0),
            (_, InputType::F32) => (170, 50),
            _ => (120, 35),
        };
        // The M0 loads an unaligned field a byte at a time.
        let per_node = 11 + 6 * (shape.link.bytes() - 1) + 5 * (shape.threshold.bytes() - 1);
        let sizes = || trees.iter().map(|tree| tree.splits.len().max(1));
        let visits: usize = sizes().map(|size| size.ilog2() as usize + 1).sum();
        Self {
            bytes: sizes().sum::<usize>() * shape.node_bytes()
                + keys * NarrowKey::BYTES
                + stage_bytes,
            instructions: visits * per_node + keys * per_key,
        }
    }
}
