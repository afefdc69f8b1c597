//! The real firmware in QEMU: `run`, `push`, `record` and `monitor`. The last two also with
//! boards that print lines.

mod bench;
mod counting;
mod failures;
mod pitfalls;
mod replay;
mod sensor;
mod serial;
mod sketch;
mod text_monitor;
mod text_record;
