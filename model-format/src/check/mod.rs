//! The checks that turn [`Parts`] into a model.
//!
//! After [`parts`] has passed, no input can make evaluation read outside a table or loop for
//! ever. The order matters: the key table gives the number of keys, against which trees and
//! weights are checked, and these give the number of scores that the output is checked against.
//! Everything is a `const fn`, so a model that is compiled into a program is checked by the
//! compiler. `tests/checks` has a model for each check that no other check refuses.

mod head;
mod keys;
mod layers;
mod window;

use crate::error::{LoadError, ensure, load_error, require, try_const};
use crate::record::MAX_COLUMNS;
use crate::schema::{Confidence, EncodedHead, EncodedOutput, Number, Parts, Scorer};

pub(crate) const fn parts(parts: &Parts<'_>) -> Result<(), LoadError> {
    ensure!(Keys, parts.columns as usize, in 1, MAX_COLUMNS, "{} to {} columns");
    try_const!(keys::missing(parts.missing));
    if let Some(window) = &parts.window {
        try_const!(window::check(window, parts));
    }
    try_const!(scorer(parts, &parts.scorer));
    if let Some(frequencies) = &parts.frequencies {
        try_const!(scorer(parts, frequencies));
    }
    try_const!(optional(parts));
    output(parts)
}

const fn optional(parts: &Parts<'_>) -> Result<(), LoadError> {
    if let Some(guard) = &parts.optional.guard {
        let has_classes = matches!(parts.output, EncodedOutput::Class { .. });
        require!(has_classes, Output, "expected classes beside a guard, found another output");
        try_const!(scorer(parts, &guard.scorer()));
    }
    if let Some(rule) = &parts.optional.events {
        let (EncodedOutput::Class { classes, .. }, Some(_)) = (parts.output, &parts.window) else {
            return Err(load_error!(
                Output,
                "expected classes and a window for events, found a model without"
            ));
        };
        ensure!(Output, rule.background, < classes, "a background below {}");
        ensure!(Output, rule.start, >= 1, "at least {} window to start an event");
        ensure!(Output, rule.end, >= 1, "at least {} window to end an event");
    }
    if let Some(confidence) = &parts.optional.confidence {
        let (head, output) = (&parts.scorer.head, parts.output);
        require!(
            matches!(head.number(), Number::Integer)
                && !matches!(head, EncodedHead::Vote { .. })
                && matches!(output, EncodedOutput::Class { min_confidence, .. } if min_confidence.to_bits() != 0),
            Output,
            "expected integer scores and a minimum confidence for its test, found a model without"
        );
        if let Confidence::Softmax { shift, .. } = *confidence {
            ensure!(Output, shift, < 32, "a shift below {} for the confidence");
        }
    }
    Ok(())
}

const fn scorer(parts: &Parts<'_>, scorer: &Scorer<'_>) -> Result<(), LoadError> {
    try_const!(keys::check(&scorer.keys, parts));
    // Comparing the bits links no floating-point code.
    let bits = scorer.divisor.to_bits();
    let is_positive = f32::MIN_POSITIVE.to_bits() <= bits && bits <= f32::MAX.to_bits();
    require!(is_positive, Tables, "expected a positive, normal divisor, found {}", scorer.divisor);
    head::check(scorer, scorer.keys.key_type(parts.input), scorer.keys.count(parts.columns))
}

const fn output(parts: &Parts<'_>) -> Result<(), LoadError> {
    let Scorer { outputs, divisor, ref head, .. } = parts.scorer;
    let votes = matches!(head, EncodedHead::Vote { .. });
    require!(
        votes || parts.frequencies.is_none(),
        Output,
        "expected frequencies beside a vote, found another head"
    );
    require!(
        matches!(head, EncodedHead::Centres(_))
            == matches!(parts.output, EncodedOutput::Anomaly { .. }),
        Output,
        "expected centres and an anomaly score together, found one without the other"
    );
    match parts.output {
        EncodedOutput::Anomaly { .. } => {
            ensure!(Output, outputs, == 2, "{} scores for an anomaly");
        }
        EncodedOutput::Class { classes, min_confidence, .. } => {
            ensure!(Output, classes, >= 1, "at least {} class");
            let is_share = min_confidence.to_bits() <= 1f32.to_bits();
            require!(
                is_share,
                Output,
                "expected a confidence from 0 to 1, found {}",
                min_confidence
            );
            let fits = outputs == classes
                || match parts.frequencies {
                    // The extra leaf is "unknown".
                    Some(_) => outputs as u32 == classes as u32 + 1,
                    None => outputs == 1 && classes == 2 && !votes,
                };
            require!(fits, Output, "expected scores for {} classes, found {}", classes, outputs);
            if let Some(Scorer { outputs, .. }) = parts.frequencies {
                ensure!(Output, outputs, == classes, "{} frequencies");
            }
        }
        EncodedOutput::Value => {
            require!(!votes, Output, "expected a head that gives a value, found a vote");
            ensure!(Output, outputs, == 1, "{} score for a value");
            // An integer score is divided by a change of exponent, which must not overflow.
            let (exponent, fraction) = (divisor.to_bits() >> 23, divisor.to_bits() << 9);
            require!(
                matches!(head.number(), Number::Float)
                    || (fraction == 0 && exponent.abs_diff(127) <= 90),
                Output,
                "expected a divisor that is a power of two within 2^±90, found {}",
                divisor
            );
        }
    }
    Ok(())
}
