//! The arguments of every command that reads real runs.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use crate::import::history::{self, Imported};

#[derive(Args)]
pub(super) struct HistoryArgs {
    /// A .jhist file, classic job log or Rumen trace, or a folder with some
    #[arg(required = true, value_name = "HISTORY")]
    histories: Vec<PathBuf>,
}

impl HistoryArgs {
    /// Reads them, and tells what there is to note.
    pub(super) fn read(&self) -> Result<Imported> {
        let imported = history::read(&self.histories)?;
        let configurations = imported.sources.iter().flat_map(|source| &source.configuration);
        super::tell_notes(imported.notes.iter().chain(configurations.flat_map(|it| &it.notes)));
        Ok(imported)
    }
}
