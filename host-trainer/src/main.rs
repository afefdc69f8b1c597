//! The `arbusto` command.

fn main() -> std::process::ExitCode {
    arbusto::cli::main()
}
