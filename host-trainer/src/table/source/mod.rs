//! An open file of any format, as a series of recordings whose rows all have the header's width.

mod between;
mod scan;
mod timeline;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use arbusto_model::InputType;
use rayon::prelude::*;

use super::cell::Missing;
use super::fault::{Fault, Log};
use super::format::{self, Format, Opened, Translation};
use super::names::Names;
use super::options::{ColumnOptions, Delimiter, ReadOptions};
use super::sniff::Layout;
use super::text::{Text, lines};
use crate::timing::SampleRate;
use crate::{Error, Result};
use between::Between;
pub use between::{Gap, Part};
pub use scan::Sink;
use scan::{Scanned, scan};
pub use timeline::Timeline;

/// A live stream that does not suit its reader is given this many rows to come right.
const LIVE_ROWS: usize = 16;

/// What all the files of one job share.
pub struct Reading {
    pub options: ReadOptions,
    pub missing: Missing,
    pub input: InputType,
}

impl Reading {
    pub fn for_training(options: &ReadOptions, columns: &ColumnOptions) -> Self {
        let missing = Missing::new(&options.missing);
        Self { options: options.clone(), missing, input: columns.input }
    }
}

/// A file whose layout is known.
pub struct DataFile {
    /// What messages call it.
    pub path: PathBuf,
    pub layout: Arc<Layout>,
    /// Whether it is a clip of sound.
    pub is_clip: bool,
    text: Text,
    /// For a translated file, the rate that it states.
    stated_rate: Option<Arc<OnceLock<f64>>>,
    timeline: Option<Timeline>,
    between: Between,
}

impl DataFile {
    /// Opens a file, whose header is likely to have the `known` names. With `suits`, a pipe or a
    /// port is read as its lines arrive, from when they have a layout that passes that test.
    pub fn open(
        path: &Path,
        reading: &Reading,
        known: &[String],
        suits: Option<&dyn Fn(&Layout) -> bool>,
        log: &mut Log<'_>,
    ) -> Result<Self> {
        let Reading { options, missing, input, .. } = reading;
        let find = |text: &mut Text, options: &ReadOptions| {
            let layout = Layout::find(text.head()?, options, missing, known);
            Ok::<_, Error>(layout.map_err(|fault| fault.error(&text.path, &[])))
        };
        if options.header_line == Some(0) {
            return Err(Error::Options("--header-line counts from 1".to_owned()));
        }
        let is_table = options.delimiter.is_some() || options.header_line.is_some();
        let Translation { mut text, has_names, is_clip, hertz } =
            match format::open(path, options, *input, suits.is_some())? {
                Opened::Translated(translation) => translation,
                Opened::Text(mut text) => loop {
                    text.skip_to(options.header_line.unwrap_or(1))?;
                    if !is_table && let Some(format) = Format::of(&mut text, suits.is_none())? {
                        let has_known =
                            |names| known.iter().all(|name| Names::new(names).find(name).is_some());
                        let early = !format.names().is_none_or(has_known)
                            && text.live
                            && lines(text.head()?.text).count() < 4 * LIVE_ROWS;
                        if early && text.wait()? {
                            continue;
                        }
                        break format.translate(text)?;
                    }
                    let layout = find(&mut text, options)?;
                    let ready = |it: &Layout| {
                        it.rows >= LIVE_ROWS || (it.rows > 0 && suits.is_none_or(|suits| suits(it)))
                    };
                    let is_long = lines(text.head()?.text).nth(16 * LIVE_ROWS).is_some();
                    if layout.as_ref().is_ok_and(ready) || is_long || !text.wait()? {
                        return Ok(Self::new(text, layout?, None, log));
                    }
                },
            };
        let mut options = ReadOptions { delimiter: Some(Delimiter::Byte(b',')), ..options.clone() };
        if has_names {
            (options.header_line, options.no_header) = (Some(0), false);
            options.decimal = None;
        }
        text.skip_to(options.header_line.unwrap_or(0))?;
        let layout = find(&mut text, &options)??;
        let hertz = if options.ignore_times { Arc::default() } else { hertz };
        Ok(Self { is_clip, ..Self::new(text, layout, Some(hertz), log) })
    }

    fn new(
        mut text: Text,
        layout: Layout,
        stated_rate: Option<Arc<OnceLock<f64>>>,
        log: &mut Log<'_>,
    ) -> Self {
        text.skip(layout.start);
        layout.remarks.iter().for_each(|remark| log.note(&text.path, remark));
        let (path, timeline) = (text.path.clone(), layout.clock.map(Timeline::new));
        let between = Between::new();
        Self {
            path,
            layout: Arc::new(layout),
            is_clip: false,
            text,
            stated_rate,
            timeline,
            between,
        }
    }

    /// Whether the rows so far are all of them.
    pub fn has_ended(&self) -> bool {
        self.text.ended
    }

    /// The error for a fault in this file.
    pub fn error(&self, fault: Fault) -> Error {
        fault.error(&self.path, &self.layout.names)
    }

    /// Refuses the file if the numbers in one of these `columns` can be read in two ways.
    pub fn require_notation(&self, mut columns: impl Iterator<Item = usize>) -> Result<()> {
        let doubt = columns.find_map(|column| self.layout.doubts.get(&column));
        doubt.map_or(Ok(()), |fault| Err(self.error(fault.clone())))
    }

    /// The sample rates that the file has shown since the last call, and its current one.
    pub fn rates(&mut self) -> Vec<SampleRate> {
        let stated = self
            .stated_rate
            .as_ref()
            .and_then(|rate| rate.get())
            .map(|&hertz| SampleRate::stated(hertz));
        let rates = self.timeline.iter_mut().flat_map(Timeline::rates).chain(stated);
        rates
            .map(|rate| SampleRate {
                place: format!("{}{}", self.path.display(), rate.place),
                ..rate
            })
            .collect()
    }

    /// Gives the next block's rows to sinks, in parallel. There are no parts at the file's end.
    pub fn next_parts<'a, S: Sink<'a>>(
        &'a mut self,
        sink: impl Fn() -> S + Sync,
        log: &mut Log<'_>,
    ) -> Result<Vec<Part<S>>> {
        let Self { path, layout, text, stated_rate, timeline, between, .. } = self;
        let chunks = text.chunks(layout.delimiter)?;
        let scan = |chunk| scan(chunk, layout, stated_rate.is_some(), sink());
        // A small file is read before a pool of threads would have started.
        let scanned: Vec<_> = match chunks[..] {
            [] => return between.finish(path, layout, log).map(|()| Vec::new()),
            [chunk] => vec![scan(chunk)],
            _ => chunks.into_par_iter().map(scan).collect(),
        };
        if let Some(timeline) = timeline {
            timeline.preview(scanned.iter().flat_map(|part| part.times.iter().copied()));
        }
        let join = |Scanned { sink, lines, times, other_lines, unterminated }| {
            let mut part = Part {
                sink,
                gaps: vec![Gap::None; lines.len()],
                lines,
                empty: Vec::new(),
                unterminated,
            };
            between.follow(&mut part, other_lines, path, layout, log)?;
            if let Some(timeline) = timeline {
                for ((&time, &line), gap) in times.iter().zip(&part.lines).zip(&mut part.gaps) {
                    if timeline.advance(time, line, *gap != Gap::None) {
                        *gap = Gap::Break;
                    }
                }
            }
            Ok(part)
        };
        scanned.into_iter().map(join).collect()
    }
}
