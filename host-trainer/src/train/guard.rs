//! Gives a model with a minimum confidence its guard: the clusters of each class, beyond which the
//! answer is "unknown".

use arbusto_model::schema::Centres;
use arbusto_model::spec::{Clusters, Head, Spec, Tree};
use arbusto_model::{Goal, Model, Prediction, Probability};

use super::distances::{distances, exceeded_at, fit};
use super::folds::Fold;
use super::held_out::Answer;
use super::options::TrainOptions;
use crate::cost::Cost;
use crate::dataset::{Dataset, Target};
use crate::error::{Error, Result};
use crate::learn::centres::{self, Clustering, ROWS_A_CENTRE, Size, Wanted, placeholder};
use crate::learn::{Budget, Decision, Fit};
use crate::progress::Progress;
use crate::window;

/// The share of a class's held-out rows that are refused in the median fold, and the most in all
/// folds together. One or two people can be so unlike the others that a guard which passed them
/// would pass four in five windows of an unknown exercise too.
const REFUSED: f64 = 0.03;
const MOST_REFUSED: f64 = 0.12;
/// No class is taken to be tighter than this share of the spread of all classes. One recording of a
/// class can be far steadier than the next will be.
const TOLERANCE: f64 = 0.1;
/// The share of a class, at either end of a column, that may be wild values.
const WILD: f64 = 0.02;
/// Of what the least guard leaves of each limit, a better one may take this share.
const BUDGET_SHARE: f64 = 0.25;
/// With two dozen features of a window it knew unknown exercises as well as with more.
const FEATURES: usize = 24;
/// So many features matter more than a second centre.
const NEEDED_FEATURES: usize = 8;
/// Of a table it watches the columns that the model reads, and others up to this number.
const COLUMNS: usize = 64;
/// The centres of a class: those that matter more than further columns, and the most.
const CENTRES: [usize; 2] = [2, 4];
/// The most coordinates, which keeps a guard of many classes or columns small.
const MOST_COORDINATES: usize = 4096;

/// Makes the guard for a data set with classes.
pub struct Guarding<'a> {
    data: &'a Dataset,
    /// The rows of each class that has any, ascending.
    classes: Vec<Vec<u32>>,
    /// The columns, the most telling first.
    ranked: Vec<usize>,
    budget: Budget,
    seed: u64,
}

impl<'a> Guarding<'a> {
    /// Prepares a guard, if the `options` have a minimum confidence.
    pub fn new(data: &'a Dataset, options: &TrainOptions) -> Option<Self> {
        if !options.has_guard() {
            return None;
        }
        let (budget, seed) = (options.budget_in_force(), options.seed);
        let mut classes = vec![Vec::new(); data.classes().len()];
        if let Target::Classes { labels, .. } = &data.target {
            let rows = (0..).zip(labels).filter(|&(row, _)| !data.is_unsure(row));
            rows.for_each(|(row, &class)| classes[usize::from(class)].push(row));
        }
        classes.retain(|rows| !rows.is_empty());
        let mut ranked = centres::by_classes(data, &classes);
        // A window's features that were not selected are 0 here, and would not be on the chip.
        let is_filled = |&at: &usize| data.columns[at].values.iter().any(|&value| value != 0.0);
        if data.window.is_some() && ranked.iter().any(is_filled) {
            ranked.retain(is_filled);
        }
        Some(Self { data, ranked, classes, budget, seed })
    }

    /// What a search should leave of the budget: for a good guard, and for the least one.
    pub fn reserves(&self) -> Result<[Cost; 2]> {
        let fit = Fit::new(Head::Vote { trees: vec![Tree::leaf(0)] }, Probability::Shares);
        // The guard shares the code of a window's features with the model, so that is left out.
        let bare = Spec { window: None, ..fit.into_spec(self.data, Decision::default()).0 };
        let (bare, wanted) = (bare.encode(Goal::Flash)?, self.wanted(&[]));
        let bare = Model::load(&bare)?;
        let added = |clusters: &Clusters| -> Result<Cost> {
            Ok(self.cost_with(clusters, &bare)?.combine(Cost::of(&bare), u64::saturating_sub))
        };
        let least = added(&placeholder(&wanted.size(&[0], 1)))?;
        let share = |limit: Option<u64>, least| {
            limit.map(|limit| least + (BUDGET_SHARE * limit.saturating_sub(least) as f64) as u64)
        };
        let budget = Budget {
            flash: share(self.budget.flash, least.flash_bytes),
            ram: share(self.budget.ram, least.ram_bytes),
            max_instructions: share(self.budget.max_instructions, least.max_instructions),
        };
        let size = wanted.within(|clusters| Ok(budget.allows(&added(clusters)?)))?;
        Ok([size.map_or(Ok(least), |size| added(&placeholder(&size)))?, least])
    }

    /// The device's bytes for `model` with the best guard that the budget leaves room for. Those of
    /// the held-out `answers` that the guard of their fold refuses become "unknown".
    pub fn attach(
        &self,
        model: &Model<'_>,
        folds: &[Fold],
        answers: &mut [Answer],
        progress: &dyn Progress,
    ) -> Result<Vec<u8>> {
        let spec = Spec::decode(model)?;
        let wanted = self.wanted(&spec.head.reads(spec.columns));
        let fits = |it: &Clusters| {
            Ok(!self.budget.is_set() || self.budget.allows(&self.cost_with(it, model)?))
        };
        let size = wanted.within(fits)?;
        let size =
            size.ok_or_else(|| Error::Budget("the budget has no room for a guard".into()))?;
        if self.data.window.is_none() && size.columns < wanted.needed_columns {
            progress.note(&format!(
                "In this budget, unfamiliar input is noticed in only {} of the {} columns that the \
                 model reads.",
                size.columns, wanted.needed_columns
            ));
        }
        let parts = self.parts(&size, folds)?;
        let mut refused = vec![false; self.data.rows()];
        for (at, fold) in folds.iter().enumerate() {
            let fits = parts.iter().filter_map(|part| part.of_folds[at].clone());
            let Some((clusters, threshold)) = joined(fits.collect()) else { continue };
            let scores = distances(self.data, &clusters, &fold.held_out)?;
            fold.held_out
                .iter()
                .zip(scores)
                .for_each(|(&row, it)| refused[row as usize] = it > threshold);
        }
        let refused = answers.iter_mut().filter(|answer| refused[answer.row as usize]);
        refused.for_each(|answer| answer.prediction = Prediction::Unknown);

        let fits = parts.into_iter().map(|part| (part.clusters, part.threshold));
        let (clusters, threshold) = joined(fits.collect()).expect("there is a class");
        Ok(clusters.guard(model, self.data.window.as_ref(), threshold)?)
    }

    /// The guard of a model that `reads` some columns, if there were no budget.
    fn wanted(&self, reads: &[bool]) -> Wanted {
        let (mut ranked, read) = (self.ranked.clone(), reads.iter().filter(|&&read| read).count());
        let (most_columns, needed_columns) = match self.data.window {
            Some(_) => (FEATURES, NEEDED_FEATURES),
            None => {
                // A gap or another unit does harm where the model reads it.
                ranked.sort_by_key(|&column| reads.get(column) != Some(&true));
                (read.max(COLUMNS), read.max(1))
            }
        };
        let dimensions = |column| centres::dimensions(self.data, column, &self.classes, WILD);
        let most = (MOST_COORDINATES / most_columns.min(ranked.len())).max(1);
        let [needed_centres, most_centres] =
            CENTRES.map(|each| (each * self.classes.len()).min(most));
        let columns = ranked.into_iter().map(dimensions).collect();
        Wanted { columns, most_columns, needed_columns, needed_centres, most_centres }
    }

    /// Each class with its share of the centres or, if they are too few for that, all as one.
    fn parts(&self, size: &Size, folds: &[Fold]) -> Result<Vec<Part>> {
        let mut all = [self.classes.concat()];
        all[0].sort_unstable();
        let classes = if size.centres < self.classes.len() { &all } else { &self.classes[..] };
        let part = |(at, rows): (usize, &Vec<u32>)| {
            let share = (size.centres + at) / classes.len();
            let clustering = Clustering {
                data: self.data,
                dimensions: &size.dimensions,
                centres: share.min(rows.len() / ROWS_A_CENTRE).max(1),
                least_share: 0.0,
                tolerance: TOLERANCE,
                seed: self.seed,
            };
            Part::new(&clustering, rows, folds)
        };
        classes.iter().enumerate().map(part).collect()
    }

    fn cost_with(&self, guard: &Clusters, model: &Model<'_>) -> Result<Cost> {
        let plan = self.data.window.as_ref().filter(|_| model.window().is_some());
        Ok(Cost::of(&Model::load(&guard.guard(model, plan, 0)?)?))
    }
}

/// The windows of `selected` with every feature of its plan, if a guard is wanted. A few features
/// can tell the known classes apart, and miss all that is new about another.
///
/// A model of a spectrum keeps no samples, so the features that need them stay out.
pub fn with_all_features(selected: &Dataset, options: &TrainOptions) -> Result<Option<Dataset>> {
    let plan = selected.window.as_ref().filter(|plan| plan.spectrum.is_none());
    let Some((plan, signal)) = plan.zip(selected.signal.as_ref()).filter(|_| options.has_guard())
    else {
        return Ok(None);
    };
    let columns = window::columns(signal, &signal.windows, plan, |_| true)?;
    Ok(Some(Dataset { columns, ..selected.clone() }))
}

/// The clusters of one class. It has its own threshold, so that a rare or broad class is refused no
/// more often than the others.
struct Part {
    clusters: Clusters,
    /// The clusters that each fold learned, if it has rows of the class, and the threshold that the
    /// other folds choose. One that the fold's own rows had a say in would flatter its score.
    of_folds: Vec<Option<(Clusters, i32)>>,
    threshold: i32,
}

impl Part {
    fn new(clustering: &Clustering<'_>, rows: &[u32], folds: &[Fold]) -> Result<Self> {
        let own = |all: &[u32]| {
            Vec::from_iter(rows.iter().copied().filter(|row| all.binary_search(row).is_ok()))
        };
        let (mut of_folds, mut held_out) = (Vec::new(), Vec::new());
        for fold in folds {
            let learn = own(&fold.learn);
            let clusters = (!learn.is_empty()).then(|| fit(clustering, &learn));
            let found =
                clusters.as_ref().map(|it| distances(clustering.data, it, &own(&fold.held_out)));
            held_out.push(found.transpose()?.unwrap_or_default());
            of_folds.push(clusters);
        }
        let clusters = fit(clustering, rows);
        let fitted = distances(clustering.data, &clusters, rows)?;
        // Where the clusters describe the class well, there is no need to refuse any of it. This is
        // four standard deviations of a chi-squared distribution, and more for its long tail.
        let freedom = clustering.dimensions.len() as f64;
        let margin = (4.0 * (2.0 * freedom).sqrt() + 8.0) * f64::from(Centres::UNIT);
        let plain = exceeded_at(0.5, &fitted).map(|median| median.saturating_add(margin as i32));
        let least = plain.max(exceeded_at(REFUSED, &fitted));
        let threshold = |left_out: Option<usize>| {
            let others = held_out.iter().enumerate().filter(|&(at, _)| Some(at) != left_out);
            let others = others.map(|(_, fold)| &fold[..]).filter(|fold| !fold.is_empty());
            least.max(usual_threshold(&Vec::from_iter(others))).unwrap_or(0)
        };
        let of_folds = of_folds.into_iter().enumerate();
        let of_folds = of_folds.map(|(at, it)| Some((it?, threshold(Some(at))))).collect();
        Ok(Self { clusters, of_folds, threshold: threshold(None) })
    }
}

/// The threshold of the median fold, from the held-out distances in each of `folds`.
fn usual_threshold(folds: &[&[i32]]) -> Option<i32> {
    let all = folds.concat();
    let pooled = exceeded_at(REFUSED, &all)?;
    let own = |fold: &&[i32]| {
        let shows_rate = REFUSED * fold.len() as f64 >= 1.0;
        exceeded_at(REFUSED, fold).filter(|_| shows_rate).unwrap_or(pooled)
    };
    let mut thresholds = Vec::from_iter(folds.iter().map(own));
    thresholds.sort_unstable();
    Some(thresholds[thresholds.len() / 2].clamp(exceeded_at(MOST_REFUSED, &all)?, pooled))
}

/// The clusters and the one threshold that pass a row if any of `parts` does under its own.
fn joined(parts: Vec<(Clusters, i32)>) -> Option<(Clusters, i32)> {
    let threshold = parts.iter().map(|&(_, own)| own).max()?;
    let mut all = Clusters { coordinates: Vec::new(), bias: Vec::new(), ..parts[0].0.clone() };
    for (clusters, own) in parts {
        all.coordinates.extend(clusters.coordinates);
        all.bias.extend(clusters.bias.iter().map(|bias| bias + threshold.abs_diff(own)));
    }
    Some((all, threshold))
}
