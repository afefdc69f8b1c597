//! The whole firmware, run until its line has nothing more to give.

use std::cell::Cell;
use std::convert::Infallible;

use arbusto_firmware::sensor::Sensor;
use arbusto_firmware::{Firmware, Leds, Serial};
use arbusto_model::spec::{Head, Output, Spec, Sum, Tree};
use arbusto_model::{Goal, InputType};
use arbusto_protocol::board::MICROBIT;
use arbusto_protocol::frame;
use arbusto_protocol::message::{Reply, Request};
use embedded_hal::digital::{ErrorType, OutputPin, PinState};

use crate::flash::Flash;

/// A model of one `u8` column that grows with `trees`.
pub fn model(trees: u32) -> Vec<u8> {
    let values = (0..trees).map(|leaf| leaf as f32).collect();
    let trees = (0..trees).map(Tree::leaf).collect();
    let head = Head::FloatSum(Sum { trees, width: 1, values, bias: vec![0.0], divisor: 1.0 });
    let (input, output) = (InputType::U8, Output::Value);
    let spec = Spec { input, columns: 1, missing: Vec::new(), window: None, head, output };
    spec.encode(Goal::Balanced).unwrap()
}

pub fn encode(tag: u16, request: &Request<'_>) -> Vec<u8> {
    let mut line = vec![frame::END];
    frame::send(tag, request, |byte| line.push(byte));
    line
}

/// What the device has sent, as unpacked frames.
pub struct Transcript(Vec<Vec<u8>>);

impl Transcript {
    pub fn replies(&self, tag: u16) -> Vec<Reply<'_>> {
        let replies = self.0.iter().map(|body| frame::parse(body).expect("a reply"));
        replies.filter(|(found, _)| *found == tag).map(|(_, reply)| reply).collect()
    }
}

struct Line<'a> {
    input: std::slice::Iter<'a, u8>,
    output: &'a mut Vec<u8>,
    /// How often the firmware may still find the line silent.
    silences: u32,
}

impl Serial for Line<'_> {
    fn read(&mut self) -> Option<u8> {
        self.silences -= u32::from(self.input.len() == 0);
        self.input.next().copied()
    }

    fn write(&mut self, byte: u8) {
        self.output.push(byte);
    }

    fn is_closed(&self) -> bool {
        self.silences == 0
    }
}

struct Led;

impl ErrorType for Led {
    type Error = Infallible;
}

impl OutputPin for Led {
    fn set_low(&mut self) -> Result<(), Infallible> {
        Ok(())
    }

    fn set_high(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}

/// The clock moves on by this, a millisecond, each time that it is read.
pub const STEP: u32 = MICROBIT.tick_hertz / 1000;

pub fn run(cells: &mut [u8], input: &[u8], sensor: impl Sensor, time: &Cell<u32>) -> Transcript {
    let mut output = Vec::new();
    Firmware {
        board: &MICROBIT,
        serial: Line { input: input.iter(), output: &mut output, silences: 200 },
        clock: || time.replace(time.get().wrapping_add(STEP)),
        flash: Flash::powered(cells),
        sensor,
        leds: Leds { pins: [Led], lit: PinState::High },
        // RAM holds anything when the power comes on.
        memory: &mut [0x5aa5_c33c; 64],
    }
    .run();
    let frames = output.split_mut(|&byte| byte == frame::END).filter(|body| !body.is_empty());
    let unpack = |body: &mut [u8]| frame::unpack(body).map(|length| body[..length].to_vec());
    Transcript(frames.map(|body| unpack(body).expect("an intact frame")).collect())
}
