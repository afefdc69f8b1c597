//! What a model costs on a chip, worked out from its tables alone.

use arbusto_model::Model;
use arbusto_model::window::Window;

use crate::stage::{self, Stage, answer, arithmetic};
#[doc(hidden)]
pub use crate::stage::{Kernel, Usage};

/// Upper bounds on what a model needs, on a Cortex-M0, M3, M4 or M33 with or without an FPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cost {
    /// What the class or value function of a size export adds to a program: tables, code and
    /// runtime routines, in either language.
    pub flash_bytes: u64,
    /// What the probabilities add to `flash_bytes`, if they are used.
    pub probability_flash_bytes: u64,
    /// The scratch memory and the stack of that function, or of the firmware's.
    pub ram_bytes: u64,
    /// The instructions that either function takes for a prediction, on any input.
    pub max_instructions: u64,
}

impl Cost {
    /// Works the bounds out, in time proportional to the model's size.
    pub fn of(model: &Model<'_>) -> Self {
        let [prediction, probabilities] = usage(model);
        let probability_flash_bytes = Self::of_usage(&probabilities).flash_bytes;
        Self { probability_flash_bytes, ..Self::of_usage(&prediction) }
    }

    /// What a window adds to the model behind it.
    pub(crate) fn of_window(window: Window<'_>) -> Self {
        Self::of_usage(&usage_of(&[Box::new(window)]))
    }

    fn of_usage(usage: &Usage) -> Self {
        Self {
            flash_bytes: usage.table_bytes + usage.sum(|kernel, _| kernel.flash),
            probability_flash_bytes: 0,
            ram_bytes: usage.memory_bytes + usage.sum(|kernel, _| kernel.stack),
            max_instructions: usage.sum(|kernel, items| kernel.once + kernel.each * items),
        }
    }

    /// Applies `operation` to each figure that a budget can limit.
    pub(crate) fn combine(self, other: Self, operation: fn(u64, u64) -> u64) -> Self {
        Self {
            flash_bytes: operation(self.flash_bytes, other.flash_bytes),
            ram_bytes: operation(self.ram_bytes, other.ram_bytes),
            max_instructions: operation(self.max_instructions, other.max_instructions),
            ..Self::default()
        }
    }
}

/// What a prediction uses, and what the probabilities add to a program that has it. This is
/// public for `scripts/measure-kernels` only.
#[doc(hidden)]
pub fn usage(model: &Model<'_>) -> [Usage; 2] {
    let parts = model.parts();
    let mut prediction = usage_of(&stage::of_prediction(parts));
    prediction.memory_bytes += 4 * model.prediction_scratch_words() as u64;

    let mut probabilities = Usage::default();
    if let Some(formula) = answer::Formula::of(parts) {
        // The scorer is inlined a second time, but tables and runtime routines are shared.
        let scorer = answer::reported_scorer(parts);
        probabilities = usage_of(&stage::of_scorer(parts, scorer));
        if parts.frequencies.is_none() {
            probabilities.table_bytes = 0;
        }
        formula.count_probabilities(scorer, &mut probabilities);
        let is_linked = |kernel| prediction.kernels.iter().any(|&(linked, _)| linked == kernel);
        let is_shared = |kernel| arithmetic::ROUTINES.contains(&kernel) && is_linked(kernel);
        probabilities.kernels.retain(|&(kernel, _)| !is_shared(kernel));
    }
    [prediction, probabilities]
}

fn usage_of(stages: &[Box<dyn Stage + '_>]) -> Usage {
    let mut usage = Usage::default();
    for stage in stages {
        stage.count_kernels(&mut usage);
        usage.table_bytes += stage.tables().iter().map(|table| table.1.len() as u64).sum::<u64>();
    }
    usage
}
