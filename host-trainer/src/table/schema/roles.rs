//! What the options and the header say each column of a training file is for.

use super::cells::Keep;
use super::summary::Omission;
use crate::dataset::Task;
use crate::table::cell::fold;
use crate::table::convert::Place;
use crate::table::fault::Fault;
use crate::table::heading::marks_faults;
use crate::table::names::Names;
use crate::table::options::ColumnOptions;
use crate::table::sniff::Layout;
use crate::text::quoted;

/// The label of the rows that an anomaly detector is given without one.
const NORMAL: &str = "normal";

/// A column that may be learned from.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub column: usize,
    /// An option names it, so it is used whatever it looks like.
    pub wanted: bool,
    pub categorical: bool,
}

/// The use of each column.
#[derive(Clone, Debug)]
pub struct Roles {
    /// The first file's number of columns, and whether it names them.
    pub width: usize,
    pub has_header: bool,
    /// The text of a [`Place::Path`] is left empty if the paths give it.
    pub label: Place,
    /// Every text of the label is meant as a name.
    pub label_is_declared: bool,
    /// The label is the last column only for want of a better one.
    pub label_assumed: bool,
    /// The model is an anomaly detector, to which a constant matters since it may change.
    pub is_detector: bool,
    /// The label is known to be a quantity.
    is_regression: bool,
    pub candidates: Vec<Candidate>,
    pub group: Option<usize>,
    pub recording: Option<usize>,
    pub omitted: Vec<(usize, Omission)>,
}

impl Roles {
    /// With `by_path`, the labels come from the paths of the files.
    pub fn new(layout: &Layout, options: &ColumnOptions, by_path: bool) -> Result<Self, Fault> {
        let (names, width) = (Names::new(&layout.names), layout.names.len());
        let features = names.select_list("--features", &options.features)?;
        let ignored = names.select_list("--ignore", &options.ignore)?;
        let categorical = names.select_list("--categorical", &options.categorical)?;
        let group = names.select_one("--group", options.group.as_deref())?;
        let recording = names.select_one("--recording", options.labels.recording.as_deref())?;

        let mut omissions = vec![None; width];
        ignored.iter().for_each(|&column| omissions[column] = Some(Omission::Ignored));
        group.into_iter().for_each(|column| omissions[column] = Some(Omission::Group));
        recording.into_iter().for_each(|column| omissions[column] = Some(Omission::Recording));

        let named = names.find("label").filter(|&column| omissions[column].is_none());
        let is_detector = options.task == Some(Task::Anomaly);
        // A detector needs no label. Without a column that is named like one, every row is normal.
        let optional = || {
            let is_free = |at: &usize| omissions[*at].is_none() && !features.contains(at);
            let like_label = (0..width).filter(is_free).find(|&at| marks_faults(&layout.names[at]));
            named.or(like_label).map_or(Place::Path(NORMAL.to_owned()), Place::Column)
        };
        let given = Place::of_label(options.labels.label.as_ref(), &layout.names)?
            .or(by_path.then(|| Place::Path(String::new())))
            .or_else(|| is_detector.then(optional));
        let label_assumed = given.is_none() && named.is_none();
        let last = (0..width).rfind(|&column| omissions[column].is_none());
        let label = given.or(named.or(last).map(Place::Column));
        let label = label.ok_or_else(|| Fault::row("no column is left for the label"))?;
        if matches!(label, Place::OneHot(_)) && options.task == Some(Task::Regress) {
            return Err(Fault::row(
                "regression takes one column of labels; train one model for each",
            ));
        }
        for column in label.columns() {
            let name = &layout.names[column];
            if features.contains(&column) {
                let cause =
                    "is the label, and --features names it too; give the label with --label";
                return Err(Fault::row(format!("{} {cause}", quoted(name))));
            }
            // Learning from the twin would give a perfect score and a useless model.
            let twin =
                layout.repeated_names.contains(name).then(|| names.find(&format!("{name}_2")));
            let learned = |&twin: &usize| omissions[twin].is_none() && features.is_empty();
            if let Some(twin) = twin.flatten().filter(learned) {
                return Err(Fault::row(format!(
                    "columns {} and {} are both named {}; leave one out with --ignore",
                    column + 1,
                    twin + 1,
                    quoted(name)
                )));
            }
        }
        if by_path && features.is_empty() {
            let labels = (0..width).filter(|&column| fold(&layout.names[column]) == "label");
            labels.for_each(|column| omissions[column] = Some(Omission::OtherLabel));
        }

        let mut placed = vec![false; width];
        label.columns().iter().for_each(|&column| placed[column] = true);
        let order = if features.is_empty() { (0..width).collect() } else { features.clone() };
        let mut candidates = Vec::new();
        for column in order.into_iter().filter(|&column| omissions[column].is_none()) {
            if !std::mem::replace(&mut placed[column], true) {
                let categorical = categorical.contains(&column);
                candidates.push(Candidate {
                    column,
                    wanted: categorical || !features.is_empty(),
                    categorical,
                });
            }
        }
        let omitted = (0..width).filter(|&column| !placed[column]);
        let omitted =
            omitted.map(|column| (column, omissions[column].unwrap_or(Omission::NotListed)));
        if candidates.is_empty() {
            let hint = if width == 1 {
                "; give --label-from-filename or --paths, or if the file has more columns, --delimiter"
            } else {
                ""
            };
            return Err(Fault::row(format!(
                "there is no column to learn from besides the label{hint}"
            )));
        }
        Ok(Self {
            width,
            has_header: layout.has_header,
            label_is_declared: label.column().is_none_or(|column| categorical.contains(&column)),
            label,
            label_assumed,
            is_detector,
            is_regression: options.task == Some(Task::Regress),
            candidates,
            group,
            recording,
            omitted: omitted.collect(),
        })
    }

    /// The columns to gather, in this order: label twice, group, recording, features.
    pub fn wanted(&self, paths_give_groups: bool) -> Vec<(Place, Keep)> {
        let keep = |as_names| if as_names { Keep::Names } else { Keep::Values };
        let label = [keep(!self.is_regression), Keep::Values].map(|it| (self.label.clone(), it));
        let by_path = paths_give_groups.then(|| Place::Path(String::new()));
        let group = self.group.map(Place::Column).or(by_path);
        let stretches = group.into_iter().chain(self.recording.map(Place::Column));
        let features =
            self.candidates.iter().map(|it| (Place::Column(it.column), keep(it.categorical)));
        label.into_iter().chain(stretches.map(|it| (it, Keep::Groups))).chain(features).collect()
    }
}
