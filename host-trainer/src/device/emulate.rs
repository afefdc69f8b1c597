//! Replays a script in QEMU, with its rows in flash and on several emulators at once.

use arbusto_protocol::board::Board;
use rayon::prelude::*;

use super::script::Take;
use super::{Qemu, Replay, Script, image};
use crate::{ModelFile, Progress, Result};

/// The rows for one emulator, which take some times longer than its start.
const PORTION_BYTES: usize = 128 * 1024;

/// Where a model leaves less room than this, the rest of a portion goes through the UART.
const LEAST_PORTION_BYTES: usize = 16 * 1024;

/// Replays `script`, which was read for `file`, on an emulated `board`.
pub fn emulate(
    board: &'static Board,
    file: &ModelFile,
    script: &Script,
    progress: &dyn Progress,
) -> Result<Replay> {
    let blank = Qemu::new(board)?.place(image::firmware(board)?);
    image::check_fit(board, file)?;
    let model = file.device_bytes();
    let room = board.model_bytes() as usize - model.len();
    // Each start checks the whole model.
    let size = PORTION_BYTES.max(model.len()).min(room).max(LEAST_PORTION_BYTES);

    progress.start("Replaying", script.rows() as u64);
    let replay = |takes: &Vec<Take>| {
        let rows = takes.iter().flat_map(|take| &take.bytes).take(room);
        let content: Vec<u8> = model.iter().chain(rows).copied().collect();
        let mut device = blank.clone().place(image::slot(board, &content)).connect()?;
        device.replay_takes(takes, model.len(), content.len() - model.len(), progress)
    };
    let found: Vec<_> = portions(script, size).par_iter().map(replay).collect::<Result<_>>()?;
    let mut all = Replay::default();
    found.into_iter().for_each(|later| all.extend(later));
    Ok(all)
}

/// The takes of `script` in groups of at most `size` bytes, as far as they can be cut.
fn portions(script: &Script, size: usize) -> Vec<Vec<Take>> {
    let (mut portions, mut filled) = (Vec::<Vec<Take>>::new(), 0);
    for take in script.takes.iter().flat_map(|take| take.cut(size)) {
        filled += take.bytes.len();
        match portions.last_mut() {
            Some(portion) if filled <= size => portion.push(take),
            _ => {
                filled = take.bytes.len();
                portions.push(vec![take]);
            }
        }
    }
    portions
}
