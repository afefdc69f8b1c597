//! What goes wrong gets a clear error, and leaves no QEMU behind.

use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use arbusto::Silent;
use arbusto_tests::{Folder, csv};

use crate::bench::{holding, train};
use crate::counting::script;
use crate::pitfalls::parity_tree;

const RUN: &str = "run m.arb x.csv --board microbit";

fn folder_with(depth: u32) -> Folder {
    let folder = Folder::new();
    parity_tree(depth).save(folder.path("m.arb")).unwrap();
    folder.write("x.csv", "x\n1\n2\n3\n");
    folder
}

/// `run` with a PATH on which QEMU is this shell script.
fn run_with_qemu(folder: &Folder, script: &str) -> Command {
    folder.write("qemu-system-arm", format!("#!/bin/sh\necho $$ >pid\n{script}\n"));
    let executable = std::fs::Permissions::from_mode(0o755);
    std::fs::set_permissions(folder.path("qemu-system-arm"), executable).unwrap();
    let mut command = folder.command(RUN);
    let path = std::env::var("PATH").unwrap();
    command.env("PATH", format!("{}:{path}", folder.path("").display()));
    command
}

/// The real QEMU, with its processor stopped.
const HALTED: &str = r#"PATH=${PATH#*:} exec qemu-system-arm -S "$@""#;

fn error_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    String::from_utf8(output.stderr).unwrap()
}

fn soon(holds: impl Fn() -> bool) -> bool {
    let deadline = Instant::now() + Duration::from_secs(20);
    while !holds() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(20));
    }
    holds()
}

fn qemu_has_ended(folder: &Folder) -> bool {
    let pid = String::from_utf8(folder.read("pid")).unwrap();
    let state = std::fs::read_to_string(format!("/proc/{}/stat", pid.trim()));
    state.ok().is_none_or(|state| state.contains(") Z "))
}

#[test]
fn a_model_too_large_for_flash_names_the_boards_that_take_it() {
    let error = folder_with(16).fails(RUN);
    assert!(error.contains("too large for microbit") && error.contains("mps2-an385"), "{error}");
}

#[test]
fn a_row_too_wide_for_ram_is_refused() {
    let folder = Folder::new();
    let header: String = (0..3500).map(|at| format!("c{at},")).chain(["label".into()]).collect();
    folder.write(
        "x.csv",
        csv(&header, 4, |at| format!("{}k{}", format!("{at},").repeat(3500), at / 2)),
    );
    train(&folder, "m.arb", "x.csv --model tree --prune none");
    assert!(folder.fails(RUN).contains("bytes of RAM"));
    assert_eq!(folder.json("run m.arb x.csv --board netduinoplus2")["accuracy"], 1.0);
}

#[test]
fn a_damaged_model_is_refused() {
    let folder = folder_with(3);
    let mut bytes = folder.read("m.arb");
    bytes[20] ^= 1;
    folder.write("m.arb", bytes);
    assert!(folder.fails(RUN).contains("damaged"));
}

#[test]
fn a_board_that_qemu_lacks_needs_a_port() {
    assert!(folder_with(3).fails("run m.arb x.csv --board microbit-v2").contains("--port"));
}

#[test]
fn a_missing_qemu_says_how_to_install_it() {
    let folder = folder_with(3);
    let error = error_of(folder.command(RUN).env("PATH", folder.path("")));
    assert!(error.contains("apt install qemu-system-arm"), "{error}");
}

#[test]
fn a_qemu_that_fails_is_quoted() {
    let folder = folder_with(3);
    let error = error_of(&mut run_with_qemu(&folder, "echo unsupported machine >&2; exit 1"));
    assert!(error.contains("unsupported machine"), "{error}");
}

#[test]
fn a_qemu_that_crashes_without_a_word_is_reported_with_its_signal() {
    let error = error_of(&mut run_with_qemu(&folder_with(3), "kill -s SEGV $$"));
    assert!(error.contains("SIGSEGV"), "{error}");
}

#[test]
fn a_model_larger_than_a_slot_is_left_to_the_probe() {
    let large = (10..16).map(parity_tree).find(|file| file.device_bytes().len() > 88 << 10);
    let mut device = holding("microbit", &parity_tree(1)).connect().unwrap();
    let error = device.push(&large.unwrap(), &Silent).unwrap_err().to_string();
    assert!(error.contains("`arbusto flash`") && error.contains("board (mps2-an385"), "{error}");
}

#[test]
fn a_silent_firmware_is_given_up_and_qemu_ended() {
    let folder = folder_with(3);
    assert!(error_of(&mut run_with_qemu(&folder, HALTED)).contains("did not answer"));
    assert!(qemu_has_ended(&folder));
}

#[test]
fn qemu_ends_even_if_arbusto_is_killed() {
    let folder = folder_with(3);
    let mut arbusto = run_with_qemu(&folder, HALTED).stderr(Stdio::null()).spawn().unwrap();
    assert!(soon(|| folder.path("pid").metadata().is_ok_and(|file| file.len() > 0)));
    arbusto.kill().unwrap();
    arbusto.wait().unwrap();
    assert!(soon(|| qemu_has_ended(&folder)));
}

#[test]
fn a_device_that_answers_differently_is_caught() {
    let folder = folder_with(3);
    let script = script(&folder, &parity_tree(3), "x.csv");
    // This tree calls everything from 1 upwards odd.
    let mut device = holding("microbit", &parity_tree(1)).connect().unwrap();
    let replay = device.replay(&script, &Silent).unwrap();
    assert_eq!((replay.mismatches, replay.first_mismatch.unwrap().line), (1, 3));
}
