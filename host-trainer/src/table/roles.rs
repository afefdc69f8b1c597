//! What the options and the header say each column of a training file is for.

use super::fault::Fault;
use super::layout::Layout;
use super::names::Names;
use super::summary::Omission;
use super::words::fold;
use super::{ColumnOptions, LabelOptions};
use crate::text::quoted;

/// Where the labels are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LabelPlace {
    Column(usize),
    OneHot(Vec<usize>),
    FileName,
}

impl LabelPlace {
    /// Where the options put them, if they say.
    pub fn given(options: &LabelOptions, names: &Names<'_>) -> Result<Option<Self>, Fault> {
        if options.label_from_filename {
            return Ok(Some(Self::FileName));
        }
        let columns = names.select_list("--label", options.label.as_slice())?;
        Ok(match columns[..] {
            [] => None,
            [column] => Some(Self::Column(column)),
            _ => Some(Self::OneHot(columns)),
        })
    }

    pub fn columns(&self) -> &[usize] {
        match self {
            Self::Column(column) => std::slice::from_ref(column),
            Self::OneHot(columns) => columns,
            Self::FileName => &[],
        }
    }
}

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
    pub label: LabelPlace,
    /// The label is the last column only for want of a better one.
    pub label_assumed: bool,
    pub candidates: Vec<Candidate>,
    pub group: Option<usize>,
    pub recording: Option<usize>,
    pub omitted: Vec<(usize, Omission)>,
}

impl Roles {
    pub fn new(layout: &Layout, options: &ColumnOptions) -> Result<Self, Fault> {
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
        let given = LabelPlace::given(&options.labels, &names)?;
        let label_assumed = given.is_none() && named.is_none();
        let last = (0..width).rfind(|&column| omissions[column].is_none());
        let label = given.or(named.or(last).map(LabelPlace::Column));
        let label = label.ok_or_else(|| Fault::row("no column is left for the label"))?;
        for &column in label.columns() {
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
        if label == LabelPlace::FileName && features.is_empty() {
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
        Ok(Self { label, label_assumed, candidates, group, recording, omitted: omitted.collect() })
    }
}
