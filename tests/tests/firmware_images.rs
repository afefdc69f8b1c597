//! The firmware images that `arbusto` carries.

use std::process::Command;

use arbusto::device::{self, BOARDS};
use arbusto_tests::root;

#[test]
fn the_images_were_built_from_these_sources() {
    let check =
        Command::new(root().join("scripts/build-firmware")).arg("--check").output().unwrap();
    assert!(check.status.success(), "{}", String::from_utf8_lossy(&check.stderr));
}

#[test]
fn the_images_hold_no_path_of_the_machine_that_built_them() {
    for board in BOARDS {
        let image = device::firmware(board).unwrap().bytes;
        let text = String::from_utf8_lossy(&image);
        for part in ["/home/", "/root/", "/Users/", "/tmp/", ".cargo", ".rustup"] {
            assert!(!text.contains(part), "{} has {part}", board.name);
        }
    }
}

#[test]
fn the_sources_of_the_images_are_those_of_the_device_alone() {
    let sources =
        std::fs::read_to_string(root().join("host-trainer/images/sources.sha256")).unwrap();
    for used in ["kernel/walk.rs", "protocol/src/frame.rs", "bin/microbit.rs", "firmware/build.rs"]
    {
        assert!(sources.contains(used), "{used}");
    }
    for host_only in ["/write/", "/about.rs", "/spec.rs", "/tests/", "host-trainer"] {
        assert!(!sources.contains(host_only), "{host_only}");
    }
}
