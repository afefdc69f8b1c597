//! Whether the chip at the probe is the one that was named, and open to it.
//!
//! probe-rs takes the name on trust, and would run one chip's flash algorithm on another.

use probe_rs::{Core, CoreType, MemoryInterface};

use super::errors::no_answer;
use super::plan::Plan;
use crate::device::BOARDS;
use crate::{Error, Progress, Result};

/// Arm's `CPUID`, with the part number in bits 4 to 15.
const CPUID: u64 = 0xe000_ed00;
const CORTEX_M4: u32 = 0xc24;
/// Nordic's `FICR.CODEPAGESIZE`, `FICR.CODESIZE` in pages, and on the nRF52 `FICR.INFO.PART`.
const NRF_PAGE_BYTES: u64 = 0x1000_0010;
const NRF_PAGES: u64 = 0x1000_0014;
const NRF52_PART: u64 = 0x1000_0100;
/// `UICR.RBPCONF`, whose second byte is 0xff unless all code is protected.
const NRF51_PROTECTION: u64 = 0x1000_1004;
/// `DBGMCU_IDCODE`, with the device in its low 12 bits.
const STM32_DEVICE: u64 = 0xe004_2000;
/// `FLASH_OPTCR`, whose second byte is 0xaa unless readout is protected.
const STM32F4_PROTECTION: u64 = 0x4002_3c14;
/// The word whose upper half is the flash's size in KiB.
const STM32F4_FLASH_KIB: u64 = 0x1fff_7a20;
const STM32F4_FLASH_START: u64 = 0x0800_0000;

/// The chips whose identification registers are known.
#[derive(Clone, Copy)]
enum Family {
    Nrf51,
    Nrf52 {
        part: u32,
    },
    /// The STM32F405, F407, F415 and F417 share one device number.
    Stm32f4 {
        device: u32,
    },
}

impl Family {
    fn of(chip: &str) -> Option<Self> {
        match chip.get(..8)? {
            "STM32F40" | "STM32F41" if chip[8..].starts_with(['5', '7']) => {
                Some(Self::Stm32f4 { device: 0x413 })
            }
            "STM32F41" if chip[8..].starts_with('1') => Some(Self::Stm32f4 { device: 0x431 }),
            name if name.starts_with("nRF51") => Some(Self::Nrf51),
            // The part number reads as the name does: 0x52833.
            name if name.starts_with("nRF52") => {
                u32::from_str_radix(&name[3..], 16).ok().map(|part| Self::Nrf52 { part })
            }
            _ => None,
        }
    }

    /// Another chip may have nothing at these addresses, so a failed read means that it is not this
    /// one.
    fn is_at(self, core: &mut Core<'_>) -> bool {
        let mut read = |address| core.read_word_32(address).ok();
        match self {
            // The nRF51 has no part number that every revision fills in.
            Self::Nrf51 => {
                read(NRF_PAGE_BYTES) == Some(1024) && matches!(read(NRF_PAGES), Some(128 | 256))
            }
            Self::Nrf52 { part } => {
                read(NRF_PAGE_BYTES) == Some(4096) && read(NRF52_PART) == Some(part)
            }
            Self::Stm32f4 { device } => match read(STM32_DEVICE).map(|code| code & 0xfff) {
                // Revision A of the STM32F405 gives the number of the STM32F2, which is a Cortex-M3.
                Some(0x411) => device == 0x413 && read(CPUID).map(core_part) == Some(CORTEX_M4),
                found => found == Some(device),
            },
        }
    }

    /// A locked nRF52 does not get this far: probe-rs cannot attach to it.
    fn is_locked(self, core: &mut Core<'_>) -> Result<bool, probe_rs::Error> {
        Ok(match self {
            Self::Nrf51 => core.read_word_32(NRF51_PROTECTION)?.to_le_bytes()[1] != 0xff,
            Self::Nrf52 { .. } => false,
            Self::Stm32f4 { .. } => core.read_word_32(STM32F4_PROTECTION)?.to_le_bytes()[1] != 0xaa,
        })
    }

    /// The address after the flash that this very chip has.
    fn flash_end(self, core: &mut Core<'_>) -> Result<u64, probe_rs::Error> {
        let mut read = |address| core.read_word_32(address).map(u64::from);
        Ok(match self {
            Self::Nrf51 | Self::Nrf52 { .. } => read(NRF_PAGE_BYTES)? * read(NRF_PAGES)?,
            Self::Stm32f4 { .. } => STM32F4_FLASH_START + (read(STM32F4_FLASH_KIB)? >> 16) * 1024,
        })
    }
}

/// Checks the chip by reading alone.
pub fn check(plan: &Plan, core: &mut Core<'_>, progress: &dyn Progress) -> Result<()> {
    let chip = plan.chip();
    let lost = |error| no_answer(chip, &error);
    let Some(family) = Family::of(chip) else {
        if core.core_type().is_cortex_m() {
            let part = core_part(core.read_word_32(CPUID).map_err(lost)?);
            if is_another_core(core.core_type(), part) {
                return Err(wrong_chip(chip, core));
            }
        }
        progress.note(&format!(
            "Arbusto cannot confirm that the chip is the {chip}, and trusts --chip."
        ));
        return Ok(());
    };
    if !family.is_at(core) {
        return Err(wrong_chip(chip, core));
    }
    if family.is_locked(core).map_err(lost)? {
        let remedy = match family {
            Family::Stm32f4 { .. } => "set its RDP option byte to 0xAA with STM32CubeProgrammer",
            _ => "run `nrfjprog --recover` or `pyocd erase --mass`",
        };
        return Err(Error::Device(format!(
            "the {chip} is locked by its readout protection; nothing was changed. To unlock it, \
             which erases all its flash, {remedy}"
        )));
    }
    let end = family.flash_end(core).map_err(lost)?;
    if end < plan.end() {
        return Err(Error::Device(format!(
            "the chip is a smaller variant than {chip}, with flash only below {end:#010x}; \
             nothing was changed. Name its own variant with --chip, and an --address below that"
        )));
    }
    Ok(())
}

fn core_part(cpuid: u32) -> u32 {
    cpuid >> 4 & 0xfff
}

/// Whether a Cortex-M0 or M0+ stands where an M3, M4 or M7 should, or the other way round.
fn is_another_core(expected: CoreType, part: u32) -> bool {
    match expected {
        CoreType::Armv6m => matches!(part, 0xc23 | CORTEX_M4 | 0xc27),
        CoreType::Armv7m | CoreType::Armv7em => matches!(part, 0xc20 | 0xc60),
        _ => false,
    }
}

fn wrong_chip(chip: &str, core: &mut Core<'_>) -> Error {
    let found =
        BOARDS.iter().find(|it| it.chip.and_then(Family::of).is_some_and(|it| it.is_at(core)));
    let advice = match found {
        Some(board) => format!(
            "It looks like the {} of --board {}",
            board.chip.unwrap_or_default(),
            board.name
        ),
        None => "Check --board or --chip against the chip's marking, and --probe".to_owned(),
    };
    Error::Device(format!(
        "the chip at the probe is not the expected {chip}; nothing was changed. {advice}"
    ))
}
