//! Finds in one file the columns that another had.

use std::collections::{HashMap, HashSet};

use arbusto_model::about::About;

use super::cell::fold;
use super::convert::Place;
use super::fault::Fault;
use super::heading::{COUNTER, Heading, TIME, is_label_name, marks_faults};
use super::names::Names;
use super::options::LabelOptions;
use super::sniff::Layout;
use crate::text::{listed, quoted};

/// Where a later training file has each of the `wanted` columns of the first.
pub fn like_first_file(
    layout: &Layout,
    first: &Layout,
    wanted: &[usize],
) -> Result<HashMap<usize, usize>, Fault> {
    let (found, expected) = (layout.names.len(), first.names.len());
    if layout.has_header && first.has_header && layout.names != first.names {
        let mut unique = wanted.to_vec();
        unique.sort_unstable();
        unique.dedup();
        let names: Vec<_> = unique.iter().map(|&at| first.names[at].as_str()).collect();
        let positions = by_name(
            &layout.names,
            &layout.repeated_names,
            &names,
            &first.names,
            "the first file has",
        )?;
        Ok(unique.into_iter().zip(positions).collect())
    } else if found == expected {
        Ok(wanted.iter().map(|&at| (at, at)).collect())
    } else {
        Err(Fault::row(format!(
            "this file has {found} columns and the first has {expected}; to match them, both need a header"
        )))
    }
}

/// The position of each `wanted` name among `all`. `earlier` is the header that they come from.
fn by_name(
    all: &[String],
    repeated: &[String],
    wanted: &[&str],
    earlier: &[String],
    who: &str,
) -> Result<Vec<usize>, Fault> {
    let (names, earlier) = (Names::new(all), earlier.iter().collect::<HashSet<_>>());
    let mut positions: Vec<_> = wanted.iter().map(|name| names.find(name)).collect();
    // `t` must not stand in for `T` as well.
    let mut users = vec![0; all.len()];
    positions.iter().flatten().for_each(|&at| users[at] += 1);
    for (position, name) in positions.iter_mut().zip(wanted) {
        position.take_if(|at| all[*at] != *name && (users[*at] > 1 || earlier.contains(&all[*at])));
    }
    let absent: Vec<_> = wanted
        .iter()
        .zip(&positions)
        .filter(|(_, at)| at.is_none())
        .map(|(name, _)| name)
        .collect();
    if let Some(first) = absent.first() {
        let unused = all.iter().zip(&users).filter(|&(_, &users)| users == 0).map(|(name, _)| name);
        let (noun, guess) = (
            if absent.len() == 1 { "column" } else { "columns" },
            crate::text::did_you_mean(first, unused),
        );
        return Err(Fault::row(format!(
            "{who} the {noun} {}, which this file lacks{guess}; it has {}",
            listed(&absent),
            listed(all)
        )));
    }
    let positions: Vec<_> = positions.into_iter().flatten().collect();
    let used: HashSet<_> = positions.iter().map(|&at| &all[at]).collect();
    let folded: HashSet<_> = earlier.iter().map(|name| fold(name)).collect();
    let was_repeated = |name: &String| folded.contains(&fold(&format!("{name}_2")));
    match repeated.iter().find(|name| used.contains(name) && !was_repeated(name)) {
        Some(name) => Err(Fault::row(format!(
            "several columns are named {}; rename all but the right one",
            quoted(name)
        ))),
        None => Ok(positions),
    }
}

/// Where a file has what a model needs.
#[derive(Clone, Debug)]
pub struct Binding {
    pub features: Vec<usize>,
    pub label: Option<Place>,
    pub recording: Option<usize>,
    pub group: Option<usize>,
    /// What the model calls each of the file's columns.
    pub names: Vec<String>,
    /// Whether names were of no use.
    pub by_position: bool,
    /// Whether the last column is the label only because there is one too many.
    pub label_assumed: bool,
}

impl Binding {
    pub fn new(layout: &Layout, about: &About, options: &LabelOptions) -> Result<Self, Fault> {
        let (own, source) = (Names::new(&layout.names), &about.source);
        let given = Place::of_label(options.label.as_ref(), &layout.names)?;
        let recording = own.select_one("--recording", options.recording.as_deref())?;
        let wanted: Vec<_> = about.columns.iter().map(|column| column.name.as_str()).collect();
        let unnamed = about.by_position
            || (source.headerless && wanted.iter().any(|name| own.find(name).is_none()));
        let by_position = unnamed || !layout.has_header;
        let mut label_assumed = false;
        let (all, repeated) = if by_position {
            let named_label =
                own.find("label").or(own.find(&about.label)).filter(|_| layout.has_header);
            let label = &given.as_ref().map_or(Vec::from_iter(named_label), Place::columns);
            let all = if source.header.is_empty() {
                let spare = Spare::of(layout, wanted.len(), label)?;
                label_assumed = spare.label_assumed;
                let mut all = layout.names[..spare.index].to_vec();
                let label: Vec<_> = spare.label.iter().map(|at| at - spare.index).collect();
                all.extend(names_by_position(layout.names.len() - spare.index, about, &label)?);
                all
            } else {
                names_by_position(layout.names.len(), about, label)?
            };
            (all, &[][..])
        } else {
            (layout.names.clone(), &layout.repeated_names[..])
        };
        let features = by_name(&all, repeated, &wanted, &source.header, "the model needs")?;

        let names = Names::new(&all);
        let find = |name: &str| names.find(name).filter(|at| !features.contains(at));
        let one_hot: Option<Vec<_>> =
            source.one_hot.iter().map(|name| Some((find(name)?, name.clone()))).collect();
        // A detector may have learned from files without a label.
        let marks = |name: &&String| about.normal.is_some() && marks_faults(name);
        let like_label = || all.iter().filter(marks).find_map(|name| find(name));
        let column =
            find(&about.label).or_else(|| find("label")).or_else(like_label).map(Place::Column);
        // An imported model does not know what its label was called.
        let last = Some(all.len() - 1).filter(|at| {
            source.header.is_empty() && all.len() == features.len() + 1 && !features.contains(at)
        });
        let label = given
            .or(one_hot.filter(|columns| !columns.is_empty()).map(Place::OneHot))
            .or(column)
            .or(last.map(Place::Column));
        let recording = recording.or(source.recording.as_deref().and_then(find));
        let group = source.group.as_deref().and_then(find);
        Ok(Self {
            features,
            label,
            recording,
            group,
            names: all.clone(),
            by_position,
            label_assumed,
        })
    }
}

/// The columns that are no features of an imported model, which knows nothing of its training file.
struct Spare {
    /// The number of columns before the first that counts: 1 for pandas' index, else 0.
    index: usize,
    label: Vec<usize>,
    label_assumed: bool,
}

impl Spare {
    /// For a model with so many `features`. `label` has the positions known to be the label.
    fn of(layout: &Layout, features: usize, label: &[usize]) -> Result<Self, Fault> {
        let (names, width) = (&layout.names, layout.names.len());
        let mut label = label.to_vec();
        let index = usize::from(
            width > features + label.len()
                && !label.contains(&0)
                && Heading::new(&names[0]).has(&["unnamed"]),
        );
        if !label.is_empty() || width != index + features + 1 {
            return Ok(Self { index, label, label_assumed: false });
        }
        // Beside an `x`, a `y` is an axis.
        let has_axes = names.iter().any(|name| fold(name) == "x");
        let is_label = |name: &String| is_label_name(name) && (name.len() > 1 || !has_axes);
        let named = names.iter().rposition(is_label);
        let first = Heading::new(&names[index]);
        if named.is_none() && (first.has(COUNTER) || first.has(TIME) || first.names_time()) {
            return Err(Fault::row(format!(
                "without names, columns match by position, and there is one too many, which could \
                 be {} or {}; give it with --label, or import the model with --features",
                quoted(&names[index]),
                quoted(&names[width - 1])
            )));
        }
        label.push(named.unwrap_or(width - 1));
        Ok(Self { index, label, label_assumed: named.is_none() })
    }
}

/// The model's names for `width` columns: those of the training file, with or without its label,
/// or the features alone. `label` has the positions that are known to be the label.
fn names_by_position(width: usize, about: &About, label: &[usize]) -> Result<Vec<String>, Fault> {
    let source = &about.source;
    let features: Vec<_> = about.columns.iter().map(|column| column.name.clone()).collect();
    let label_names = if source.one_hot.is_empty() {
        std::slice::from_ref(&about.label)
    } else {
        &source.one_hot
    };
    let mut unlabelled = source.header.clone();
    unlabelled.retain(|name| !label_names.contains(name) || features.contains(name));
    let trained_label: Vec<_> =
        (0..source.header.len()).filter(|&at| label_names.contains(&source.header[at])).collect();
    if width == source.header.len() && (label.is_empty() || label == trained_label) {
        return Ok(source.header.clone());
    }
    let rest =
        [&unlabelled, &features].into_iter().find(|names| names.len() + label.len() == width);
    let Some(rest) = rest else {
        let mut widths = vec![
            features.len(),
            unlabelled.len(),
            source.header.len().max(features.len() + usize::from(source.header.is_empty())),
        ];
        widths.retain(|&count| count > 0);
        widths.dedup();
        let widths: Vec<_> = widths.iter().map(usize::to_string).collect();
        return Err(Fault::row(format!(
            "without names, columns match by position, and the model takes {} columns but the file has {width}",
            widths.join(" or ")
        )));
    };
    let mut rest = rest.iter().cloned();
    Ok((0..width)
        .map(|at| {
            if label.contains(&at) { None } else { rest.next() }
                .unwrap_or_else(|| about.label.clone())
        })
        .collect())
}
