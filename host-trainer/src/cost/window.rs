//! What a window stage adds to the cost of a model.
//!
//! The constants are the worst that the compilers were seen to do, with a little to spare. For
//! flash that is Rust without link-time optimisation, which takes up to twice as much as C. Tests
//! link windows of every kind, and count the firmware's instructions on their worst samples.

use arbusto_model::InputType;
use arbusto_model::window::{FeatureKind, FeatureRecord, Window};

use super::Cost;

/// The stack of the passes, and the part of the push that the head's stack comes on top of.
const STACK_BYTES: u64 = 352;

/// The instructions from the last push to the first record, and from the last record to the head.
const FULL_WINDOW: u64 = 150;

/// Adds the cost of `window` to that of the head. Instructions cover every push that one
/// prediction can take: a whole window's, or a hop's if that is longer.
pub(super) fn add(window: &Window<'_>, head: Cost) -> Cost {
    let tables = [window.scales, window.missing, window.kept, window.records];
    let tables = tables.iter().map(|table| table.len() as u64).sum::<u64>();
    let pushes = u64::from(window.length.max(window.hop)) * push_instructions(window);
    let records = FULL_WINDOW
        + window.feature_records().map(|record| record_instructions(window, record)).sum::<u64>();
    Cost {
        flash_bytes: head.flash_bytes + tables + code_bytes(window),
        table_bytes: head.table_bytes + tables,
        ram_bytes: head.ram_bytes + 2 * window.state_len() as u64 + STACK_BYTES,
        max_instructions: head.max_instructions + pushes + records,
        ..head
    }
}

fn code_bytes(window: &Window<'_>) -> u64 {
    if window.records.is_empty() {
        return 128;
    }
    let scaling = match window.input {
        _ if window.scales.is_empty() => 0,
        InputType::F32 => 220,
        InputType::U8 | InputType::I16 => 160,
    };
    let kinds = [
        (FeatureKind::Magnitude, 410),
        (FeatureKind::Level, 480),
        (FeatureKind::Spread, 400),
        (FeatureKind::Correlation, 370),
        (FeatureKind::Band, 260),
    ];
    let kinds = kinds.into_iter().filter(|&(kind, _)| window.has(kind));
    let reserved = if window.missing.is_empty() { 0 } else { 64 };
    808 + scaling + reserved + kinds.map(|(_, bytes)| bytes).sum::<u64>()
}

fn push_instructions(window: &Window<'_>) -> u64 {
    let (each, reserved) = (window.kept.len() as u64, 6 * window.missing.len() as u64);
    match window.input {
        _ if window.takes_counts() => 66,
        _ if window.scales.is_empty() => 48 + 25 * each,
        InputType::F32 => 80 + each * (102 + reserved),
        InputType::U8 | InputType::I16 => 80 + each * (80 + reserved),
    }
}

fn record_instructions(window: &Window<'_>, record: FeatureRecord) -> u64 {
    let length = u64::from(window.length);
    match record.kind {
        FeatureKind::Magnitude => 150 + 102 * length,
        FeatureKind::Level => 500 + 15 * length,
        FeatureKind::Spread => 650 + 15 * length,
        FeatureKind::Correlation => 750 + 9 * length,
        FeatureKind::Band => 350 + 8 * length + 20 * (length >> record.parameter),
    }
}
