//! A board on a serial port: `push`, `run --port`, power cuts and a bad line.

use std::io::{Read, Write};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use arbusto::device::{self, Device, Qemu, Segment};
use arbusto::{Progress, Silent};
use arbusto_protocol::board::MICROBIT;
use arbusto_tests::{Folder, csv, sample_models};
use serde_json::json;

use crate::bench::{Bench, blank, holding};
use crate::counting::script;
use crate::pitfalls::parity_tree;

fn parities(rows: usize) -> Folder {
    let folder = Folder::new();
    let row = |at: usize| format!("{at},{}", ["even", "odd"][at % 2]);
    folder.write("x.csv", csv("x,label", rows, row));
    folder
}

fn boot(flash: Vec<u8>) -> Qemu {
    Qemu::new(&MICROBIT).unwrap().place(Segment { name: "flash", address: 0, bytes: flash })
}

fn flash_of(bench: &mut Bench) -> Vec<u8> {
    bench.execute("stop", json!({}));
    let flash = bench.memory(0, MICROBIT.slots.start + MICROBIT.slots.bytes);
    bench.execute("cont", json!({}));
    flash
}

#[test]
fn a_blank_board_takes_a_push_and_keeps_it_until_told_otherwise() {
    let (folder, bench) = (parities(16), Bench::start(blank("microbit")));
    parity_tree(4).save(folder.path("a.arb")).unwrap();
    parity_tree(5).save(folder.path("b.arb")).unwrap();
    let on_port = |command: &str| format!("{command} --port {}", bench.port);

    assert!(folder.fails(&on_port("monitor")).contains("no valid model"));
    folder.ok(&on_port("push a.arb"));
    let run = folder.json(&on_port("run a.arb x.csv"));
    assert_eq!((&run["accuracy"], &run["mismatches"]), (&1.0.into(), &0.into()));
    assert!(run["microseconds_mean"].as_f64().unwrap() > 0.0);
    assert!(folder.fails(&on_port("run b.arb x.csv")).contains("--push"));
    assert_eq!(folder.json(&on_port("run b.arb x.csv --push"))["mismatches"], 0);
    assert!(
        folder.fails(&on_port("run b.arb x.csv --board microbit-v2")).contains("is a microbit,")
    );
}

#[test]
fn version_1_files_are_flashed_pushed_and_run_as_they_are() {
    let (folder, bench) = (Folder::new(), Bench::start(blank("microbit")));
    for (model, rows) in sample_models(1) {
        folder.write("m.arb", std::fs::read(&model).unwrap());
        folder.write("rows.csv", std::fs::read(rows).unwrap());
        #[cfg(feature = "probe")]
        folder.ok("flash m.arb --board microbit --dry-run");
        folder.ok(&format!("push m.arb --port {}", bench.port));
        for place in [&format!("--port {}", bench.port), "--board netduinoplus2"] {
            let run = folder.json(&format!("run m.arb rows.csv {place}"));
            assert_eq!(run["mismatches"], 0, "{model:?} with {place}");
        }
    }
}

#[test]
fn a_port_that_does_not_exist_is_named() {
    let folder = Folder::new();
    assert!(folder.fails("monitor --port ./no-such-port").contains("no-such-port"));
}

#[test]
fn flash_that_takes_no_writes_keeps_its_model() {
    // QEMU's STM32 flash is read-only.
    let mut device = holding("netduinoplus2", &parity_tree(2)).connect().unwrap();
    let error = device.push(&parity_tree(3), &Silent).unwrap_err().to_string();
    assert!(error.contains("cannot write its flash"), "{error}");
    let script = script(&parities(4), &parity_tree(2), "x.csv");
    assert_eq!(device.replay(&script, &Silent).unwrap().mismatches, 0);
}

/// Copies the flash after each chunk of a push: what a power cut then would leave.
struct Cuts(Mutex<(Bench, Vec<Vec<u8>>)>);

impl Progress for Cuts {
    fn advance(&self, _: u64) {
        let (bench, cuts) = &mut *self.0.lock().unwrap();
        cuts.push(flash_of(bench));
    }
}

#[test]
fn a_power_cut_during_a_push_leaves_the_old_model_and_a_probe_overrides_the_new() {
    let [old, new, probed] = [3, 8, 4].map(parity_tree);
    let bench = Bench::start(holding("microbit", &old));
    let mut device = Device::open(&bench.port).unwrap();
    let cuts = Cuts(Mutex::new((bench, Vec::new())));
    device.push(&new, &cuts).unwrap();
    let (mut bench, cuts) = cuts.0.into_inner().unwrap();

    assert!(cuts.len() >= 3);
    for flash in cuts {
        let mut restarted = boot(flash).connect().unwrap();
        assert!(restarted.holds(&old));
        restarted.push(&probed, &Silent).unwrap();
    }
    let mut flash = flash_of(&mut bench);
    assert!(boot(flash.clone()).connect().unwrap().holds(&new));

    for Segment { address, bytes, .. } in device::segments(&MICROBIT, &probed).unwrap() {
        flash[address as usize..][..bytes.len()].copy_from_slice(&bytes);
    }
    assert!(boot(flash).connect().unwrap().holds(&probed));
}

/// A port that drops, repeats or changes one byte in so many, by turns.
struct Noisy {
    port: Box<dyn serialport::SerialPort>,
    count: u64,
    period: u64,
}

static FAULTS: AtomicU64 = AtomicU64::new(0);

impl Noisy {
    fn spoil(&mut self, bytes: &[u8]) -> Vec<u8> {
        let spoil = |&byte: &u8| {
            self.count += 1;
            match self.count % self.period {
                0 => [vec![], vec![byte; 2], vec![!byte]]
                    [FAULTS.fetch_add(1, Ordering::Relaxed) as usize % 3]
                    .clone(),
                _ => vec![byte],
            }
        };
        bytes.iter().flat_map(spoil).collect()
    }
}

impl Read for Noisy {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let half = buffer.len() / 2;
        let count = self.port.read(&mut buffer[..half])?;
        let bytes = self.spoil(&buffer[..count]);
        buffer[..bytes.len()].copy_from_slice(&bytes);
        if bytes.is_empty() { Err(std::io::ErrorKind::Interrupted.into()) } else { Ok(bytes.len()) }
    }
}

impl Write for Noisy {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        let spoiled = self.spoil(bytes);
        self.port.write_all(&spoiled).map(|()| bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_push_and_a_replay_get_through_a_noisy_line() {
    let (folder, bench, file) = (parities(400), Bench::start(blank("microbit")), parity_tree(9));
    let port = serialport::new(&bench.port, 115_200).timeout(Duration::from_secs(1));
    let mut port = port.open().unwrap();
    // An oversized frame, and half of another.
    port.write_all(&[[0x55; 1500].as_slice(), &[0, 9, 9]].concat()).unwrap();
    let reader = Noisy { port: port.try_clone().unwrap(), count: 0, period: 7001 };
    let mut device = Device::over("it", reader, Noisy { port, count: 0, period: 1999 }).unwrap();

    device.push(&file, &Silent).unwrap();
    let replay = device.replay(&script(&folder, &file, "x.csv"), &Silent).unwrap();
    assert_eq!((replay.rows, replay.mismatches, replay.tally.accuracy()), (400, 0, Some(1.0)));
    assert!(FAULTS.load(Ordering::Relaxed) >= 4);
}
