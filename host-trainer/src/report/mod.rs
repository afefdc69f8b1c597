//! One self-contained HTML page of plots about a model and some labelled rows.

mod anomalies;
mod boards;
mod charts;
mod diagram;
mod drawing;
mod learning;
mod page;
mod plot;
mod regions;
mod scores;
mod signals;
mod spectrum;
mod survey;
mod training;

use arbusto_model::about::ColumnInfo;

use crate::device::Script;
use crate::inspect::{Inspection, outline};
use crate::table::{Names, Rows};
use crate::text::{did_you_mean, four_decimals};
use crate::window::Slicer;
use crate::{Error, ModelFile, Progress, Result, score};
use page::Page;
use survey::Survey;

/// The rows that are enough to measure a model on each board.
pub const MEASURED_ROWS: usize = 20;

/// What a report shows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[non_exhaustive]
pub struct ReportOptions {
    /// The two columns of the decision regions [default: the two that matter most]
    #[cfg_attr(feature = "cli", arg(long, value_name = "X,Y", value_delimiter = ','))]
    pub plot: Vec<String>,
    /// The page's title [default: the name of the model file]
    #[cfg_attr(feature = "cli", arg(long))]
    pub title: Option<String>,
}

/// Makes the page for the labelled rows that `rows` has left. Its size does not grow with them.
///
/// A `script` is replayed on each board in QEMU, to measure the model's cost there.
pub fn report(
    file: &ModelFile,
    rows: &mut Rows<'_>,
    script: Option<&Script>,
    options: &ReportOptions,
    progress: &dyn Progress,
) -> Result<String> {
    let (model, about, features) = (file.model(), file.about(), file.features());
    let asked = asked_columns(&options.plot, &features)?;
    let inspection = Inspection::of(file)?;
    rows.slicer.iter_mut().for_each(Slicer::keep_examples);
    let survey = Survey::of(file, rows)?;
    let examples = model.window().zip(rows.slicer.as_mut().and_then(|it| it.examples.take()));
    let signals = examples.map(|(window, it)| signals::card(window, about, &survey.classes, &it));
    let sensitivity = survey.sensitivity(model, &inspection.spec)?;

    let plane = asked.unwrap_or_else(|| most_important_columns(&sensitivity, &features, &survey));
    let mut shape = vec![regions::card(file, &inspection.spec, &features, &survey, plane)?];
    shape.extend(learning::sigmoid(model, &survey)?);
    // A shuffled column makes any row an anomaly, which says nothing of its importance.
    if survey.history.is_none() {
        shape.extend(learning::importances(about, &features, &sensitivity));
    }
    shape.extend(learning::weights(about));
    if inspection.trees > 0 {
        shape.push(diagram::card(&outline(file, &inspection.spec, 0), inspection.trees));
    }

    let score = score::name(about);
    let mut cost = training::trade_off(&about.findings.trade_off, score);
    cost.push(boards::card(file, inspection.cost, script, progress));

    let headline = inspection.headline(about);
    let mut summary = match model.window() {
        Some(window) => format!(
            "{headline}, on {} features of {} samples. Each row here is one such window.",
            features.len(),
            window.length
        ),
        None => format!("{headline}, on {} columns.", features.len()),
    };
    summary.extend(validation(file));
    let [far, gaps] = rows.ranges.counts();
    if far + gaps > 0 {
        summary += &format!(
            " Far outside the training range lie {far} of these rows, and {gaps} have a missing value where training had none."
        );
    }
    summary.extend(survey.tally.warning(file.about()).map(|warning| format!(" {warning}")));
    let history = survey.history.iter().flat_map(|it| it.cards(file.row_noun(), &features));
    let page = Page {
        title: options.title.clone().unwrap_or_else(|| "Model report".to_owned()),
        summary,
        figures: figures(file, &survey, &inspection),
        sections: vec![
            ("Answers", history.chain(scores::cards(&survey, about)).collect()),
            ("Signals", Vec::from_iter(signals)),
            ("Model", shape),
            ("Training", training::curves(about)),
            ("Cost", cost),
        ],
    };
    Ok(page.render())
}

/// A sentence on the score that training found.
fn validation(file: &ModelFile) -> Option<String> {
    if file.model().events().is_some() {
        let warning = " Events are what counts: accuracy and the confusion matrix are of single \
            windows, and one that holds only a part of an occurrence is scored as background.";
        return Some(warning.to_owned());
    }
    let ((name, score, method), about) = (score::validation(file)?, file.about());
    let baseline = about.validation.as_ref().filter(|_| about.normal.is_none());
    let baseline =
        baseline.map(|it| format!(", against a baseline of {}", four_decimals(it.baseline)));
    Some(format!(" Its validation {name} was {score} ({method}){}.", baseline.unwrap_or_default()))
}

fn figures(
    file: &ModelFile,
    survey: &Survey,
    inspection: &Inspection,
) -> Vec<(&'static str, String)> {
    let tally = &survey.tally;
    let rows = [("rows", Some(tally.rows().to_string()))];
    let others = [
        ("unknown", tally.unknown().filter(|&share| share > 0.0).map(four_decimals)),
        ("flash bytes, at most", Some(inspection.cost.flash_bytes.to_string())),
        ("RAM bytes, at most", Some(inspection.cost.ram_bytes.to_string())),
    ];
    let figures = tally.events_as_text().chain(rows).chain(tally.as_text(file)).chain(others);
    figures.filter_map(|(name, value)| Some((name, value?))).collect()
}

fn asked_columns(
    names: &[String],
    features: &[ColumnInfo],
) -> Result<Option<(usize, Option<usize>)>> {
    let all: Vec<_> = features.iter().map(|column| column.name.clone()).collect();
    let columns = Names::new(&all);
    let find = |name: &String| {
        columns.find(name.trim()).ok_or_else(|| {
            let hint = did_you_mean(name, &all);
            Error::Data(format!("--plot: the model has no column {name:?}{hint}"))
        })
    };
    match names.iter().map(find).collect::<Result<Vec<_>>>()?[..] {
        [] => Ok(None),
        [across, up] if across != up => Ok(Some((across, Some(up)))),
        _ => {
            Err(Error::Options("--plot takes two different columns, as in --plot x1,x2".to_owned()))
        }
    }
}

/// The two columns that matter most, in their own order. Numbers that vary come first.
fn most_important_columns(
    sensitivity: &[f64],
    features: &[ColumnInfo],
    survey: &Survey,
) -> (usize, Option<usize>) {
    let varies = |column: usize| {
        let mut values = survey.sample.iter().map(|row| row.values[column]).filter(|v| !v.is_nan());
        values.next().is_some_and(|first| values.any(|value| value != first))
    };
    let mut order = charts::descending(sensitivity);
    order.sort_by_cached_key(|&column| (!varies(column), !features[column].categories.is_empty()));
    order.truncate(2);
    order.sort_unstable();
    (order[0], order.get(1).copied())
}
