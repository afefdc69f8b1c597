//! Splits of the rows into those to learn from and those to be scored on.
//!
//! A score is true only if the held-out rows are as new to the model as its input will be in use.
//! So a [`Folding`] first finds the units that must be held out whole, and then deals those.

mod copies;
mod deal;
mod near_copies;
mod order;
mod recordings;
mod set_points;

use self::deal::{Arrangement, NO_UNIT};
use self::order::Order;
use self::recordings::{confined_classes, has_one_value_a_recording, overlaps, recordings};
use self::set_points::SetPoints;
use super::options::Validate;
use crate::dataset::{Dataset, Supervised};
use crate::error::Result;
use crate::text::quoted;

/// The number of folds, for a score and for a search.
const FOLDS: usize = 5;

/// The rows in one of the [`runs`].
const RUN_ROWS: usize = 16;

/// One split. Both sides are ascending and not empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fold {
    /// The rows to learn from.
    pub learn: Vec<u32>,
    /// The rows to be scored on.
    pub held_out: Vec<u32>,
}

/// What is held out.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Scheme {
    /// The groups that the user named.
    Groups,
    /// The set points of a column.
    SetPoints { column: String, count: usize },
    /// Recordings, in their order.
    Recordings,
    /// Stretches of a log, which all classes share.
    Stretches,
    /// Single rows within each class.
    Rows(Arrangement),
}

/// How the rows of one data set are divided into folds.
#[derive(Clone, Debug)]
pub struct Folding {
    scheme: Scheme,
    /// The group, set point, recording or stretch of each row, if the scheme has such units.
    units: Vec<u32>,
    /// For each row, the row that it is a copy of, if copies must stay together.
    originals: Option<Vec<u32>>,
    /// What the score cannot tell.
    caveat: Option<String>,
    /// See [`Self::highest_degree`].
    highest_degree: Option<u32>,
}

impl Folding {
    /// Blocks of each class, for training that holds no rows out.
    pub(super) fn plain() -> Self {
        let scheme = Scheme::Rows(Arrangement::Blocks);
        Self { scheme, units: Vec::new(), originals: None, caveat: None, highest_degree: None }
    }

    /// Finds what will be new in use, among the ascending `rows` of `data`.
    pub fn new(data: &Dataset, rows: &[u32], validate: Validate, seed: u64) -> Result<Self> {
        let mut folding = Self { originals: copies::originals(data), ..Self::plain() };
        let of_label = SetPoints::of_label(data, rows)?;
        match (&data.groups, validate, &of_label) {
            (Some(groups), ..) => {
                (folding.scheme, folding.units) = (Scheme::Groups, groups.ids.clone())
            }
            (_, Validate::Blocks, _) => {}
            (_, Validate::Shuffle, _) => folding.scheme = Scheme::Rows(Arrangement::Shuffled(seed)),
            (_, _, Some(found)) => folding.hold_out(found, &data.label),
            (_, _, None) => {
                folding.follow_time(data, &folding.distinct(rows));
                // Where set points come again in each recording or stretch, those are what is new.
                if folding.scheme != Scheme::Recordings
                    && let Some((column, found)) = SetPoints::of_feature(data, rows)?
                    && !folding.stretches().is_some_and(|stretches| found.recur_in(stretches, rows))
                {
                    folding.hold_out(&found, &data.columns[column].info.name);
                }
            }
        }
        // Units keep neighbours together anyway.
        if folding.has_like_folds() {
            folding.originals = near_copies::join(data, folding.originals);
        }
        if let Some(SetPoints { count, .. }) = of_label {
            let is_held_out = folding.set_points().is_some();
            // Without the middle one of three, the other two show no more than a line.
            folding.highest_degree = (!is_held_out || count == 3).then_some(count as u32 - 1);
            folding.caveat =
                (!is_held_out).then(|| format!("the error between the {count} set points"));
        }
        Ok(folding)
    }

    /// Holds out the set points of `column`, if there is one between the outer two.
    fn hold_out(&mut self, set_points: &SetPoints, column: &str) {
        let SetPoints { count, ref of_row } = *set_points;
        if count > 2 {
            self.units = of_row.clone();
            (self.scheme, self.caveat) =
                (Scheme::SetPoints { column: column.to_owned(), count }, None);
        }
    }

    /// Chooses the scheme from the recordings and the order of `rows`.
    fn follow_time(&mut self, data: &Dataset, rows: &[u32]) {
        let order = Order::of(data, rows);
        let (scheme, mut units) = match order {
            // A row that was left out of a sorted table ends a recording too.
            Order::Sorted | Order::Sweep if !has_one_value_a_recording(data) => {
                self.caveat =
                    (order == Order::Sweep).then(|| "the score on another run".to_owned());
                return self.scheme = Scheme::Rows(Arrangement::Interleaved);
            }
            _ if data.recordings.len() > 1 => (Scheme::Recordings, recordings(data)),
            Order::Log => (Scheme::Stretches, order::stretches(data, rows, FOLDS)),
            Order::Sorted | Order::Sweep | Order::Independent => return,
        };
        // A class that lies almost all in one unit could not be both learned and scored. Where the
        // rows are independent, nothing is lost by cutting a recording that is merely the longest.
        let share = if order == Order::Independent { 0.7 } else { 0.9 };
        let confined = confined_classes(data, rows, &units, share, scheme == Scheme::Stretches);
        let is_confined = |row: usize| confined.contains(&deal::class(data, row as u32));
        (0..units.len()).filter(|&row| is_confined(row)).for_each(|row| units[row] = NO_UNIT);
        let all = rows.iter().all(|&row| is_confined(row as usize));
        if !all {
            (self.scheme, self.units) = (scheme, units);
        }
        let is_recorded = order == Order::Log || data.recordings.len() >= data.classes().len();
        self.caveat = match (data.task(), &confined[..]) {
            (Supervised::Regress, _) | (_, []) => None,
            _ if !is_recorded => None,
            (_, [_]) if all => {
                Some("the score on a new recording, as there is only one".to_owned())
            }
            _ if all => Some("the score on a new recording, as each class has only one".to_owned()),
            (_, [first, others @ ..]) => {
                let name = quoted(&data.classes()[*first]);
                let more = if others.is_empty() {
                    String::new()
                } else {
                    format!(" or of {} more classes", others.len())
                };
                Some(format!("the score on a second recording of {name}{more}"))
            }
        };
    }

    /// Splits the ascending `rows` in up to five ways; in none if they are too few.
    ///
    /// No row is held out twice. No fold has a unit, copies of a row, or two windows that share a
    /// sample on both sides.
    pub fn folds(&self, data: &Dataset, rows: &[u32]) -> Vec<Fold> {
        let distinct = self.distinct(rows);
        let dealt = match self.scheme {
            Scheme::Groups => deal::groups(data, &distinct, &self.units, FOLDS),
            Scheme::SetPoints { count, .. } => {
                deal::set_points(data, &distinct, &self.units, count, FOLDS)
            }
            Scheme::Stretches => deal::in_turn(data, &distinct, &self.units, FOLDS),
            Scheme::Recordings => deal::units(data, &distinct, &self.units, FOLDS),
            Scheme::Rows(arrangement) => deal::rows(data, &distinct, arrangement, FOLDS),
        };
        let mut homes = vec![None; data.rows()];
        distinct.iter().zip(dealt).for_each(|(&row, home)| homes[self.original(row)] = home);
        let fold = |index| {
            let is_held_out = |&row: &u32| homes[self.original(row)] == Some(index);
            let (held_out, mut learn): (Vec<_>, Vec<_>) =
                rows.iter().copied().partition(is_held_out);
            let unsure = |row: u32| (row + 1..).take_while(|&next| data.is_unsure(next));
            let held_out =
                held_out.into_iter().flat_map(|row| [row].into_iter().chain(unsure(row)));
            let held_out = Vec::from_iter(held_out);
            if data.overlap > 0 {
                learn.retain(|&row| !overlaps(data, row, &held_out));
            }
            Fold { learn, held_out }
        };
        let folds = (0..FOLDS as u8).map(fold);
        folds.filter(|fold| !fold.learn.is_empty() && !fold.held_out.is_empty()).collect()
    }

    /// The first of each set of copies among `rows`.
    pub(super) fn distinct(&self, rows: &[u32]) -> Vec<u32> {
        let Some(originals) = &self.originals else { return rows.to_vec() };
        let mut seen = vec![false; originals.len()];
        let is_new = |&row: &u32| !std::mem::replace(&mut seen[self.original(row)], true);
        rows.iter().copied().filter(is_new).collect()
    }

    /// A number for each row, if a learner's own validation must keep rows with the same number
    /// together.
    pub(super) fn units(&self) -> Option<&[u32]> {
        let whole = !self.units.contains(&NO_UNIT);
        match self.scheme {
            Scheme::Groups => Some(&self.units),
            Scheme::Recordings if whole => Some(&self.units),
            _ => self.originals.as_deref().filter(|originals| copies::are_many(originals)),
        }
    }

    /// The stretch of each row, if stretches of a log are held out.
    pub(super) fn stretches(&self) -> Option<&[u32]> {
        (self.scheme == Scheme::Stretches).then_some(&self.units)
    }

    /// The number of set points, if they are held out.
    pub(super) fn set_points(&self) -> Option<usize> {
        if let Scheme::SetPoints { count, .. } = self.scheme { Some(count) } else { None }
    }

    /// Whether one fold has some of every kind of row, and so can stand for the others.
    pub(super) fn has_like_folds(&self) -> bool {
        matches!(self.scheme, Scheme::Rows(_))
    }

    /// The highest degree that the label's set points determine, if the folds cannot show how a
    /// model does between them.
    pub(super) fn highest_degree(&self) -> Option<u32> {
        self.highest_degree
    }

    /// How rows are held out, and what their score cannot tell.
    pub(super) fn describe(&self) -> String {
        let how = match &self.scheme {
            Scheme::Groups => "in whole groups",
            Scheme::SetPoints { column, .. } => {
                &format!("in whole set points of {}", quoted(column))
            }
            Scheme::Recordings => "in whole recordings",
            Scheme::Stretches => "in stretches of the log",
            Scheme::Rows(Arrangement::Blocks) => "in blocks",
            Scheme::Rows(Arrangement::Interleaved) => "in turn, as the table is sorted",
            Scheme::Rows(Arrangement::Shuffled(_)) => "at random",
        };
        let copies = if self.originals.as_deref().is_some_and(copies::are_many) {
            ", with copies together"
        } else {
            ""
        };
        let caveat = self.caveat.as_ref().map(|caveat| format!("; it cannot tell {caveat}"));
        format!("held out {how}{copies}{}", caveat.unwrap_or_default())
    }

    fn original(&self, row: u32) -> usize {
        self.originals.as_ref().map_or(row, |originals| originals[row as usize]) as usize
    }
}

/// Splits the ascending `rows` into runs of neighbours, which are held out in turn.
///
/// Neighbours are alike, so single rows would flatter a detector. Whole groups or recordings can be
/// so unlike one another that no fault would reach a threshold which passes them.
pub(super) fn runs(data: &Dataset, rows: &[u32]) -> Vec<Fold> {
    let length = RUN_ROWS.max(deal::RUN_OVERLAPS * data.overlap as usize);
    let length = length.min(rows.len() / FOLDS).max(1);
    let fold = |index: usize| {
        let held_out = Vec::from_iter(rows.chunks(length).skip(index).step_by(FOLDS)).concat();
        let learn = rows.iter().copied().filter(|&row| !overlaps(data, row, &held_out)).collect();
        Fold { learn, held_out }
    };
    let folds = (0..FOLDS).map(fold);
    folds.filter(|fold| !fold.learn.is_empty() && !fold.held_out.is_empty()).collect()
}

#[cfg(test)]
mod tests;
