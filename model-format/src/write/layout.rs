//! Orders the nodes of a tree so that every link is a short jump forward.
//!
//! Depth first with the smaller subtree first, most children stand right behind their parents.
//! Each child that waits reserves the last position that its parent can reach. When that
//! position comes up, the child itself is put there, out of turn, which costs nothing. In a tree
//! too large for that, a relay is put there: a node whose two links both lead on to the child.

use alloc::{collections::VecDeque, vec, vec::Vec};

use crate::spec::{Link, Split, Tree};

/// A node at its position.
#[derive(Clone, Copy)]
pub(super) struct Placed {
    /// The split that it makes. A relay makes none, nor does the only node of a one-leaf tree.
    pub(super) split: Option<u32>,
    /// Leaves, or positions in the tree.
    pub(super) links: [Link; 2],
}

/// Lays out a simplified tree with jumps of at most `reach` nodes, if that can be done.
pub(super) fn lay_out(tree: &Tree, reach: usize) -> Option<Vec<Placed>> {
    if tree.splits.is_empty() {
        return Some(vec![Placed { split: None, links: [tree.root; 2] }]);
    }
    if tree.splits.len() - 1 <= reach {
        // Every node is within reach of every other, so the splits keep their order.
        let place =
            |(at, it): (u32, &Split)| Placed { split: Some(at), links: [it.left, it.right] };
        return Some((0..).zip(&tree.splits).map(place).collect());
    }
    let mut sizes = vec![1; tree.splits.len()];
    for (at, split) in tree.splits.iter().enumerate().rev() {
        sizes[at] += size_of(split.left, &sizes) + size_of(split.right, &sizes);
    }
    let attempt = |relays| Layout::new(tree, &sizes, reach).run(relays);
    attempt(false).or_else(|| attempt(true))
}

fn size_of(link: Link, sizes: &[u32]) -> u32 {
    match link {
        Link::Split(at) => sizes[at as usize],
        Link::Leaf(_) => 0,
    }
}

/// A split whose parent has been placed.
#[derive(Clone, Copy, Default)]
struct Waiting {
    /// The position of the node that leads to it: its parent or a relay.
    from: u32,
    /// The position that it has reserved.
    deadline: u32,
    placed: bool,
}

struct Layout<'a> {
    tree: &'a Tree,
    sizes: &'a [u32],
    reach: usize,
    nodes: Vec<Placed>,
    /// The split that has reserved each position.
    reserved: Vec<Option<u32>>,
    waiting: Vec<Waiting>,
    /// Waiting splits; the last is next in turn.
    turns: VecDeque<u32>,
    /// For each node and side, the split that the link still has to be pointed at.
    open: Vec<[Option<u32>; 2]>,
}

impl<'a> Layout<'a> {
    fn new(tree: &'a Tree, sizes: &'a [u32], reach: usize) -> Self {
        let count = tree.splits.len();
        Self {
            tree,
            sizes,
            reach,
            nodes: Vec::with_capacity(count),
            reserved: Vec::new(),
            waiting: vec![Waiting::default(); count],
            turns: VecDeque::new(),
            open: Vec::with_capacity(count),
        }
    }

    fn run(mut self, relays: bool) -> Option<Vec<Placed>> {
        self.place(0, true)?;
        loop {
            match self.reserved.get(self.nodes.len()).copied().flatten() {
                Some(due) if relays => self.relay(due)?,
                Some(due) => self.place(due, false)?,
                None => match self.turns.pop_back() {
                    Some(next) if self.waiting[next as usize].placed => {}
                    Some(next) => self.place(next, true)?,
                    None => return Some(self.nodes),
                },
            }
        }
    }

    /// Points the links that wait for `split` at the next position.
    fn connect(&mut self, split: u32) {
        let Waiting { from, deadline, .. } = self.waiting[split as usize];
        let here = Link::Split(self.nodes.len() as u32);
        if let Some(reservation) = self.reserved.get_mut(deadline as usize) {
            *reservation = None;
        }
        if let Some(open) = self.open.get(from as usize) {
            for side in (0..2).filter(|&side| open[side] == Some(split)) {
                self.nodes[from as usize].links[side] = here;
            }
        }
    }

    fn push(&mut self, split: Option<u32>, links: [Link; 2]) {
        self.nodes.push(Placed { split, links });
        self.open.push(links.map(|link| match link {
            Link::Split(child) => Some(child),
            Link::Leaf(_) => None,
        }));
    }

    /// Makes `split` wait on the node that was placed last.
    fn reserve(&mut self, split: u32) -> Option<()> {
        let (from, reach) = (self.nodes.len() - 1, self.reach);
        self.reserved.resize(from + reach + 1, None);
        let deadline = (from + 1..=from + reach).rfind(|&at| self.reserved[at].is_none())?;
        self.reserved[deadline] = Some(split);
        self.waiting[split as usize] =
            Waiting { from: from as u32, deadline: deadline as u32, placed: false };
        Some(())
    }

    fn place(&mut self, split: u32, in_turn: bool) -> Option<()> {
        self.connect(split);
        self.waiting[split as usize].placed = true;
        let node = &self.tree.splits[split as usize];
        let mut links = [node.left, node.right];
        self.push(Some(split), links);
        if size_of(links[0], self.sizes) <= size_of(links[1], self.sizes) {
            links.reverse();
        }
        for link in links {
            if let Link::Split(child) = link {
                self.reserve(child)?;
                if in_turn { self.turns.push_back(child) } else { self.turns.push_front(child) }
            }
        }
        Some(())
    }

    fn relay(&mut self, split: u32) -> Option<()> {
        // With this many relays, wider links take less room.
        if self.nodes.len() > self.tree.splits.len() * 3 / 2 {
            return None;
        }
        self.connect(split);
        self.push(None, [Link::Split(split); 2]);
        self.reserve(split)
    }
}
