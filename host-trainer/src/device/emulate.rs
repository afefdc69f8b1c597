//! Replays a script in QEMU, with its rows in flash and on several emulators at once.

use arbusto_protocol::board::Board;
use rayon::prelude::*;

use super::script::Sequence;
use super::{Qemu, Replay, Script, image};
use crate::{ModelFile, Progress, Result};

/// The bytes of rows for one emulator. Replaying them takes several times as long as its start.
const SHARD_BYTES: usize = 128 * 1024;

/// Where a model leaves less room than this, the rest of a shard goes through the UART.
const LEAST_SHARD_BYTES: usize = 16 * 1024;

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
    let size = SHARD_BYTES.max(model.len()).min(room).max(LEAST_SHARD_BYTES);

    progress.start("Replaying", script.rows() as u64);
    let replay = |sequences: &Vec<Sequence>| {
        let rows = sequences.iter().flat_map(|sequence| &sequence.bytes).take(room);
        let content: Vec<u8> = model.iter().chain(rows).copied().collect();
        let mut device = blank.clone().place(image::slot(board, &content)).connect()?;
        device.replay_sequences(sequences, model.len(), content.len() - model.len(), progress)
    };
    let found: Vec<_> = shards(script, size).par_iter().map(replay).collect::<Result<_>>()?;
    let mut all = Replay::default();
    found.into_iter().for_each(|later| all.extend(later));
    Ok(all)
}

/// The sequences of `script` in groups of at most `size` bytes, as far as they can be cut.
fn shards(script: &Script, size: usize) -> Vec<Vec<Sequence>> {
    let (mut shards, mut filled) = (Vec::<Vec<Sequence>>::new(), 0);
    for sequence in script.sequences.iter().flat_map(|sequence| sequence.cut(size)) {
        filled += sequence.bytes.len();
        match shards.last_mut() {
            Some(shard) if filled <= size => shard.push(sequence),
            _ => {
                filled = sequence.bytes.len();
                shards.push(vec![sequence]);
            }
        }
    }
    shards
}
