//! Exports on the chips that users own: self-tests on an AVR and on RISC-V, and the Arduino
//! library on an emulated Uno.

mod arduino;
mod chip;
#[allow(dead_code)]
#[path = "../export/layouts.rs"]
mod layouts;
mod limits;
mod manual;
mod models;
#[allow(dead_code)]
#[path = "../../../model-format/tests/properties/random.rs"]
mod random;
mod self_tests;
#[allow(dead_code)]
#[path = "../device/sketch.rs"]
mod sketch;
#[allow(dead_code)]
#[path = "../export/toolchain.rs"]
mod toolchain;
