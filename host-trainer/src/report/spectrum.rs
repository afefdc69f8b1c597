//! The power of a signal at each frequency, by Welch's method, for drawing only.

use std::f64::consts::TAU;

/// The most samples in a segment. Its 128 frequencies are as many as a small plot can show.
const SEGMENT: usize = 256;

/// The most segments of one signal. They are spread evenly, and overlap by half at most.
const MOST_SEGMENTS: usize = 32;

/// For each frequency above 0 in cycles a sample, the mean squared amplitude in some `signals` of
/// one length. A sine of amplitude 1 gives 1. Missing values count as the mean.
pub(super) fn power<'a>(signals: impl Iterator<Item = &'a [f32]>) -> Vec<(f64, f64)> {
    let segments = Vec::from_iter(signals.flat_map(segments));
    let length = segments.first().map_or(0, |segment| segment.len());
    let turns = Vec::from_iter((0..length).map(|at| (TAU * at as f64 / length as f64).sin_cos()));
    let tapered = Vec::from_iter(segments.iter().map(|segment| taper(segment, &turns)));
    let at_frequency = |bin: usize| {
        let squared = |values: &Vec<f64>| {
            let terms = values.iter().enumerate().map(|(at, value)| (value, at * bin % length));
            let (sine, cosine) = terms.fold((0.0, 0.0), |(sine, cosine), (value, turn)| {
                (sine + value * turns[turn].0, cosine + value * turns[turn].1)
            });
            sine * sine + cosine * cosine
        };
        let mean = tapered.iter().map(squared).sum::<f64>() / tapered.len() as f64;
        (bin as f64 / length as f64, mean * (4.0 / length as f64).powi(2))
    };
    (1..=length / 2).map(at_frequency).collect()
}

fn segments(signal: &[f32]) -> impl Iterator<Item = &[f32]> {
    let length = signal.len().min(SEGMENT);
    signal.windows(length).step_by((length / 2).max(signal.len().div_ceil(MOST_SEGMENTS)))
}

/// A segment less its mean, times a Hann window.
fn taper(segment: &[f32], turns: &[(f64, f64)]) -> Vec<f64> {
    let known = || segment.iter().filter(|value| !value.is_nan()).map(|&value| f64::from(value));
    let mean = known().sum::<f64>() / known().count() as f64;
    let centred = |value: f32| if value.is_nan() { 0.0 } else { f64::from(value) - mean };
    segment.iter().zip(turns).map(|(&value, turn)| centred(value) * (1.0 - turn.1) / 2.0).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_sine_has_its_squared_amplitude_at_its_frequency() {
        let phase = |at: u16| std::f32::consts::TAU * f32::from(at) / 8.0;
        let signal = Vec::from_iter((0..1000).map(|at| 500.0 + 3.0 * phase(at).sin()));
        let power = super::power([&signal[..]].into_iter());
        let (frequency, peak) = power.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
        assert!(frequency == 0.125 && (peak - 9.0).abs() < 0.01, "{peak} at {frequency}");
    }
}
