//! Requests to a device, repeated until they are answered.

use std::io::{Read, Write};
use std::time::{Duration, Instant};

use arbusto_protocol::frame::UNASKED;
use arbusto_protocol::message::{Fingerprint, Limits, Reply, Request, VERSION};

use super::line::Threaded;
use super::refusal;
use super::transport::Transport;
use crate::{Error, ModelFile, Result};

/// How often a request is sent before the device is given up.
pub(super) const ATTEMPTS: u32 = 6;

/// How long a reply may take, beyond the work that was asked for.
pub(super) const TIMEOUT: Duration = Duration::from_secs(1);

/// A board that is starting, or busy with its sensor, can miss a `Hello`, so it is repeated soon.
const HELLO_INTERVAL: Duration = Duration::from_millis(250);

/// A board whose firmware has answered.
pub struct Device {
    pub(super) transport: Transport,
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
        let transport = Transport::new(name.to_owned(), Threaded::new(reader, writer), None);
        Self::handshake(transport, TIMEOUT * ATTEMPTS)
    }

    pub(super) fn handshake(mut transport: Transport, timeout: Duration) -> Result<Self> {
        // Replies to the last program that used the port may still be on their way.
        let tag = (std::process::id() as u16).wrapping_mul(0x9e37).max(1);
        let give_up = Instant::now() + timeout;
        while Instant::now() < give_up {
            let deadline = transport.send(tag, &Request::Hello, HELLO_INTERVAL)?;
            while let Some(frame) = transport.receive(deadline)? {
                match frame.reply() {
                    Some((_, Reply::Status(status))) if status.version != VERSION => {
                        return Err(Error::Device(format!(
                            "{} has the firmware of another release: run `arbusto flash` again",
                            transport.name
                        )));
                    }
                    Some((found, Reply::Status(status))) if found == tag => {
                        let (limits, model) = (status.limits, status.model);
                        return Ok(Self {
                            transport,
                            tag,
                            board: status.board.into(),
                            limits,
                            model,
                        });
                    }
                    // It has just started, so it has not heard the request.
                    Some((UNASKED, Reply::Status(_))) => break,
                    _ => {}
                }
            }
        }
        let advice = match transport.is_emulated() {
            true => "Check that QEMU is version 7.2 or later",
            false => "Check the port, and put the firmware there with `arbusto flash`",
        };
        Err(Error::Device(format!(
            "the firmware did not answer: {} was silent for {} seconds. {advice}",
            transport.name,
            timeout.as_secs()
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
        self.model = self.ask(&Request::Hello, TIMEOUT, |reply| match reply {
            Reply::Status(status) => Some(status.model),
            _ => None,
        })?;
        Ok(())
    }

    /// Makes a request whose reply is [`Reply::Done`].
    pub(super) fn command(&mut self, request: &Request<'_>, timeout: Duration) -> Result<()> {
        self.ask(request, timeout, |reply| (reply == Reply::Done).then_some(()))
    }

    /// Repeats a request until `accept` takes a reply to it. A refusal is an error.
    pub(super) fn ask<T>(
        &mut self,
        request: &Request<'_>,
        timeout: Duration,
        mut accept: impl FnMut(Reply<'_>) -> Option<T>,
    ) -> Result<T> {
        let (tag, name) = (self.next_tag(), self.transport.name.clone());
        for _ in 0..ATTEMPTS {
            let deadline = self.transport.send(tag, request, timeout)?;
            while let Some(frame) = self.transport.receive(deadline)? {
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
        Error::Device(format!("the firmware of {} has stopped answering", self.transport.name))
    }
}
