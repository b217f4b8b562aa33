//! `mrsim init`

use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
use clap::Args;

use super::output::{OutputFile, refuse_to_replace};

const EXAMPLES: &str = "Examples:
  mrsim init
  mrsim init nightly.toml";

/// Write a commented scenario to start from
#[derive(Args)]
#[command(after_help = EXAMPLES)]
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
        refuse_to_replace(&self.path, self.force)?;
        OutputFile::new(&self.path, &mut Vec::new())?
            .write(|out| out.write_all(include_bytes!("starter.toml")))?;
        super::tell(&format!("Wrote {path}. Simulate it with: mrsim run {path}"));
        Ok(ExitCode::SUCCESS)
    }
}
