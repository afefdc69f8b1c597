//! What users can say about their files.

use std::str::FromStr;

use arbusto_model::InputType;

use crate::dataset::Task;

/// How text becomes cells and numbers. Whatever is not given is taken from the file, where the
/// file leaves no doubt.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(next_help_heading = "Reading"))]
pub struct ReadOptions {
    /// What separates cells: one character, `tab`, `space`, or `aligned` for two or more spaces [default: from the file]
    #[cfg_attr(feature = "cli", arg(long, value_name = "CHAR"))]
    pub delimiter: Option<Delimiter>,
    /// The decimal mark, `.` or `,` [default: from the file]
    #[cfg_attr(feature = "cli", arg(long, value_name = "CHAR"))]
    pub decimal: Option<Decimal>,
    /// The text encoding, such as windows-1252 [default: UTF-8, or as a byte-order mark says]
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME"))]
    pub encoding: Option<String>,
    /// The line that names the columns, from 1 [default: from the file]
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", conflicts_with = "no_header"))]
    pub header_line: Option<u64>,
    /// No line names the columns: call them x1, x2, ...
    #[cfg_attr(feature = "cli", arg(long))]
    pub no_header: bool,
    /// The sheet of a workbook [default: the only one with a table]
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME"))]
    pub sheet: Option<String>,
    /// Take neither a sample rate nor gaps between recordings from the files
    #[cfg_attr(feature = "cli", arg(long))]
    pub ignore_times: bool,
    /// A value that means "missing", besides an empty cell, NA, NaN and ? (repeatable)
    #[cfg_attr(feature = "cli", arg(long, value_name = "VALUE", allow_hyphen_values = true))]
    pub missing: Vec<String>,
    /// Count and skip broken rows instead of stopping at the first
    #[cfg_attr(feature = "cli", arg(long))]
    pub skip_bad_rows: bool,
}

impl ReadOptions {
    /// The arguments that make another command read a training file the same way. `--missing` is
    /// not among them, since the model keeps it.
    pub fn arguments(&self) -> Vec<String> {
        let delimiter = self.delimiter.map(|delimiter| match delimiter {
            Delimiter::Byte(b'\t') => "tab".to_owned(),
            Delimiter::Byte(byte) => char::from(byte).to_string(),
            Delimiter::Spaces => "space".to_owned(),
            Delimiter::WideSpaces => "aligned".to_owned(),
        });
        let decimal = self.decimal.map(|mark| if mark == Decimal::Point { "." } else { "," });
        let values = [
            ("--delimiter", delimiter),
            ("--decimal", decimal.map(str::to_owned)),
            ("--encoding", self.encoding.clone()),
            ("--sheet", self.sheet.clone()),
            ("--header-line", self.header_line.map(|line| line.to_string())),
        ];
        let values = values.into_iter().filter_map(|(name, value)| Some([name.to_owned(), value?]));
        let flags = [
            ("--no-header", self.no_header),
            ("--ignore-times", self.ignore_times),
            ("--skip-bad-rows", self.skip_bad_rows),
        ];
        let flags = flags.into_iter().filter(|&(_, given)| given).map(|(name, _)| name.to_owned());
        values.flatten().chain(flags).collect()
    }
}

/// What each column of a training file is for.
///
/// A column is given by its name or its position from 1; lists also take ranges such as `11-15`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(next_help_heading = "Columns"))]
pub struct ColumnOptions {
    /// Where labels and recordings are.
    #[cfg_attr(feature = "cli", command(flatten))]
    pub labels: LabelOptions,
    /// Learn from these columns only: names, positions or ranges, separated by commas
    #[cfg_attr(feature = "cli", arg(long, value_name = "COLS"))]
    pub features: Vec<String>,
    /// Do not learn from these columns
    #[cfg_attr(feature = "cli", arg(long, value_name = "COLS"))]
    pub ignore: Vec<String>,
    /// Treat these columns as categories, even if they hold numbers
    #[cfg_attr(feature = "cli", arg(long, value_name = "COLS"))]
    pub categorical: Vec<String>,
    /// Whether to learn classes, a quantity or what is normal [default: from the labels]
    #[cfg_attr(feature = "cli", arg(long, value_enum))]
    pub task: Option<Task>,
    /// The type of the values that the device is given: f32, i16 or u8
    #[cfg_attr(
        feature = "cli",
        arg(long, value_name = "TYPE", default_value = "f32", value_parser = parse_input)
    )]
    pub input: InputType,
    /// Validate on whole groups of rows, such as subjects, that this column names
    #[cfg_attr(feature = "cli", arg(long, value_name = "COL"))]
    pub group: Option<String>,
}

/// Where a file's labels and recordings are. For a trained model, the default is where they were
/// in its training files.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(next_help_heading = "Columns"))]
pub struct LabelOptions {
    /// The label: a name, a position from 1, or one-hot columns such as 11-15 [default: as in
    /// training; there, the column named `label`, else the last]
    #[cfg_attr(feature = "cli", arg(long, value_name = "COL"))]
    pub label: Option<String>,
    /// Label each row with its file's name, up to the first dot that is not between digits: walk.csv, walk.2.csv
    #[cfg_attr(feature = "cli", arg(long, conflicts_with = "label"))]
    pub label_from_filename: bool,
    /// Take labels and groups from the end of each file's path, such as '{label}/{group}_*.wav'
    /// [default: as in training; there, a class for each subfolder]
    #[cfg_attr(
        feature = "cli",
        arg(long, value_name = "PATTERN", conflicts_with = "label_from_filename")
    )]
    pub paths: Option<String>,
    /// The column that changes when a new recording starts [default: a blank line, a gap in the
    /// times or a file's end ends a recording]
    #[cfg_attr(feature = "cli", arg(long, value_name = "COL"))]
    pub recording: Option<String>,
}

/// What separates the cells of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delimiter {
    /// Each occurrence of this ASCII character.
    Byte(u8),
    /// Each run of spaces and tabs.
    Spaces,
    /// Each run of two or more spaces, so that a cell may have single ones.
    WideSpaces,
}

/// What separates a number's whole part from its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decimal {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

impl FromStr for Delimiter {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.as_bytes() {
            b"\t" | b"\\t" | b"tab" => Ok(Self::Byte(b'\t')),
            b" " | b"space" | b"spaces" | b"whitespace" => Ok(Self::Spaces),
            b"  " | b"aligned" => Ok(Self::WideSpaces),
            b"comma" => Ok(Self::Byte(b',')),
            b"semicolon" => Ok(Self::Byte(b';')),
            &[byte] if byte.is_ascii() && !b"\"\r\n".contains(&byte) => Ok(Self::Byte(byte)),
            _ => {
                Err("expected one ASCII character other than a quote, `tab`, `space` or `aligned`")
            }
        }
    }
}

impl FromStr for Decimal {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "." | "point" | "dot" => Ok(Self::Point),
            "," | "comma" => Ok(Self::Comma),
            _ => Err("expected `.` or `,`"),
        }
    }
}

/// Reads the value of `--input`.
pub fn parse_input(name: &str) -> Result<InputType, &'static str> {
    let types = [InputType::F32, InputType::I16, InputType::U8];
    types.into_iter().find(|input| input.name() == name).ok_or("expected f32, i16 or u8")
}
