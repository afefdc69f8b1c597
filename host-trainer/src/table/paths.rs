//! Labels and groups that come from the paths of files.

use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

use regex_lite::Regex;

use super::cell;
use super::files::Listing;
use crate::text::quoted;
use crate::{Error, Result};

/// The pattern that gives a class to each folder.
pub const FOLDERS: &str = "{label}/*";

/// The value of `--paths`.
#[derive(Clone, Debug)]
pub struct Pattern {
    pub text: String,
    regex: Regex,
}

impl Pattern {
    pub fn new(text: &str) -> Result<Self> {
        let refuse = |cause: &str| Error::Options(format!("--paths {}: {cause}", quoted(text)));
        let (mut regex, mut rest) = ("(?i)(?:^|/)[^/]*?".to_owned(), text.trim_start_matches("./"));
        while let Some(first) = rest.chars().next() {
            let close = match first {
                '{' => rest.find('}'),
                '[' => rest.find(']'),
                _ => None,
            };
            let token;
            (token, rest) = rest.split_at(close.map_or(first.len_utf8(), |at| at + 1));
            regex += &match token {
                "{label}" | "{group}" => format!("(?<{}>[^/]+?)", &token[1..6]),
                "*" => "[^/]*".to_owned(),
                "?" => "[^/]".to_owned(),
                _ if first == '{' => {
                    return Err(refuse("only {label} and {group} can stand in braces"));
                }
                _ if close.is_some() => token.replacen("[!", "[^/", 1),
                _ => regex_lite::escape(token),
            };
        }
        let regex = Regex::new(&(regex + r"(?:\.gz)?$")).map_err(|_| {
            refuse("{label} and {group} can each come once, and [ ] holds characters such as 0-9")
        })?;
        Ok(Self { text: text.to_owned(), regex })
    }

    /// Whether it has the `field`, which is "label" or "group".
    pub fn has(&self, field: &str) -> bool {
        self.regex.capture_names().any(|name| name == Some(field))
    }

    /// What stands for `field` at the end of a path.
    pub fn find(&self, field: &str, path: &Path) -> Result<String> {
        let mut parts = Vec::new();
        let absolute = std::path::absolute(path).map_err(Error::io(path))?;
        for part in absolute.components() {
            match part {
                Component::Normal(name) => parts.push(cell::text(name.as_encoded_bytes())),
                Component::ParentDir => drop(parts.pop()),
                _ => {}
            }
        }
        // The pattern spans as many parts as it has itself.
        let end = parts[parts.len().saturating_sub(self.text.split('/').count())..].join("/");
        let found = self.regex.captures(&end).filter(|_| path != Path::new("-"));
        found.and_then(|found| Some(found.name(field)?.as_str().trim().to_owned())).ok_or_else(|| {
            Error::Data(format!(
                "{}: the path does not match {}, so it gives no {field}; give --paths or --{field}",
                path.display(),
                quoted(&self.text)
            ))
        })
    }
}

/// How a path gives the label of a file's rows.
#[derive(Clone, Debug)]
pub enum Naming {
    /// `--label-from-filename`: the name up to a dot that is no decimal point.
    FileName,
    Pattern(Pattern),
}

impl Naming {
    /// The naming that a `pattern` with a label gives, or else that of `--label-from-filename`.
    pub fn new(pattern: Option<&str>, by_file_name: bool) -> Result<Option<Self>> {
        let pattern = pattern.map(Pattern::new).transpose()?.filter(|it| it.has("label"));
        Ok(pattern.map(Self::Pattern).or(by_file_name.then_some(Self::FileName)))
    }

    pub fn label(&self, path: &Path) -> Result<String> {
        if let Self::Pattern(pattern) = self {
            return pattern.find("label", path);
        }
        if path == Path::new("-") {
            let message =
                "standard input has no name to take a label from; give a file, or --label";
            return Err(Error::Options(message.to_owned()));
        }
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let digit = |c: char| c.is_ascii_digit();
        let ends = |&(at, _): &(usize, &str)| {
            at > 0 && !(stem[..at].ends_with(digit) && stem[at + 1..].starts_with(digit))
        };
        let end = stem.match_indices('.').find(ends).map_or(stem.len(), |(at, _)| at);
        Ok(cell::text(stem[..end].as_bytes()))
    }
}

/// Refuses `--label-from-filename` where the names could as well number the takes of a class.
pub fn check_file_names(listing: &Listing) -> Result<()> {
    let labels = listing
        .files
        .iter()
        .map(|path| Naming::FileName.label(path))
        .collect::<Result<Vec<_>>>()?;
    let stems: Vec<_> = labels.iter().map(|label| without_take(label)).collect();
    let whole_names = "--paths '{label}.*' if each name is a class";
    if listing.folders()[0] > 1 && stems.iter().collect::<HashSet<_>>().len() == 1 {
        return Err(Error::Data(format!(
            "the files' names differ at most by a number, and they lie in several folders; give \
             --paths '{FOLDERS}' if each folder is a class, or {whole_names}"
        )));
    }
    let mut seen = HashMap::new();
    let mut named = labels.iter().zip(&stems).filter(|(_, stem)| !stem.is_empty());
    let Some((label, stem)) =
        named.find(|&(label, stem)| *seen.entry(stem).or_insert(label) != label)
    else {
        return Ok(());
    };
    let takes = takes_pattern(&listing.files, &stems);
    Err(Error::Data(format!(
        "{} and {} could be two takes of {} or two classes; give --paths '{takes}' for takes, or {whole_names}",
        quoted(seen[stem]),
        quoted(label),
        quoted(stem)
    )))
}

/// `walk` for `walk_2`, `walk2` or `walk (2)`. A number with a fraction is a setting, and no take.
fn without_take(label: &str) -> &str {
    let stem = label.trim_end_matches(|c: char| c.is_ascii_digit() || "_- ()".contains(c));
    if stem.ends_with('.') { label } else { stem }
}

/// The simplest pattern that gives each file its stem as the label.
fn takes_pattern(files: &[PathBuf], stems: &[&str]) -> &'static str {
    const ANY: &str = "{label}[-_ (.0-9]*";
    let fits = |text: &&str| {
        let gives = |pattern: &Pattern, file, stem: &str| {
            pattern.find("label", file).is_ok_and(|it| it == stem)
        };
        Pattern::new(text).is_ok_and(|pattern| {
            files.iter().zip(stems).all(|(file, stem)| gives(&pattern, file, stem))
        })
    };
    let patterns =
        ["{label}_*", "{label}-*", "{label} *", "{label}[0-9]*", "{label}[-_][0-9]*", ANY];
    patterns.into_iter().find(fits).unwrap_or("{label}_[0-9]*")
}
