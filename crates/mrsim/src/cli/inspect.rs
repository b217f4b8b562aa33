//! `mrsim inspect`

use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::history_args::HistoryArgs;
use super::output::{print, print_text};
use super::views::ViewArgs;
use crate::history::History;
use crate::report::{self, Aside};
use crate::study::{self, Finding};

const EXAMPLES: &str = "Examples:
  mrsim inspect job_1700000000000_0001.jhist
  mrsim inspect histories/ --json --tasks tasks.csv";
const MOST_FINDINGS: usize = 6;

/// Show what a real run did, and what cost it time
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Inspect {
    #[command(flatten)]
    histories: HistoryArgs,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    views: ViewArgs,
}

impl Inspect {
    pub(super) fn execute(self) -> Result<ExitCode> {
        let imported = self.histories.read()?;
        let views = self.views.open(&mut imported.files())?;
        let history = &imported.history;
        let epoch = json!(imported.epoch.as_nanos() / 1_000_000);
        let epoch = Aside { label: "", lines: Vec::new(), key: "epoch_ms", value: epoch };
        let path = report::path_aside(&history.critical_path().unwrap_or_default());
        let asides = [hosts(history), path, findings(history), epoch];
        if self.json {
            print(|out| report::write_json(None, history, &asides, out))?;
        } else {
            print_text(&report::summary(None, history, &asides))?;
        }
        views.write(history, || report::run_page(None, history, &asides, &[], None))?;
        Ok(ExitCode::SUCCESS)
    }
}

fn hosts(history: &History) -> Aside {
    let count = history.hosts_used();
    Aside {
        label: "Hosts",
        lines: vec![format!("{count} ran tasks")],
        key: "hosts",
        value: json!(count),
    }
}

fn findings(history: &History) -> Aside {
    let found = study::findings(history);
    let line = |finding: &Finding| {
        let job = &history.jobs[finding.job];
        let label = job.id.as_ref().unwrap_or(&job.name);
        let whose = if history.jobs.len() > 1 { format!("{label}: ") } else { String::new() };
        format!("{whose}{}: {}", finding.kind, finding.text)
    };
    let mut lines: Vec<_> = found.iter().take(MOST_FINDINGS).map(line).collect();
    match found.len() {
        0 => lines.push("nothing stands out".to_owned()),
        1..=MOST_FINDINGS => {}
        count => lines.push(format!("and {} more; see --json", count - MOST_FINDINGS)),
    }
    let value = found.iter().map(|it| json!({"job": it.job, "kind": it.kind, "text": it.text}));
    Aside { label: "Findings", lines, key: "findings", value: value.collect() }
}
