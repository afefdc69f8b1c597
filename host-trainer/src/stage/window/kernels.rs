//! The kernels of a window, and how often a prediction runs each.

use arbusto_model::InputType;
use arbusto_model::window::{FeatureKind, Spectrum, Summary, Window};

use crate::stage::kernel::{Usage, kernels};

// Collecting the samples.
kernels! {
    /// An item is a sample.
    PUSHES: flash 158, stack 156, once 0, each 46;
    /// An item is a sample of three `i16`, for which the firmware has a shorter way.
    THREE_AXES: flash 0, stack 0, once 0, each 29;
    /// An item is a value that is stored, as in the next two.
    UNSCALED: flash 11, stack 8, once 226, each 20;
    SCALED_INTEGERS: flash 121, stack 64, once 23, each 81;
    SCALED_FLOATS: flash 222, stack 64, once 0, each 106;
    /// An item is one comparison with a value that means "missing".
    RESERVED: flash 87, stack 0, once 0, each 20;
}

// Computing the features. An item is a record, or a sample that a record goes through.
kernels! {
    RECORDS: flash 103, stack 76, once 0, each 0;
    MAGNITUDE: flash 456, stack 0, once 256, each 0;
    MAGNITUDE_SAMPLES: flash 0, stack 0, once 25, each 98;
    LEVEL: flash 609, stack 40, once 0, each 215;
    LEVEL_SAMPLES: flash 0, stack 0, once 0, each 18;
    SPREAD: flash 547, stack 0, once 0, each 545;
    SPREAD_SAMPLES: flash 0, stack 0, once 0, each 16;
    CORRELATION: flash 406, stack 0, once 0, each 528;
    CORRELATION_SAMPLES: flash 0, stack 0, once 0, each 16;
    BAND: flash 295, stack 0, once 0, each 166;
    BAND_SAMPLES: flash 0, stack 0, once 0, each 6;
    /// An item is a block of a band's samples.
    BAND_BLOCKS: flash 0, stack 0, once 0, each 37;
    SHAPE: flash 902, stack 144, once 256, each 830;
    /// An item is a position of a shape.
    SHAPE_POSITIONS: flash 0, stack 0, once 32, each 54;
}

// The frames of a spectrum.
kernels! {
    /// An item is a value that is stored, as in the next three.
    SPECTRUM: flash 46, stack 0, once 0, each 211;
    SPECTRUM_SCALED: flash 172, stack 0, once 0, each 65;
    SPECTRUM_FLOATS: flash 0, stack 0, once 0, each 0;
    SPECTRUM_SUMS: flash 0, stack 0, once 0, each 0;
    /// An item is a sample of a microphone, for which the firmware has a shorter way.
    MONO: flash 0, stack 48, once 0, each 112;
    MONO_SCALED: flash 122, stack 0, once 0, each 32;
    /// An item is a frame of one axis.
    FRAME: flash 2463, stack 160, once 0, each 79;
    /// An item is a point of a frame.
    FRAME_POINTS: flash 0, stack 0, once 0, each 170;
    /// An item is a butterfly after the first stage of the FFT.
    FRAME_BUTTERFLIES: flash 0, stack 0, once 0, each 1;
    /// An item is a band of a frame.
    FRAME_BANDS: flash 0, stack 0, once 0, each 47;
}

// The summaries of a spectrum.
kernels! {
    /// An item is a frame that a record weighs.
    WEIGHTS: flash 0, stack 0, once 0, each 146;
    /// An item is a place that is filled, as in the next three.
    MEANS: flash 180, stack 0, once 0, each 57;
    PROFILES: flash 179, stack 40, once 0, each 139;
    PARTS: flash 181, stack 72, once 256, each 0;
    DYNAMICS: flash 416, stack 0, once 256, each 0;
    /// An item is a band of a frame, as in the next.
    MEANS_BYTES: flash 0, stack 0, once 0, each 32;
    DYNAMICS_BYTES: flash 0, stack 0, once 256, each 55;
}

/// Counts the pushes of a whole window, or of a hop if that is longer, and then its features.
pub(super) fn count(window: &Window<'_>, usage: &mut Usage) {
    let (length, pushes) = (usize::from(window.length), window.length.max(window.hop).into());
    usage.memory_bytes += 2 * window.state_len() as u64;
    usage.add(PUSHES, pushes);
    if !window.kept.is_empty() {
        count_rings(window, pushes, usage);
    }
    let spectrum = window.spectrum().0;
    spectrum.iter().for_each(|spectrum| count_frames(window, spectrum, pushes, usage));
    for (record, taps) in window.records_and_taps() {
        usage.add(RECORDS, 1);
        let (kernel, samples) = match record.kind {
            FeatureKind::Magnitude => (MAGNITUDE, MAGNITUDE_SAMPLES),
            FeatureKind::Level => (LEVEL, LEVEL_SAMPLES),
            FeatureKind::Spread => (SPREAD, SPREAD_SAMPLES),
            FeatureKind::Correlation => (CORRELATION, CORRELATION_SAMPLES),
            FeatureKind::Band => {
                usage.add(BAND_BLOCKS, length >> record.parameter);
                (BAND, BAND_SAMPLES)
            }
            FeatureKind::Shape => (SHAPE, SHAPE_POSITIONS),
            FeatureKind::Spectrum
            | FeatureKind::Energy
            | FeatureKind::Profile
            | FeatureKind::Parts
            | FeatureKind::Dynamics => {
                if let Some((spectrum, summary)) = spectrum.zip(Summary::of(record.kind)) {
                    count_summary(&spectrum, summary, usage);
                }
                continue;
            }
        };
        usage.add(kernel, 1);
        usage.add(samples, length - taps.map_or(0, |taps| taps.reach()));
    }
}

fn count_rings(window: &Window<'_>, pushes: usize, usage: &mut Usage) {
    let values = pushes * window.kept.len();
    match window.input {
        _ if window.takes_counts() => usage.add(THREE_AXES, pushes),
        _ if window.scales.is_empty() => usage.add(UNSCALED, values),
        InputType::U8 | InputType::I16 => usage.add(SCALED_INTEGERS, values),
        InputType::F32 => usage.add(SCALED_FLOATS, values),
    }
    usage.add_if(!window.missing.is_empty(), RESERVED, values * window.missing.len() / 4);
}

fn count_frames(window: &Window<'_>, spectrum: &Spectrum<'_>, pushes: usize, usage: &mut Usage) {
    let Spectrum { framing, axes, widths } = *spectrum;
    let (values, size) = (pushes * axes.len(), framing.size());
    let [stored, scaled] =
        if window.is_mono() { [MONO, MONO_SCALED] } else { [SPECTRUM, SPECTRUM_SCALED] };
    usage.add(stored, values);
    usage.add_if(!window.scales.is_empty(), scaled, values);
    usage.add_if(window.input == InputType::F32, SPECTRUM_FLOATS, values);
    usage.add_if(framing.decimation > 1, SPECTRUM_SUMS, values);
    usage.add_if(!window.missing.is_empty(), RESERVED, values * window.missing.len() / 4);
    // The first window of a recording waits for a whole frame, and a later one may not have to.
    let (decimation, step) = (usize::from(framing.decimation), usize::from(framing.step));
    let first = (usize::from(window.length) / decimation - size) / step + 1;
    let frames = axes.len() * first.max(usize::from(window.hop).div_ceil(decimation * step));
    usage.add(FRAME, frames);
    usage.add(FRAME_POINTS, frames * size);
    usage.add(FRAME_BUTTERFLIES, frames * size / 4 * usize::from(framing.bits - 2));
    usage.add(FRAME_BANDS, frames * widths.len());
}

fn count_summary(spectrum: &Spectrum<'_>, summary: Summary, usage: &mut Usage) {
    let (frames, bands) = (usize::from(spectrum.framing.frames), spectrum.widths.len());
    let (kernels, bytes) = match summary {
        Summary::Energy => (&[MEANS][..], MEANS_BYTES),
        Summary::Profile => (&[MEANS, PROFILES][..], MEANS_BYTES),
        Summary::Parts => (&[MEANS, PROFILES, PARTS][..], MEANS_BYTES),
        Summary::Dynamics => (&[DYNAMICS][..], DYNAMICS_BYTES),
    };
    usage.add(WEIGHTS, frames);
    usage.add(bytes, frames * bands);
    kernels.iter().for_each(|kernel| usage.add(kernel, summary.places(bands)));
}
