//! The real firmware in QEMU: `run`, `push`, `record` and `monitor`.

mod bench;
mod counting;
mod failures;
mod pitfalls;
mod replay;
mod sensor;
mod serial;
