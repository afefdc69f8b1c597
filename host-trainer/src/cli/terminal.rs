//! Standard output for results, and standard error for progress and notes.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::Write;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use console::style;
use indicatif::{ProgressBar, ProgressStyle};

use crate::{Error, Progress, Result};

/// The two output streams. Colour and the progress bar appear only on a terminal.
pub struct Terminal {
    bar: Mutex<ProgressBar>,
    notes: Mutex<Vec<String>>,
}

impl Terminal {
    pub fn new() -> Self {
        Self { bar: Mutex::new(ProgressBar::hidden()), notes: Mutex::default() }
    }

    /// Prints a result and a line end.
    pub fn print(&self, text: impl Display) -> Result<()> {
        self.clear_progress();
        let mut out = std::io::BufWriter::new(std::io::stdout().lock());
        writeln!(out, "{text}").and_then(|()| out.flush()).map_err(Error::Output)
    }

    /// Prints a section's title, after an empty line.
    pub fn heading(&self, title: &str) -> Result<()> {
        self.print(format_args!("\n{}", style(title).bold()))
    }

    /// Prints the one object that `--json` asks for.
    pub fn json(&self, object: &serde_json::Value) -> Result<()> {
        self.print(object)
    }

    /// Suggests the command to run next. Pass paths through [`shell_word`].
    pub fn next(&self, command: &str) {
        self.say(style("next:").green(), command);
    }

    pub fn error(&self, error: &Error) {
        self.say(style("error:").red(), &error.to_string());
    }

    /// The notes so far.
    pub fn notes(&self) -> MutexGuard<'_, Vec<String>> {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn clear_progress(&self) {
        self.bar().finish_and_clear();
    }

    fn bar(&self) -> MutexGuard<'_, ProgressBar> {
        self.bar.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn say(&self, tag: console::StyledObject<&str>, text: &str) {
        let lines: Vec<_> = text.split('\n').map(printable).collect();
        // With standard error closed there is nowhere to report the failure.
        let _ = self.bar().suspend(|| {
            writeln!(std::io::stderr(), "{} {}", tag.bold().for_stderr(), lines.join("\n"))
        });
    }
}

impl Progress for Terminal {
    fn start(&self, stage: &str, steps: u64) {
        let look = ProgressStyle::with_template("{msg} [{bar:30}] {percent}%, {eta} left")
            .expect("the template is valid")
            .progress_chars("=> ");
        self.clear_progress();
        *self.bar() = ProgressBar::new(steps).with_style(look).with_message(stage.to_owned());
    }

    fn advance(&self, steps: u64) {
        self.bar().inc(steps);
    }

    fn note(&self, text: &str) {
        self.notes().push(text.to_owned());
        self.say(style("note:").cyan(), text);
    }
}

/// A user's text with its control characters spelled out, so that it cannot steer the terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    // Unicode's bidirectional controls and its line and paragraph separators reorder or break a line.
    let steers = |c: char| {
        c.is_control()
            || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(steers) {
        return text.into();
    }
    let spell = |c: char| if steers(c) { c.escape_default().collect() } else { c.to_string() };
    text.chars().map(spell).collect::<String>().into()
}

/// A path or a name as one word of a shell command.
pub fn shell_word(word: impl AsRef<Path>) -> String {
    let text = word.as_ref().to_string_lossy();
    let plain = |c: char| c.is_alphanumeric() || "_-./:,+@".contains(c);
    if !text.is_empty() && text.chars().all(plain) {
        text.into_owned()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}
