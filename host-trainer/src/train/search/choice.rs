//! Which candidate to keep, what that way of choosing is worth, and what the others offered.

use arbusto_model::about::TradeOff;

use super::judge::{Exam, Judge};
use super::race::Candidate;
use crate::dataset::Target;

/// A count of mistakes on a few hundred rows is mostly luck; probabilities show the near misses too.
/// So candidates within this share of the least loss's standard error are told apart by their
/// squares. It is the standard error of the gap between two models that share 70% of their mistakes.
const CONTENDING: f64 = 0.75;

/// Within these shares of that standard error, squares or losses count as equal.
const SQUARES_TIE: f64 = 0.02;
const LOSS_TIE: f64 = 0.25;

/// The candidates of a race, and how they were judged.
pub(super) struct Field<'a> {
    pub candidates: Vec<Candidate>,
    pub exams: &'a [Exam],
    pub judge: Judge<'a>,
    /// Whether probabilities decide among close candidates. Not for copies of one linear model,
    /// where they would favour a few terms over the model that was asked for.
    pub by_squares: bool,
}

impl Field<'_> {
    /// The best candidate within the budget, and the cheapest of equals.
    ///
    /// The best of many looks better than it is. So each exam is answered by the candidate that
    /// wins when that exam is `left_out`, and those answers give the reported score.
    pub fn winner(&self, left_out: Option<usize>) -> Option<&Candidate> {
        let limit = self.judge.room.budget.flash.unwrap_or(u64::MAX);
        let allowed = || self.candidates.iter().filter(|candidate| candidate.flash <= limit);
        let least = allowed().map(|candidate| candidate.loss(left_out)).reduce(f64::min)?;
        let noise = self.judge.noise(least, self.rows().count());
        // Two-byte weights nearly double the cycles, so they must win by more than luck.
        let loss = |it: &Candidate| {
            it.loss(left_out) + f64::from(it.recipe.is_wide()) * CONTENDING * noise
        };
        let least = allowed().map(loss).reduce(f64::min)?;
        let share = if self.by_squares { CONTENDING } else { LOSS_TIE };
        let mut best: Vec<_> = allowed().filter(|it| loss(it) <= least + share * noise).collect();
        if self.by_squares {
            let least = best.iter().map(|it| it.squares(left_out)).reduce(f64::min)?;
            best.retain(|it| it.squares(left_out) <= least + SQUARES_TIE * noise);
        }
        best.into_iter().min_by_key(|candidate| {
            let cost = candidate.largest().cost;
            (cost.flash_bytes, cost.max_instructions)
        })
    }

    /// The candidates that beat all smaller ones, and the `chosen` one as it was `refitted`.
    pub fn trade_off(&self, chosen: &Candidate, refitted: TradeOff) -> Vec<TradeOff> {
        let target = &self.judge.room.data.target;
        let worst: f64 = match target {
            Target::Classes { .. } => self.rows().map(|row| self.judge.weight(row)).sum(),
            Target::Values(_) => self.judge.baseline_loss(self.rows()),
        };
        let line = |candidate: &Candidate| {
            let (largest, score) = (candidate.largest(), 1.0 - candidate.loss(None) / worst);
            if std::ptr::eq(candidate, chosen) {
                return TradeOff { score, ..refitted.clone() };
            }
            let (flash_bytes, instructions) =
                (largest.cost.flash_bytes, largest.cost.max_instructions);
            TradeOff {
                model: largest.words.clone(),
                flash_bytes,
                instructions,
                score,
                chosen: false,
            }
        };
        // One line for each size that was tried is enough.
        let sizes = self.candidates.chunk_by(|a, b| a.flash == b.flash);
        let best = sizes.filter_map(|size| {
            let best = size.iter().min_by(|a, b| a.loss(None).total_cmp(&b.loss(None)));
            size.iter().find(|candidate| std::ptr::eq(*candidate, chosen)).or(best)
        });
        let mut lines: Vec<_> = best.map(line).filter(|line| line.score.is_finite()).collect();
        lines.sort_by_key(|line| (line.flash_bytes, !line.chosen));
        let mut best = f64::NEG_INFINITY;
        lines.retain(|line| {
            let keep = line.chosen || line.score > best;
            best = best.max(line.score);
            keep
        });
        lines
    }

    fn rows(&self) -> impl Iterator<Item = u32> {
        self.exams.iter().flat_map(|exam| exam.held_out.iter().copied())
    }
}
