//! The command line. It only parses, calls the library and prints.

mod boards;
#[cfg(feature = "serial")]
mod ending;
mod evaluate;
mod export;
#[cfg(feature = "probe")]
mod flash;
mod grid;
mod import;
mod inputs;
mod inspect;
#[cfg(feature = "serial")]
mod monitor;
mod predict;
#[cfg(feature = "serial")]
mod push;
#[cfg(feature = "serial")]
mod record;
mod report;
mod run;
mod terminal;
mod train;

use std::ffi::OsString;
use std::io::ErrorKind;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::{Error, Result};
use terminal::Terminal;

/// What the Python package shares with the commands: the objects of `--json`, and writing an export.
#[doc(hidden)]
pub mod shared {
    pub use super::evaluate::object as evaluate_json;
    pub use super::export::{Form, write as write_export};
    pub use super::inspect::object as inspect_json;
    pub use super::run::object as run_json;
    pub use super::train::object as train_json;
}

const EXAMPLES: &str = "\
Examples:
  arbusto train readings.csv --flash 2KiB -o model.arb
  arbusto run model.arb readings.csv --board microbit
  arbusto export model.arb --lang c -o model.h";

/// Trains the most accurate model that fits a microcontroller, proves in QEMU that the chip gives
/// the PC's answers, and flashes it.
#[derive(Parser)]
#[command(name = "arbusto", version, after_help = EXAMPLES, max_term_width = 100)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Train(Box<train::Args>),
    Predict(predict::Args),
    Evaluate(evaluate::Args),
    Inspect(inspect::Args),
    Report(report::Args),
    Run(run::Args),
    #[cfg(feature = "probe")]
    Flash(flash::Args),
    #[cfg(feature = "serial")]
    Push(push::Args),
    #[cfg(feature = "serial")]
    Record(record::Args),
    #[cfg(feature = "serial")]
    Monitor(monitor::Args),
    Export(export::Args),
    Import(import::Args),
    Boards(boards::Args),
    /// Print a script that completes commands and options in a shell
    #[command(after_help = "Example:\n  source <(arbusto completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// The definition of the command line, with all its help.
pub fn definition() -> clap::Command {
    Arguments::command()
}

/// Runs the command that the process was started with.
///
/// The status is 0 for success, 1 for failure and 2 for wrong usage.
pub fn main() -> ExitCode {
    ExitCode::from(main_with(std::env::args_os()))
}

/// As [`main`], for these `arguments`, of which the first is the program's name.
pub fn main_with(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let command = Arguments::parse_from(arguments).command;
    let terminal = Terminal::new();
    let result = dispatch(command, &terminal);
    terminal.clear_progress();
    match result {
        Ok(()) => 0,
        // The reader, such as `head`, has all that it wants.
        Err(Error::Output(error)) if error.kind() == ErrorKind::BrokenPipe => 0,
        Err(error) => {
            terminal.error(&error);
            if matches!(error, Error::Options(_)) { 2 } else { 1 }
        }
    }
}

fn dispatch(command: Command, terminal: &Terminal) -> Result<()> {
    match command {
        Command::Train(args) => train::run(*args, terminal),
        Command::Predict(args) => predict::run(args, terminal),
        Command::Evaluate(args) => evaluate::run(args, terminal),
        Command::Inspect(args) => inspect::run(args, terminal),
        Command::Report(args) => report::run(args, terminal),
        Command::Run(args) => run::run(args, terminal),
        #[cfg(feature = "probe")]
        Command::Flash(args) => flash::run(args, terminal),
        #[cfg(feature = "serial")]
        Command::Push(args) => push::run(args, terminal),
        #[cfg(feature = "serial")]
        Command::Record(args) => record::run(args, terminal),
        #[cfg(feature = "serial")]
        Command::Monitor(args) => monitor::run(args, terminal),
        Command::Export(args) => export::run(args, terminal),
        Command::Import(args) => import::run(args, terminal),
        Command::Boards(args) => boards::run(args, terminal),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut definition(), "arbusto", &mut script);
            terminal.print(String::from_utf8_lossy(&script).trim_end())
        }
    }
}
