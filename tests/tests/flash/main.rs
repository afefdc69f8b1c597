//! The product's flashing code, through probe-rs and its real flash algorithm, on an emulated
//! micro:bit.
#![cfg(feature = "probe")]

mod chip;
mod choice;
mod gdb;
mod probe;

use std::os::unix::net::UnixListener;
use std::sync::Mutex;

use arbusto::device::{self, Emulator, Qemu};
use arbusto::flash::{Plan, Unlock};
use arbusto::{ModelFile, Progress, Silent};
use arbusto_tests::Folder;
use probe_rs::probe::Probe;

use chip::{CPUID, Chip};
use gdb::Gdb;
use probe::QemuProbe;

const NRF51: &str = "nRF51822_xxAA";
const FLASH_BYTES: usize = 256 * 1024;

/// A folder with two models of the ring data, `tree.arb` and the larger `forest.arb`.
fn models() -> Folder {
    let folder = Folder::new();
    folder.ok("train data/ring_train.csv --model tree -o tree.arb");
    folder.ok("train data/ring_train.csv --model forest --trees 15 -o forest.arb");
    folder
}

/// A blank micro:bit with a probe and a serial line.
struct Bench {
    probe: QemuProbe,
    port: String,
    folder: Folder,
    _emulator: Emulator,
}

impl Bench {
    fn new() -> Self {
        let folder = models();
        let listener = UnixListener::bind(folder.path("gdb")).unwrap();
        let stub = format!("unix:{}", folder.path("gdb").display());
        let qemu = Qemu::new(device::board("microbit").unwrap()).unwrap();
        let (_emulator, port) = qemu.arguments(["-S", "-gdb", &stub]).start_on_pty().unwrap();
        let probe = QemuProbe::new(Chip::new(Gdb::new(listener.accept().unwrap().0)));
        Self { probe, port, folder, _emulator }
    }

    fn model(&self, name: &str) -> ModelFile {
        ModelFile::open(self.folder.path(name)).unwrap()
    }

    fn for_board(&self, board: &str, model: &str) -> Plan {
        Plan::for_board(device::board(board).unwrap(), &self.model(model)).unwrap()
    }

    fn for_chip(&self, chip: &str, address: u32, model: &str) -> Plan {
        Plan::for_chip(chip, address, &self.model(model)).unwrap()
    }

    fn write(&self, plan: &Plan, unlock: Unlock, progress: &dyn Progress) -> arbusto::Result<()> {
        plan.write(Probe::new(self.probe.clone()), unlock, progress)
    }

    fn flash(&self, plan: &Plan) {
        self.write(plan, Unlock::Never, &Silent).unwrap();
    }

    fn contents(&self) -> Vec<u8> {
        self.probe.chip().read(0, FLASH_BYTES).unwrap()
    }

    /// Without `--push`, `run` fails if the board has another model, and says so if it has none.
    #[track_caller]
    fn assert_runs(&self, model: &str) {
        let run = format!("run {model} data/ring_test.csv --board microbit --json --port");
        let (printed, notes) = self.folder.expect(0, &format!("{run} {}", self.port));
        let printed: serde_json::Value = serde_json::from_str(&printed).unwrap();
        assert_eq!((&printed["rows"], &printed["mismatches"]), (&200.into(), &0.into()));
        assert!(!notes.contains("now has"), "{notes}");
    }

    #[track_caller]
    fn assert_refused(&self, plan: &Plan, expected: &str) {
        let before = self.contents();
        let error = self.write(plan, Unlock::Never, &Silent).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
        assert!(self.contents() == before && self.probe.chip().port_writes.is_empty());
    }
}

#[derive(Default)]
struct Stages(Mutex<Vec<String>>);

impl Progress for Stages {
    fn start(&self, stage: &str, steps: u64) {
        assert!(steps > 0, "{stage}");
        self.0.lock().unwrap().push(stage.to_owned());
    }
}

#[test]
fn a_blank_microbit_is_flashed_and_then_gives_the_hosts_answers() {
    let (bench, stages) = (Bench::new(), Stages::default());
    assert!(bench.contents().iter().all(|&byte| byte == 0));
    bench.write(&bench.for_board("microbit", "forest.arb"), Unlock::Never, &stages).unwrap();
    assert_eq!(stages.0.into_inner().unwrap()[1..], ["erasing", "writing", "verifying"]);
    bench.assert_runs("forest.arb");
}

#[test]
fn a_flashed_model_wins_over_one_that_was_pushed_before() {
    let bench = Bench::new();
    let plan = bench.for_board("microbit", "forest.arb");
    bench.flash(&plan);
    bench.folder.ok(&format!("push tree.arb --port {}", bench.port));
    bench.assert_runs("tree.arb");
    bench.flash(&plan);
    bench.assert_runs("forest.arb");
}

#[test]
fn a_sleeping_chip_is_flashed_again_and_one_that_does_not_answer_is_under_reset() {
    let bench = Bench::new();
    bench.flash(&bench.for_board("microbit", "forest.arb"));
    bench.probe.chip().sleeps = true;
    bench.flash(&bench.for_board("microbit", "tree.arb"));
    bench.assert_runs("tree.arb");

    bench.probe.chip().is_deaf = true;
    let plan = bench.for_board("microbit", "forest.arb");
    let error = bench.write(&plan, Unlock::Never, &Silent).unwrap_err().to_string();
    assert!(error.contains("--connect-under-reset"), "{error}");
    bench.flash(&plan.under_reset());
    bench.assert_runs("forest.arb");
}

#[test]
fn a_model_alone_changes_no_neighbouring_byte() {
    let bench = Bench::new();
    bench.flash(&bench.for_board("microbit", "forest.arb"));
    bench.flash(&bench.for_chip(NRF51, 0x3_0000, "forest.arb"));
    // Unaligned, across a page boundary, and in the middle of other data.
    let (address, model) = (0x3_03f1, bench.model("tree.arb"));
    let end = address + model.device_bytes().len();
    assert!(0x3_0000 + bench.model("forest.arb").device_bytes().len() > end);
    let mut expected = bench.contents();
    expected[address..end].copy_from_slice(model.device_bytes());
    let plan = bench.for_chip(NRF51, address as u32, "tree.arb");
    bench.write(&plan, Unlock::ByErasingAll, &Silent).unwrap();
    assert!(bench.contents() == expected);
}

#[test]
fn the_wrong_chip_is_refused_and_keeps_running_its_model() {
    let bench = Bench::new();
    bench.flash(&bench.for_board("microbit", "forest.arb"));
    bench.assert_refused(&bench.for_board("netduinoplus2", "tree.arb"), "--board microbit");
    bench.assert_refused(&bench.for_board("microbit-v2", "tree.arb"), "not the expected nRF52833");
    bench.assert_refused(
        &bench.for_chip("STM32F411RE", 0x0804_0000, "tree.arb"),
        "not the expected STM32F411",
    );
    bench.assert_runs("forest.arb");
}

#[test]
fn a_locked_or_smaller_chip_is_refused_untouched() {
    let bench = Bench::new();
    let (f405, f411) = ((0xe004_2000, 0x1007_6413), (0xe004_2000, 0x1000_6431));
    let (f2, no_nrf) = ((0xe004_2000, 0x2000_6411), (0x1000_0010, 0));
    for (board, words, expected) in [
        ("microbit", &[(0x1000_1004, 0xffff_00ff)][..], "locked"),
        ("microbit", &[(0x1000_0014, 128)], "smaller variant"),
        ("microbit", &[(0x1000_0010, 4096), (0x1000_0100, 0x52833)], "--board microbit-v2"),
        ("netduinoplus2", &[f405, (0x4002_3c14, 0x0fff_bbed)], "RDP"),
        ("netduinoplus2", &[f405, (0x4002_3c14, 0x0fff_aaed), (0x1fff_7a20, 512 << 16)], "smaller"),
        // Revision A of the STM32F405 is known by its core from the STM32F2 whose number it has.
        ("netduinoplus2", &[f2, (CPUID, 0x410f_c241), (0x4002_3c14, 0x0fff_bbed)], "RDP"),
        ("netduinoplus2", &[f2, (CPUID, 0x412f_c230)], "not the expected"),
        ("nucleo-f411re", &[f405, no_nrf], "--board netduinoplus2"),
        ("nucleo-f411re", &[f411, (0x4002_3c14, 0x0fff_bbed)], "RDP"),
        ("netduinoplus2", &[f411, no_nrf], "--board nucleo-f411re"),
        ("microbit", &[(0x1000_0010, 4096), (0x1000_0100, 0x52840)], "--board nrf52840-dk"),
    ] {
        let before = bench.probe.chip().words.clone();
        bench.probe.chip().words.extend(words.iter().copied());
        bench.assert_refused(&bench.for_board(board, "tree.arb"), expected);
        bench.probe.chip().words = before;
    }
}

#[test]
fn a_locked_nrf52_is_erased_only_when_that_is_asked_for() {
    const ERASE_ALL: (u64, u32) = (0x04, 1);
    let bench = Bench::new();
    let plan = bench.for_board("microbit-v2", "tree.arb");
    bench.assert_refused(&plan, "--allow-erase-all");
    // The emulated chip stays locked.
    bench.write(&plan, Unlock::ByErasingAll, &Silent).unwrap_err();
    assert!(bench.probe.chip().port_writes.contains(&ERASE_ALL));
}

#[test]
fn a_dry_run_lists_the_bytes_without_a_probe() {
    let folder = models();
    for board in ["microbit", "microbit-v2", "netduinoplus2", "nucleo-f411re", "nrf52840-dk"] {
        let printed = folder.ok(&format!("flash tree.arb --board {board} --dry-run"));
        assert!(printed.contains("firmware") && printed.contains("model"), "{printed}");
    }
    let printed = folder.json("flash tree.arb --chip stm32f405rg --address 0x080e_0000 --dry-run");
    let bytes = ModelFile::open(folder.path("tree.arb")).unwrap().device_bytes().len();
    let model = serde_json::json!([{ "name": "model", "address": 0x080e_0000, "bytes": bytes }]);
    assert_eq!((&printed["segments"], &printed["written"]), (&model, &false.into()));
}

#[test]
fn what_cannot_be_written_is_refused_before_a_probe_is_needed() {
    let folder = models();
    folder.ok(
        "train data/digits_train.csv --model extra-trees --trees 200 --validate none -o huge.arb",
    );
    for (arguments, expected) in [
        ("huge.arb --board microbit", "--flash"),
        ("tree.arb --board mps2-an385", "arbusto run"),
        ("tree.arb --chip nRF51822_xxAA --address 0x3fff0", "does not fit"),
        ("tree.arb --chip nRF51822_xxAA --address 0x20000000", "0x00000000 to 0x0003ffff"),
        ("tree.arb --chip nRF51822_xxAA --address 0xffffffff", "outside"),
        ("tree.arb --chip nRF51822_xxAA --address 0", "starts its firmware"),
        ("tree.arb --chip nRF52833_xxAA --address 0x10001000", "outside"),
        ("tree.arb --chip STM32F405RG --address 0x1fff7800", "outside"),
        ("tree.arb --chip STM32F405 --address 0x08080000", "STM32F405RG"),
        ("tree.arb --chip nRF52883_xxAA --address 0x30000", "did you mean"),
        ("tree.arb --chip esp32c3 --address 0x8000", "the esp32c3"),
    ] {
        let message = folder.fails(&format!("flash {arguments} --dry-run"));
        assert!(message.contains(expected), "{arguments}: {message}");
    }
    assert!(
        folder.ok("flash tree.arb --chip esp32c3 --address 0x290000 --dry-run").contains("290000")
    );
    for arguments in ["", "--chip nRF51822_xxAA", "--board microbit --address 0x30000"] {
        folder.expect(2, &format!("flash tree.arb --dry-run {arguments}"));
    }
}
