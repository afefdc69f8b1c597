//! The formats other than delimited text. Each is translated to CSV while it is read, a line for
//! each record, so that all later steps are the same for every format.

mod arff;
mod binary;
mod json;
mod lines;
mod pairs;
mod translation;
mod wav;
mod workbook;

pub use binary::{Opened, open};
pub use lines::Syntax;
pub use pairs::split_title;
pub use translation::{BROKEN, Translation};

use crate::Result;
use crate::table::text::Text;

/// A format that is text.
pub enum Format {
    Arff,
    JsonDocument,
    /// A record on each line, with its names.
    Lines(lines::Syntax),
}

impl Format {
    /// The format that the first lines show, unless they look like a plain table. In training, a file
    /// of one object with lists is a document: the lists more likely hold rows than one row's values.
    pub fn of(text: &mut Text, is_training: bool) -> Result<Option<Self>> {
        if json::is_document(text.peek()?) {
            return Ok(Some(Self::JsonDocument));
        }
        let head = text.head()?.text;
        Ok(if arff::is_arff(head) {
            Some(Self::Arff)
        } else if is_training && json::is_one_object_with_lists(head) {
            Some(Self::JsonDocument)
        } else {
            lines::Syntax::of(head).map(Self::Lines)
        })
    }

    /// The names that the first lines show, for a format that has them on every line.
    pub fn names(&self) -> Option<&[String]> {
        if let Self::Lines(syntax) = self { Some(&syntax.names) } else { None }
    }

    pub fn translate(self, text: Text) -> Result<Translation> {
        Translation::start(text.path.clone(), text.live, true, move |out| match self {
            Self::Arff => arff::translate(text, out),
            Self::JsonDocument => json::translate(text.into_reader(), out),
            Self::Lines(syntax) => syntax.translate(text, out),
        })
    }
}
