//! A device's refusals, in words.

use arbusto_model::LoadErrorKind;
use arbusto_protocol::message::{LOWEST_MILLIHERTZ, Refusal};

use crate::Error;

/// Why the device called `name` has refused, and what to do about it.
pub fn explain(name: &str, refusal: Refusal) -> Error {
    let not_live = |why: &str| format!("cannot run its model live: {why}");
    let hertz = |millihertz: u32| f64::from(millihertz) / 1000.0;
    let text = match refusal {
        Refusal::NoModel => "has no valid model: give it one with `arbusto push`".to_owned(),
        Refusal::OutOfOrder => "has lost its place, perhaps by a reset: try again".to_owned(),
        Refusal::TooLarge => "has no room for the model".to_owned(),
        Refusal::NoIdleSlot => {
            "has a model that fills both slots, so only `arbusto flash` can replace it".to_owned()
        }
        Refusal::Flash => "cannot write its flash; it keeps the model that it had".to_owned(),
        // The host has checked the model, so it is the firmware that is out of date.
        Refusal::Invalid(LoadErrorKind::Version(_) | LoadErrorKind::Unsupported) => {
            "has firmware that is too old for this model: run `arbusto flash` again".to_owned()
        }
        Refusal::Invalid(kind) => {
            format!("keeps the model that it had, as it found: {}", kind.message())
        }
        Refusal::Memory => "has too little RAM for the model: train it with --ram".to_owned(),
        Refusal::NoSensor => "has no sensor; `arbusto boards` shows which boards do".to_owned(),
        Refusal::NoWindow => not_live("it takes rows, not samples. Train it with --window"),
        Refusal::Axes(axes) => not_live(&format!("it takes {axes} axes, and the sensor has 3")),
        Refusal::AxisNames => not_live(
            "the sensor gives x, y and z, and its axes are not named so. Train it on samples from \
             `arbusto record`, or rename its columns",
        ),
        Refusal::Unit => not_live(
            "it has learned from small fractions, such as g or m/s², and the sensor gives whole \
             numbers in the hundreds. Train it on samples from `arbusto record`",
        ),
        Refusal::SampleType => {
            not_live("the sensor's values do not fit u8. Train with --input i16")
        }
        Refusal::NoRate => not_live("it has no sample rate. Train it with --sample-rate"),
        Refusal::Rate { millihertz, highest } => format!(
            "cannot sample at {} Hz: its sensor's rate is from {} to {} Hz",
            hertz(millihertz),
            hertz(LOWEST_MILLIHERTZ),
            hertz(highest)
        ),
    };
    Error::Device(format!("{name} {text}"))
}
