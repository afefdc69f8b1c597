//! WAV files: a column for each channel, and a row for each sample.

use std::fmt::Write;
use std::io::BufRead;

use arbusto_model::InputType;
use hound::{SampleFormat, WavReader};

use super::translation::{Outcome, Writer};

/// Every depth is scaled to 16 bits, so that files of different depths agree.
const FULL_SCALE: f32 = 32_768.0;

pub fn translate(mut bytes: impl BufRead, input: InputType, out: &mut Writer) -> Outcome {
    let unreadable = |error| match error {
        hound::Error::IoError(error) => format!("the WAV file is cut short: {error}"),
        other => format!("this is no WAV file of 8 to 32-bit PCM or 32-bit floats: {other}"),
    };
    let start = bytes.fill_buf()?;
    let container_bits =
        memchr::memmem::find(start, b"fmt ").and_then(|at| start.get(at + 22).copied());
    let reader = WavReader::new(bytes).map_err(unreadable)?;
    let spec = reader.spec();
    // hound takes such samples from the low bits of their container, where the standard has padding.
    if container_bits.is_some_and(|bits| u16::from(bits) != spec.bits_per_sample) {
        return Err(
            "WAV samples with padding bits are not read; save them as 16, 24 or 32-bit PCM".into(),
        );
    }
    let mut row: Vec<_> = (1..=spec.channels).map(|at| format!("channel_{at}")).collect();
    out.rate(spec.sample_rate.into());
    out.names(&row)?;
    let step = (16.0 - f32::from(spec.bits_per_sample)).exp2();
    let samples: Box<dyn Iterator<Item = hound::Result<f32>>> = match spec.sample_format {
        SampleFormat::Float => {
            Box::new(reader.into_samples::<f32>().map(|it| Ok(it? * FULL_SCALE)))
        }
        SampleFormat::Int => Box::new(reader.into_samples::<i32>().map(|it| Ok(it? as f32 * step))),
    };
    for (sample, channel) in samples.zip((0..row.len()).cycle()) {
        let sample = sample.map_err(unreadable)?;
        row[channel].clear();
        if InputType::I16.holds(sample) || (input != InputType::F32 && sample.is_finite()) {
            write!(row[channel], "{}", sample.round() as i16)?;
        } else {
            write!(row[channel], "{sample}")?;
        }
        if channel + 1 == row.len() {
            out.row(&row)?;
        }
    }
    Ok(())
}
