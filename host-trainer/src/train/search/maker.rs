//! Makes a recipe's model on some rows, in whatever size is asked for.

use arbusto_model::spec::Head;
use arbusto_model::{Goal, Model};

use super::independent::Independent;
use super::recipe::Recipe;
use super::room::Room;
use super::sample::Sample;
use super::shape::Size;
use crate::Evaluator;
use crate::dataset::Dataset;
use crate::error::Result;
use crate::learn::boost::{self, Grid, Resolution};
use crate::learn::quantised::Path;
use crate::learn::{Fit, Training, linear};
use crate::train::TrainOptions;

/// What all the models of one search share.
pub(super) struct Workshop<'a> {
    pub data: &'a Dataset,
    pub options: &'a TrainOptions,
    grids: Vec<(Resolution, Grid<'a>)>,
}

/// Rows to learn from, with the float linear model if a recipe needs it.
pub(super) struct Lesson {
    pub sample: Sample,
    float: Option<Fit>,
}

/// One recipe on one lesson. It keeps what a larger model can reuse.
pub(super) struct Maker<'a> {
    workshop: &'a Workshop<'a>,
    lesson: &'a Lesson,
    recipe: Recipe,
    training: Training<'a>,
    path: Option<Path<'a>>,
}

impl<'a> Workshop<'a> {
    pub fn new(data: &'a Dataset, options: &'a TrainOptions, recipes: &[Recipe]) -> Self {
        let needed =
            |&at: &Resolution| recipes.iter().any(|recipe| recipe.resolution() == Some(at));
        let resolutions = [Resolution::Byte, Resolution::Word, Resolution::Exact].into_iter();
        let grids = resolutions.filter(needed).map(|at| (at, Grid::new(data, at))).collect();
        Self { data, options, grids }
    }

    /// Prepares at most about `most` of `rows` for `recipes`.
    pub fn lesson(
        &self,
        rows: &[u32],
        most: usize,
        recipes: &[Recipe],
        explain: bool,
    ) -> Result<Lesson> {
        let sample = Sample::new(self.data, rows, most, self.options);
        let training = Training { explain, ..sample.training(self.data, self.options.seed) };
        let needed =
            recipes.iter().any(|recipe| matches!(recipe, Recipe::Float | Recipe::Imitation(_)));
        let float = match needed.then(|| linear::fit(training, &self.options.linear)) {
            // A learner that the user did not name may drop out without a word.
            Some(Err(error)) if self.options.model.is_linear() => return Err(error),
            other => other.and_then(Result::ok),
        };
        Ok(Lesson { sample, float })
    }

    pub fn maker(&'a self, recipe: Recipe, lesson: &'a Lesson, explain: bool) -> Maker<'a> {
        let training = Training { explain, ..lesson.sample.training(self.data, self.options.seed) };
        Maker { workshop: self, lesson, recipe, training, path: None }
    }

    fn grid(&self, resolution: Resolution) -> Option<&Grid<'a>> {
        self.grids.iter().find(|(at, _)| *at == resolution).map(|(_, grid)| grid)
    }
}

impl Maker<'_> {
    pub fn recipe(&self) -> Recipe {
        self.recipe
    }

    /// The recipe's model for `room`, which may not be smaller than the one before.
    pub fn fill(&mut self, room: &Room<'_>) -> Option<Fit> {
        let fits = |fit: &Fit| room.spare(fit).is_some();
        match self.recipe {
            Recipe::Trees(..) => self.independent()?.fill(room),
            Recipe::Boosted(..) => self.boost(Size::of(room), &|fit| room.spare(fit)),
            Recipe::Float => self.lesson.float.clone().filter(fits),
            Recipe::Integer(_) | Recipe::Imitation(_) => self.grow(&fits),
        }
    }

    /// The recipe's smallest model that looks at its input: one split, or one term.
    pub fn smallest(&mut self) -> Option<Fit> {
        match self.recipe {
            Recipe::Trees(..) => self.independent()?.fit(Size::SMALLEST, 1),
            Recipe::Boosted(..) => self.boost(Size::SMALLEST, &|_| Some(0)),
            Recipe::Float => self.lesson.float.clone(),
            Recipe::Integer(_) | Recipe::Imitation(_) => self.grow(&|fit| match &fit.head {
                Head::IntegerLinear(linear) => {
                    linear.keys.as_ref().is_none_or(|keys| keys.len() + linear.products.len() <= 1)
                }
                _ => false,
            }),
        }
    }

    fn independent(&self) -> Option<Independent<'_>> {
        let Recipe::Trees(kind, build, resolution) = self.recipe else { return None };
        let (grid, options) = (self.workshop.grid(resolution)?, &self.workshop.options.tree);
        Some(Independent { training: self.training, grid, kind, build, options })
    }

    fn boost(&self, size: Size, spare: boost::Spare<'_>) -> Option<Fit> {
        let Recipe::Boosted(build, resolution) = self.recipe else { return None };
        let plan = size.plan(build, resolution, self.training, &self.workshop.options.tree);
        boost::fit(self.training, self.workshop.grid(resolution)?, &plan, spare)
    }

    fn grow(&mut self, fits: &dyn Fn(&Fit) -> bool) -> Option<Fit> {
        if self.path.is_none() {
            self.path = Some(match self.recipe {
                Recipe::Integer(style) => Path::new(self.training, style, None),
                Recipe::Imitation(style) => {
                    Path::new(self.training, style, Some(self.float_answers().ok()??))
                }
                _ => return None,
            });
        }
        let cut = self.lesson.float.as_ref().map_or(0.0, |float| float.cut);
        Some(Fit { cut, ..self.path.as_mut()?.grow(fits)? })
    }

    /// For each row, the float model's probabilities or its value.
    fn float_answers(&self) -> Result<Option<Vec<f32>>> {
        let Some(float) = self.lesson.float.clone() else { return Ok(None) };
        let data = self.workshop.data;
        let bytes = float.into_spec(data, 0.0).0.encode(Goal::Balanced)?;
        let (mut evaluator, mut answers) = (Evaluator::new(Model::load(&bytes)?), Vec::new());
        for &row in self.training.rows {
            evaluator.load(data.row(row as usize))?;
            match data.classes() {
                [] => answers.extend(evaluator.predict()?.value()),
                _ => answers.extend(evaluator.probabilities()?),
            }
        }
        Ok(Some(answers))
    }
}
