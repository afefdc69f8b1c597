//! The kernels of a window.

use arbusto_model::InputType;
use arbusto_model::window::{FeatureKind, Window};

use crate::stage::kernel::{Usage, kernels};

// Collecting the samples.
kernels! {
    /// An item is a sample.
    PUSHES: flash 154, stack 260, once 76, each 44;
    /// An item is a sample of three `i16`, for which the firmware has a shorter way.
    THREE_AXES: flash 0, stack 0, once 2, each 26;
    /// An item is a value that is stored, as in the next two.
    UNSCALED: flash 33, stack 0, once 256, each 26;
    SCALED_INTEGERS: flash 122, stack 16, once 0, each 102;
    SCALED_FLOATS: flash 196, stack 16, once 0, each 117;
    /// An item is one comparison with a value that means "missing".
    RESERVED: flash 97, stack 0, once 0, each 14;
}

// Computing the features. An item is a record, or a sample that a record goes through.
kernels! {
    RECORDS: flash 63, stack 0, once 0, each 0;
    MAGNITUDE: flash 509, stack 0, once 0, each 54;
    MAGNITUDE_SAMPLES: flash 0, stack 0, once 0, each 98;
    LEVEL: flash 627, stack 0, once 0, each 226;
    LEVEL_SAMPLES: flash 0, stack 0, once 0, each 18;
    SPREAD: flash 557, stack 0, once 101, each 457;
    SPREAD_SAMPLES: flash 0, stack 0, once 0, each 16;
    CORRELATION: flash 394, stack 0, once 0, each 544;
    CORRELATION_SAMPLES: flash 0, stack 0, once 0, each 16;
    BAND: flash 271, stack 0, once 35, each 150;
    BAND_SAMPLES: flash 0, stack 0, once 0, each 7;
    /// An item is a block of a band's samples.
    BAND_BLOCKS: flash 0, stack 0, once 0, each 36;
}

/// Counts every push that one prediction can take: a whole window's, or a hop's if that is longer.
pub fn count_kernels(window: &Window<'_>, usage: &mut Usage) {
    let (length, pushes) = (window.length.into(), window.length.max(window.hop).into());
    let values = pushes * window.kept.len();
    usage.memory_bytes += 2 * window.state_len() as u64;
    usage.add(PUSHES, pushes);
    if window.records.is_empty() {
        return;
    }
    match window.input {
        _ if window.takes_counts() => usage.add(THREE_AXES, pushes),
        _ if window.scales.is_empty() => usage.add(UNSCALED, values),
        InputType::U8 | InputType::I16 => usage.add(SCALED_INTEGERS, values),
        InputType::F32 => usage.add(SCALED_FLOATS, values),
    }
    usage.add_if(!window.missing.is_empty(), RESERVED, values * window.missing.len() / 4);
    for record in window.feature_records() {
        let (kernel, samples) = match record.kind {
            FeatureKind::Magnitude => (MAGNITUDE, MAGNITUDE_SAMPLES),
            FeatureKind::Level => (LEVEL, LEVEL_SAMPLES),
            FeatureKind::Spread => (SPREAD, SPREAD_SAMPLES),
            FeatureKind::Correlation => (CORRELATION, CORRELATION_SAMPLES),
            FeatureKind::Band => {
                usage.add(BAND_BLOCKS, length >> record.parameter);
                (BAND, BAND_SAMPLES)
            }
        };
        usage.add(RECORDS, 1);
        usage.add(kernel, 1);
        usage.add(samples, length);
    }
}
