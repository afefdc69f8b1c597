//! Finding a column by what the user calls it.

/// ` (did you mean "x"?)` for the candidate that is closest to `word`, or nothing if none is close.
pub fn did_you_mean<S: AsRef<str>>(word: &str, candidates: impl IntoIterator<Item = S>) -> String {
    let word = word.to_lowercase();
    let distance = |name: &S| strsim::osa_distance(&word, &name.as_ref().to_lowercase());
    let closest = candidates.into_iter().min_by_key(distance);
    let close = closest.filter(|name| distance(name) <= word.chars().count().div_ceil(3));
    close.map(|name| format!(" (did you mean {:?}?)", name.as_ref())).unwrap_or_default()
}
