//! The start of an nRF52: its debug port stays open, and its instruction cache is on.

use crate::bench::Bench;

const FICR_VARIANT: u32 = 0x1000_0104;
const UICR_APPROTECT: u32 = 0x1000_1208;
const APPROTECT_DISABLE: u32 = 0x4000_0558;
const NVMC_ICACHECNF: u32 = 0x4001_e540;

const ERASED: u32 = u32::MAX;
const OPEN: u32 = 0x5a;
const LOCKED: u32 = 0;

/// `early` is the last variant of the chip that is open by default, and `late` the first that is not.
fn opens_only_what_it_should(name: &str, early: &[u8; 4], late: &[u8; 4]) {
    let mut bench = Bench::new(name);
    bench.train("m.arb", "data/iris_two_class.csv --model tree");
    for (variant, setting, expected) in [
        (late, ERASED, [OPEN, OPEN]),
        (late, OPEN, [OPEN, OPEN]),
        (late, LOCKED, [LOCKED, LOCKED]),
        (early, ERASED, [ERASED, 0]),
        (&[0xff; 4], ERASED, [ERASED, 0]),
    ] {
        bench.set_word(FICR_VARIANT, u32::from_be_bytes(*variant));
        bench.set_word(UICR_APPROTECT, setting);
        bench.set_word(APPROTECT_DISABLE, 0);
        bench.power_up();
        // A board that answers has finished its start.
        bench.json("push m.arb");
        let found = [UICR_APPROTECT, APPROTECT_DISABLE].map(|address| bench.word(address));
        assert_eq!(found, expected, "{variant:?} with {setting:#x}");
        assert_eq!(bench.word(NVMC_ICACHECNF), 1);
    }
}

#[test]
fn the_microbit_v2_opens_its_debug_port_from_build_code_b_on() {
    opens_only_what_it_should("microbit-v2", b"AAA1", b"AAB0");
}

#[test]
fn the_nrf52840_dk_opens_its_debug_port_from_build_code_f_on() {
    opens_only_what_it_should("nrf52840-dk", b"AAD0", b"AAF0");
}
