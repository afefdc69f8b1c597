//! Lines of `name:value` pairs, as a sketch prints them for the Arduino plotter or for a person.

use crate::table::cell::words::is_unit;

const MARKS: [char; 2] = [':', '='];

/// One value of a record. The name is empty if it has none.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Field {
    /// What stands before its name, as `Gyro` does in `Gyro: x=1`.
    pub heading: String,
    pub name: String,
    pub value: String,
    /// What follows a number; `None` for any other value.
    pub unit: Option<String>,
}

impl Field {
    /// What tells it from the fields of other kinds of line.
    pub fn key(&self) -> String {
        format!("{}:{}", self.heading, self.name).to_lowercase()
    }
}

/// The fields of a line, if most of them have a name and one is a number after `:` or `=`.
pub fn fields(line: &str) -> Option<Vec<Field>> {
    let (mut fields, mut has_pair) = (Vec::<Field>::new(), false);
    let (mut heading, line) = split_log_prefix(line);
    let has_other_separators = line.contains([' ', '\t', ';', '|']);
    for part in line.split([',', ';', '|']) {
        // After `T: 21`, this could be the fraction of a number with a decimal comma.
        let whole = |last: &Field| !last.name.is_empty() && last.value.parse::<i64>().is_ok();
        let commas_separate = fields.len() > 1 && !has_other_separators;
        if part.starts_with(|c: char| c.is_ascii_digit())
            && fields.last().is_some_and(whole)
            && !commas_separate
        {
            return None;
        }
        let (first, mut words, mut after_mark) = (fields.len(), Vec::new(), false);
        let mut rest = part.trim().trim_matches('"');
        while !rest.is_empty() {
            let word;
            (word, rest) = first_word(rest);
            let before_mark = rest.starts_with(MARKS);
            rest = rest.trim_start_matches(MARKS).trim_start();
            let number = number_and_unit(word);
            if before_mark || !(after_mark || number.is_some()) {
                if after_mark {
                    heading.extend(words.drain(..));
                }
                words.push(word);
            } else {
                if words.len() > 1 && take_unit(&mut fields[first..], words[0]) {
                    words.remove(0);
                }
                has_pair |= after_mark && number.is_some();
                let (value, unit) =
                    number.map_or((word, None), |(value, unit)| (value, Some(unit.to_owned())));
                fields.push(Field {
                    heading: std::mem::take(&mut heading),
                    name: std::mem::take(&mut words).join(" "),
                    value: value.trim_matches('"').to_owned(),
                    unit,
                });
            }
            after_mark = before_mark;
        }
        let left = words.join(" ");
        if after_mark {
            fields.push(Field { name: left, ..Field::default() });
        } else if let Some(text) = fields[first..].last_mut().filter(|last| last.unit.is_none()) {
            // A text goes on to the next separator.
            text.value.extend(words.iter().flat_map(|word| [" ", word.trim_matches('"')]));
        } else if !left.is_empty() && !take_unit(&mut fields[first..], &left) {
            fields.push(Field { value: left, ..Field::default() });
        }
    }
    let named = fields.iter().filter(|field| !field.name.is_empty()).count();
    (has_pair && 2 * named > fields.len()).then_some(fields)
}

/// The tags and the message of a line from a logging library, such as `I (400) tag: message` or
/// `[400][I][main.cpp:12] message`. A tag without letters is a time, and is dropped.
fn split_log_prefix(line: &str) -> (String, &str) {
    let logged =
        line.strip_prefix(['E', 'W', 'I', 'D', 'V']).and_then(|rest| rest.strip_prefix(" ("));
    let (tag, mut rest) =
        logged.and_then(|rest| rest.split_once(") ")?.1.split_once(": ")).unwrap_or(("", line));
    let mut tags = tag.to_owned();
    // Brackets before a mark hold the name of a value.
    while let Some((tag, after)) = rest.strip_prefix('[').and_then(|rest| rest.split_once(']'))
        && after.contains(MARKS)
        && !after.trim_start().starts_with(MARKS)
    {
        tags.extend(tag.contains(char::is_alphabetic).then_some(tag));
        rest = after.trim_start();
    }
    (tags, rest)
}

/// The title and the list of a line whose values have no names, such as `Accel: 1,2,3` or Python's
/// `(1, 2, 3)`. The tags of a log count as a title.
pub fn split_title(line: &str) -> (String, &str) {
    let (tags, message) = split_log_prefix(line);
    let is_number = |word: &str| number_and_unit(word).is_some();
    let (title, list) = match message.split_once(MARKS) {
        Some((title, list)) if !title.split([' ', '\t', ',', ';', '|']).any(is_number) => {
            (title, list.trim_start())
        }
        _ => ("", message),
    };
    let inside = |[open, close]: [char; 2]| list.strip_prefix(open)?.strip_suffix(close);
    let list = [['(', ')'], ['[', ']']].into_iter().find_map(inside).map_or(list, str::trim);
    let is_list = list.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c));
    if is_list && !list.contains(MARKS) { (tags + title, list) } else { (tags, message) }
}

/// The text up to a space or a mark, and the rest without padding. A time of day is one word.
fn first_word(text: &str) -> (&str, &str) {
    let word = text.split(|c: char| c.is_whitespace() || MARKS.contains(&c)).next().unwrap_or(text);
    let is_time = word.starts_with(|c: char| c.is_ascii_digit())
        && matches!(text.as_bytes()[word.len()..], [b':', b'0'..=b'5', b'0'..=b'9', b':', ..]);
    let word = if is_time { text.split(char::is_whitespace).next().unwrap_or(text) } else { word };
    (word, text[word.len()..].trim_start())
}

/// `12.5` and `V` for `12.5V`. A date, a version or a hexadecimal number is not split.
fn number_and_unit(word: &str) -> Option<(&str, &str)> {
    let (_, length) = fast_float2::parse_partial::<f32, _>(word).ok()?;
    let (number, unit) = word.split_at(length);
    let has_digit = number.contains(|c: char| c.is_ascii_digit());
    (has_digit && !unit.starts_with(['x', '.', '-', ':', '/'])).then_some((number, unit))
}

/// Makes `word` the unit of the last of `fields`, if it is one and that number has none.
fn take_unit(fields: &mut [Field], word: &str) -> bool {
    let unit = fields.last_mut().and_then(|last| last.unit.as_mut());
    unit.filter(|unit| unit.is_empty() && is_unit(word)).map(|unit| unit.push_str(word)).is_some()
}
