//! The `mrsim` command.

/// Large runs wait for memory, and this allocator's huge pages shorten that.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    mrsim::cli::main(&mrsim::Registry::default())
}
