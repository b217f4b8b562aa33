//! `cargo xtask validate`: real histories against what we read from them and predict of them.

mod predictions;
mod reading;

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use comfy_table::{Table, presets};

use crate::scorecard::Scorecard;

#[derive(Args)]
pub(crate) struct Validate {
    /// A folder with histories at any depth, and perhaps site files and a truth.tsv
    folder: PathBuf,
    /// Calibrate without the jobs' configuration
    #[arg(long)]
    without_conf: bool,
    /// Also replay classic jobs and Rumen traces, which have no target
    #[arg(long)]
    classic: bool,
    /// Print each what-if prediction
    #[arg(long)]
    pairs: bool,
}

impl Validate {
    pub(crate) fn run(self) -> Result<bool> {
        let imported = mrsim::import::history::read([&self.folder])?;
        let mut card = Scorecard::new();
        reading::check(&self.folder, &mut card)?;
        predictions::check(&self, &imported, &mut card)?;
        Ok(card.finish())
    }
}

fn print_table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) {
    let printable = |row: Vec<String>| {
        row.iter().map(|cell| mrsim::report::printable(cell)).collect::<Vec<_>>()
    };
    let mut table = Table::new();
    table
        .load_preset(presets::ASCII_MARKDOWN)
        .set_header(header)
        .add_rows(rows.into_iter().map(printable));
    if !table.is_empty() {
        println!("{table}\n");
    }
}
