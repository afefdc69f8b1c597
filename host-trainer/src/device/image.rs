//! What goes where in a board's flash.

use arbusto_model::about::About;
use arbusto_protocol::board::{BOARDS, Board};
use arbusto_protocol::memory::Layout;
use arbusto_protocol::slot::{HEADER_BYTES, Header};

use crate::{Error, ModelFile, Result};

macro_rules! images {
    ($($board:literal),*) => {
        &[$(($board, include_bytes!(concat!("../../images/", $board, ".bin")))),*]
    };
}

/// What `scripts/build-firmware` has built.
const IMAGES: &[(&str, &[u8])] = images!(
    "microbit",
    "microbit-v2",
    "mps2-an385",
    "mps2-an505",
    "netduinoplus2",
    "nrf52840-dk",
    "nucleo-f411re"
);

/// Bytes and the address where they belong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Segment {
    /// What they are, in words.
    pub name: &'static str,
    /// The address of the first.
    pub address: u32,
    /// The bytes.
    pub bytes: Vec<u8>,
}

/// The firmware of `board`, which is the same in QEMU and on the chip.
pub fn firmware(board: &Board) -> Result<Segment> {
    let missing = || Error::Device(format!("this build has no firmware for {}", board.name));
    let (_, image) = IMAGES.iter().find(|(name, _)| *name == board.name).ok_or_else(missing)?;
    Ok(Segment { name: "firmware", address: board.code.start, bytes: image.to_vec() })
}

/// All that must be written for `board` to start with this model, whatever it held before.
///
/// It is an error if the model needs more flash or RAM than the board has.
pub fn segments(board: &Board, file: &ModelFile) -> Result<Vec<Segment>> {
    let (limits, length) = (board.limits(), file.device_bytes().len());
    check_fit(board, file)?;
    // Labels alone must not spill into the second slot, which would rule out a later push.
    let fits_one_slot = length <= limits.slot_bytes as usize;
    let content =
        content(file, if fits_one_slot { limits.slot_bytes } else { board.model_bytes() })?;
    let mut segments = vec![firmware(board)?, slot(board, &content)];
    if fits_one_slot {
        // Otherwise a model that was once pushed there would count as newer.
        let address = board.slots.start + board.slots.bytes / 2;
        segments.push(Segment { name: "idle slot", address, bytes: vec![0; HEADER_BYTES] });
    }
    Ok(segments)
}

/// The first slot, with this content.
pub(super) fn slot(board: &Board, content: &[u8]) -> Segment {
    let header = Header { generation: 0, length: content.len() as u32 };
    let bytes = [&header.to_bytes()[..], content].concat();
    Segment { name: "model", address: board.slots.start, bytes }
}

/// The content of a slot: the model and, if there is `room`, its labels and axes for `monitor`.
pub(super) fn content(file: &ModelFile, room: u32) -> Result<Vec<u8>> {
    let About { classes, columns, normal, .. } = file.about();
    let columns = if file.model().window().is_some() { columns.clone() } else { Vec::new() };
    let (classes, normal) = (classes.clone(), normal.clone());
    let names = About { classes, columns, normal, ..About::default() }.to_bytes()?;
    let mut content = file.device_bytes().to_vec();
    if content.len() + names.len() <= room as usize {
        content.extend(names);
    }
    Ok(content)
}

/// Checks that `board` has the flash and the RAM for the model.
pub(super) fn check_fit(board: &Board, file: &ModelFile) -> Result<()> {
    let length = file.device_bytes().len() as u64;
    check(board.name, "flash", length, board.model_bytes(), Board::model_bytes)?;
    check_ram(board.name, file, board.limits().work_bytes)
}

/// Checks that a push can bring the model, into one slot with `room` bytes.
pub(super) fn check_slot(board: &str, file: &ModelFile, room: u32) -> Result<()> {
    let needed = file.device_bytes().len() as u64;
    let probe_can = |it: &Board| it.chip.is_some() && needed <= it.model_bytes().into();
    check(board, "flash", needed, room, |other| other.limits().slot_bytes).map_err(|error| {
        match Board::named(board).is_some_and(probe_can) {
            true => Error::Device(format!("{error}. `arbusto flash` can write it over both slots")),
            false => error,
        }
    })
}

pub(super) fn check_ram(board: &str, file: &ModelFile, room: u32) -> Result<()> {
    let layout = Layout::of(&file.model());
    // `--ram` cannot shrink the caller's row and probabilities, or a window's one ring.
    let ring = file.model().window().map_or(0, |it| 2 * it.stride() * it.rings().min(1));
    let (row, needed) = (4 * (layout.sample + layout.probabilities), layout.bytes());
    if (row + ring) as u64 > room.into() {
        let advice = if row < ring {
            "a shorter --window"
        } else {
            "fewer --features or a narrower --input"
        };
        return Err(too_large(
            board,
            "RAM",
            needed,
            room,
            &format!("{advice}, or use a larger board"),
        ));
    }
    check(board, "RAM", needed, room, |other| other.limits().work_bytes)
}

fn check(board: &str, memory: &str, needed: u64, room: u32, of: fn(&Board) -> u32) -> Result<()> {
    if needed <= room.into() {
        return Ok(());
    }
    let larger = BOARDS.iter().filter(|other| needed <= of(other).into() && other.name != board);
    let larger: Vec<_> = larger.map(|other| other.name).collect();
    let otherwise = match larger.is_empty() {
        true => String::new(),
        false => format!(", or use a larger board ({})", larger.join(", ")),
    };
    let budget = format!("--{} {}KiB", memory.to_lowercase(), room / 1024 * 3 / 4);
    Err(too_large(board, memory, needed, room, &format!("a budget, such as {budget}{otherwise}")))
}

fn too_large(board: &str, memory: &str, needed: u64, room: u32, advice: &str) -> Error {
    Error::Device(format!(
        "the model is too large for {board}: it needs {needed} bytes of {memory}, and there is \
         room for {room}. Train it with {advice}"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_board_has_an_image_whose_vectors_point_into_its_memory() {
        for board in BOARDS {
            let image = firmware(board).unwrap().bytes;
            let [stack, reset] = [0, 1].map(|at| u32::from_le_bytes(image.as_chunks().0[at]));
            assert!(image.len() <= board.code.bytes as usize, "{}", board.name);
            assert_eq!(stack, board.ram.start + board.ram.bytes, "{}", board.name);
            assert!(((reset - board.code.start) as usize) < image.len(), "{}", board.name);
        }
    }
}
