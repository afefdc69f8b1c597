//! Instruction counts are exact.

use std::process::Command;

use arbusto::device::{self, Qemu, Replay, Script};
use arbusto::table::{Labels, Rows};
use arbusto::{ModelFile, Silent};
use arbusto_tests::{Folder, csv};

use crate::bench::{EMULATED, holding, train};

/// The firmware's calibration loop: `movs`, `lsls`, `subs`, `bne`, `bx lr`.
const KNOWN_LOOP: [u8; 10] = [0x01, 0x20, 0x80, 0x03, 0x01, 0x38, 0xfd, 0xd1, 0x70, 0x47];

pub fn script(folder: &Folder, file: &ModelFile, data: &str) -> Script {
    let (paths, (reading, labels)) = ([folder.path(data)], Default::default());
    let mut rows = Rows::open(&paths, file, &reading, &labels, Labels::Optional, &Silent).unwrap();
    Script::read(file, &mut rows).unwrap()
}

fn replay(qemu: Qemu, script: &Script) -> Replay {
    qemu.connect().unwrap().replay(script, &Silent).unwrap()
}

/// The address of each instruction in a log with lines like `Trace 0: 0x7f.. [00800400/000004a2/..`.
fn addresses(log: &str) -> Vec<u32> {
    let lines = log.lines().filter(|line| line.starts_with("Trace"));
    let address = |line: &str| u32::from_str_radix(line.split('/').nth(1).unwrap(), 16).unwrap();
    let mut addresses: Vec<_> = lines.map(address).collect();
    // QEMU logs an instruction again if it had to put it off.
    addresses.dedup();
    addresses
}

#[test]
fn counts_equal_those_of_a_trace_of_every_instruction() {
    let folder = Folder::new();
    let file =
        train(&folder, "m.arb", "data/ring_train.csv --model forest --trees 5 --max-depth 3");
    let text = String::from_utf8(folder.read("data/ring_test.csv")).unwrap();
    folder.write("some.csv", text.lines().take(9).collect::<Vec<_>>().join("\n"));
    let help = Command::new("qemu-system-arm").arg("-help").output().unwrap().stdout;
    let stepping = match String::from_utf8_lossy(&help).contains("one-insn-per-tb") {
        true => "-accel tcg,one-insn-per-tb=on",
        false => "-singlestep",
    };

    for name in EMULATED {
        let firmware = device::firmware(device::board(name).unwrap()).unwrap();
        let offset = firmware.bytes.windows(10).position(|code| code == KNOWN_LOOP).unwrap();
        let range = format!("{:#x}+{:#x}", firmware.address, firmware.bytes.len());
        let qemu = holding(name, &file).arguments(stepping.split(' '));
        let qemu = qemu.arguments(["-d", "exec,nochain", "-dfilter", &range, "-D"]);
        let found =
            replay(qemu.arguments([folder.path("log")]), &script(&folder, &file, "some.csv"));

        // Every timed call is made by the two-byte instruction that calls the loop.
        let trace = addresses(&String::from_utf8(folder.read("log")).unwrap());
        let entry = trace.iter().position(|&at| at == firmware.address + offset as u32).unwrap();
        let call = trace[entry - 1];
        let calls = trace[entry..].split(|&at| at == call).skip(1);
        let counts = calls.map(|after| after.iter().position(|&at| at == call + 2).unwrap() as u64);
        assert_eq!(found.instructions, counts.collect::<Vec<_>>(), "{name}");
    }
}

#[test]
fn a_call_of_millions_of_instructions_has_the_same_count_each_time() {
    let folder = Folder::new();
    let header: String = (0..250).map(|at| format!("c{at},")).chain(["label".into()]).collect();
    let row = |class: usize| {
        let cells = (0..250).map(|at| format!("{},", (class * 31 + at * at * class + at) % 97));
        cells.collect::<String>() + &format!("k{class}")
    };
    folder.write("learn.csv", csv(&header, 400, |at| row(at / 2)));
    folder.write("ask.csv", csv(&header, 4, |_| row(7)));
    let file = train(&folder, "m.arb", "learn.csv --model logistic --solver gd --steps 2");
    let counts =
        replay(holding("mps2-an385", &file), &script(&folder, &file, "ask.csv")).instructions;
    // A 24-bit timer would have wrapped at 2,621,440.
    assert!(counts[0] > 2_700_000 && counts == [counts[0]; 4], "{counts:?}");
}

#[test]
fn rows_shared_among_emulators_give_what_one_uart_gives() {
    let folder = Folder::new();
    // One recording is longer than a portion, and gaps forbid a restart at some of its windows.
    let line = |at: usize| {
        let x = if at.is_multiple_of(7) { String::new() } else { (at * at % 101).to_string() };
        format!("{x},{},{},{}", at % 13, at % 5, u8::from(at >= 12_000))
    };
    folder.write("log.csv", csv("x,y,z,label", 13_000, line));
    // A restart turns the rings, and the count depends on where a pass begins: a little for the standard
    // features, and more for a shape, whose pass stops wherever one of its taps wraps around.
    let standard = ["--window 50 --hop 20 --bands 4", "--window 10 --hop 300 --bands 2"];
    for (window, percent) in [(standard[0], 2), (standard[1], 2), ("--window 50 --hop 90", 20)] {
        let file = train(&folder, "m.arb", &format!("log.csv {window} --model logistic"));
        let (board, script) =
            (device::board("microbit").unwrap(), script(&folder, &file, "log.csv"));
        let shared = device::emulate(board, &file, &script, &Silent).unwrap();
        assert_eq!((shared.rows as usize, shared.mismatches), (script.rows(), 0));
        let alone = replay(holding(board.name, &file), &script);
        assert_eq!(shared.tally, alone.tally);
        let mut counts = shared.instructions.iter().zip(&alone.instructions);
        assert!(
            counts.all(|(&own, &other)| 100 * own.abs_diff(other) < percent * other),
            "{window}"
        );
    }
}

#[test]
fn rows_that_find_no_room_behind_the_model_go_through_the_uart() {
    let folder = Folder::new();
    let options = "--model forest --input u8 --trees";
    let size = |trees: usize| {
        let file = train(&folder, "m.arb", &format!("data/digits_train.csv {options} {trees}"));
        file.device_bytes().len()
    };
    let (room, each) = (device::board("microbit").unwrap().model_bytes() as usize, size(50) / 50);
    let left = room - size((room - 8000) / each);
    assert!((1..16 * 1024).contains(&left), "{left}");
    let run = folder.json("run m.arb data/digits_test.csv --board microbit");
    assert_eq!((&run["rows"], &run["mismatches"]), (&540.into(), &0.into()));
}
