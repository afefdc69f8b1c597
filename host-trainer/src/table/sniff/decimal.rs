//! Tells each column's decimal mark.
//!
//! Only a column's own cells can show that a point in it separates thousands. A column that shows no
//! mark follows the other columns of numbers, if they agree.

use std::collections::BTreeMap;

use crate::table::cell::{Cell, Notation, unquote};
use crate::table::fault::Fault;
use crate::table::options::{Decimal, Delimiter};
use crate::table::text::{Chunk, Records, is_comment};
use crate::text::quoted;

/// The search ends after this much text, unless a column is still in doubt.
const ENOUGH_BYTES: usize = 64 << 10;

/// For each column whose numbers can be read in two ways, what to say if it is used.
pub type Doubts = BTreeMap<usize, Fault>;

/// What the cells of one column show.
#[derive(Clone, Default)]
struct Evidence<'a> {
    /// The cells that are numbers only with a decimal point, and only with a decimal comma.
    points: usize,
    commas: usize,
    /// The cells that are numbers in any notation.
    numbers: usize,
    /// Whether there is a whole number below 1000, which has no separator.
    short: bool,
    /// Whether a cell such as `1.234,5` has both marks.
    grouped: bool,
    /// The first cell such as `1.234` that is a number either way, and its line.
    doubt: Option<(u64, Cell<'a>)>,
}

impl<'a> Evidence<'a> {
    fn weigh(&mut self, line: u64, cell: Cell<'a>) {
        let reads = |decimal| Notation::with(decimal).parse(cell).is_some();
        let (point, comma) = (cell.contains(&b'.'), cell.contains(&b','));
        match (reads(Decimal::Point), reads(Decimal::Comma)) {
            (false, false) => return,
            (true, false) => self.points += usize::from(point || comma),
            (false, true) => self.commas += usize::from(point || comma),
            (true, true) if point || comma => self.doubt = self.doubt.or(Some((line, cell))),
            (true, true) => self.short |= cell.len() <= 3,
        }
        self.grouped |=
            (point && comma) || cell.iter().filter(|byte| b".,".contains(byte)).count() > 1;
        self.numbers += 1;
    }

    fn mark(&self) -> Option<Decimal> {
        let mark = if self.points >= self.commas { Decimal::Point } else { Decimal::Comma };
        (self.points + self.commas > 0).then_some(mark)
    }
}

/// The notation of each of `width` columns in `rows`, the text after the header.
pub fn notations(rows: Chunk<'_>, delimiter: Delimiter, width: usize) -> (Vec<Notation>, Doubts) {
    let commas_separate = delimiter == Delimiter::Byte(b',');
    let mut quoted_parts = rows.text.split(|&byte| byte == b'"').skip(1).step_by(2);
    let has_quotes = memchr::memchr(b'"', rows.text).is_some();
    if commas_separate && !(has_quotes && quoted_parts.any(|part| part.contains(&b','))) {
        return (vec![Notation::PLAIN; width], Doubts::new());
    }
    let (mut columns, mut count) = (vec![Evidence::default(); width], 0);
    let (mut records, mut cells) = (Records::new(rows.text, rows.line, delimiter), Vec::new());
    while let Some(record) = records.next(&mut cells) {
        if !is_comment(record.text) && !record.text.is_empty() {
            columns
                .iter_mut()
                .zip(&cells)
                .for_each(|(column, cell)| column.weigh(record.line, cell));
            count += 1;
        }
        let settled = || {
            let shown = columns.iter().any(|column| column.mark().is_some());
            shown && columns.iter().all(|column| column.doubt.is_none() || column.mark().is_some())
        };
        if record.start > ENOUGH_BYTES && settled() {
            break;
        }
    }
    let mut marks = columns.iter().filter(|it| 2 * it.numbers >= count).filter_map(Evidence::mark);
    let others = marks.next().filter(|&first| marks.all(|mark| mark == first));

    let mut doubts = Doubts::new();
    let notation = |(at, column): (usize, &Evidence<'_>)| {
        // Between commas, `"1,234"` beside `2.5` is how a spreadsheet writes thousands.
        let with = |decimal| {
            let grouped = column.grouped || (commas_separate && decimal == Decimal::Point);
            Notation { decimal, grouped }
        };
        let Some((line, cell)) = column.doubt.filter(|_| column.mark().is_none()) else {
            return column.mark().or(others).map_or(Notation::PLAIN, with);
        };
        // Programs write points. It is spreadsheets that put them between thousands, and then they
        // use semicolons or decimal commas, or the column has whole numbers below 1000 too.
        let by_spreadsheet = column.short || (delimiter == Delimiter::Byte(b';') && width > 1);
        match (cell.contains(&b'.'), others) {
            (true, Some(Decimal::Point)) => with(Decimal::Point),
            (true, None) if commas_separate || !by_spreadsheet => Notation::PLAIN,
            (false, Some(mark)) if commas_separate || mark == Decimal::Comma => with(mark),
            _ => {
                let message = format!(
                    "{} may have a decimal mark or a thousands separator; give --decimal . or --decimal ,",
                    quoted(&unquote(cell))
                );
                doubts.insert(at, Fault::cell(at, message).on(line));
                Notation::PLAIN
            }
        }
    };
    (columns.iter().enumerate().map(notation).collect(), doubts)
}
