//! Inputs with their exact answers, by which an export checks itself on the user's chip.

mod case;
mod choice;
mod made_up;

use arbusto_model::Model;
use minijinja::{Value, context};

use crate::codegen::{Language, table_text};
use crate::table::Rows;
use crate::{Error, ModelFile, Result};
use case::{Case, mixed};
use choice::Chooser;

/// On an AVR, the cases after the first stop at this many bytes. That leaves an Uno's 32 KB enough
/// for a model, the routines for floats and the Arduino core.
const AVR_BYTES: usize = 12 * 1024;

/// A few rows or windows, and what one model gives for them. In [`ExportOptions`], it adds the
/// function `self_test` to an export of that model.
///
/// [`ExportOptions`]: super::ExportOptions
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SelfTest {
    cases: Vec<Case>,
    /// The checksum of the model that gave the answers.
    model: u32,
}

impl SelfTest {
    /// Chooses among `rows`, which were opened for `file`, so that each of its answers occurs.
    /// Labels play no part.
    pub fn from_rows(file: &ModelFile, rows: &mut Rows<'_>) -> Result<Self> {
        let mut chooser = Chooser::new(file);
        while let Some(batch) = rows.next_samples()? {
            for (at, sample) in batch.rows().enumerate() {
                if batch.starts.binary_search(&at).is_ok() {
                    chooser.restart();
                }
                chooser.offer(sample)?;
            }
        }
        Ok(Self { cases: chooser.finish()?, model: file.checksum() })
    }

    /// Chooses among random inputs. They test the same arithmetic, but may not reach every class.
    pub fn made_up(file: &ModelFile) -> Result<Self> {
        let mut chooser = Chooser::new(file);
        made_up::offer(file, &mut chooser)?;
        Ok(Self { cases: chooser.finish()?, model: file.checksum() })
    }

    /// The number of rows or windows.
    pub fn cases(&self) -> usize {
        self.cases.len()
    }

    /// The flash that their inputs take.
    pub fn input_bytes(&self) -> usize {
        input_bytes(&self.cases)
    }

    /// Whether the class with this index is the answer to one of them.
    pub fn covers(&self, class: usize) -> bool {
        self.cases.iter().any(|case| usize::try_from(case.answer) == Ok(class))
    }

    /// Refuses a model other than the one that gave the answers.
    pub(super) fn check(&self, file: &ModelFile) -> Result<()> {
        if self.model == file.checksum() {
            return Ok(());
        }
        Err(Error::Options("the self-test was made for another model".to_owned()))
    }

    /// The flash that the inputs take on an AVR.
    pub(super) fn avr_bytes(&self) -> usize {
        input_bytes(&self.cases[..self.avr_cases()])
    }

    fn avr_cases(&self) -> usize {
        let fits = |&count: &usize| input_bytes(&self.cases[..count]) <= AVR_BYTES;
        (1..=self.cases.len()).take_while(fits).last().unwrap_or(1)
    }

    /// The template in `language`, and its constants.
    pub(super) fn template(&self, model: &Model<'_>, language: Language) -> (&'static str, Value) {
        let case = |Case { inputs, samples, answer, checksum }: &Case| {
            let answer = match model.classes() {
                0 => format!("{answer:#010x}"),
                _ => answer.to_string(),
            };
            let checksum = format!("{checksum:#010x}");
            context! { samples, answer, checksum, inputs => table_text(inputs, language) }
        };
        let constants = context! {
            cases => Vec::from_iter(self.cases.iter().map(case)),
            avr_cases => self.avr_cases(),
            input_bytes => self.input_bytes(),
            windowed => model.window().is_some(),
            events => model.events().is_some(),
            value_type => model.sample_type().name(),
            value_bytes => model.sample_type().bytes(),
        };
        (language.pick(include_str!("twin.h"), include_str!("module.rs.jinja")), constants)
    }
}

/// What a C header declares for a self-test. It takes the constants of the template.
pub const C_INTERFACE: &str = include_str!("interface.h");

/// The checksum that a self-test expects of a table, as source code. A few cases read too little of
/// the tables to notice damage there.
pub fn of_table(bytes: &[u8]) -> String {
    format!("{:#010x}", bytes.iter().map(|&byte| byte.into()).fold(0, mixed))
}

fn input_bytes(cases: &[Case]) -> usize {
    cases.iter().map(|case| case.inputs.len()).sum()
}
