//! `mrsim init`

use std::{path::PathBuf, process::ExitCode};

use anyhow::{Result, ensure};
use clap::Args;

use super::output::OutputFile;

/// Write a commented scenario to start from
#[derive(Args)]
pub(super) struct Init {
    /// Where to write it
    #[arg(default_value = "scenario.toml")]
    path: PathBuf,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

impl Init {
    pub(super) fn execute(self) -> Result<ExitCode> {
        let path = self.path.display();
        ensure!(
            self.force || !self.path.exists(),
            "{path} exists; name another file, or add --force to replace it"
        );
        OutputFile::new(&self.path, &[])?
            .write(|out| out.write_all(include_bytes!("starter.toml")))?;
        super::tell(&format!("Wrote {path}. Simulate it with: mrsim run {path}"));
        Ok(ExitCode::SUCCESS)
    }
}
