//! Improves a tree without making it larger.
//!
//! Growth chose each split before it knew the subtrees below or the trees after. With those fixed,
//! each row has a known loss on either side, so the best split is one more histogram away. This is
//! the alternating optimisation of Carreira-Perpiñán and Tavallali.

use arbusto_model::spec::{Link, Split, Test, Tree};

use super::errors::Errors;
use crate::learn::tree::Grid;

/// A split moves only if that saves more than this share of the loss that it can change.
const LEAST_SAVING: f32 = 0.002;

/// Refits trees on the rounded `columns`, which must have few enough steps for a histogram.
pub(super) struct Refiner<'a> {
    pub grid: &'a Grid<'a>,
    pub rows: &'a [u32],
    pub columns: Vec<u16>,
    pub errors: &'a mut Errors,
}

impl Refiner<'_> {
    /// Refits every split and leaf of `tree`, which has been applied to the errors.
    pub fn refine(&mut self, tree: &mut Tree) {
        let mut leaves = super::route::withdraw(tree, self.grid, self.rows, self.errors);
        let mut places: Vec<u32> = (0..self.rows.len() as u32).collect();
        tree.root = self.visit(tree, tree.root, &mut places, &mut leaves);
    }

    /// Refits what is below `link` for the rows at `places`, whose `leaves` are kept up to date.
    fn visit(
        &mut self,
        tree: &mut Tree,
        link: Link,
        places: &mut [u32],
        leaves: &mut [u32],
    ) -> Link {
        let Link::Split(at) = link else {
            let mut sums = vec![0.0; 2 * self.errors.width()];
            places.iter().for_each(|&place| self.errors.gather(place as usize, &mut sums));
            let (leaf, _) = self.errors.best_leaf(&sums);
            places.iter().for_each(|&place| self.errors.apply(place as usize, leaf, false));
            return Link::Leaf(leaf);
        };
        let mut split = tree.splits[at as usize];
        let mut stakes = Vec::new();
        let mut sides = Vec::with_capacity(places.len());
        let mut now = 0.0;
        for &place in &*places {
            let (place, row) = (place as usize, self.rows[place as usize]);
            let is_left = split.test.holds(self.grid.value(split.column, row));
            let other = self.leaf(tree, if is_left { split.right } else { split.left }, row);
            let [left, right] =
                if is_left { [leaves[place], other] } else { [other, leaves[place]] };
            sides.push([left, right]);
            if left != right {
                let stake = self.errors.change(place, left) - self.errors.change(place, right);
                now += if is_left { stake } else { 0.0 };
                stakes.push((row, stake));
            }
        }
        if let Some((column, test)) = self.better_test(&stakes, now) {
            split = Split { column, test, ..split };
            for (&place, sides) in places.iter().zip(sides) {
                let is_left = test.holds(self.grid.value(column, self.rows[place as usize]));
                leaves[place as usize] = sides[usize::from(!is_left)];
            }
        }
        let (holds, fails) =
            super::route::divide(&split, self.grid, self.rows, places, &mut Vec::new());
        split.left = self.visit(tree, split.left, holds, leaves);
        split.right = self.visit(tree, split.right, fails, leaves);
        tree.splits[at as usize] = split;
        link
    }

    fn leaf(&self, tree: &Tree, link: Link, row: u32) -> u32 {
        tree.follow(link, |_, split| split.test.holds(self.grid.value(split.column, row)))
    }

    /// The test for which the changes in loss of the rows that go left add up to least, if that beats `now`.
    fn better_test(&self, stakes: &[(u32, f32)], now: f32) -> Option<(u16, Test)> {
        let at_stake: f32 = stakes.iter().map(|(_, stake)| stake.abs()).sum();
        let (mut least, mut best) = (now - LEAST_SAVING * at_stake, None);
        let mut histogram = Vec::new();
        for &column in &self.columns {
            let Some(steps) = self.grid.steps[usize::from(column)] else { continue };
            let (place_of, values) =
                (steps.places(), &self.grid.columns[usize::from(column)].values);
            histogram.clear();
            histogram.resize(steps.count() + 1, 0.0);
            for &(row, stake) in stakes {
                histogram[place_of(values[row as usize])] += stake;
            }
            let missing = histogram.pop().unwrap_or(0.0f32);
            let mut sum = missing.min(0.0);
            for (place, stake) in histogram[..steps.count() - 1].iter().enumerate() {
                sum += stake;
                if sum < least {
                    (least, best) = (sum, Some((column, steps, place, missing < 0.0, 0)));
                } else if let Some((same, _, first, _, gap)) = &mut best
                    && (*same, *first + *gap + 1, *stake) == (column, place, 0.0)
                {
                    *gap += 1;
                }
            }
        }
        let (column, steps, place, missing_left, gap) = best?;
        let test = Test::AtMost { threshold: steps.value(place + gap / 2), missing_left };
        Some((column, self.grid.test(column, test)))
    }
}
