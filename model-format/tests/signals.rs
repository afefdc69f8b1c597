//! Shapes and spectra against their definitions, worked out plainly and in floating point.

use std::f64::consts::TAU;

use arbusto_model::InputType;
use arbusto_model::window::{Axis, Extra, Framing, Plan, Shape, SpectrumPlan, Summary, restart};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

/// The extra features of each window of `samples`.
fn rows(plan: &Plan, samples: &[i16]) -> Vec<Vec<i16>> {
    let standard = plan.standard_features().count();
    let tables = plan.tables(|place| place >= standard).unwrap();
    assert_eq!(Plan::of(&tables.window()), *plan);
    // What an earlier recording left behind must not matter.
    let mut state = vec![-12345; tables.window().state_len()];
    restart(&mut state);
    let push =
        |sample| Some(tables.window().push(sample, &mut state).unwrap()?[standard..].to_vec());
    samples.chunks(plan.axes.len()).filter_map(push).collect()
}

/// One window of one axis that is all frames, with every summary.
fn spectral(framing: Framing, widths: &[u8]) -> Plan {
    let plan = Plan::new(InputType::I16, vec![Axis::UNCHANGED], framing.span() as u16, u16::MAX);
    let spectrum = Some(SpectrumPlan { framing, widths: widths.into() });
    Plan { spectrum, extras: Summary::ALL.map(|it| Extra::Spectral(0, it)).into(), ..plan }
}

/// The mean square in each band of one frame, in decibels, by the plain sum of the transform.
fn decibels(points: &[f64], widths: &[u8]) -> Vec<f64> {
    let size = points.len() as f64;
    let mean = points.iter().sum::<f64>() / size;
    let power = |bin: usize| {
        let part = |wave: fn(f64) -> f64| {
            let term = |(at, value): (usize, &f64)| {
                let angle = TAU * at as f64 / size;
                (value - mean) * (1.0 - angle.cos()) / 2.0 * wave(angle * bin as f64)
            };
            points.iter().enumerate().map(term).sum::<f64>().powi(2)
        };
        // The mean square of a Hann window is 3/8, and each bin has a mirror image.
        (part(f64::cos) + part(f64::sin)) * 2.0 / (0.375 * size * size)
    };
    let mut bins = 1..;
    let band = |&width: &u8| bins.by_ref().take(width.into()).map(power).sum::<f64>();
    widths.iter().map(band).map(|power| 10.0 * power.log10()).collect()
}

#[test]
fn shapes_follow_their_definition_wherever_the_ring_wraps() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    for _ in 0..300 {
        let (length, hop, less) =
            (rng.random_range(2..60), rng.random_range(1..70), rng.random_range(0..3) * 7);
        let (axes, offsets) =
            ([0; 2].map(|_| rng.random_range(0..3)), [0; 4].map(|_| rng.random_range(0..length)));
        let (threshold, shift) =
            (rng.random_range(-70_000..70_000) >> less, rng.random_range(0..3));
        let extras = vec![Extra::Shape(Shape { axes, offsets, threshold, shift })];
        let plan =
            Plan { extras, ..Plan::new(InputType::I16, vec![Axis::UNCHANGED; 3], length, hop) };
        let samples = Vec::from_iter((0..3 * 150).map(|_| rng.random::<i16>() >> less));
        let expected = |start: u16| {
            let tap = |at: u16, tap: usize| {
                i32::from(
                    samples
                        [3 * usize::from(start + at + offsets[tap]) + usize::from(axes[tap / 2])],
                )
            };
            let positions = 0..length - offsets.into_iter().max().unwrap();
            let sums = positions.map(|at| tap(at, 0) - tap(at, 1) + tap(at, 2) - tap(at, 3));
            let count = sums.clone().filter(|&sum| sum > threshold).count() as i16;
            let narrow = |sum: Option<i32>| (sum.unwrap() >> shift).clamp(-32768, 32767) as i16;
            vec![count, narrow(sums.clone().max()), narrow(sums.min())]
        };
        let starts = (0..=150 - length).step_by(hop.into());
        assert_eq!(rows(&plan, &samples), Vec::from_iter(starts.map(expected)));
    }
}

#[test]
fn a_frame_agrees_with_a_floating_point_transform_from_faint_to_full_scale() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    for turn in 0..200 {
        let (bits, decimation) = (rng.random_range(4..=8), [1, 1, 4][turn % 3]);
        let framing = Framing { decimation, bits, step: 1, frames: 1 };
        let widths = vec![if bits == 8 { 2 } else { 1 }; (framing.size() / 2).min(64)];
        let (size, pace) = (2f64.powf(rng.random_range(6.0..18.0)), rng.random_range(0.0..3.2));
        let (centre, noise) = (rng.random_range(-3000.0..3000.0), [0.0, 0.05, 1.0][turn / 3 % 3]);
        let value =
            |at| centre + size * ((pace * at as f64).sin() + noise * rng.random_range(-1.0..1.0));
        let samples = Vec::from_iter((0..framing.span()).map(value).map(|value| value as i16));
        let mean = |block: &[i16]| {
            (block.iter().map(|&it| f64::from(it)).sum::<f64>() / block.len() as f64).floor()
        };
        let points = Vec::from_iter(samples.chunks(decimation.into()).map(mean));
        let (plan, expected) = (spectral(framing, &widths), decibels(&points, &widths));
        let (factor, constant) =
            plan.unit(plan.features().nth(plan.standard_features().count()).unwrap());
        let range = points.iter().fold(0.0, |most: f64, it| most.max((it - points[0]).abs()));
        for (&found, expected) in rows(&plan, &samples)[0].iter().zip(expected) {
            // Half a decibel is the rounding of a byte. The rest is that of the FFT and of the mean.
            let [found, expected] =
                [f64::from(found) * factor + constant, expected].map(|it| 10f64.powf(it / 20.0));
            let slack = 0.06 * expected + range / 500.0 + 0.5;
            assert!((found - expected).abs() <= slack, "{turn}: {found}, not {expected}");
        }
    }
}

/// The summaries of `frames` of bytes as the format's page defines them.
fn summaries(frames: &[Vec<i32>]) -> Vec<i16> {
    let (bands, peak) = (0..frames[0].len(), frames.concat().into_iter().max().unwrap());
    let weights =
        Vec::from_iter(frames.iter().map(|it| (it.iter().max().unwrap() + 40 - peak).max(0)));
    let (total, height) = (weights.iter().sum::<i32>(), |at: usize, band: usize| {
        (frames[at][band] + 64 - peak).max(0)
    });
    let profile = |parts: usize, part: usize| {
        let repeated = (0..frames.len()).flat_map(|at| vec![at; parts * weights[at] as usize]);
        let own = repeated.skip(part * total as usize).take(total as usize);
        let means = bands
            .clone()
            .map(|band| 16 * own.clone().map(|at| height(at, band)).sum::<i32>() / total);
        let level = means.clone().sum::<i32>() / bands.len() as i32;
        Vec::from_iter(means.map(|mean| mean - level).chain([level]))
    };
    let weighted = |band: usize| {
        frames.iter().zip(&weights).map(|(it, weight)| it[band] * weight).sum::<i32>()
    };
    let mut all =
        Vec::from_iter(bands.clone().map(|band| 16 * weighted(band) / total).chain(profile(1, 0)));
    let parts = [0, 1, 2, 3].map(|part| profile(4, part));
    let mean = |at: usize| parts.iter().map(|part| part[at]).sum::<i32>() >> 2;
    all.extend(parts.iter().flat_map(|part| part.iter().enumerate().map(|(at, it)| it - mean(at))));
    all.extend(
        bands.clone().map(|band| 16 * (0..frames.len()).map(|at| height(at, band)).max().unwrap()),
    );
    let change = |band, at: usize| {
        weights[at].min(weights[at - 1]) * (height(at, band) - height(at - 1, band)).abs()
    };
    all.extend(
        bands.map(|band| 16 * (1..frames.len()).map(|at| change(band, at)).sum::<i32>() / total),
    );
    all.extend([
        total,
        weights[0] + weights.windows(2).map(|it| (it[1] - it[0]).max(0)).sum::<i32>(),
    ]);
    all.into_iter().map(|value| value as i16).collect()
}

#[test]
fn summaries_follow_their_definitions_on_the_latest_frames_of_any_hop() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(2);
    for _ in 0..40 {
        let (decimation, step, frames) =
            (rng.random_range(1..4), rng.random_range(1..40), rng.random_range(1..12));
        let (framing, widths) = (Framing { decimation, bits: 5, step, frames }, [1, 4, 2, 7]);
        let mut plan = spectral(framing, &widths);
        (plan.length, plan.hop) = (plan.length + rng.random_range(0..30), rng.random_range(1..400));
        // The loudness changes every 50 samples, down to silence.
        let sizes = [0; 60].map(|_| 1 << rng.random_range(0..17));
        let samples = Vec::from_iter(
            (0..3000).map(|at| (i32::from(rng.random::<i16>()) / sizes[at / 50]) as i16),
        );
        let one = spectral(Framing { frames: 1, ..framing }, &widths);
        let (size, stride) = (usize::from(one.length), usize::from(step) * usize::from(decimation));
        let bytes = |frame: &[i16]| {
            Vec::from_iter(rows(&one, frame)[0][..4].iter().map(|&it| i32::from(it) / 16))
        };
        let all = Vec::from_iter(samples.windows(size).step_by(stride).map(bytes));
        for (row, end) in
            rows(&plan, &samples).iter().zip((usize::from(plan.length)..).step_by(plan.hop.into()))
        {
            let finished = (end - size) / stride + 1;
            assert_eq!(*row, summaries(&all[finished - usize::from(frames)..finished]));
        }
    }
}

#[test]
fn a_second_at_48_khz_takes_the_state_of_its_frames_only() {
    let framing = Framing { decimation: 6, bits: 8, step: 192, frames: 41 };
    let plan = Plan { length: 48_000, hop: 40_000, ..spectral(framing, &[8; 16]) };
    assert!(2 * plan.tables(|_| true).unwrap().window().state_len() < 2100);
    // A tone of 1,100 Hz is in bin 35, which is in the fifth band.
    let tone = (0..128_000).map(|at| (9000.0 * (TAU * 1100.0 * f64::from(at) / 48e3).sin()) as i16);
    let loudest = |row: &Vec<i16>| (0..16).max_by_key(|&band| row[band]);
    assert!(rows(&plan, &Vec::from_iter(tone)).iter().map(loudest).eq([Some(4); 3]));
}
