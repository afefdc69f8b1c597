//! What the model costs on each board.

use rayon::prelude::*;

use super::page::Card;
use crate::cost::Cost;
use crate::device::{self, BOARDS, Board, Replay, Script};
use crate::{ModelFile, Progress, Silent};

/// Whether the model fits each board and, with a `script`, what it measures there in QEMU.
pub(super) fn card(
    file: &ModelFile,
    cost: Cost,
    script: Option<&Script>,
    progress: &dyn Progress,
) -> Card {
    let header =
        ["board", "core", "room for a model", "instructions", "at most", "stack bytes", "result"];
    let mut table = vec![header.map(String::from).to_vec()];
    let mut failure = None;
    let emulate = |board: &'static Board| {
        let script = script.filter(|_| board.emulation.is_some());
        device::segments(board, file)
            .map(|_| script.map(|it| device::emulate(board, file, it, &Silent)))
    };
    let replays: Vec<_> = BOARDS.par_iter().map(emulate).collect();
    for (board, replay) in BOARDS.iter().zip(replays) {
        let mut figures = ["–"; 3].map(String::from);
        let result = match replay {
            Err(_) => "does not fit".to_owned(),
            Ok(Some(Ok(Replay { rows, mismatches, instructions, stack_bytes, .. }))) => {
                let mean = instructions.iter().sum::<u64>() / rows.max(1);
                let most = instructions.into_iter().max().unwrap_or(0);
                figures = [mean, most, stack_bytes.into()].map(|figure| figure.to_string());
                format!("{mismatches} mismatches in {rows} rows")
            }
            Ok(Some(Err(error))) => {
                failure.get_or_insert(error);
                "fits; QEMU failed".to_owned()
            }
            Ok(None) => "fits; not run".to_owned(),
        };
        let room = format!("{} KiB", board.slots.bytes / 1024);
        let facts = [board.name.to_owned(), board.core.to_owned(), room];
        table.push(facts.into_iter().chain(figures).chain([result]).collect());
    }
    if let Some(error) = failure {
        progress.note(&format!("The report lacks measured costs: {error}"));
    }
    let caption = format!(
        "The mean and the most for a prediction, measured in QEMU on the first rows. The firmware \
         stores {} bytes. Exported into your own program the model adds at most {} bytes, and on \
         any input it takes at most {} instructions on a Cortex-M0.",
        file.device_bytes().len(),
        cost.flash_bytes,
        cost.max_instructions
    );
    Card { title: "On each board", caption, table, ..Card::default() }
}
