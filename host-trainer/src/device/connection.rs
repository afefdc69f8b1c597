//! Requests to a device, repeated until they are answered.

use std::io::{Read, Write};
use std::time::{Duration, Instant};

use arbusto_protocol::frame::UNASKED;
use arbusto_protocol::message::{Fingerprint, Limits, Reply, Request, VERSION};

use super::link::Link;
use super::refusal;
use crate::{Error, ModelFile, Result};

/// How often a request is sent before the device is given up.
pub(super) const ATTEMPTS: u32 = 6;

/// How long a reply may take, beyond the work that was asked for.
pub(super) const PATIENCE: Duration = Duration::from_secs(1);

/// A board that is starting, or busy with its sensor, can miss a greeting. So they come quickly.
const GREETING_INTERVAL: Duration = Duration::from_millis(250);

/// A board whose firmware has answered.
pub struct Device {
    pub(super) link: Link,
    tag: u16,
    board: String,
    pub(super) limits: Limits,
    pub(super) model: Option<Fingerprint>,
}

impl Device {
    /// Connects to the firmware at the other end of any line. Messages call it `name`.
    pub fn over(
        name: &str,
        reader: impl Read + Send + 'static,
        writer: impl Write + Send + 'static,
    ) -> Result<Self> {
        Self::greet(Link::new(name.to_owned(), reader, writer, None), PATIENCE * ATTEMPTS)
    }

    pub(super) fn greet(mut link: Link, patience: Duration) -> Result<Self> {
        // Replies to the last program that used the port may still be on their way.
        let tag = (std::process::id() as u16).wrapping_mul(0x9e37).max(1);
        let give_up = Instant::now() + patience;
        while Instant::now() < give_up {
            link.send(tag, &Request::Hello)?;
            let deadline = Instant::now() + GREETING_INTERVAL;
            while let Some(frame) = link.receive(deadline)? {
                match frame.reply() {
                    Some((_, Reply::Status(status))) if status.version != VERSION => {
                        return Err(Error::Device(format!(
                            "{} has the firmware of another release: run `arbusto flash` again",
                            link.name
                        )));
                    }
                    Some((found, Reply::Status(status))) if found == tag => {
                        let (limits, model) = (status.limits, status.model);
                        return Ok(Self { link, tag, board: status.board.into(), limits, model });
                    }
                    // It has just started, so it has not heard the greeting.
                    Some((UNASKED, Reply::Status(_))) => break,
                    _ => {}
                }
            }
        }
        let advice = match link.is_emulated() {
            true => "Check that QEMU is version 7.2 or later",
            false => "Check the port, and put the firmware there with `arbusto flash`",
        };
        Err(Error::Device(format!(
            "the firmware did not answer: {} was silent for {} seconds. {advice}",
            link.name,
            patience.as_secs()
        )))
    }

    /// The name of its board, as the firmware gives it.
    pub fn board(&self) -> &str {
        &self.board
    }

    /// Whether it has any model.
    pub fn has_model(&self) -> bool {
        self.model.is_some()
    }

    /// Whether its model is this one.
    pub fn holds(&self, file: &ModelFile) -> bool {
        self.model == Fingerprint::of(file.device_bytes())
    }

    /// Asks again which model it has. Like any request, this ends a stream.
    pub(super) fn refresh(&mut self) -> Result<()> {
        self.model = self.ask(&Request::Hello, PATIENCE, |reply| match reply {
            Reply::Status(status) => Some(status.model),
            _ => None,
        })?;
        Ok(())
    }

    /// Makes a request whose reply is [`Reply::Done`].
    pub(super) fn order(&mut self, request: &Request<'_>, patience: Duration) -> Result<()> {
        self.ask(request, patience, |reply| (reply == Reply::Done).then_some(()))
    }

    /// Repeats a request until `accept` takes a reply to it. A refusal is an error.
    pub(super) fn ask<T>(
        &mut self,
        request: &Request<'_>,
        patience: Duration,
        mut accept: impl FnMut(Reply<'_>) -> Option<T>,
    ) -> Result<T> {
        let (tag, name) = (self.next_tag(), self.link.name.clone());
        for _ in 0..ATTEMPTS {
            self.link.send(tag, request)?;
            let deadline = Instant::now() + patience;
            while let Some(frame) = self.link.receive(deadline)? {
                let Some((_, reply)) = frame.reply().filter(|(found, _)| *found == tag) else {
                    continue;
                };
                match (accept(reply), reply) {
                    (Some(result), _) => return Ok(result),
                    (None, Reply::Refused(why)) => return Err(refusal::explain(&name, why)),
                    (None, _) => {}
                }
            }
        }
        Err(self.silence())
    }

    pub(super) fn next_tag(&mut self) -> u16 {
        self.tag = self.tag.checked_add(1).unwrap_or(UNASKED + 1);
        self.tag
    }

    /// The tag of the latest request.
    pub(super) fn tag(&self) -> u16 {
        self.tag
    }

    pub(super) fn silence(&self) -> Error {
        Error::Device(format!("the firmware of {} has stopped answering", self.link.name))
    }
}
