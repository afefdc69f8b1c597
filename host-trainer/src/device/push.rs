//! Replaces a device's model over the serial line.

use std::time::Duration;

use arbusto_protocol::message::{CHUNK_BYTES, Refusal, Reply, Request};

use super::connection::{Device, TIMEOUT};
use super::image;
use crate::{Error, ModelFile, Progress, Result};

impl Device {
    /// Writes a model into the idle slot and switches to it. Until then the old one stays.
    pub fn push(&mut self, file: &ModelFile, progress: &dyn Progress) -> Result<()> {
        image::check_slot(self.board(), file, self.limits.slot_bytes)?;
        image::check_ram(self.board(), file, self.limits.work_bytes)?;
        let content = image::content(file, self.limits.slot_bytes)?;
        let writing = TIMEOUT + Duration::from_millis(self.limits.write_milliseconds.into());

        progress.start("Pushing", content.len() as u64);
        self.command(&Request::Begin { length: content.len() as u32 }, writing)?;
        for (offset, bytes) in (0..).step_by(CHUNK_BYTES).zip(content.chunks(CHUNK_BYTES)) {
            self.command(&Request::Write { offset, bytes }, writing)?;
            progress.advance(bytes.len() as u64);
        }
        // If only the reply was lost, the repeated request is out of order. The status tells.
        let is_over = |reply: Reply<'_>| {
            matches!(reply, Reply::Done | Reply::Refused(Refusal::OutOfOrder)).then_some(())
        };
        self.ask(&Request::Commit, writing, is_over)?;
        self.refresh()?;
        if self.holds(file) {
            return Ok(());
        }
        Err(Error::Device(format!(
            "{} did not switch to the model: try again",
            self.transport.name
        )))
    }
}
