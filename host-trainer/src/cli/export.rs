//! `arbusto export`.

use super::terminal::Terminal;
use crate::{Error, Result};

/// Not written yet
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _terminal: &Terminal) -> Result<()> {
    Err(Error::Options("not written yet".to_owned()))
}
