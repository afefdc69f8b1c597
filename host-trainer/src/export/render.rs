//! Renders the templates of each stage, and joins them in the template of the file.

use arbusto_model::schema::{Number, Parts, Scorer};
use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, Error, ErrorKind, UndefinedBehavior, Value, context};

use super::options::ExportOptions;
use super::{names, origin, self_test};
use crate::ModelFile;
use crate::codegen::{Language, Written, reserved_words, table_text};
use crate::dataset::Task;
use crate::stage::answer::{AnswerStage, C_ANOMALY_INTERFACE, reported_scorer};
use crate::stage::keys::{self, KeyStage};
use crate::stage::{self, Stage, Templates, arithmetic, event, window};

type Result<T> = std::result::Result<T, Error>;

/// What the names of a scorer's tables and functions start with: those of the scorer that gives
/// the answer, and those of the leaf frequencies.
const PREFIXES: [&str; 2] = ["", "shares_"];

/// The same for the scorer of a guard.
const GUARD_PREFIX: &str = "guard_";

/// The whole export, with `$` for its name. `speed_code` takes the place of the scorers.
pub fn whole_file(
    file: &ModelFile,
    options: &ExportOptions,
    speed_code: &Written,
) -> Result<String> {
    let (model, language) = (file.model(), options.language);
    let (parts, unrolled) = (model.parts(), !speed_code.text.is_empty());
    let scorers = || std::iter::once(&parts.scorer).chain(&parts.frequencies);
    let last = if unrolled { 0 } else { scorers().count() - 1 };
    let guard = parts.optional.guard.map(|guard| guard.scorer());
    let task = match Task::of(file.about()) {
        Task::Classify => "classify",
        Task::Regress => "regress",
        Task::Anomaly => "anomaly",
    };
    let reported = scorer_constants(parts, reported_scorer(parts), PREFIXES[last], language);
    let common = context! {
        task, unrolled,
        guarded => guard.is_some(),
        missing => table_text(parts.missing, Language::Rust).trim_start(),
        input => parts.input.name(),
        c_input => keys::c_type(parts.input),
        reserved => reserved_words(parts.missing),
        ..context! { ..names::of_model(file, language), ..reported }
    };
    let renderer = Renderer::new(language, common)?;

    let tabled = scorers().zip(PREFIXES).filter(|_| !unrolled);
    let tabled = tabled.map(|(scorer, prefix)| renderer.scorer(parts, scorer, prefix));
    let guard_scorer = guard.iter().map(|scorer| renderer.scorer(parts, scorer, GUARD_PREFIX));
    let tabled = context! {
        scorers => tabled.collect::<Result<Vec<_>>>()?,
        guard_scorer => guard_scorer.collect::<Result<Vec<_>>>()?,
    };
    let keyed =
        scorers().chain(&guard).any(|scorer| !KeyStage { parts, scorer }.tables().is_empty());
    let optional = stage::optional(parts).into_iter().map(|(name, stage)| {
        Ok(context! { name, text => renderer.stage(stage.templates(), &context! {})? })
    });
    let answer = AnswerStage(parts).templates();
    let window = model.window().map(|window| window.templates());
    let c_only = |source, constants: &Value| renderer.render(language.pick(source, ""), constants);
    let test = options.self_test.as_ref().map(|test| test.template(&model, language));
    let tables = avr_tables(parts, options, speed_code);
    let pieces = context! {
        keyed,
        speed_code => speed_code.text.trim_end(),
        origin => origin::constants(file, options.optimize),
        avr => context! { total => tables.iter().sum::<usize>(), largest => tables.iter().max() },
        self_test_interface => test.as_ref()
            .map(|(_, constants)| c_only(self_test::C_INTERFACE, constants)).transpose()?,
        self_test => test
            .map(|(source, constants)| renderer.render(source, &context! { ..constants, ..&tabled }))
            .transpose()?,
        optimize => format!("{:?}", options.optimize).to_lowercase(),
        arithmetic => c_only(arithmetic::C_TWIN, &context! {})?,
        key_functions => c_only(keys::C_FUNCTIONS, &context! {})?,
        window_interface => window.as_ref()
            .map(|stage| c_only(window::C_INTERFACE, &stage.constants)).transpose()?,
        window => window.map(|stage| renderer.stage(stage, &context! {})).transpose()?,
        event_interface => model.events().map(|_| event::C_INTERFACE.trim()),
        optional => optional.collect::<Result<Vec<_>>>()?,
        anomaly_interface => model.anomaly_threshold()
            .map(|_| c_only(C_ANOMALY_INTERFACE, &answer.constants)).transpose()?,
        answer => renderer.stage(answer, &context! {})?,
        ..tabled
    };
    let source = language.pick(include_str!("header.h"), include_str!("module.rs.jinja"));
    Ok(renderer.render(source, &pieces)? + "\n")
}

/// The error for a template that failed.
pub fn failure(error: Error) -> crate::Error {
    crate::Error::Data(format!("cannot write the export: {error:#}"))
}

/// The size of each table that a C export keeps in an AVR's program memory.
fn avr_tables(parts: &Parts<'_>, options: &ExportOptions, speed_code: &Written) -> Vec<usize> {
    let scorers = std::iter::once(&parts.scorer).chain(&parts.frequencies);
    let tabled = scorers.filter(|_| speed_code.text.is_empty());
    let mut stages = Vec::from_iter(tabled.flat_map(|scorer| stage::of_scorer(parts, scorer)));
    stages.extend(parts.window.map(|window| Box::new(window) as Box<dyn Stage>));
    stages.extend(stage::optional(parts).into_iter().map(|(_, stage)| stage));
    let tables = stages.iter().flat_map(|stage| stage.tables()).map(|(_, bytes)| bytes.len());
    let test = options.self_test.as_ref().map(|test| test.avr_bytes());
    tables.chain(speed_code.table_bytes.iter().copied()).chain(test).collect()
}

/// What the stages of a scorer are told about it. Its names start with `own`.
fn scorer_constants(
    parts: &Parts<'_>,
    scorer: &Scorer<'_>,
    prefix: &str,
    language: Language,
) -> Value {
    let own = language.pick(format!("$_{prefix}"), format!("&{}", prefix.to_uppercase()));
    let terms = KeyStage { parts, scorer }.constants_for_head(&own);
    let number = scorer.head.number();
    context! {
        own, prefix,
        outputs => scorer.outputs,
        divisor => format!("{:?}", scorer.divisor),
        number => format!("{number:?}"),
        float => number == Number::Float,
        ..terms
    }
}

pub struct Renderer {
    environment: Environment<'static>,
    language: Language,
    /// The constants that every template sees, unless it is given its own under the same name.
    common: Value,
}

impl Renderer {
    pub fn new(language: Language, common: Value) -> Result<Self> {
        let mut environment = Environment::new();
        environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).build()?);
        environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
        environment.add_function("unknown", |kind: String| -> Result<()> {
            Err(Error::new(ErrorKind::InvalidOperation, format!("no branch for the kind {kind}")))
        });
        Ok(Self { environment, language, common })
    }

    pub fn render(&self, source: &str, constants: &Value) -> Result<String> {
        let text = self.environment.render_str(source, context! { ..constants, ..&self.common })?;
        Ok(text.trim().to_owned())
    }

    fn stage(&self, Templates { c, rust, constants }: Templates, more: &Value) -> Result<String> {
        self.render(self.language.pick(c, rust), &context! { ..constants, ..more })
    }

    /// The tables, the keys and the head of a scorer, with its constants.
    fn scorer(&self, parts: &Parts<'_>, scorer: &Scorer<'_>, prefix: &str) -> Result<Value> {
        let constants = scorer_constants(parts, scorer, prefix, self.language);
        let stages = stage::of_scorer(parts, scorer);
        let tables = stages.iter().flat_map(|stage| stage.tables()).map(|(name, bytes)| {
            let (text, checksum) = (table_text(bytes, self.language), self_test::of_table(bytes));
            context! { name, text, checksum, bytes => bytes.len() }
        });
        let [keys, head] = stages.each_ref().map(|stage| self.stage(stage.templates(), &constants));
        Ok(context! { tables => Vec::from_iter(tables), keys => keys?, head => head?, ..constants })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kind_that_a_twin_has_no_branch_for_is_an_error() {
        let renderer = Renderer::new(Language::C, context! {}).unwrap();
        let twin = include_str!("../stage/keys/twin.h");
        let constants = context! { own => "", term => "float", keys => 1, kind => "Wide" };
        let error = renderer.render(twin, &constants).unwrap_err();
        assert!(error.to_string().contains("no branch for the kind Wide"), "{error}");
    }
}
