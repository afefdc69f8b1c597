//! Firmware that serves, stores and runs Arbusto models on Cortex-M.
//!
//! [`Firmware`] answers the host's requests and classifies a sensor's samples, on any board that
//! supplies a [`Serial`] line, a [`Clock`], [`MappedFlash`] and [`Leds`]. It builds for the host
//! too, where tests drive it. Other firmware can take just [`Slots`], to replace its model safely:
//!
//! ```
//! use arbusto_firmware::{RamFlash, Slots};
//! # use arbusto_model::{Goal, InputType, spec::*};
//! # let sum = Sum { trees: vec![Tree::leaf(0)], width: 1, values: vec![2.5], bias: vec![0.0], divisor: 1.0 };
//! # let spec = Spec { input: InputType::U8, columns: 1, missing: vec![], head: Head::FloatSum(sum), output: Output::Value, window: None };
//! # let received = spec.encode(Goal::Balanced).unwrap();
//!
//! let mut memory = [0xff; 4096];
//! let mut slots = Slots::new(RamFlash(&mut memory));
//! assert!(slots.active().is_none());
//!
//! slots.begin(received.len() as u32)?;
//! slots.write(0, &received)?;
//! slots.commit(|_model| Ok(()))?;
//! assert_eq!(slots.active().unwrap().model.columns(), 1);
//! # Ok::<(), arbusto_protocol::message::Refusal>(())
//! ```
#![no_std]
#![deny(unsafe_code)]

mod calls;
mod clock;
mod flash;
mod leds;
#[allow(unsafe_code)]
mod meter;
#[cfg(all(feature = "runtime", target_os = "none"))]
#[allow(unsafe_code)]
pub mod runtime;
mod sampler;
pub mod sensor;
mod serial;
mod server;
mod session;
mod slots;

pub use clock::{Clock, Delay};
pub use flash::{MappedFlash, RamFlash};
pub use leds::Leds;
pub use serial::Serial;
pub use server::Firmware;
pub use slots::{Active, Slots};
