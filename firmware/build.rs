//! Gives the linker the memory map of the board whose feature is on.

use std::path::PathBuf;
use std::{env, fs, io};

use arbusto_protocol::board::{BOARDS, Board};

/// The symbols that `runtime::start` reads, and a check that static data leaves the stack its room.
const SYMBOLS: &str = r#"
__work_start = ORIGIN(WORK);
__work_end = ORIGIN(WORK) + LENGTH(WORK);
ASSERT(_stack_end - ORIGIN(RAM) <= 64, "static data takes over 64 bytes of the stack's RAM");
"#;

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let features = env::var("CARGO_CFG_FEATURE").unwrap_or_default();
    let is_on = |board: &&Board| features.split(',').any(|feature| feature == board.name);
    let Some(board) = BOARDS.iter().find(is_on) else { return Ok(()) };

    // Models work in the lower part of the RAM. `cortex-m-rt` puts static data and the stack above.
    let (Board { code, ram, .. }, work) = (board, board.limits().work_bytes);
    let regions = [
        ("FLASH", code.start, code.bytes),
        ("WORK", ram.start, work),
        ("RAM", ram.start + work, ram.bytes - work),
    ];
    let regions = regions
        .map(|(name, start, bytes)| format!("{name} : ORIGIN = {start:#x}, LENGTH = {bytes}\n"));
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it"));
    fs::write(folder.join("memory.x"), format!("MEMORY {{\n{}}}\n{SYMBOLS}", regions.concat()))?;
    println!("cargo::rustc-link-search={}", folder.display());
    println!("cargo::rustc-link-arg-bins=--nmagic");
    println!("cargo::rustc-link-arg-bins=-Tlink.x");
    Ok(())
}
