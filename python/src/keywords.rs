//! Reads keywords with the definitions of the command's options.

use clap::{Args, Command, FromArgMatches};
use pyo3::PyResult;
use pyo3::exceptions::PyValueError;

/// Each keyword with the text of its value. One whose value is a list comes once for each item.
pub type Keywords = Vec<(String, String)>;

/// The options that `keywords` give, as `max_depth=3` gives `--max-depth 3`.
pub fn parse<T: Args + FromArgMatches>(keywords: &Keywords) -> PyResult<T> {
    let command = Command::new("arbusto").no_binary_name(true).disable_help_flag(true);
    let command = T::augment_args(command);
    let word = |(keyword, value): &(String, String)| {
        let name = keyword.replace('_', "-");
        let option = command.get_arguments().find(|option| option.get_long() == Some(&name));
        match (option.is_some_and(|it| !it.get_action().takes_values()), value.as_str()) {
            (true, "True") => Some(format!("--{name}")),
            (true, "False") => None,
            _ => Some(format!("--{name}={value}")),
        }
    };
    let words = Vec::from_iter(keywords.iter().filter_map(word));
    let matches = command.try_get_matches_from(words);
    matches.and_then(|matches| T::from_arg_matches(&matches)).map_err(|error| {
        let text = error.to_string();
        let message = text.split("\nUsage:").next().unwrap_or_default();
        PyValueError::new_err(message.trim_start_matches("error: ").trim_end().to_owned())
    })
}
