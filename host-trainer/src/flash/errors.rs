//! The errors of probe-rs, in words.

use crate::Error;

/// An error of probe-rs with its causes, since the outermost alone says little.
pub(super) fn causes(error: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    let texts = chain.map(|error| error.to_string().trim().trim_end_matches('.').to_owned());
    texts.collect::<Vec<_>>().join(": ")
}

/// The error for a chip that cannot be reached, before anything was written.
pub(super) fn no_answer(chip: &str, error: &probe_rs::Error) -> Error {
    Error::Device(format!(
        "no {chip} answers the probe: {}. Check that it is that chip, that it has power, and the \
         SWD wiring. If its firmware sleeps or uses the debug pins, it needs --connect-under-reset and a wired reset line",
        causes(error)
    ))
}
