//! The files that `run` and `inspect` can write about a history.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::output::OutputFile;
use crate::history::History;
use crate::report;

#[derive(Args)]
pub(super) struct ViewArgs {
    /// Write a page with charts, which works offline
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Write every attempt in the Chrome trace format, for Perfetto
    #[arg(long, value_name = "FILE.json")]
    timeline: Option<PathBuf>,
    /// Write a row for each attempt of each task
    #[arg(long, value_name = "FILE.csv")]
    tasks: Option<PathBuf>,
}

pub(super) struct Views {
    pub report: Option<OutputFile>,
    timeline: Option<OutputFile>,
    tasks: Option<OutputFile>,
}

impl ViewArgs {
    /// `taken` holds the inputs, and gains these outputs.
    pub(super) fn open(&self, taken: &mut Vec<PathBuf>) -> Result<Views> {
        let mut open = |path: &Option<PathBuf>| OutputFile::claim(path.as_deref(), taken);
        Ok(Views {
            report: open(&self.report)?,
            timeline: open(&self.timeline)?,
            tasks: open(&self.tasks)?,
        })
    }
}

impl Views {
    pub(super) fn write(&self, history: &History, page: impl FnOnce() -> String) -> Result<()> {
        self.tasks
            .iter()
            .try_for_each(|file| file.write(|out| report::write_tasks(history, out)))?;
        self.timeline
            .iter()
            .try_for_each(|file| file.write(|out| report::write_timeline(history, out)))?;
        OutputFile::write_text(self.report.as_ref(), page)
    }
}
