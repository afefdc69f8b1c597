//! The status and the class, on a row of LEDs.

use embedded_hal::digital::{OutputPin, PinState};

/// A row of at most 32 LEDs.
///
/// The first is lit while there is a model that can run. The others show the live class: one LED
/// each if there are enough, and otherwise its number from 1 in binary. "Unknown" is all dark.
pub struct Leds<P, const N: usize> {
    /// The pins, in the order of their LEDs.
    pub pins: [P; N],
    /// The level that lights an LED.
    pub lit: PinState,
}

impl<P: OutputPin, const N: usize> Leds<P, N> {
    pub(crate) fn show_status(&mut self, has_model: bool) {
        self.show(has_model.into());
    }

    pub(crate) fn show_class(&mut self, class: u16, classes: usize) {
        let pattern = if classes < N { 1 << class } else { u32::from(class) + 1 };
        self.show(pattern << 1 | 1);
    }

    fn show(&mut self, bits: u32) {
        const { assert!(N <= 32) };
        for (index, pin) in self.pins.iter_mut().enumerate() {
            // A broken LED is no reason to stop classifying.
            let _ = pin.set_state(if bits >> index & 1 == 1 { self.lit } else { !self.lit });
        }
    }
}
