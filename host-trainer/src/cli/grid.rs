//! Aligned tables.

use std::fmt::{self, Display};

use console::{Alignment, measure_text_width, pad_str, style};

use super::terminal::printable;

/// Rows of cells, printed in columns. Under a header, a column of numbers is aligned right.
#[derive(Default)]
pub struct Grid {
    has_header: bool,
    rows: Vec<Vec<String>>,
}

impl Grid {
    /// A table without a header, such as names and their values.
    pub fn new() -> Self {
        Self::default()
    }

    /// The names that have a value, each beside it.
    pub fn of_facts<'a>(facts: impl IntoIterator<Item = (&'a str, Option<String>)>) -> Self {
        let row = |(name, value): (&str, Option<String>)| Some([name.to_owned(), value?]);
        let mut grid = Self::new();
        for cells in facts.into_iter().filter_map(row) {
            grid.row(cells);
        }
        grid
    }

    pub fn with_header(header: impl IntoIterator<Item = impl Display>) -> Self {
        let mut grid = Self { has_header: true, rows: Vec::new() };
        grid.row(header);
        grid
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = impl Display>) -> &mut Self {
        let cells = cells.into_iter().map(|cell| printable(&cell.to_string()).into_owned());
        self.rows.push(cells.collect());
        self
    }

    /// Adds a name and its value.
    pub fn fact(&mut self, name: &str, value: impl Display) -> &mut Self {
        self.row([name.to_owned(), value.to_string()])
    }

    fn column(&self, index: usize) -> (usize, Alignment) {
        let cells = || self.rows.iter().filter_map(|row| row.get(index));
        let width = cells().map(|cell| measure_text_width(cell)).max().unwrap_or(0);
        let is_number = |cell: &String| cell.chars().all(|c| "0123456789+-.,e%".contains(c));
        let numeric = self.has_header && cells().skip(1).all(is_number);
        (width, if numeric { Alignment::Right } else { Alignment::Left })
    }
}

impl Display for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = self.rows.iter().map(Vec::len).max().unwrap_or(0);
        let columns: Vec<_> = (0..count).map(|index| self.column(index)).collect();
        for (index, row) in self.rows.iter().enumerate() {
            let cells = row.iter().zip(&columns);
            let cells = cells.map(|(cell, &(width, side))| pad_str(cell, width, side, None));
            let line = cells.collect::<Vec<_>>().join("  ");
            match index {
                0 if self.has_header => write!(f, "{}", style(line.trim_end()).bold())?,
                0 => f.write_str(line.trim_end())?,
                _ => write!(f, "\n{}", line.trim_end())?,
            }
        }
        Ok(())
    }
}
