//! Formats with a record on each line that names its own values: JSON Lines, and pairs.

use std::collections::BTreeMap;

use super::json::{self, Keys};
use super::pairs::{self, Field};
use super::translation::{Outcome, Writer};
use crate::table::cell::unpadded;
use crate::table::fault::NOT_UTF8;
use crate::table::options::Delimiter;
use crate::table::text::{Text, is_banner, is_comment, lines, stamp};
use crate::text::{listed, quoted};

/// The lines that tell the format. They are the last of the head, since banners come first.
const SAMPLE_LINES: usize = 100;

/// What the records of a file look like.
pub struct Syntax {
    pub names: Vec<String>,
    kind: Kind,
    /// Whether several kinds of line take turns.
    pub is_spread: bool,
}

enum Kind {
    Json(Keys),
    /// The fields of the usual line.
    Pairs(Vec<Field>),
}

impl Syntax {
    /// The syntax that most lines have, if it is one of these.
    pub fn of(head: &[u8]) -> Option<Self> {
        let last =
            head.rsplit(|byte| b"\r\n".contains(byte)).map(|line| split_stamp(line.trim_ascii()).1);
        let sample: Vec<_> = last.filter(|line| !is_no_record(line)).take(SAMPLE_LINES).collect();
        let sample = &sample[..sample.len().min(sample.len() / 2 + 2)];
        let marked = sample.iter().filter(|line| memchr::memchr2(b':', b'=', line).is_some());
        let texts: Vec<_> =
            marked.filter_map(|line| str::from_utf8(line).ok()).map(unpadded).collect();
        let most = |count: usize| count > 0 && 2 * count >= sample.len();
        if most(texts.iter().filter(|text| json::object(text).is_ok()).count()) {
            let texts = lines(head).filter_map(|line| str::from_utf8(split_stamp(line).1).ok());
            let keys = Keys::of(texts.filter_map(|text| json::object(&unpadded(text)).ok()));
            return Some(Self {
                names: keys.names.clone(),
                kind: Kind::Json(keys),
                is_spread: false,
            });
        }
        let mut alike = BTreeMap::<_, Vec<_>>::new();
        for fields in texts.iter().filter_map(|text| pairs::fields(text)) {
            let keys: Vec<_> = fields.iter().map(Field::key).collect();
            alike.entry(keys).or_default().push(fields);
        }
        let counts: Vec<_> = alike.values().map(Vec::len).collect();
        let (_, records) =
            alike.into_iter().max_by_key(|(keys, records)| (records.len(), keys.len()))?;
        let numbers =
            |fields: &Vec<Field>| fields.iter().filter(|field| field.unit.is_some()).count();
        let is_common = |count: &&usize| **count > 2 && **count + 1 >= records.len();
        let is_spread = counts.iter().filter(is_common).count() > 1;
        let usual = records.into_iter().max_by_key(numbers)?;
        let names = usual.iter().map(|field| field.name.clone()).collect();
        most(counts.iter().sum()).then_some(Self { names, kind: Kind::Pairs(usual), is_spread })
    }

    pub fn translate(self, text: Text, out: &mut Writer) -> Outcome {
        if self.is_spread {
            return Err(
                "the values of a sample are spread over several lines; print them on one".into()
            );
        }
        out.names(&self.names)?;
        let (mut begun, mut is_first) = (false, true);
        out.each_line(text, |line, out| {
            let (stamp, line) = split_stamp(line);
            let text = str::from_utf8(line).map_err(|_| NOT_UTF8.to_owned());
            // The first line may have been cut short by the start of the log.
            let may_be_cut = std::mem::take(&mut is_first) && !line.starts_with(b"{");
            match text.and_then(|text| self.row(&unpadded(text))) {
                _ if is_no_record(line) && begun && !is_comment(line) => out.end_line(),
                _ if is_no_record(line) => out.comment(),
                Ok(row) => {
                    begun = true;
                    out.append(stamp);
                    out.row(&row)
                }
                Err(cause) if begun || (!may_be_cut && self.resembles(line)) => out.broken(&cause),
                // What stands above the first record is a banner.
                Err(_) => out.comment(),
            }
        })
    }

    /// Whether a line that is no record was meant as one, or holds numbers of another kind.
    fn resembles(&self, line: &[u8]) -> bool {
        let fields = pairs::fields(&String::from_utf8_lossy(line)).unwrap_or_default();
        line.starts_with(b"{")
            || (line.iter().any(u8::is_ascii_digit) && !line.iter().any(u8::is_ascii_alphabetic))
            || fields.iter().any(|field| self.names.contains(&field.name))
    }

    /// The values on a line, or why it is no record.
    pub fn row(&self, line: &str) -> Result<Vec<String>, String> {
        let usual = match &self.kind {
            Kind::Json(keys) => return json::object(line).map(|fields| keys.row(fields)),
            Kind::Pairs(usual) => usual,
        };
        let fields = pairs::fields(line).unwrap_or_default();
        if !fields.iter().map(Field::key).eq(usual.iter().map(Field::key)) {
            return Err(format!(
                "{} does not have the values {}",
                quoted(line),
                listed(&self.names)
            ));
        }
        let value = |(field, usual): (Field, &Field)| match (field.unit, &usual.unit) {
            (Some(unit), Some(expected)) if unit != *expected => Err(format!(
                "{} is in {}, and on other lines in {}",
                quoted(&field.name),
                quoted(&unit),
                quoted(expected)
            )),
            _ => Ok(field.value),
        };
        fields.into_iter().zip(usual).map(value).collect()
    }
}

fn is_no_record(line: &[u8]) -> bool {
    line.iter().all(|byte| b",;|\t".contains(byte)) || is_comment(line) || is_banner(line)
}

/// The stamp of a serial monitor, and the rest of a line.
fn split_stamp(line: &[u8]) -> (&[u8], &[u8]) {
    let (stamp, rest) = line.split_at(stamp(line, Delimiter::Byte(b',')));
    (stamp, rest.trim_ascii())
}
