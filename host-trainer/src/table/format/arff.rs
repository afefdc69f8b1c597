//! Weka's ARFF: `@attribute` lines that name the columns, and rows after `@data`.

use super::translation::{Outcome, Writer};
use crate::table::fault::NOT_UTF8;
use crate::table::limits;
use crate::table::text::{Text, lines};

pub fn is_arff(head: &[u8]) -> bool {
    let first = lines(head).find(|line| !matches!(line, [] | [b'%' | b'#', ..]));
    first.and_then(|line| line.get(..9)).is_some_and(|word| word.eq_ignore_ascii_case(b"@relation"))
}

pub fn translate(text: Text, out: &mut Writer) -> Outcome {
    let (mut names, mut in_data) = (Vec::new(), false);
    out.each_line(text, |line, out| {
        let Ok(line) = str::from_utf8(line) else {
            return if line.starts_with(b"%") { out.comment() } else { out.broken(NOT_UTF8) };
        };
        if in_data && line.is_empty() {
            return out.end_line();
        }
        if in_data && line.starts_with('{') {
            return Err("sparse ARFF is not read; save it with every value".into());
        }
        if in_data && !line.starts_with('%') {
            return match values(line) {
                Some(row) => out.row(&row),
                None => out.broken("a quote is not closed"),
            };
        }
        match values(line).unwrap_or_default().as_slice() {
            [keyword, name, kind, ..] if keyword.eq_ignore_ascii_case("@attribute") => {
                if kind.eq_ignore_ascii_case("relational") {
                    return Err(
                        "relational ARFF attributes are not read; save a sample in each row".into(),
                    );
                }
                names.extend((names.len() <= limits::COLUMNS).then(|| name.clone()));
            }
            [keyword] if keyword.eq_ignore_ascii_case("@data") => {
                in_data = true;
                out.names(&names)?;
            }
            _ => {}
        }
        out.comment()
    })?;
    if in_data { Ok(()) } else { Err("the ARFF file has no @data line".into()) }
}

/// The values of a line, which commas or spaces separate, up to a `%`. Either kind of quote keeps
/// such characters in a value.
fn values(line: &str) -> Option<Vec<String>> {
    let (mut values, mut rest) = (Vec::new(), line);
    while !rest.is_empty() && !rest.starts_with('%') {
        let (mut value, mut chars) = (String::new(), rest.chars());
        if let Some(quote) = chars.next().filter(|first| ['\'', '"'].contains(first)) {
            while let Some(next) = Some(chars.next()?).filter(|&next| next != quote) {
                value.push(if next == '\\' { chars.next()? } else { next });
            }
            rest = chars.as_str();
        } else {
            // A list of nominal values may follow an attribute's name without a space.
            let ends =
                |&(at, c): &(usize, char)| c == ',' || c.is_whitespace() || (at > 0 && c == '{');
            let (bare, after) =
                rest.split_at(rest.char_indices().find(ends).map_or(rest.len(), |it| it.0));
            (value, rest) = (bare.to_owned(), after);
        }
        values.push(value);
        rest = rest.trim_start();
        rest = rest.strip_prefix(',').unwrap_or(rest).trim_start();
    }
    Some(values)
}
