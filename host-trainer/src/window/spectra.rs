//! The spectra that suit a window.

use arbusto_model::window::{Extra, Framing, Plan, Spectrum, SpectrumPlan, Summary};

/// Sixteen bands of the 128 bins of a whole frame, which at 8 kHz are about equal on the mel scale.
const MEL_WIDTHS: [u8; 16] = [3, 3, 3, 4, 5, 5, 6, 6, 7, 9, 9, 10, 12, 14, 15, 17];

/// Faster samples are also offered at about this rate or a little more, which is that of speech on
/// a telephone. It divides 22,050 and 44,100 Hz.
const SPEECH_MILLIHERTZ: u32 = 7_350_000;

/// A further spectrum at this fraction of the rate tells close low tones apart.
const ZOOM: u32 = 4;

/// With fewer points in a window, a spectrum tells no more than the octave bands do.
const FEWEST_POINTS: usize = 64;

/// Mel bands are for following a sound through time, which takes this many frames.
const FEWEST_MEL_FRAMES: u16 = 4;

/// The samples of a window up to this long cost little beside a spectrum.
pub(crate) const LONGEST_WITH_SAMPLES: u16 = 1024;

/// The spectra among which training chooses. The first is the most useful one without labels.
pub(crate) fn spectra(plan: &Plan) -> Vec<SpectrumPlan> {
    let speech = (plan.millihertz / SPEECH_MILLIHERTZ).clamp(1, u32::from(u8::MAX) / ZOOM);
    let rates =
        [Some((speech, true)), Some((ZOOM * speech, false)), (speech > 1).then_some((1, true))];
    let mut spectra = Vec::new();
    for (decimation, with_mel) in rates.into_iter().flatten() {
        let Some(framing) = framing(plan.length, decimation as u8) else { continue };
        if with_mel && framing.frames >= FEWEST_MEL_FRAMES {
            spectra.push(SpectrumPlan { framing, widths: MEL_WIDTHS.into() });
        }
        let bins = framing.size() / 2;
        let bands = bins.min(Spectrum::MAX_BANDS);
        spectra.push(SpectrumPlan { framing, widths: vec![(bins / bands) as u8; bands] });
    }
    spectra
}

/// The same plan with the energy in the bands of its first spectrum, for every axis.
pub(crate) fn with_energies(plan: Plan) -> Plan {
    let spectrum = spectra(&plan).into_iter().next();
    let axes = (0..plan.axes.len() as u8).filter(|_| spectrum.is_some());
    let extras = axes.map(|axis| Extra::Spectral(axis, Summary::Energy)).collect();
    Plan { spectrum, extras, ..plan }
}

/// The largest frames that fit a window. They overlap by a quarter: on spoken digits an overlap of
/// a half takes half as much time and RAM again, and validates no better.
fn framing(length: u16, decimation: u8) -> Option<Framing> {
    let points =
        Some(usize::from(length / u16::from(decimation))).filter(|&it| it >= FEWEST_POINTS)?;
    let bits = (points.ilog2() as u8).min(Framing::BITS[1]);
    let (size, step) = (1 << bits, 3 << (bits - 2));
    Some(Framing {
        decimation,
        bits,
        step: step as u16,
        frames: ((points - size) / step + 1) as u16,
    })
}
