//! The `arbusto` command, built in this package so that Cargo rebuilds it before these tests.

fn main() -> std::process::ExitCode {
    arbusto::cli::main()
}
