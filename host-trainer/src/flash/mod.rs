//! Writes a model, with or without Arbusto's firmware, through a debug probe.
//!
//! ```no_run
//! use arbusto::flash::{Plan, Unlock, open_probe, probe_rs};
//! use arbusto::{ModelFile, Silent, device};
//!
//! let plan = Plan::for_board(device::board("microbit")?, &ModelFile::open("model.arb")?)?;
//! let probe = open_probe(&probe_rs::probe::list::Lister::new(), None)?;
//! plan.write(probe, Unlock::Never, &Silent)?;
//! # Ok::<(), arbusto::Error>(())
//! ```

mod errors;
mod espressif;
mod identity;
mod plan;
mod probes;
mod write;

pub use plan::Plan;
/// The version of probe-rs whose types these functions take.
pub use probe_rs;
pub use probes::open_probe;
pub use write::Unlock;
