//! What a user can choose about training, and which choices go together.

use crate::dataset::{Dataset, Supervised, Target};
use crate::error::{Error, Result};
use crate::learn::linear::LinearOptions;
use crate::learn::network::MOST_CLASSES;
use crate::learn::tree::{Kind, Prune, TreeOptions};
use crate::learn::{Budget, DEFAULT_FLASH, Learner, boost};
use crate::progress::Progress;
use crate::window::WindowOptions;

/// The most threads that can be asked for.
const MAX_THREADS: usize = 1024;

/// How rows are weighed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum ClassWeight {
    /// Every row counts the same
    #[default]
    None,
    /// Every class counts the same, however few rows it has
    Balanced,
}

/// Where the reported score comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Validate {
    /// Hold out what will be new in use: set points, recordings or stretches of a log
    #[default]
    Auto,
    /// Hold out contiguous blocks of each class in turn
    Blocks,
    /// Hold out random rows; this flatters if neighbouring rows are alike
    Shuffle,
    /// Ask the trees that did not see a row (bagging and forests)
    Oob,
    /// Give no score
    None,
}

/// Everything that steers [`train`](super::train).
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(next_help_heading = "Model"))]
pub struct TrainOptions {
    /// The learner. With `auto`, an option of one learner chooses that learner
    #[cfg_attr(feature = "cli", arg(long, value_name = "LEARNER", value_enum, default_value_t))]
    pub model: Learner,
    /// How much each row counts
    #[cfg_attr(feature = "cli", arg(long, value_enum, default_value_t, value_name = "HOW"))]
    pub class_weight: ClassWeight,
    /// Answer "unknown" when no class is this probable, or the input is unlike the training data
    #[cfg_attr(feature = "cli", arg(long, value_name = "P", allow_negative_numbers = true))]
    pub min_confidence: Option<f32>,
    /// Answer with the second of two classes from this probability upwards [default: 0.5]
    #[cfg_attr(feature = "cli", arg(long, value_name = "P", allow_negative_numbers = true))]
    pub threshold: Option<f64>,
    /// Find as much of the rarer of two classes as this share of false alarms allows, such as 0.01;
    /// with --task anomaly, the share of normal rows that raise an alarm [default there: 0.01]
    #[cfg_attr(feature = "cli", arg(long, value_name = "R", allow_negative_numbers = true))]
    pub false_alarms: Option<f64>,
    /// The label that raises no event, such as `idle`: give one event for each occurrence of
    /// another label; with --task anomaly, the label of the normal rows if there are several
    #[cfg_attr(feature = "cli", arg(long, value_name = "LABEL", allow_hyphen_values = true))]
    pub background: Option<String>,
    /// The source of all randomness
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t))]
    pub seed: u64,
    /// The threads to use; the model does not depend on it [default: one for each core]
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub threads: Option<usize>,
    /// How to estimate the score on unseen rows [default: auto]
    #[cfg_attr(feature = "cli", arg(long, value_name = "HOW", help_heading = "Validation"))]
    pub validate: Option<Validate>,
    /// Work out a forest's out-of-bag curve and importances even with [`Validate::None`], which
    /// otherwise saves that time.
    #[cfg_attr(feature = "cli", arg(skip))]
    pub always_explain: bool,
    /// What the chip has to spare.
    #[cfg_attr(feature = "cli", command(flatten))]
    pub budget: Budget,
    /// The options of learners that grow trees.
    #[cfg_attr(feature = "cli", command(flatten))]
    pub tree: TreeOptions,
    /// The options of logistic and linear regression.
    #[cfg_attr(feature = "cli", command(flatten))]
    pub linear: LinearOptions,
    /// How raw samples become rows of features.
    #[cfg_attr(feature = "cli", command(flatten))]
    pub window: WindowOptions,
}

impl TrainOptions {
    /// Checks all that can be checked without data.
    pub fn check(&self) -> Result<()> {
        self.linear.check()?;
        self.tree.check_ranges()?;
        self.window.check()?;
        if self.min_confidence.is_some_and(|least| !(0.0..=1.0).contains(&least)) {
            return refuse("--min-confidence is a probability from 0 to 1".to_owned());
        }
        let is_share = |share: f64| share > 0.0 && share < 1.0;
        if !self.threshold.is_none_or(is_share) {
            return refuse("--threshold is a probability above 0 and below 1".to_owned());
        }
        if !self.false_alarms.is_none_or(is_share) {
            return refuse(
                "--false-alarms is a share above 0 and below 1, such as 0.01".to_owned(),
            );
        }
        if self.threshold.is_some() && self.false_alarms.is_some() {
            return refuse(
                "--threshold and --false-alarms both set the threshold: give only one".to_owned(),
            );
        }
        if self.threads.is_some_and(|threads| !(1..=MAX_THREADS).contains(&threads)) {
            return refuse(format!("--threads must be from 1 to {MAX_THREADS}"));
        }
        let implied = self.implied(Supervised::Classify);
        let learner = implied.map_or(self.model, |(learner, _)| learner);
        let chosen = match implied {
            Some((_, flag)) => flag.to_owned(),
            None => format!("--model {}", learner.name()),
        };
        if let Some(flag) = self.linear.first_given().filter(|_| !learner.is_linear()) {
            return refuse(format!(
                "{flag} is for --model logistic or linear, and does not go with {chosen}"
            ));
        }
        if let Some(flag) = self.tree.first_given().filter(|_| learner.multiplies()) {
            return refuse(format!("{flag} is for trees, and does not go with {chosen}"));
        }
        if self.tree.prune == Some(Prune::Cv) && learner == Learner::Boosted {
            return refuse(format!(
                "--prune cv is for --model tree, and does not go with {chosen}"
            ));
        }
        let kind = Kind::of(learner);
        if self.is_out_of_bag() && !kind.is_some_and(Kind::bootstraps) {
            return refuse(format!(
                "--validate oob is for --model bagging or forest, and does not go with {chosen}"
            ));
        }
        let needs_folds = [
            self.budget.is_set().then_some("a budget"),
            self.has_guard().then_some("--min-confidence"),
            self.threshold_flag(),
            self.background.as_ref().map(|_| "--background"),
        ];
        if let Some(other) = needs_folds.into_iter().flatten().find(|_| self.is_out_of_bag()) {
            return refuse(format!("--validate oob does not go with {other}: leave it out"));
        }
        if self.tree.leaves == Some(1) && learner == Learner::Boosted {
            return refuse(format!("--leaves must be at least 2 for {chosen}"));
        }
        kind.map_or(Ok(()), |kind| self.tree.check(kind))
    }

    /// [`Self::check`] for an anomaly detector, which has one learner and one kind of threshold.
    pub(super) fn check_for_detector(&self) -> Result<()> {
        let others = [
            (self.model != Learner::Auto).then_some("--model"),
            self.implied(Supervised::Classify).map(|(_, flag)| flag),
            (self.class_weight != ClassWeight::None).then_some("--class-weight"),
            self.min_confidence.map(|_| "--min-confidence"),
            self.threshold.map(|_| "--threshold"),
        ];
        match others.into_iter().flatten().next() {
            Some(flag) => refuse(format!(
                "{flag} does not go with --task anomaly, which takes a budget and --false-alarms"
            )),
            None => self.check(),
        }
    }

    /// Checks the options against the rows that will be learned from.
    pub(super) fn check_for(&self, data: &Dataset) -> Result<()> {
        let (label, classes) = (&data.label, data.classes().len());
        let for_classes = [
            (self.model == Learner::Logistic).then_some("--model logistic"),
            (self.class_weight != ClassWeight::None).then_some("--class-weight"),
            self.min_confidence.map(|_| "--min-confidence"),
            self.threshold_flag(),
            self.tree.criterion.map(|_| "--criterion"),
        ];
        let (task, out_of_bag) = (data.task(), self.is_out_of_bag());
        refuse(match for_classes.into_iter().flatten().next() {
            Some(flag) if task == Supervised::Regress => {
                format!("{flag} is for classes, and {label:?} is a quantity (see --task)")
            }
            _ if task == Supervised::Classify && self.model == Learner::Linear => format!(
                "--model linear is for a quantity, and {label:?} holds classes: use --model logistic"
            ),
            _ if matches!(self.model, Learner::Boosted | Learner::Network) && !boost::can_reach(&data.target) => format!(
                "the values of {label:?} are too large or too small for --model {}: give them in \
                 another unit", self.model.name()
            ),
            _ if self.model == Learner::Network && classes > MOST_CLASSES => format!(
                "--model network is for at most {MOST_CLASSES} classes, and {label:?} has {classes}"
            ),
            _ if classes > 2 && self.threshold_flag().is_some() => format!(
                "{} is for two classes, and {label:?} has {classes} (see --min-confidence)",
                self.threshold_flag().unwrap_or_default()
            ),
            _ if out_of_bag && data.groups.is_some() => {
                "--validate oob would put a group on both sides: with --group, leave it out".into()
            }
            _ if out_of_bag && data.overlap > 0 => {
                "--validate oob would put overlapping windows on both sides: leave it out, or use a \
                 --hop as long as the window"
                    .into()
            }
            _ => return Ok(()),
        })
    }

    /// With `--model auto`, the learner that another option asks for, and that option.
    pub(super) fn implied(&self, task: Supervised) -> Option<(Learner, &'static str)> {
        let asked = [
            self.linear.first_given().map(|flag| (Learner::linear_for(task), flag)),
            self.tree.trees.map(|_| (Learner::Forest, "--trees")),
            self.tree.prune.map(|_| (Learner::Tree, "--prune")),
            self.tree.max_features.map(|_| (Learner::Forest, "--max-features")),
            self.is_out_of_bag().then_some((Learner::Forest, "--validate oob")),
            self.tree.first_given().map(|flag| (Learner::Tree, flag)),
        ];
        asked.into_iter().flatten().next().filter(|_| self.model == Learner::Auto)
    }

    /// The budget, with the flash that `auto` assumes.
    pub(super) fn budget_in_force(&self) -> Budget {
        let assumed = (self.model == Learner::Auto).then_some(DEFAULT_FLASH);
        Budget { flash: self.budget.flash.or(assumed), ..self.budget }
    }

    /// Says so if the flash of [`Self::budget_in_force`] is assumed.
    pub(super) fn note_assumed_flash(&self, progress: &dyn Progress) {
        if self.budget_in_force() != self.budget {
            let size = DEFAULT_FLASH / 1024;
            progress.note(&format!(
                "Assuming {size} KiB of flash for the model; --flash sets another budget."
            ));
        }
    }

    /// Whether the model answers "unknown" for input that is unlike the training data.
    pub(super) fn has_guard(&self) -> bool {
        self.min_confidence > Some(0.0)
    }

    /// The option that sets a threshold, if one is given.
    pub(super) fn threshold_flag(&self) -> Option<&'static str> {
        self.threshold.map(|_| "--threshold").or(self.false_alarms.map(|_| "--false-alarms"))
    }

    /// Whether answers for held-out rows are needed, for a score, a threshold or an event rule.
    pub(super) fn needs_held_out(&self) -> bool {
        self.validate != Some(Validate::None)
            || self.false_alarms.is_some()
            || self.background.is_some()
    }

    /// Whether any rows are held out: for those answers, for a search or a guard, or inside the learner.
    pub(super) fn needs_folds(&self) -> bool {
        let chooses = matches!(
            self.model,
            Learner::Auto | Learner::Boosted | Learner::Network | Learner::Tree
        );
        let limited = self.budget.is_set() || self.has_guard();
        self.needs_held_out() || self.always_explain || limited || chooses
    }

    /// Whether training selects a window's features. It does not if the user has named them, nor for
    /// an out-of-bag score, which a selection from the labels of all rows would flatter.
    pub(super) fn selects_features(&self) -> bool {
        self.window.bands.is_none() && self.linear.terms.is_none() && !self.is_out_of_bag()
    }

    pub(super) fn is_out_of_bag(&self) -> bool {
        self.validate == Some(Validate::Oob)
    }

    /// Runs `work` on as many threads as `threads` says.
    pub fn on_threads<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        let Some(threads) = self.threads.filter(|&count| count != rayon::current_num_threads())
        else {
            return work();
        };
        match rayon::ThreadPoolBuilder::new().num_threads(threads).build() {
            Ok(pool) => pool.install(work),
            Err(error) => Err(Error::Options(format!("--threads {threads}: {error}"))),
        }
    }
}

impl ClassWeight {
    /// The weight of a row of each class among `rows`, so that the mean over them is 1; `None` if
    /// all rows weigh the same.
    pub(super) fn of(self, data: &Dataset, rows: &[u32]) -> Option<Vec<f64>> {
        let (Self::Balanced, Target::Classes { names, labels }) = (self, &data.target) else {
            return None;
        };
        let mut counts = vec![0.0f64; names.len()];
        rows.iter().for_each(|&row| counts[usize::from(labels[row as usize])] += 1.0);
        let share = rows.len() as f64 / counts.iter().filter(|&&count| count > 0.0).count() as f64;
        Some(counts.into_iter().map(|count| share / count.max(1.0)).collect())
    }
}

fn refuse(message: String) -> Result<()> {
    Err(Error::Options(message))
}
