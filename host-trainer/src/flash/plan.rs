//! What is to be written where, checked as far as that needs no probe.

use std::ops::Range;

use probe_rs::Target;
use probe_rs::config::{MemoryRange, MemoryRegion, NvmRegion, Registry, RegistryError};

use super::espressif;
use crate::device::{self, Board, Segment};
use crate::text::did_you_mean;
use crate::{Error, ModelFile, Result};

/// A region that the chip does not boot from and that is smaller than this holds settings.
const LEAST_PROGRAM_FLASH: u64 = 16 * 1024;

/// The vector table of a Cortex-M4 with all its 240 interrupts. A smaller one has the start of the
/// program behind it or, on the RP2040, a boot loader in front.
const VECTOR_BYTES: u64 = 256 * 4;

/// Bytes for a chip, all of which lie in its program flash.
#[derive(Clone, Debug)]
pub struct Plan {
    pub(super) target: Target,
    pub(super) segments: Vec<Segment>,
    pub(super) is_under_reset: bool,
}

impl Plan {
    /// Arbusto's firmware and the model, which then wins over any that was pushed before.
    pub fn for_board(board: &Board, file: &ModelFile) -> Result<Self> {
        let Some(chip) = board.chip else {
            return Err(Error::Device(format!(
                "{0} has no flash that a probe can write; try the model with `arbusto run \
                 --board {0}`",
                board.name
            )));
        };
        Self::new(target(chip)?, device::segments(board, file)?)
    }

    /// The model's device section alone, for the user's own firmware to load from `address`.
    pub fn for_chip(chip: &str, address: u32, file: &ModelFile) -> Result<Self> {
        let model = Segment { name: "model", address, bytes: file.device_bytes().to_vec() };
        let plan = Self::new(target(chip)?, vec![model])?;
        let boot = program_flash(&plan.target).find(|region| region.is_boot_memory());
        let loader = if espressif::is_chip(plan.chip()) { espressif::PROGRAM_START } else { 0 };
        let vectors = boot.map(|it| it.range.start..it.range.start + loader + VECTOR_BYTES);
        if vectors.is_some_and(|vectors| vectors.contains(&address.into())) {
            return Err(Error::Device(format!(
                "{address:#010x} is where the {} starts its firmware, which a model there would \
                 destroy; give the address that your linker script reserves for the model",
                plan.chip()
            )));
        }
        Ok(plan)
    }

    fn new(target: Target, segments: Vec<Segment>) -> Result<Self> {
        let flash = joined(program_flash(&target).map(|region| region.range.clone()).collect());
        for segment in &segments {
            let (chip, name, Range { start, end }) = (&target.name, segment.name, span(segment));
            let message = match flash.iter().find(|range| range.contains(&start)) {
                Some(range) if end <= range.end => continue,
                Some(range) => format!(
                    "the {name} does not fit: it has {} bytes, and the flash of {chip} ends {} \
                     bytes after {start:#010x}; choose a lower address, or train with --flash",
                    end - start,
                    range.end - start
                ),
                None if flash.is_empty() => format!("probe-rs cannot write the flash of {chip}"),
                None => {
                    let text =
                        |it: &Range<u64>| format!("{:#010x} to {:#010x}", it.start, it.end - 1);
                    let ranges = flash.iter().map(text).collect::<Vec<_>>().join(" or ");
                    format!(
                        "{start:#010x} is outside the program flash of {chip}; choose an address \
                         from {ranges}"
                    )
                }
            };
            return Err(Error::Device(message));
        }
        Ok(Self { target, segments, is_under_reset: false })
    }

    /// Has the probe hold the chip in reset while it connects. That reaches a chip whose firmware
    /// sleeps deeply or has another use for the debug pins, and needs the reset line to be wired.
    pub fn under_reset(self) -> Self {
        Self { is_under_reset: true, ..self }
    }

    /// The chip's name in probe-rs.
    pub fn chip(&self) -> &str {
        &self.target.name
    }

    /// What will be written. Every other byte of the flash keeps its value.
    pub fn segments(&self) -> &[Segment] {
        &self.segments
    }

    /// The address after the last byte.
    pub(super) fn end(&self) -> u64 {
        self.segments.iter().map(|segment| span(segment).end).max().unwrap_or(0)
    }
}

fn span(segment: &Segment) -> Range<u64> {
    segment.address.into()..u64::from(segment.address) + segment.bytes.len() as u64
}

fn target(chip: &str) -> Result<Target> {
    espressif::register();
    let registry = Registry::from_builtin_families();
    registry.get_target_by_name(chip).map_err(|error| {
        Error::Device(match error {
            RegistryError::ChipNotUnique(_, names) => {
                format!("several chips match {chip:?}; choose one of {names}")
            }
            _ => {
                let chips = registry.families().iter().flat_map(|family| &family.variants);
                let hint = did_you_mean(chip, chips.map(|chip| chip.name.as_str()));
                format!(
                    "probe-rs knows no chip {chip:?}{hint} (the start of a name, such as --chip \
                     STM32F4, lists those that match)"
                )
            }
        })
    })
}

/// The regions that probe-rs has an algorithm for, without one-time memory and option bytes: a
/// model written to those could lock the chip for good.
fn program_flash(target: &Target) -> impl Iterator<Item = &NvmRegion> {
    target.memory_map.iter().filter_map(MemoryRegion::as_nvm_region).filter(|region| {
        let large = region.range.end - region.range.start >= LEAST_PROGRAM_FLASH;
        let mut ranges =
            target.flash_algorithms.iter().map(|it| &it.flash_properties.address_range);
        (region.is_boot_memory() || large && region.is_executable())
            && ranges.any(|range| range.contains_range(&region.range))
    })
}

/// Joins ranges that touch, such as two banks.
fn joined(mut ranges: Vec<Range<u64>>) -> Vec<Range<u64>> {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, range| {
        let touches = next.start <= range.end;
        if touches {
            range.end = range.end.max(next.end);
        }
        touches
    });
    ranges
}
