//! `mrsim run`

use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
use clap::{ArgMatches, Args};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::output::{OutputFile, print};
use super::scenario_args::ScenarioArgs;
use crate::history::{History, Status};
use crate::scenario::Built;
use crate::{Registry, hadoop, report};

const EXAMPLES: &str = "Examples:
  mrsim run scenario.toml
  mrsim run scenario.toml --set nodes.worker.count=40 -D mapreduce.job.reduces=80
  mrsim run scenario.toml --json --tasks tasks.csv";

/// Simulate a scenario
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Run {
    #[command(flatten)]
    scenario: ScenarioArgs,
    /// Turn every approximation off; large shuffles then take long
    #[arg(long)]
    exact: bool,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
    /// Write a row for each attempt of each task
    #[arg(long, value_name = "FILE.csv")]
    tasks: Option<PathBuf>,
}

impl Run {
    pub(super) fn execute(self, matches: &ArgMatches, registry: &Registry) -> Result<ExitCode> {
        let scenario = self.scenario.load(matches)?;
        let Built { mut model, notes } = scenario.build(registry)?;
        model.exact = self.exact;
        let tasks =
            self.tasks.map(|path| OutputFile::new(&path, &scenario.inputs())).transpose()?;
        notes.iter().for_each(|note| super::tell(&format!("note: {note}")));

        let history = simulate(&model)?;
        let makespan = history.makespan().unwrap_or_default();
        let asides = [report::analytic::cost(scenario.bill(&model).as_ref(), makespan)];
        if self.json {
            print(|out| report::write_json(scenario.name(), &history, &asides, out))?;
        } else {
            print(|out| {
                out.write_all(report::summary(scenario.name(), &history, &asides).as_bytes())
            })?;
        }
        tasks.map(|file| file.write(|out| report::write_tasks(&history, out))).transpose()?;
        let all_succeeded = history.jobs.iter().all(|job| job.status == Status::Succeeded);
        Ok(if all_succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

/// Shows progress on a terminal, once the run has proved to be long.
fn simulate(model: &hadoop::Model) -> Result<History> {
    const EVENTS_BETWEEN_UPDATES: u64 = 200_000;
    let mut run = hadoop::Run::new(model)?;
    let style = ProgressStyle::with_template(
        "{wide_bar} {human_pos} of {human_len} tasks, {msg} simulated",
    )?;
    let bar = ProgressBar::new(run.progress().tasks)
        .with_style(style)
        .with_finish(ProgressFinish::AndClear);
    while run.advance(EVENTS_BETWEEN_UPDATES)? {
        if bar.elapsed().as_millis() >= 500 {
            bar.set_message(run.progress().now.to_string());
            bar.set_position(run.progress().tasks_done);
        }
    }
    Ok(run.finish()?)
}
