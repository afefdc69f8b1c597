//! Attaches, checks, writes, verifies and resets.

use probe_rs::architecture::arm::ArmError;
use probe_rs::flashing::{DownloadOptions, FlashProgress, ProgressEvent, ProgressOperation};
use probe_rs::probe::Probe;
use probe_rs::{Permissions, Session};

use super::errors::{causes, no_answer};
use super::identity;
use super::plan::Plan;
use crate::{Error, Progress, Result};

/// What may be done to a chip that is locked against debugging.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unlock {
    /// Nothing: it is an error.
    Never,
    /// Erase all of it, where probe-rs knows how. A chip that is not locked is not erased.
    ByErasingAll,
}

impl Plan {
    /// Checks the chip at `probe`, writes and verifies the segments, and restarts the chip.
    pub fn write(&self, probe: Probe, unlock: Unlock, progress: &dyn Progress) -> Result<()> {
        let chip = self.chip();
        let mut session = self.attach(probe, unlock)?;
        // The memory of a sleeping STM32 reads as zeros. A chip that is refused runs on afterwards.
        session
            .halted_access(|session| Ok(identity::check(self, &mut session.core(0)?, progress)))
            .map_err(|error| no_answer(chip, &error))??;

        let failed = |error| {
            Error::Device(format!(
                "writing the {chip} failed, and its flash may be incomplete: {}. Check its power \
                 and any write protection, and flash it again",
                causes(&error)
            ))
        };
        let mut loader = self.target.flash_loader();
        for segment in &self.segments {
            loader.add_data(segment.address.into(), &segment.bytes).map_err(failed)?;
        }
        let mut options = DownloadOptions::default();
        // Without this, the rest of each sector that is touched would be left erased.
        options.keep_unwritten_bytes = true;
        options.verify = true;
        options.progress = report_to(progress);
        loader.commit(&mut session, options).map_err(failed)?;

        session.core(0).and_then(|mut core| core.reset()).map_err(|error| {
            Error::Device(format!(
                "the {chip} was written and verified, but did not restart: {}. Press its reset \
                 button",
                causes(&error)
            ))
        })
    }

    fn attach(&self, probe: Probe, unlock: Unlock) -> Result<Session> {
        let permissions = match unlock {
            Unlock::Never => Permissions::new(),
            Unlock::ByErasingAll => Permissions::new().allow_erase_all(),
        };
        let session = match self.is_under_reset {
            true => probe.attach_under_reset(self.target.clone(), permissions),
            false => probe.attach(self.target.clone(), permissions),
        };
        session.map_err(|error| match error {
            // probe-rs asks a vendor's own access port, and on another chip hears "locked" too.
            probe_rs::Error::MissingPermissions(_)
            | probe_rs::Error::Arm(ArmError::MissingPermissions(_)) => Error::Device(format!(
                "the chip is locked, or is not the expected {}; nothing was changed. If it is \
                 the right chip, --allow-erase-all unlocks it by erasing all its flash and settings",
                self.chip()
            )),
            error => no_answer(self.chip(), &error),
        })
    }
}

/// probe-rs announces every stage's total first, and starts the stages later.
fn report_to(progress: &dyn Progress) -> FlashProgress<'_> {
    let stage = |operation| match operation {
        ProgressOperation::Fill => (0, "reading neighbours"),
        ProgressOperation::Erase => (1, "erasing"),
        ProgressOperation::Program => (2, "writing"),
        ProgressOperation::Verify => (3, "verifying"),
    };
    let mut totals = [0; 4];
    FlashProgress::new(move |event| match event {
        ProgressEvent::AddProgressBar { operation, total } => {
            totals[stage(operation).0] += total.unwrap_or(0);
        }
        ProgressEvent::Started(operation) => {
            let (index, name) = stage(operation);
            progress.start(name, totals[index]);
        }
        ProgressEvent::Progress { size, .. } => progress.advance(size),
        _ => {}
    })
}
