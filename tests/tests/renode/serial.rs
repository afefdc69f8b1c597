//! `run --port` and `push` on each board.

use arbusto::device;
use arbusto_tests::{Folder, csv};

use crate::bench::Bench;

const KIB: u32 = 1024;

/// Checks that the board holds `model`, and gives the host's answers for all `rows` of `data`.
#[track_caller]
fn assert_answers(bench: &Bench, model: &str, data: &str, rows: u64) {
    let run = bench.json(&format!("run {model} {data}"));
    assert_eq!(run["board"], bench.board.name);
    assert_eq!((&run["rows"], &run["mismatches"]), (&rows.into(), &0.into()), "{run}");
    assert!(run["microseconds_mean"].as_f64().unwrap() > 0.0, "{run}");
}

/// `erase_bytes` is the size of a page or sector under the slots, by the chip's manual.
fn runs_and_keeps_pushed_models(name: &str, erase_bytes: u32) {
    let mut bench = Bench::new(name);
    let row = |at: usize| format!("{}.5,{},{},k{}", at * 37 % 101, at * at % 89, at % 7, at % 3);
    bench.folder.write("many.csv", csv("x,y,z,label", 600, row));
    bench.folder.write("few.csv", csv("x,y,z,label", 40, row));
    let flashed = bench.train("flashed", "many.csv --model logistic");
    bench
        .folder
        .write("log.csv", csv("x,y,label", 64, |at| format!("{at},{},k{}", at % 5, at / 32)));
    bench.train("windowed", "log.csv --window 8 --model logistic");
    let large = bench.train("large", "many.csv --model forest --trees 12");
    assert!(large.device_bytes().len() > 8 * KIB as usize, "it must span pages");

    for segment in device::segments(bench.board, &flashed).unwrap() {
        bench.place(&segment);
    }
    bench.power_up();
    assert_answers(&bench, "flashed", "few.csv", 40);
    assert!(bench.shows_a_model());

    bench.json("push windowed");
    assert_answers(&bench, "windowed", "log.csv", 14);
    let second_slot = bench.board.slots.start + bench.board.slots.bytes / 2;
    let end = second_slot + erase_bytes;
    let words = [second_slot - 4, end - 4, end].map(|address| bench.word(address));
    assert_eq!(words, [0, u32::MAX, 0], "exactly the first unit of the second slot is erased");
    bench.power_up();
    assert_answers(&bench, "windowed", "log.csv", 14);

    // This one goes into the first slot, which lies next to the firmware.
    bench.json("push large");
    bench.power_up();
    assert_answers(&bench, "large", "few.csv", 40);
    assert!(bench.fails("run flashed few.csv").contains("--push"));
}

#[test]
fn the_microbit_v2_runs_and_keeps_pushed_models() {
    runs_and_keeps_pushed_models("microbit-v2", 4 * KIB);
}

#[test]
fn the_nrf52840_dk_runs_and_keeps_pushed_models() {
    runs_and_keeps_pushed_models("nrf52840-dk", 4 * KIB);
}

#[test]
fn the_netduino_runs_and_keeps_pushed_models() {
    runs_and_keeps_pushed_models("netduinoplus2", 128 * KIB);
}

#[test]
fn the_nucleo_runs_and_keeps_pushed_models() {
    runs_and_keeps_pushed_models("nucleo-f411re", 128 * KIB);
}

#[test]
fn boards_claims_renode_for_just_these() {
    let list = Folder::new().json("boards");
    let claimed = list["boards"].as_array().unwrap().iter().filter(|board| board["renode"] == true);
    let names: Vec<_> = claimed.map(|board| &board["name"]).collect();
    assert_eq!(names, ["netduinoplus2", "microbit-v2", "nucleo-f411re", "nrf52840-dk"]);
}
