//! What only an nRF52 needs at its start.

use super::flash::program;
use crate::runtime::{Register, reset};

/// Four letters and digits, such as `AAF0`, of which the third is the build code.
const FICR_VARIANT: Register = Register(0x1000_0104);
const UICR_APPROTECT: Register = Register(0x1000_1208);
const APPROTECT_DISABLE: Register = Register(0x4000_0558);
const NVMC_ICACHECNF: Register = Register(0x4001_e540);

/// Chips from the build code `first_locking` on lock their debug port at each power-up, unless both
/// their UICR and the firmware say otherwise. This fills in an erased UICR, and passes its setting
/// on, so a lock that the owner has set stays. On an earlier chip the same value would set the
/// lock, so nothing is written there.
///
/// # Safety
///
/// The chip is an nRF52, and nothing else is using its flash controller.
pub unsafe fn keep_debug_port_open(first_locking: u8) {
    const ERASED: u32 = u32::MAX;
    const OPEN: u32 = 0x5a;
    let [_, _, build_code, _] = FICR_VARIANT.read().to_be_bytes();
    if !(first_locking..=b'Z').contains(&build_code) {
        return;
    }
    if UICR_APPROTECT.read() == ERASED {
        program(UICR_APPROTECT.0, &OPEN.to_le_bytes());
        // The setting takes effect at a reset. If the write has failed, the resets would not end.
        if UICR_APPROTECT.read() == OPEN {
            reset();
        }
    }
    APPROTECT_DISABLE.write(UICR_APPROTECT.read());
}

/// Turns on the cache that hides the wait states of the flash. Data does not pass through it, so
/// it cannot keep a model that has been replaced.
///
/// # Safety
///
/// The chip is an nRF52832, nRF52833 or nRF52840.
pub unsafe fn enable_instruction_cache() {
    NVMC_ICACHECNF.write(1);
}
