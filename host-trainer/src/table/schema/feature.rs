//! Makes each column of cells numbers or categories, or leaves it out.

use arbusto_model::InputType;
use arbusto_model::about::ColumnInfo;
use rayon::prelude::*;

use super::bookkeeping::{self, Verdict};
use super::cells::{CellCounts, Cells};
use super::gather::{Gathered, conversion};
use super::roles::{Candidate, Roles};
use super::sentinel::sentinel;
use super::summary::Omission;
use crate::dataset::{Column, Task};
use crate::table::cell::words::{is_missing_name, is_timestamp};
use crate::table::cell::{Missing, is_number};
use crate::table::convert::Converter;
use crate::table::fault::Log;
use crate::table::heading::{DATE, Heading, TIME};
use crate::table::limits;
use crate::table::source::Reading;
use crate::text::{listed, quoted};
use crate::{Error, Result};

/// Text needs this many rows to show that it never repeats.
const ID_ROWS: u64 = 20;
const ADVICE: &str =
    "; for a column of categories give --categorical, or leave it out with --ignore";

/// What a column's own cells make it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    /// Any word in it is a fault of its row.
    Numbers,
    Categories,
    /// Too many words for broken rows, beside numbers; or numbers with units. It has the first row.
    Mixed(usize),
}

/// The columns that are learned from, which are the last of the gathered ones.
pub struct Features<'a> {
    reading: &'a Reading,
    /// Each one's place among the gathered columns, its options, and whether it holds categories.
    used: Vec<(usize, Candidate, bool)>,
    /// The other columns of the first file.
    pub omitted: Vec<(usize, Omission)>,
}

impl<'a> Features<'a> {
    /// Judges the candidates of `roles`, whose rows have these `labels`.
    pub fn choose(
        table: &Gathered,
        roles: &Roles,
        reading: &'a Reading,
        labels: &[f32],
        task: Task,
    ) -> Result<Self> {
        let first = table.columns.len() - roles.candidates.len();
        let judge = |(cells, &candidate): (&Cells, &Candidate)| {
            let (counts, name) = (
                CellCounts::new(cells, &reading.missing),
                roles.has_header.then_some(&*cells.name),
            );
            let kind = kind(cells, &counts, candidate);
            let own = || match kind {
                _ if counts.numbers + counts.words == 0 && kind == Kind::Numbers => {
                    Some(Verdict::Sure(Omission::Empty))
                }
                Kind::Numbers => {
                    let drift =
                        || bookkeeping::judge_drift(&cells.values).filter(|_| roles.is_detector);
                    bookkeeping::judge_numbers(name, candidate.column == 0, &cells.values)
                        .or_else(drift)
                }
                _ => judge_words(cells, &counts, name),
            };
            let codes = || {
                bookkeeping::judge_codes(
                    name,
                    &cells.values,
                    &table.columns[0].name,
                    labels,
                    task == Task::Classify,
                )
            };
            // Without a name, a constant text may be the label.
            let is_watched = |verdict: &Verdict| {
                roles.is_detector
                    && name.is_some()
                    && *verdict == Verdict::Likely(Omission::Constant)
            };
            let verdict = if candidate.wanted { None } else { own().or_else(codes) };
            (kind, verdict.filter(|verdict| !is_watched(verdict)))
        };
        let columns = &table.columns[first..];
        let judged: Vec<_> = columns.par_iter().zip(&roles.candidates).map(judge).collect();
        let others_vary = judged
            .iter()
            .zip(columns)
            .any(|((_, verdict), cells)| verdict.is_none() && cells.varies());

        let mut features = Self { reading, used: Vec::new(), omitted: roles.omitted.clone() };
        for ((slot, &candidate), (kind, verdict)) in (first..).zip(&roles.candidates).zip(judged) {
            match (verdict.filter(|it| others_vary || matches!(it, Verdict::Sure(_))), kind) {
                (Some(Verdict::Sure(omission) | Verdict::Likely(omission)), _) => {
                    features.omitted.push((candidate.column, omission))
                }
                (Some(Verdict::Doubt(omission)), _) => {
                    let name = quoted(&table.columns[slot].name);
                    return Err(Error::Data(format!(
                        "{name} could be a reading, or {omission}; leave it out with --ignore {name}, or name \
                         it among the columns to learn from with --features"
                    )));
                }
                (None, Kind::Mixed(row)) => {
                    return Err(table.refusal(
                        row,
                        slot,
                        &Converter::label(&[], &reading.missing),
                        ADVICE,
                    ));
                }
                (None, _) => features.used.push((slot, candidate, kind == Kind::Categories)),
            }
        }
        features.omitted.sort_unstable();
        if features.used.is_empty() {
            let names = listed(columns.iter().map(|cells| &cells.name));
            return Err(Error::Data(format!(
                "there is no column to learn from: {names} would be left out; --features can ask for them"
            )));
        }
        Ok(features)
    }

    /// The rows at which a column changes that was left out as the id of a run.
    pub fn run_starts(&self, table: &Gathered, roles: &Roles) -> Vec<u32> {
        let columns = table.columns.iter().rev().zip(roles.candidates.iter().rev());
        let ids = columns.filter(|(_, it)| self.omitted.contains(&(it.column, Omission::Stretch)));
        let pairs = ids.flat_map(|(cells, _)| (1..).zip(cells.values.array_windows()));
        pairs.filter(|(_, [a, b])| a.to_bits() != b.to_bits()).map(|(row, _)| row).collect()
    }

    /// Removes the rows with a cell that does not suit its column.
    pub fn remove_bad_rows(&self, table: &mut Gathered, log: &mut Log<'_>) -> Result<()> {
        let refused = |&(slot, candidate, is_categorical): &(usize, Candidate, bool)| {
            let cells = &table.columns[slot];
            let converter = self.converter(&self.categories(cells, candidate, is_categorical)?.0);
            let rows: Vec<_> = {
                let convert = conversion(cells, &converter);
                (0..)
                    .zip(if self.is_converted(cells) { &[] } else { &cells.values[..] })
                    .filter(|(_, value)| convert(**value).is_none())
                    .map(|it| it.0)
                    .collect()
            };
            Ok((slot, converter, rows))
        };
        let mut broken = vec![false; table.origins.len()];
        for found in self.used.par_iter().map(refused).collect::<Vec<Result<_>>>() {
            let (slot, converter, rows) = found?;
            for row in
                rows.into_iter().filter(|&row: &usize| !std::mem::replace(&mut broken[row], true))
            {
                log.bad_row(|| table.refusal(row, slot, &converter, ADVICE))?;
            }
        }
        table.remove(&broken);
        Ok(())
    }

    /// Takes the values out of a `table` without bad rows. Returns the columns, and remarks on them.
    pub fn take(
        &self,
        table: &mut Gathered,
        has_header: bool,
    ) -> Result<(Vec<Column>, Vec<String>)> {
        let is_timer = |&&(slot, candidate, _): &&(usize, Candidate, bool)| {
            let Cells { name, values, .. } = &table.columns[slot];
            (!has_header || Heading::new(name).has(TIME))
                && !candidate.wanted
                && bookkeeping::steps_evenly(values)
        };
        table.timing.timer =
            self.used.iter().find(is_timer).map(|it| table.columns[it.0].name.clone());
        let mut used = self.used.iter().peekable();
        let slots = table.columns.iter_mut().enumerate();
        let slots: Vec<_> = slots
            .filter_map(|(slot, cells)| Some((cells, used.next_if(|it| it.0 == slot)?)))
            .collect();
        let build = |(cells, &(_, candidate, is_categorical)): (
            &mut Cells,
            &(usize, Candidate, bool),
        )| {
            let (categories, remarks) = self.categories(cells, candidate, is_categorical)?;
            let (converter, name) = (self.converter(&categories), quoted(&cells.name));
            let (convert, mut values) =
                (conversion(cells, &converter), std::mem::take(&mut cells.values));
            if !self.is_converted(cells) {
                values.iter_mut().for_each(|value| *value = convert(*value).unwrap_or(f32::NAN));
            }
            values.shrink_to_fit();
            let mut remarks: Vec<_> =
                remarks.iter().map(|remark| format!("in {name}, {remark}")).collect();
            if !is_categorical {
                remarks.extend(sentinel(&cells.name, &values));
                if self.used.len() > 1 && !candidate.wanted && bookkeeping::always_rises(&values) {
                    remarks.push(format!("{name} rises with every row; if it is a clock or a counter, leave it out with --ignore"));
                }
            }
            Ok((
                Column { info: ColumnInfo { name: cells.name.clone(), categories }, values },
                remarks,
            ))
        };
        let built: Vec<Result<_>> = slots.into_par_iter().map(build).collect();
        let (columns, remarks): (Vec<_>, Vec<_>) = built.into_iter().collect::<Result<_>>()?;
        Ok((columns, remarks.concat()))
    }

    /// Whether a converter would take every value of a column as it is.
    fn is_converted(&self, cells: &Cells) -> bool {
        cells.is_plain() && self.reading.input == InputType::F32
    }

    fn converter(&self, categories: &[String]) -> Converter {
        let Reading { missing, input, .. } = self.reading;
        Converter::feature(categories, missing, *input, missing.reserves(*input))
    }

    /// The categories of a column as the model lists them, and remarks on their spelling.
    fn categories(
        &self,
        cells: &Cells,
        candidate: Candidate,
        is_categorical: bool,
    ) -> Result<(Vec<String>, Vec<String>)> {
        if !is_categorical {
            return Ok(Default::default());
        }
        let Reading { missing, input, .. } = self.reading;
        let levels = cells.levels(missing, candidate.categorical)?;
        let categories = with_reserved(levels.names(), missing);
        let limit = limits::CATEGORIES.min(input.range().1 as usize);
        if cells.overflowed || categories.len() > limit {
            let name = quoted(&cells.name);
            return Err(Error::Data(format!(
                "{name} has more categories than the limit of {limit}; leave it out with --ignore"
            )));
        }
        Ok((categories, levels.remarks))
    }
}

/// The device takes a reserved value for "missing" in every column, so no category may have it as its
/// index, and nor may the unseen one. The value itself fills that place in the list.
fn with_reserved(names: Vec<String>, missing: &Missing) -> Vec<String> {
    let mut categories = Vec::new();
    for name in names.into_iter().map(Some).chain([None]) {
        while missing.mask(categories.len() as f32).is_nan() {
            categories.push(categories.len().to_string());
        }
        categories.extend(name);
    }
    categories
}

fn kind(cells: &Cells, counts: &CellCounts, candidate: Candidate) -> Kind {
    let CellCounts { numbers, words, .. } = *counts;
    // Without numbers beside them, `none` and `-` are names.
    let has_names =
        || cells.spellings().iter().any(|(text, rows)| *rows > 0 && !is_missing_name(text));
    // Such words are numbers with another decimal mark than the column's first rows had.
    let is_mixed = || {
        numbers > 0
            || counts.is_decorated_numbers()
            || counts.mostly(|text| is_number(text.as_bytes()))
    };
    match counts.first_word {
        _ if candidate.categorical => Kind::Categories,
        None if numbers == 0 && has_names() => Kind::Categories,
        None => Kind::Numbers,
        Some(_) if words <= numbers && (words < 3 || 5 * words < numbers) => Kind::Numbers,
        Some(row) if is_mixed() => Kind::Mixed(row),
        Some(_) => Kind::Categories,
    }
}

/// Judges whether a column with many words holds times, ids or a constant.
fn judge_words(cells: &Cells, counts: &CellCounts, name: Option<&str>) -> Option<Verdict> {
    let (heading, different) = (Heading::new(name.unwrap_or("")), counts.different.len() as u64);
    let named = heading.has(DATE) || heading.is(TIME, &[]) || heading.is(&["datum"], &[]);
    // A spreadsheet shows `########` for a date that is wider than its column.
    let dated = |text: &str| {
        is_timestamp(text)
            || text.starts_with("###")
            || (named && text.contains(|c: char| c.is_ascii_digit()))
    };
    if counts.mostly(dated) {
        // A few values such as `1:20` may be ratios.
        let is_ratio = |(text, _): &(String, u64)| {
            text.split_once(':').is_some_and(|it| it.1.parse::<u32>().is_ok())
        };
        let is_plain = named
            || different > 8
            || 2 * different > counts.words
            || !counts.different.iter().all(is_ratio);
        return Some(if is_plain {
            Verdict::Sure(Omission::Timestamp)
        } else {
            Verdict::Doubt(Omission::Timestamp)
        });
    }
    let is_id = heading.ends_in(&["id"]) && different == counts.words && different > 2;
    let unique =
        cells.overflowed || (counts.words >= ID_ROWS && 10 * different >= 9 * counts.words);
    let is_text = counts.numbers <= counts.words / 10
        && !counts.is_decorated_numbers()
        && !counts.mostly(|text| is_number(text.as_bytes()));
    if is_id || (unique && is_text) {
        return Some(Verdict::Sure(Omission::Id));
    }
    (!cells.varies()).then_some(Verdict::Likely(Omission::Constant))
}
