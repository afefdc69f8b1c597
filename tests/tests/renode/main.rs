//! The shipped images in Renode, which has the chips that QEMU lacks and can erase their flash.
//!
//! `scripts/test-renode` installs Renode and runs these; `cargo test` alone leaves them out.

mod accelerometer;
mod bench;
mod debug_lock;
mod serial;
