//! The `mrsim` command, for the tests to run.

fn main() -> std::process::ExitCode {
    mrsim::cli::main(&mrsim::Registry::default())
}
