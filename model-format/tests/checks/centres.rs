//! Faults in anomaly detectors and guards.

use arbusto_model::schema::{Centres, EncodedHead, EncodedOutput, Guard, Keys, Parts, Scorer};

use crate::scorers::{LINEAR, VOTE};
use crate::{Case, changed};

/// One centre on one key, which is column 0 as it is.
const GUARD: Guard<'_> =
    Guard { keys: &[0; 8], centres: Centres { coordinates: &[0; 2], bias: &[0; 4] }, threshold: 9 };

const DETECTOR: Parts<'_> = Parts {
    scorer: Scorer { outputs: 2, ..GUARD.scorer() },
    output: EncodedOutput::Anomaly { threshold: 9 },
    ..VOTE
};

pub fn cases() -> Vec<Case> {
    let with = |coordinates, bias| {
        changed(DETECTOR, |it| it.scorer.head = EncodedHead::Centres(Centres { coordinates, bias }))
    };
    let guarded = |parts, guard| changed(parts, |it| it.optional.guard = Some(guard));
    let apart = "expected centres and an anomaly score together, found one without the other";
    vec![
        (with(&[], &[]), "expected at least 1 centre, found 0"),
        (with(&[0; 2], &[0; 5]), "expected 4 bytes of bias for the centres, found 5"),
        (with(&[0; 2], &[0; 8]), "expected 4 bytes of coordinates, found 2"),
        (
            changed(DETECTOR, |it| it.scorer.keys = Keys::InPlace),
            "expected narrow keys for centres, found others",
        ),
        (changed(DETECTOR, |it| it.output = VOTE.output), apart),
        (changed(VOTE, |it| it.output = DETECTOR.output), apart),
        (
            changed(DETECTOR, |it| it.scorer.outputs = 1),
            "expected 2 scores for an anomaly, found 1",
        ),
        (guarded(LINEAR, GUARD), "expected classes beside a guard, found another output"),
        (
            guarded(VOTE, Guard { keys: &[0; 16], ..GUARD }),
            "expected 4 bytes of coordinates, found 2",
        ),
    ]
}
