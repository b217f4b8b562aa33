//! The `mrsim` command.

fn main() -> std::process::ExitCode {
    mrsim::cli::main(&mrsim::Registry::default())
}
