//! A tree as a diagram.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use super::drawing::{Drawing, Point, Shape, colour};
use super::page::Card;
use super::plot::WIDTH;
use crate::inspect::Branch;
use crate::text::significant;

/// The leaves that fit side by side.
const MAX_LEAVES: usize = 20;
const COLUMN: f64 = 57.0;
const LEVEL: f64 = 54.0;

/// Draws as much of the top of a tree as stays readable.
pub(super) fn card(branches: &[Branch], trees: usize) -> Card {
    // A node's left child follows it, and its right child follows the left one's subtree.
    let mut sizes = vec![1; branches.len()];
    for at in (0..branches.len()).rev().filter(|&at| !branches[at].is_leaf) {
        sizes[at] += sizes[at + 1] + sizes[at + 1 + sizes[at + 1]];
    }
    let children = |at: usize| [at + 1, at + 1 + sizes[at + 1]];

    // The splits that most rows reach are opened first; without row counts, the highest.
    let priority = |at: usize| (branches[at].rows, Reverse(branches[at].depth), Reverse(at));
    let mut waiting = BinaryHeap::from([priority(0)]);
    let (mut shown, mut opened) = (vec![0], Vec::new());
    while let Some((.., Reverse(at))) = waiting.pop().filter(|_| opened.len() + 1 < MAX_LEAVES) {
        if !branches[at].is_leaf {
            opened.push(at);
            shown.extend(children(at));
            waiting.extend(children(at).map(priority));
        }
    }
    shown.sort_unstable();
    opened.sort_unstable();

    let ends: Vec<_> = shown.iter().copied().filter(|at| !opened.contains(at)).collect();
    let column = (WIDTH / ends.len() as f64).clamp(COLUMN, 140.0);
    let mut places = vec![(0.0, 0.0); branches.len()];
    let height = |at: usize| 18.0 + LEVEL * branches[at].depth as f64;
    for (index, &at) in ends.iter().enumerate() {
        places[at] = (column * (index as f64 + 0.5), height(at));
    }
    let depth = ends.iter().map(|&at| height(at)).fold(0.0, f64::max);
    let mut drawing = Drawing::new(column * ends.len() as f64, depth + 18.0);
    for &at in opened.iter().rev() {
        let [left, right] = children(at).map(|child| places[child]);
        let (x, y) = ((left.0 + right.0) / 2.0, height(at));
        places[at] = (x, y);
        drawing.add(Shape::line([left, (left.0, y), (right.0, y), right]).class("edge"));
    }
    for &at in &opened {
        let Branch { column: name, condition, at_most, .. } = &branches[at + 1];
        let brief = at_most.map(|threshold| format!("≤ {}", significant(threshold.into(), 6)));
        let lines = [name.as_str(), brief.as_ref().unwrap_or(condition)];
        node(&mut drawing, places[at], 1.5 * column - 6.0, lines, None);
    }
    for &at in &ends {
        let branch = &branches[at];
        let rows = branch.rows.map_or(String::new(), |rows| format!("n={rows}"));
        let more = format!("+{}", sizes[at] / 2);
        let (lines, class) = match branch.is_leaf {
            true => ([&*branch.answer, &*rows], branch.class),
            false => ([&*more, "splits"], None),
        };
        node(&mut drawing, places[at], column - 4.0, lines, class);
    }

    let mut caption = "A row goes left where the test holds.".to_owned();
    if trees > 1 {
        caption += &format!(" This is the first of {trees} trees.");
    }
    if shown.len() < branches.len() {
        caption += &format!(
            " {} of its {} splits are drawn; `arbusto inspect{}` lists all.",
            opened.len(),
            branches.len() / 2,
            if trees > 1 { " --tree 1" } else { "" }
        );
    }
    // A leaf has room for a few letters only.
    let leaves = ends.iter().map(|&at| &branches[at]).filter(|branch| branch.is_leaf);
    let tints: BTreeMap<_, _> =
        leaves.filter_map(|leaf| Some((leaf.class?, &leaf.answer))).collect();
    let legend = tints.into_iter().map(|(class, name)| (colour(class), name.clone())).collect();
    Card { legend, ..Card::new("Tree", caption, drawing) }
}

/// A box with one or two lines of text, tinted if it stands for a class.
fn node(drawing: &mut Drawing, (x, y): Point, room: f64, lines: [&str; 2], class: Option<usize>) {
    const CHARACTER: f64 = 6.0;
    let longest = lines.iter().map(|line| line.chars().count()).max().unwrap_or(0);
    let width = (CHARACTER * longest as f64 + 12.0).clamp(40.0, room);
    let outline = || Shape::rect((x - width / 2.0, y - 16.0), width, 32.0);
    drawing.add(outline().class("box"));
    if let Some(class) = class {
        drawing.add(outline().colour(&colour(class)).opacity(0.3));
    }
    let offsets = if lines[1].is_empty() { [0.0, 0.0] } else { [-7.0, 6.0] };
    for (line, offset) in lines.into_iter().zip(offsets) {
        let length = (room / CHARACTER) as usize;
        drawing.add(Shape::label((x, y + offset), "middle", line, length).class("small"));
    }
}
