//! `mrsim sweep`

use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
use clap::{ArgMatches, Args};

use super::output::{OutputFile, print};
use super::scenario_args::ScenarioArgs;
use super::trial_args::{TrialArgs, progress};
use crate::study::{Journal, Shard, Space};
use crate::{Registry, report};

const EXAMPLES: &str = "Examples:
  mrsim sweep scenario.toml --vary nodes.worker.count=10..40:10 --vary nodes.worker.disks.main.kind=hdd,ssd
  mrsim sweep scenario.toml --vary mapreduce.task.io.sort.mb=64..512:x2 --csv sweep.csv --report sweep.html

An interrupted sweep goes on when the same command is given again.";

/// Simulate every combination of some values, with the same seeds
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Sweep {
    #[command(flatten)]
    scenario: ScenarioArgs,
    #[command(flatten)]
    trials: TrialArgs,
    /// Write a row for each point
    #[arg(long, value_name = "FILE.csv")]
    csv: Option<PathBuf>,
    /// Simulate only this part; the same command without --shard then gathers all parts
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Where finished points are kept until the sweep is whole
    #[arg(long, value_name = "FOLDER", default_value = "mrsim-sweep-state")]
    state: PathBuf,
}

impl Sweep {
    pub(super) fn execute(self, matches: &ArgMatches, registry: &Registry) -> Result<ExitCode> {
        let scenario = self.scenario.load(matches)?;
        let space = self.trials.space(&scenario, registry)?;
        let taken = &mut space.inputs()?;
        let (csv, page) = (
            OutputFile::claim(self.csv.as_deref(), taken)?,
            OutputFile::claim(self.trials.report.as_deref(), taken)?,
        );
        let shard = self.shard.unwrap_or(Shard::WHOLE);
        let journal = Journal::open(self.state.clone(), &space.identity(), shard)?;

        let bar = progress(
            self.shard.is_none().then_some(space.points() as u64 * u64::from(space.runs)),
        )?;
        let grid = Space { on_run: &|| bar.inc(1), ..space }.sweep(Some(&journal))?;
        drop(bar);
        if self.shard.is_some() {
            let (done, all, state) = (grid.points.len(), space.points(), self.state.display());
            super::tell(&format!(
                "{state} has at least {done} of {all} points. When all shards have ended, run this without --shard."
            ));
            return Ok(ExitCode::SUCCESS);
        }
        csv.iter().try_for_each(|file| file.write(|out| report::write_sweep_csv(&grid, out)))?;
        OutputFile::write_text(page.as_ref(), || report::sweep_page(scenario.name(), &grid))?;
        print(|out| {
            if self.trials.json {
                report::write_sweep(&grid, out)
            } else {
                out.write_all(report::sweep_summary(&grid).as_bytes())
            }
        })?;
        journal.remove()?;
        Ok(if grid.fastest().is_some() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
