//! Lines among the rows that are no rows: comments, and the totals below a table.

use super::cells::{Cell, Record, Records};
use super::number::is_number;

/// What a row of totals starts with.
const TOTALS: [&[u8]; 6] = [b"total", b"totals", b"grand total", b"sum", b"average", b"mean"];

/// What a line that starts like a comment is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Line {
    Row,
    Comment,
    /// A comment with a cell for each column, which could be a row after all.
    RowInComment,
}

/// What the rows of a table look like.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub width: usize,
    /// Whether rows start with a number or a date.
    pub starts_with_digits: bool,
}

impl Shape {
    /// Tells a comment from a row whose first cell starts with `#` or `//`.
    #[inline]
    pub fn judge(self, record: Record<'_>, cells: &[Cell<'_>]) -> Line {
        match (record.text, cells) {
            // Some editors still end a file with Ctrl-Z.
            (b"\x1a", _) => Line::Comment,
            ([b'#', ..] | [b'/', b'/', ..] | [b'`', b'`', b'`', ..], [first, ..]) => {
                self.judge_marked(record, first, cells)
            }
            _ => Line::Row,
        }
    }

    #[cold]
    fn judge_marked(self, record: Record<'_>, first: Cell<'_>, cells: &[Cell<'_>]) -> Line {
        let whole = has_values(&cells[1..])
            && cells.get(self.width..).is_some_and(|extra| extra.iter().all(|it| it.is_empty()));
        let is_row = if starts_with_cell_of_marks(record, cells) {
            whole
        } else if is_comment(record, cells) {
            // Among words, `# 1` is no row that was commented out.
            let is_numbered = first[marks(first)..].iter().all(u8::is_ascii_digit);
            whole && !self.starts_with_digits && is_numbered
        } else {
            // A spreadsheet's error, such as #REF!, is a cell.
            matches!(first, [_, b'A'..=b'Z', .., b'!' | b'?'] | b"#N/A")
                || (!self.starts_with_digits && cells.len() >= self.width)
        };
        match (is_row, whole) {
            (true, _) => Line::Row,
            (false, true) => Line::RowInComment,
            (false, false) => Line::Comment,
        }
    }

    /// Whether a row is the sums that a spreadsheet shows below a table, with nothing but other
    /// such rows among the `later` ones.
    pub fn is_totals<'a>(self, cells: &[Cell<'a>], later: &Records<'a>) -> bool {
        let Some(word) = self.totals_word(cells) else { return false };
        let (mut seen, mut later, mut cells) = (vec![word], later.clone(), Vec::new());
        while let Some(record) = later.next(&mut cells) {
            // A word that comes again is a label.
            match self.totals_word(&cells).filter(|word| !seen.contains(word)) {
                Some(word) => seen.push(word),
                None if has_values(&[record.text]) => return false,
                None => {}
            }
        }
        true
    }

    /// Which of [`TOTALS`] a row starts with, unless that could be a label in a whole row.
    fn totals_word(self, cells: &[Cell<'_>]) -> Option<usize> {
        let first = cells.first()?;
        let bare = first.strip_suffix(b":").unwrap_or(first).trim_ascii_end();
        let word = TOTALS.iter().position(|word| word.eq_ignore_ascii_case(bare))?;
        (self.starts_with_digits || bare != *first || cells.iter().any(|cell| cell.is_empty()))
            .then_some(word)
    }
}

/// Whether a line looks like a comment without the table around it. `#N/A` and `#ff0000` do not.
pub fn is_comment(record: Record<'_>, cells: &[Cell<'_>]) -> bool {
    matches!(
        record.text,
        [b'#'] | [b'#', b' ' | b'#', ..] | [b'/', b'/', ..] | [b'`', b'`', b'`', ..]
    ) && !starts_with_cell_of_marks(record, cells)
}

/// The length of the marks and spaces that start a comment.
pub fn marks(text: &[u8]) -> usize {
    text.iter().take_while(|byte| b"#/ ".contains(byte)).count()
}

/// Whether a cell is a number, a date or the like.
pub fn starts_with_digit(cell: Cell<'_>) -> bool {
    cell.first().is_some_and(u8::is_ascii_digit) || is_number(cell)
}

/// Whether the marks are a cell of their own: a key of a keypad, or a spreadsheet's `########`.
fn starts_with_cell_of_marks(record: Record<'_>, cells: &[Cell<'_>]) -> bool {
    matches!(cells, [first, rest @ ..] if marks(first) == first.len()
        && record.text.get(first.len()) != Some(&b' ')
        && has_values(rest))
}

fn has_values(cells: &[Cell<'_>]) -> bool {
    cells.iter().any(|cell| cell.iter().any(u8::is_ascii_alphanumeric))
}
