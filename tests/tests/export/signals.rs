//! Exports of models with shapes or a spectrum: every feature bit for bit.

use arbusto::export::{Language, Optimize};
use arbusto_model::InputType;
use arbusto_model::window::{Extra, Framing, Plan, Shape, SpectrumPlan, Summary};
use arbusto_protocol::board::BOARDS;
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus, seq::IndexedRandom};

use crate::answers::{C_BUILDS, Case, RUST_BUILDS, check};
use crate::{meter, windows};

fn shape(rng: &mut Xoshiro256PlusPlus, plan: &Plan) -> Extra {
    let span = rng.random_range(1..=plan.length);
    Extra::Shape(Shape {
        axes: [0; 2].map(|_| rng.random_range(0..plan.axes.len() as u8)),
        offsets: [0; 4].map(|_| rng.random_range(0..span)),
        threshold: rng.random_range(-140_000..140_000) >> rng.random_range(0..18),
        shift: rng.random_range(0..3),
    })
}

/// Frames of any size that fits the window, at most 50 of them.
fn spectrum(rng: &mut Xoshiro256PlusPlus, length: u16) -> SpectrumPlan {
    let decimation = *[1, 1, 2, 6].choose(rng).unwrap().min(&((length / 16).min(6) as u8));
    let points = length / u16::from(decimation);
    let bits = *[4, 6, 7, 8, 8, 8].choose(rng).unwrap().min(&(points.ilog2() as u8));
    let size = 1u16 << bits;
    let step = (size * rng.random_range(1..=4) / 4).max(points / 50) + rng.random_range(0..2);
    let bands = *[2, 16, 16, 64].choose(rng).unwrap().min(&(size / 2));
    let framing = Framing { decimation, bits, step, frames: (points - size) / step + 1 };
    SpectrumPlan { framing, widths: vec![(size / 2 / bands) as u8; bands.into()] }
}

/// Random models with shapes, a spectrum or both, and now and then the standard features too.
pub fn cases(seed: u64, count: usize) -> Vec<Case> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let case = |at: usize| {
        let (has_shapes, has_spectrum) =
            [(false, true), (true, false), (false, true), (true, true)][at % 4];
        let lengths: &[u16] = if has_shapes { &[20, 128, 301] } else { &[70, 300, 1100, 1100] };
        let length = *lengths.choose(&mut rng).unwrap();
        let axes =
            if length > 301 || at % 8 == 2 { 1 } else { *[1, 1, 2, 3].choose(&mut rng).unwrap() };
        let mut plan = windows::plan(&mut rng, axes, length);
        let shapes = if has_shapes { *[1, 3, 12].choose(&mut rng).unwrap() } else { 0 };
        plan.extras = (0..shapes).map(|_| shape(&mut rng, &plan)).collect();
        if has_spectrum {
            let mut spectrum = spectrum(&mut rng, length);
            // The firmware has a way of its own for a microphone.
            if at % 8 == 2 {
                (spectrum.framing.decimation, plan.missing) = (1, Vec::new());
            }
            plan.spectrum = Some(spectrum);
            // Half of the models have one summary, which shows what that one costs.
            let (first, all) = (rng.random_range(0..4), rng.random_bool(0.5));
            for axis in rng.random_range(0..axes as u8)..axes as u8 {
                let summaries = (0..4).filter(|&at| at == first || (all && rng.random_bool(0.8)));
                plan.extras.extend(summaries.map(|at| Extra::Spectral(axis, Summary::ALL[at])));
            }
        }
        let (standard, with_standard) =
            (plan.standard_features().count(), at % 8 >= 5 && has_shapes);
        // One place of a record is enough for all of them to be computed.
        let mut reads =
            Vec::from_iter((0..standard).map(|_| with_standard && rng.random_bool(0.3)));
        reads.extend(plan.extras.iter().flat_map(|&it| (0..plan.places(it)).map(|at| at == 0)));
        let file = windows::reading(&mut rng, plan, &reads);
        let mut rows = windows::recordings(&mut rng, &file);
        // A parabola gives a shape a new extreme at every position.
        let top = if file.model().sample_type() == InputType::U8 { 256 } else { 30_000 };
        rows[4] = (0..rows[4].len()).map(|at| ((at / axes).pow(2) / 4 % top) as f32).collect();
        rows[5] = rows[4].iter().map(|value| (top - 1) as f32 - value).collect();
        Case { rows, file }
    };
    (0..count).map(case).collect()
}

#[test]
fn c_shapes_and_spectra_give_the_hosts_features() {
    let cases = cases(0, 10);
    check(&Vec::from_iter(&cases), Language::C, Optimize::Size, &C_BUILDS);
    check(&Vec::from_iter(&cases[2..4]), Language::C, Optimize::Speed, &C_BUILDS[2..]);
}

#[test]
fn rust_shapes_and_spectra_give_the_hosts_features() {
    let cases = cases(0, 4);
    check(&Vec::from_iter(&cases), Language::Rust, Optimize::Size, &RUST_BUILDS);
    check(&Vec::from_iter(&cases[3..]), Language::Rust, Optimize::Speed, &RUST_BUILDS[2..]);
}

#[test]
fn every_board_computes_the_hosts_shapes_and_spectra() {
    for case in &cases(1, 4)[2..] {
        for board in BOARDS.iter().filter(|board| board.emulation.is_some()) {
            // `run` compares every feature, and fails on a mismatch.
            assert!(meter::firmware(case, board.name).instructions > 0);
        }
    }
}
