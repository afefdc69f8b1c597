//! Which candidate to keep, and what the others offered.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use arbusto_model::about::TradeOff;

use super::race::Candidate;
use super::validator::Validator;
use crate::dataset::Supervised;
use crate::learn::Complexity;
use crate::train::held_out::Answer;

/// A count of mistakes on a few hundred rows is mostly luck; probabilities show the near misses too.
/// So the Brier score decides among candidates within this many standard errors of the least loss.
/// It is the standard error of the gap between two models that share 70% of their mistakes.
const CONTENDING: f64 = 0.75;

/// Within these shares of that standard error, Brier scores or losses count as equal.
const BRIER_TIE: f64 = 0.02;
const LOSS_TIE: f64 = 0.25;

/// Twice the instructions must lower the Brier score by this share of that standard error.
const DOUBLED_TIME: f64 = 0.05;

/// The runs of neighbouring rows into which each fold is cut, to see how far a gap between two
/// models changes from one subject or recording to the next.
const RUNS: usize = 4;

/// What the runs vary by beyond their rows counts with this many standard errors. A few subjects show
/// it only roughly, and with one the winner did worse on subjects that had no part in the choice.
const SHARED_ERRORS: f64 = 2.0;

/// A Brier score that is lower by less than this share of one mistake is not worth any flash.
const NEGLIGIBLE_ROWS: f64 = 0.2;

/// A simpler classifier may lose this many rows beyond the standard error of its gap to the best.
/// The best of many is lucky by about as much, which matters only on a short table.
const LUCKY_ROWS: f64 = 1.5;

/// A simpler regression may have this share more squared error than the best, which is 1% of RMSE.
/// With few rows it may have `CHANCE_FIT / rows` more, since a useless term can gain that much.
const SAME_ERROR: f64 = 0.02;
const CHANCE_FIT: f64 = 10.0;

/// All rows of a set point share its error, so with few set points it may have this over their number.
const CHANCE_FIT_OF_SET_POINTS: f64 = 3.0;

/// A squared error below this share of the labels' variance is the rounding of `f32` values.
const NO_ERROR: f64 = 1e-11;

/// How close candidates are told apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// By their probabilities.
    Brier,
    /// By their time and size. This is for regression, and for copies of one linear model, where probabilities
    /// would favour a few terms over the model that was asked for.
    Size,
    /// Not at all: they were scored on their own training rows, where no mistake is luck.
    Exact,
}

/// The candidates of a race, and how they were scored.
pub struct Candidates<'a> {
    pub all: Vec<Candidate<'a>>,
    pub validator: Validator<'a>,
    pub rule: Rule,
    /// The number of set points, if the folds hold those out.
    pub set_points: Option<usize>,
}

impl<'a> Candidates<'a> {
    /// The simplest candidate within the budget that is as good as the best in practice.
    ///
    /// The best of many looks better than it is. So each fold is answered by the candidate that
    /// wins when that fold is `left_out`, and those answers give the reported score.
    pub fn winner(&self, left_out: Option<usize>) -> Option<&Candidate<'a>> {
        let limit = self.validator.constraint.budget.flash.unwrap_or(u64::MAX);
        let allowed = || self.all.iter().filter(|candidate| candidate.flash <= limit);
        let best = self.best(allowed().collect(), left_out)?;
        let complexities: BTreeSet<_> = allowed().map(Candidate::complexity).collect();
        // Between classes, a boundary of many curved terms is no simpler than a tree's.
        let below = match self.validator.constraint.data.task() {
            Supervised::Classify => best.complexity().min(Complexity::Curve),
            Supervised::Regress => best.complexity(),
        };
        let mut simpler = complexities.range(..below).filter_map(|&complexity| {
            self.best(allowed().filter(|it| it.complexity() == complexity).collect(), left_out)
        });
        simpler.find(|simpler| self.is_as_good(simpler, best, left_out)).or(Some(best))
    }

    /// The best of some candidates, and the fastest of equals.
    fn best<'c>(
        &self,
        mut among: Vec<&'c Candidate<'a>>,
        left_out: Option<usize>,
    ) -> Option<&'c Candidate<'a>> {
        let least = among.iter().map(|it| it.loss(left_out)).reduce(f64::min)?;
        let error = self.validator.standard_error(least, self.rows(None).count());
        let band = match self.rule {
            Rule::Brier if self.validator.ranks => BRIER_TIE,
            Rule::Brier => CONTENDING,
            Rule::Size if self.validator.constraint.data.task() == Supervised::Regress => LOSS_TIE,
            Rule::Size => CONTENDING,
            Rule::Exact => 0.0,
        };
        among.retain(|it| it.loss(left_out) <= least + band * error);
        if self.rule != Rule::Size {
            let brier = |it: &Candidate<'_>| {
                let doublings = (it.largest().cost.max_instructions as f64).log2();
                let sum = it.outcomes_without(left_out).map(|it| it.brier).sum::<f64>();
                sum + if self.rule == Rule::Brier { DOUBLED_TIME * error * doublings } else { 0.0 }
            };
            let least = among.iter().map(|it| brier(it)).reduce(f64::min)?;
            among.retain(|it| brier(it) <= least + (BRIER_TIE * error).max(NEGLIGIBLE_ROWS));
        }
        // Of equals the last wins, whose larger size or degree all rows together may have a use for.
        let order = |&(at, it): &(usize, &Candidate<'_>)| {
            let cost = it.largest().cost;
            (cost.max_instructions, cost.flash_bytes, Reverse(at))
        };
        among.into_iter().enumerate().min_by_key(order).map(|(_, candidate)| candidate)
    }

    /// Whether `simpler` loses no more to `best` than chance explains, or than anyone would notice.
    fn is_as_good(
        &self,
        simpler: &Candidate<'_>,
        best: &Candidate<'_>,
        left_out: Option<usize>,
    ) -> bool {
        let (own, least) = (simpler.loss(left_out), best.loss(left_out));
        let baseline = self.validator.baseline_loss(self.rows(left_out));
        match self.validator.constraint.data.task() {
            _ if self.rule == Rule::Exact => own <= least,
            Supervised::Regress => {
                let is_close = |own: f64, least: f64, rows: usize, points: Option<usize>| {
                    let shared =
                        points.map_or(0.0, |points| CHANCE_FIT_OF_SET_POINTS / points as f64);
                    let share = SAME_ERROR.max(CHANCE_FIT / rows as f64).max(shared);
                    own - least - NO_ERROR * baseline <= least.max(f64::MIN_POSITIVE) * share
                };
                // One fold that is hard for every model must not hide what the others show.
                let folds =
                    || simpler.outcomes_without(left_out).zip(best.outcomes_without(left_out));
                let close = folds().filter(|(own, best)| {
                    is_close(own.loss, best.loss, own.answers.len(), self.set_points)
                });
                // Of three set points one is held out, and a single error says nothing of the next.
                let evidence = self.set_points.map(|points| points - 3);
                is_close(own, least, self.rows(left_out).count(), evidence)
                    && 2 * close.count() >= folds().count()
            }
            Supervised::Classify => {
                let within_chance = |measure: &dyn Fn(&Answer) -> f64| {
                    let folds =
                        simpler.outcomes_without(left_out).zip(best.outcomes_without(left_out));
                    let gaps = Vec::from_iter(folds.map(|(own, other)| {
                        let pairs = own.answers.iter().zip(&other.answers);
                        Vec::from_iter(pairs.map(|(own, other)| measure(own) - measure(other)))
                    }));
                    gaps.iter().flatten().sum::<f64>() <= chance_gap(&gaps) + LUCKY_ROWS
                };
                // On a short table even a model that has learned nothing is within chance.
                let has_learned = baseline - own >= 0.5 * (baseline - least);
                has_learned
                    && within_chance(&|answer| self.validator.loss(answer))
                    && (self.rule == Rule::Size
                        || within_chance(&|answer| self.validator.brier(answer)))
            }
        }
    }

    /// The candidates that beat all smaller ones, and the `chosen` one as it was `refitted`.
    pub fn trade_off(&self, chosen: &Candidate<'a>, refitted: TradeOff) -> Vec<TradeOff> {
        let weight = |row| self.validator.weight(row);
        let worst: f64 = match self.validator.constraint.data.task() {
            Supervised::Classify => self.rows(None).map(weight).sum(),
            Supervised::Regress => self.validator.baseline_loss(self.rows(None)),
        };
        let line = |candidate: &Candidate<'a>| {
            let loss: f64 = answers(candidate, None).map(|it| weight(it.row) * it.loss).sum();
            let (largest, score) = (candidate.largest(), 1.0 - loss / worst);
            if std::ptr::eq(candidate, chosen) {
                return TradeOff { score, ..refitted.clone() };
            }
            TradeOff {
                model: largest.description.clone(),
                flash_bytes: largest.cost.flash_bytes,
                instructions: largest.cost.max_instructions,
                score,
                chosen: false,
            }
        };
        // One line for each size that was tried is enough.
        let best = self.all.chunk_by(|a, b| a.flash == b.flash).filter_map(|size| {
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

    /// The held-out rows of all folds but the one that is `left_out`.
    fn rows(&self, left_out: Option<usize>) -> impl Iterator<Item = u32> {
        self.all.iter().take(1).flat_map(move |any| answers(any, left_out)).map(|it| it.row)
    }
}

/// The sum of `gaps` that chance explains. There is one for each row of each fold, and for independent
/// rows this is the standard error of their sum.
///
/// The rows of one subject or recording are right or wrong together, and so are less evidence than
/// their number suggests. They are neighbours, so the sums over runs of rows show how much less.
fn chance_gap(gaps: &[Vec<f64>]) -> f64 {
    let rows = || gaps.iter().flatten();
    let mean = rows().sum::<f64>() / rows().count() as f64;
    let runs = gaps.iter().flat_map(|fold| fold.chunks(fold.len().div_ceil(RUNS).max(1)));
    let squares =
        Vec::from_iter(runs.map(|run| (run.iter().sum::<f64>() - mean * run.len() as f64).powi(2)));
    let count = squares.len().max(2) as f64;
    let of_runs = squares.iter().sum::<f64>() * count / (count - 1.0);
    let of_rows = rows().map(|gap| gap * gap).sum::<f64>();
    (of_rows + SHARED_ERRORS.powi(2) * (of_runs - of_rows).max(0.0)).sqrt()
}

/// A candidate's answers on all folds but the one that is `left_out`.
pub fn answers<'c>(
    candidate: &'c Candidate<'_>,
    left_out: Option<usize>,
) -> impl Iterator<Item = &'c Answer> {
    candidate.outcomes_without(left_out).flat_map(|outcome| &outcome.answers)
}

#[cfg(test)]
mod tests {
    use super::chance_gap;

    #[test]
    fn a_gain_on_one_subject_is_less_sure_than_the_same_gain_on_all() {
        let folds = |gains: fn(usize, usize) -> bool| {
            Vec::from_iter(
                (0..5).map(|fold| (0..100).map(|row| f64::from(gains(fold, row))).collect()),
            )
        };
        // The rows give a variance of 25. One run in twenty with all of the gain gives 600 more.
        assert_eq!(chance_gap(&folds(|_, row| row % 20 == 0)), 5.0);
        assert_eq!(chance_gap(&folds(|fold, row| fold == 2 && row < 25)), 2425f64.sqrt());
    }
}
