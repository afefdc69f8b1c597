//! Removes the splits that decide nothing, and puts the tests of the others in a normal form.

use alloc::{vec, vec::Vec};

use super::envelope::{Result, require};
use super::threads::map_trees;
use crate::schema::InputType;
use crate::spec::{Link, Spec, Split, Test, Tree};

/// Simplifies each tree, and replaces each leaf by its `code`.
///
/// Afterwards every split can be reached, the root is the first, thresholds for integers are
/// whole, and no threshold is at or above the greatest input.
pub(super) fn all(
    spec: &Spec,
    trees: &[Tree],
    code: impl Fn(u32) -> Result<u32> + Sync,
) -> Result<Vec<Tree>> {
    require((1..=u16::MAX.into()).contains(&trees.len()), "it needs 1 to 65,535 trees")?;
    map_trees(trees, |tree| one(spec, tree, &code)).into_iter().collect()
}

fn one(spec: &Spec, tree: &Tree, code: &impl Fn(u32) -> Result<u32>) -> Result<Tree> {
    // What a link to each split becomes. Children are settled first, and each is taken once.
    let mut settled: Vec<Option<Link>> = vec![None; tree.splits.len()];
    let take = |settled: &mut [Option<Link>], link| match link {
        Link::Leaf(leaf) => code(leaf).map(Link::Leaf),
        Link::Split(at) => (settled.get_mut(at as usize).and_then(Option::take))
            .ok_or(crate::SpecError::Invalid("a split must come after its one parent")),
    };
    let (mut splits, mut drops_any) = (tree.splits.clone(), false);
    for (at, split) in splits.iter_mut().enumerate().rev() {
        require(split.column < spec.columns, "a split names no column")?;
        split.left = take(&mut settled, split.left)?;
        split.right = take(&mut settled, split.right)?;
        let bypass = normalise(spec, split)?;
        drops_any |= bypass.is_some();
        settled[at] = Some(bypass.unwrap_or(Link::Split(at as u32)));
    }
    let root = take(&mut settled, tree.root)?;
    let is_whole = !drops_any && settled.iter().all(Option::is_none);
    Ok(if is_whole { Tree { root, splits } } else { reachable(root, splits) })
}

/// Rewrites the split's test, or gives the link that it always leads to.
#[inline]
fn normalise(spec: &Spec, split: &mut Split) -> Result<Option<Link>> {
    let (low, high) = spec.input.range();
    if let Test::AtMost { threshold, missing_left } = split.test {
        require(!threshold.is_nan(), "a threshold is NaN")?;
        let whole = spec.input != InputType::F32;
        // Adding 0 turns -0 into 0.
        let threshold = if whole { libm::floorf(threshold) } else { threshold } + 0.0;
        let missing_left = missing_left && spec.can_miss();
        split.test = match (threshold >= high, threshold < low, missing_left) {
            (true, _, true) => return Ok(Some(split.left)),
            (_, true, false) => return Ok(Some(split.right)),
            (true, _, false) => {
                core::mem::swap(&mut split.left, &mut split.right);
                Test::IsMissing
            }
            (_, true, true) => Test::IsMissing,
            (false, false, _) => Test::AtMost { threshold, missing_left },
        };
    }
    let never = split.test == Test::IsMissing && !spec.can_miss();
    Ok((never || split.left == split.right).then_some(split.right))
}

/// Keeps the splits that `root` leads to, in their order.
fn reachable(root: Link, mut splits: Vec<Split>) -> Tree {
    let Link::Split(first) = root else { return Tree { root, splits: Vec::new() } };
    const UNREACHED: u32 = u32::MAX;
    let mut moved = vec![UNREACHED; splits.len()];
    moved[first as usize] = 0;
    let mut kept = 0;
    for at in first as usize..splits.len() {
        if moved[at] != UNREACHED {
            moved[at] = kept;
            for link in [splits[at].left, splits[at].right] {
                if let Link::Split(child) = link {
                    moved[child as usize] = 0;
                }
            }
            splits[kept as usize] = splits[at];
            kept += 1;
        }
    }
    splits.truncate(kept as usize);
    for link in splits.iter_mut().flat_map(|split| [&mut split.left, &mut split.right]) {
        if let Link::Split(child) = link {
            *child = moved[*child as usize];
        }
    }
    Tree { root: Link::Split(0), splits }
}
