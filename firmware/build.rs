//! Gives the linker the memory map of the board whose feature is on.

use std::path::PathBuf;
use std::{env, fs, io};

use arbusto_protocol::board::{BOARDS, Board};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let features = env::var("CARGO_CFG_FEATURE").unwrap_or_default();
    let is_on = |board: &&Board| features.split(',').any(|feature| feature == board.name);
    let Some(Board { code, ram, .. }) = BOARDS.iter().find(is_on) else { return Ok(()) };

    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it"));
    let regions = [("FLASH", code), ("RAM", ram)].map(|(name, region)| {
        format!("{name} : ORIGIN = {:#x}, LENGTH = {}\n", region.start, region.bytes)
    });
    fs::write(folder.join("memory.x"), format!("MEMORY {{\n{}}}\n", regions.concat()))?;
    println!("cargo::rustc-link-search={}", folder.display());
    println!("cargo::rustc-link-arg-bins=--nmagic");
    println!("cargo::rustc-link-arg-bins=-Tlink.x");
    Ok(())
}
