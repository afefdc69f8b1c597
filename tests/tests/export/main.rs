//! Exports, built with real compilers and run on the host and in QEMU; and the bounds on their cost.

mod answers;
mod batch;
mod bounds;
mod centres;
mod events;
mod fit;
mod layouts;
mod meter;
mod pitfalls;
mod programs;
#[allow(dead_code)]
#[path = "../../../model-format/tests/properties/random.rs"]
mod random;
mod signals;
mod simplex;
mod toolchain;
mod windows;
