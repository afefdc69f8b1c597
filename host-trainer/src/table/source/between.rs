//! What the lines between the rows mean. This is settled in order, once the chunks have been split.

use std::mem::take;
use std::path::Path;

use super::scan::OtherLine;
use crate::Result;
use crate::table::fault::{Fault, Log};
use crate::table::sniff::Layout;
use crate::text::counted;

/// The most lines of titles above a header that comes again.
const TITLE_LINES: usize = 32;

/// What came between a row and the one before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    #[default]
    None,
    /// A blank line or a repeated header, which ends a recording unless a column tells them apart.
    Blank,
    /// The start of the file, a gap in the times or a row that was left out: a recording cannot go on.
    Break,
}

impl Gap {
    /// Whether a recording starts here, whatever the column of recordings says if there is one.
    pub fn starts_recording(self, has_column: bool) -> bool {
        self == Self::Break || (self == Self::Blank && !has_column)
    }
}

/// The rows that a sink took.
pub struct Part<S> {
    pub sink: S,
    /// The line of each.
    pub lines: Vec<u64>,
    /// What came before each.
    pub gaps: Vec<Gap>,
    /// The rows that follow rows of empty cells, each with the number of those.
    pub empty: Vec<(usize, usize)>,
    /// Whether the file ends within the last one's line.
    pub unterminated: bool,
}

/// The lines since the last row.
#[derive(Default)]
pub struct Between {
    gap: Gap,
    blank: usize,
    empty: usize,
    /// Lines of words that are broken rows unless the header follows.
    titles: Vec<Fault>,
    /// In the whole file, the first line of a comment that could be a row, and the number of such.
    commented: Option<(u64, u64)>,
}

impl Between {
    /// At the start of a file.
    pub fn new() -> Self {
        Self { gap: Gap::Break, ..Self::default() }
    }

    /// Fills in the gaps and the empty rows of `part`, which has these `other_lines` among its rows.
    pub fn follow<S>(
        &mut self,
        part: &mut Part<S>,
        other_lines: Vec<(usize, OtherLine)>,
        path: &Path,
        layout: &Layout,
        log: &mut Log<'_>,
    ) -> Result<()> {
        let (mut other_lines, mut row) = (other_lines.into_iter().peekable(), 0);
        loop {
            while let Some((_, other)) = other_lines.next_if(|(before, _)| *before == row) {
                self.add(other, path, layout, log)?;
            }
            if row == part.lines.len() {
                return Ok(());
            }
            self.refuse_titles(path, layout, log)?;
            let blank = take(&mut self.blank).saturating_sub(layout.double_spaced.into());
            let gap = if blank + self.empty > 0 { Gap::Blank } else { Gap::None };
            let is_within = layout.has_header || self.gap == Gap::None;
            part.gaps[row] = take(&mut self.gap).max(gap);
            // A spreadsheet saves an empty row of one column as a blank line.
            let empty = take(&mut self.empty)
                + if layout.names.len() == 1 && is_within { blank } else { 0 };
            part.empty.extend((empty > 0).then_some((row, empty)));
            row = other_lines.peek().map_or(part.lines.len(), |(before, _)| *before);
        }
    }

    /// At the end of the file.
    pub fn finish(&mut self, path: &Path, layout: &Layout, log: &mut Log<'_>) -> Result<()> {
        if let Some((line, count)) = self.commented.take() {
            let rows = counted(count, "row");
            let advice = "to keep such a row, put its first cell in quotes";
            log.note(
                path,
                &format!(
                    "passed over {rows} commented out with # or //, from line {line} on; {advice}"
                ),
            );
        }
        self.refuse_titles(path, layout, log)
    }

    fn add(
        &mut self,
        other: OtherLine,
        path: &Path,
        layout: &Layout,
        log: &mut Log<'_>,
    ) -> Result<()> {
        match other {
            OtherLine::Blank => self.blank += 1,
            OtherLine::Empty => self.empty += 1,
            OtherLine::Restart => {
                if let titles @ 1.. = take(&mut self.titles).len() as u64 {
                    log.note(
                        path,
                        &format!(
                            "passed over {} above a repeated header or banner",
                            counted(titles, "line")
                        ),
                    );
                }
                self.gap = self.gap.max(Gap::Blank);
            }
            OtherLine::Unwanted => self.gap = Gap::Break,
            OtherLine::Words(fault) if self.titles.len() < TITLE_LINES => self.titles.push(fault),
            OtherLine::Words(fault) | OtherLine::Broken(fault) => {
                self.titles.push(fault);
                self.refuse_titles(path, layout, log)?;
            }
            OtherLine::Commented(line) => self.commented.get_or_insert((line, 0)).1 += 1,
            OtherLine::Totals(line) => {
                log.note(path, &format!("passed over the totals on line {line}"))
            }
        }
        Ok(())
    }

    fn refuse_titles(&mut self, path: &Path, layout: &Layout, log: &mut Log<'_>) -> Result<()> {
        for fault in self.titles.drain(..) {
            self.gap = Gap::Break;
            log.bad_row(|| fault.error(path, &layout.names))?;
        }
        Ok(())
    }
}
