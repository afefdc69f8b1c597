//! Ways to deal rows into folds. Each gives the fold of each row, or `None` if it is never held out.

use std::cmp::Reverse;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use crate::dataset::{Dataset, Target};

/// Marks a row that belongs to no unit, and is dealt in blocks within its class.
pub const NO_UNIT: u32 = u32::MAX;

/// Overlapping windows are shuffled in runs of this many times their overlap. The windows beside a
/// held-out run cannot be learned from, and shorter runs would leave too few that can.
pub const RUN_OVERLAPS: usize = 8;

type Homes = Vec<Option<u8>>;

/// Which rows of a class share a fold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrangement {
    /// Neighbours.
    Blocks,
    /// Every fifth.
    Interleaved,
    /// Random ones, drawn with this seed.
    Shuffled(u64),
}

/// The class of a row. All rows of a regression are alike.
pub fn class(data: &Dataset, row: u32) -> usize {
    match &data.target {
        Target::Classes { labels, .. } => labels[row as usize].into(),
        Target::Values(_) => 0,
    }
}

/// For each class, its places in `rows`.
pub fn by_class(data: &Dataset, rows: &[u32]) -> Vec<Vec<usize>> {
    let mut classes = vec![Vec::new(); data.classes().len().max(1)];
    rows.iter().enumerate().for_each(|(at, &row)| classes[class(data, row)].push(at));
    classes
}

/// The fold of the item at `place` if `items` are cut into `count` blocks. The last fold always has
/// some, and an only item is never held out.
fn block(place: usize, items: usize, count: usize) -> Option<u8> {
    (items > 1).then(|| (count - 1 - (items - 1 - place) * count / items) as u8)
}

/// Cuts each class into equal parts.
pub fn rows(data: &Dataset, rows: &[u32], arrangement: Arrangement, count: usize) -> Homes {
    let mut homes = vec![None; rows.len()];
    for (class, mut members) in (0..).zip(by_class(data, rows)) {
        match arrangement {
            Arrangement::Blocks => {}
            Arrangement::Interleaved => {
                let turns = (0..count).map(|turn| members.iter().skip(turn).step_by(count));
                members = turns.flatten().copied().collect();
            }
            Arrangement::Shuffled(seed) => {
                let run = (RUN_OVERLAPS * data.overlap as usize).min(members.len() / count).max(1);
                let mut runs: Vec<_> = members.chunks(run).collect();
                runs.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed ^ class << 48));
                members = runs.concat();
            }
        }
        for (place, &at) in members.iter().enumerate() {
            homes[at] = block(place, members.len(), count);
        }
    }
    homes
}

/// Holds out each of the inner ones of `points` set points whole. A model will be used between the
/// outer two, so those are always known to it, and are each cut into blocks.
pub fn set_points(
    data: &Dataset,
    members: &[u32],
    of_row: &[u32],
    points: usize,
    count: usize,
) -> Homes {
    let mut homes = in_turn(data, members, of_row, count);
    for outer in [0, points as u32 - 1] {
        let places =
            Vec::from_iter((0..members.len()).filter(|&at| of_row[members[at] as usize] == outer));
        (0..).zip(&places).for_each(|(place, &at)| homes[at] = block(place, places.len(), count));
    }
    homes
}

/// Gives each fold every `count`-th unit.
pub fn in_turn(data: &Dataset, rows: &[u32], units: &[u32], count: usize) -> Homes {
    by_unit(data, rows, units, count, |unit| Some((unit as usize % count) as u8))
}

/// Cuts the units of each class into blocks. A unit with several classes counts for its rarest.
/// Units ascend with the rows.
pub fn units(data: &Dataset, rows: &[u32], units: &[u32], count: usize) -> Homes {
    let sizes: Vec<_> = by_class(data, rows).iter().map(Vec::len).collect();
    let unit = |row: &u32| units[*row as usize];
    let members: Vec<u32> = rows.iter().copied().filter(|row| unit(row) != NO_UNIT).collect();
    let mut strata = vec![Vec::new(); sizes.len()];
    for rows in members.chunk_by(|a, b| unit(a) == unit(b)) {
        let rarest = rows.iter().map(|&row| class(data, row)).min_by_key(|&class| sizes[class]);
        strata[rarest.unwrap_or(0)].push(unit(&rows[0]));
    }
    let mut homes = vec![None; members.last().map_or(0, |row| unit(row) as usize + 1)];
    for stratum in &strata {
        for (place, &unit) in stratum.iter().enumerate() {
            // A class's only unit is held out as well, since other units have that class too.
            homes[unit as usize] = block(place, stratum.len(), count).or(Some(0));
        }
    }
    by_unit(data, rows, units, count, |unit| homes[unit as usize])
}

/// Lets each group, the largest first, join the fold that has least of its classes. So no fold takes
/// all of a class that several groups have.
pub fn groups(data: &Dataset, rows: &[u32], groups: &[u32], count: usize) -> Homes {
    let member = |&row: &u32| (groups[row as usize] as usize, class(data, row));
    let mut members: Vec<_> = rows.iter().map(member).collect();
    members.sort_unstable();
    let totals: Vec<_> = by_class(data, rows).iter().map(|class| class.len() as f64).collect();

    let mut order: Vec<_> = members.chunk_by(|a, b| a.0 == b.0).collect();
    order.sort_by_key(|members| Reverse(members.len()));
    let (mut shares, mut sizes) = (vec![vec![0.0; totals.len()]; count], vec![0; count]);
    let mut homes = vec![None; members.last().map_or(0, |&(group, _)| group + 1)];
    for members in order {
        let crowding = |fold: usize| -> f64 {
            members.iter().map(|&(_, class)| shares[fold][class] / totals[class]).sum()
        };
        let choices = (0..count).map(|fold| (crowding(fold), sizes[fold], fold));
        let best = choices.min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let Some((.., home)) = best else { break };
        members.iter().for_each(|&(_, class)| shares[home][class] += 1.0 / totals[class]);
        sizes[home] += members.len();
        homes[members[0].0] = Some(home as u8);
    }
    by_unit(data, rows, groups, count, |group| homes[group as usize])
}

/// Sends each row to the `home` of its unit.
fn by_unit(
    data: &Dataset,
    members: &[u32],
    units: &[u32],
    count: usize,
    home: impl Fn(u32) -> Option<u8>,
) -> Homes {
    let unit = |row: u32| units[row as usize];
    let blocks = rows(data, members, Arrangement::Blocks, count);
    members
        .iter()
        .zip(blocks)
        .map(|(&row, block)| if unit(row) == NO_UNIT { block } else { home(unit(row)) })
        .collect()
}
