//! JSON: objects as rows, and documents that are an array of them or Edge Impulse's export.

use std::cell::Cell;
use std::collections::HashMap;
use std::io::{self, BufReader, Read};

use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::translation::{Outcome, Writer};
use crate::table::cell::fold;
use crate::table::limits;
use crate::table::text::is_comment;

/// The objects at the start of an array whose keys name the columns.
const FIRST_OBJECTS: usize = 1_000;
const EXPECTED: &str = "an array of objects, or Edge Impulse's payload with sensors and values";

/// The name and the text of each value in an object.
type Fields = Vec<(String, String)>;

/// The values of the object on a line. Those of nested ones get names such as `acc.x` and `acc.0`.
pub fn object(line: &str) -> Result<Fields, String> {
    match serde_json::from_str(line) {
        Ok(object) => Ok(flattened(Value::Object(object))),
        Err(error) => {
            Err(format!("the line is no JSON object from character {} on", error.column().max(1)))
        }
    }
}

fn flattened(value: Value) -> Fields {
    fn add(name: String, value: Value, fields: &mut Fields) {
        let inner =
            |key: &str| if name.is_empty() { key.to_owned() } else { format!("{name}.{key}") };
        match value {
            // Every nested value repeats the name, so a long one is not taken apart.
            Value::Object(_) | Value::Array(_) if name.len() > 256 => {
                fields.push((name, value.to_string()))
            }
            Value::Object(map) => {
                map.into_iter().for_each(|(key, value)| add(inner(&key), value, fields))
            }
            Value::Array(list) => {
                (0..).zip(list).for_each(|(at, value)| add(inner(&at.to_string()), value, fields))
            }
            Value::String(text) => fields.push((name, text)),
            Value::Null => fields.push((name, String::new())),
            Value::Bool(_) | Value::Number(_) => fields.push((name, value.to_string())),
        }
    }
    let mut fields = Vec::new();
    add(String::new(), value, &mut fields);
    fields
}

/// The columns that the first objects of a file have.
#[derive(Default)]
pub struct Keys {
    pub names: Vec<String>,
    exact: HashMap<String, usize>,
    folded: HashMap<String, usize>,
}

impl Keys {
    pub fn of(objects: impl Iterator<Item = Fields>) -> Self {
        let mut keys = Self::default();
        for object in objects {
            for (name, _) in &object {
                // A key in another case names the same column, unless an object has both.
                let has_both =
                    |known: &String| known != name && object.iter().any(|it| it.0 == *known);
                if keys.names.len() <= limits::COLUMNS
                    && keys.column(name).is_none_or(|at| has_both(&keys.names[at]))
                {
                    keys.folded.entry(fold(name)).or_insert(keys.names.len());
                    keys.exact.insert(name.clone(), keys.names.len());
                    keys.names.push(name.clone());
                }
            }
        }
        keys
    }

    /// The column of exactly this name, or else of one like it.
    fn column(&self, name: &str) -> Option<usize> {
        self.exact.get(name).or_else(|| self.folded.get(&fold(name))).copied()
    }

    /// The cells of an object. A key that it lacks gives an empty one.
    pub fn row(&self, fields: Fields) -> Vec<String> {
        let mut row = vec![String::new(); self.names.len()];
        for (name, value) in fields {
            if let Some(at) = self.column(&name) {
                row[at] = value;
            }
        }
        row
    }
}

/// Whether a file that starts like this is one JSON value, and not one on each line.
pub fn is_document(start: &[u8]) -> bool {
    // JSON has no comments, but its parser is the one to say so.
    let comments = start.split_inclusive(|&byte| byte == b'\n').take_while(|line| is_comment(line));
    let start = &start[comments.map(<[u8]>::len).sum()..];
    let Some((first, rest)) = start.trim_ascii_start().split_first() else { return false };
    let has = |key: &str| memchr::memmem::find(rest, key.as_bytes()).is_some();
    match (first, rest.trim_ascii_start()) {
        (b'[', [b'{' | b'[', ..]) => true,
        (b'{', [b'"', ..]) => {
            let is_indented = rest.starts_with(b"\n") || rest.starts_with(b"\r");
            is_indented || (has("\"payload\"") && (has("\"interval_ms\"") || has("\"values\"")))
        }
        _ => false,
    }
}

pub fn is_one_object_with_lists(text: &[u8]) -> bool {
    text.contains(&b'[') && serde_json::from_slice::<HashMap<String, IgnoredAny>>(text).is_ok()
}

pub fn translate(text: impl Read, out: &mut Writer) -> Outcome {
    let room = Cell::new(limits::ROW_BYTES);
    let mut parser =
        serde_json::Deserializer::from_reader(BufReader::new(Limited { text, room: &room }));
    let mut document = Document { out, room: &room, has_names: false, in_values: false };
    (&mut document).deserialize(&mut parser).and_then(|()| parser.end()).map_err(|error| {
        let cause: String = error.to_string().chars().take(200).collect();
        format!("the JSON cannot be read: {cause}")
    })?;
    if document.has_names { Ok(()) } else { Err(format!("the JSON is not {EXPECTED}").into()) }
}

/// Text of which only so much may be read before the next row is complete.
struct Limited<'a, R> {
    text: R,
    room: &'a Cell<usize>,
}

impl<R: Read> Read for Limited<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.text.read(buffer)?;
        self.room.set(
            self.room
                .get()
                .checked_sub(count)
                .ok_or_else(|| io::Error::other(limits::long_row()))?,
        );
        Ok(count)
    }
}

/// Writes the rows of a document as they are parsed.
struct Document<'a> {
    out: &'a mut Writer,
    room: &'a Cell<usize>,
    has_names: bool,
    /// Whether the array that comes next holds Edge Impulse's samples.
    in_values: bool,
}

impl Document<'_> {
    fn names<E: Error>(&mut self, names: &[String]) -> Result<(), E> {
        if std::mem::replace(&mut self.has_names, true) {
            return Err(E::custom("there are two lists of sensors"));
        }
        self.out.names(names).map_err(E::custom)
    }

    fn row<E: Error>(&mut self, cells: &[String]) -> Result<(), E> {
        self.room.set(limits::ROW_BYTES);
        self.out.row(cells).map_err(E::custom)
    }
}

impl<'de> DeserializeSeed<'de> for &mut Document<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Document<'_> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(EXPECTED)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        #[derive(serde::Deserialize)]
        struct Sensor {
            name: String,
        }
        while let Some(key) = map.next_key::<String>()? {
            self.in_values = key == "values";
            match key.as_str() {
                "payload" | "values" => map.next_value_seed(&mut *self)?,
                "interval_ms" => self.out.rate(1000.0 / map.next_value::<f64>()?),
                "sensors" => {
                    let sensors = map.next_value::<Vec<Sensor>>()?.into_iter();
                    self.names(&sensors.map(|sensor| sensor.name).collect::<Vec<_>>())?;
                }
                _ => map.next_value::<IgnoredAny>().map(drop)?,
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        if self.in_values {
            while let Some(sample) = list.next_element()? {
                self.row(
                    &flattened(sample).into_iter().map(|(_, value)| value).collect::<Vec<_>>(),
                )?;
            }
            return Ok(());
        }
        let mut next = || Ok(list.next_element()?.map(|object| flattened(Value::Object(object))));
        let mut first = Vec::new();
        while first.len() < FIRST_OBJECTS
            && self.room.get() > limits::ROW_BYTES / 2
            && let Some(object) = next()?
        {
            first.push(object);
        }
        let keys = Keys::of(first.iter().cloned());
        self.names(&keys.names)?;
        let mut all = first.into_iter().map(Ok).chain(std::iter::from_fn(|| next().transpose()));
        all.try_for_each(|object| self.row(&keys.row(object?)))
    }
}
