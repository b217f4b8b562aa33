//! `mrsim plan`

use std::{path::PathBuf, process::ExitCode};

use anyhow::{Context, Result, ensure};
use clap::{ArgMatches, Args};

use super::output::{OutputFile, print};
use super::scenario_args::ScenarioArgs;
use super::trial_args::{TrialArgs, progress};
use crate::history::Goal;
use crate::scenario::Override;
use crate::study::Space;
use crate::units::Duration;
use crate::{Registry, report};

const EXAMPLES: &str = "Examples:
  mrsim plan scenario.toml --deadline 5min --vary nodes.worker.count=4..64 -o best.toml
  mrsim plan scenario.toml --budget 100000 --vary nodes.worker.count=4..32 --vary nodes.worker.disks.main.count=1..8
  mrsim plan scenario.toml --vary mapreduce.job.reduces=10..160:x2 --vary mapreduce.task.io.sort.mb=100,200,400";

/// Find the cheapest choice that meets a deadline, or else the fastest
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Plan {
    #[command(flatten)]
    scenario: ScenarioArgs,
    #[command(flatten)]
    trials: TrialArgs,
    /// The longest makespan, as in 30min
    #[arg(long, value_name = "TIME")]
    deadline: Option<Duration>,
    /// Time to spare before the deadline, as in 2min or 10% [default: 0]
    #[arg(long, value_name = "TIME", requires = "deadline")]
    margin: Option<String>,
    /// The most that a choice may cost; without prices, the most nodes
    #[arg(long, value_name = "COST")]
    budget: Option<f64>,
    /// Stop searching after about so many simulations
    #[arg(long, value_name = "N", default_value_t = 20_000)]
    max_simulations: usize,
    /// Write the winner as a scenario
    #[arg(short, long, value_name = "FILE.toml")]
    output: Option<PathBuf>,
}

/// A word for a shell, in quotes if it needs them.
fn quoted(word: &str) -> String {
    let plain = word.chars().all(|c| c.is_alphanumeric() || "=.-_/+%:,".contains(c));
    if plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

impl Plan {
    fn goal(&self) -> Result<Goal> {
        ensure!(
            self.budget.is_none_or(|budget| budget > 0.0 && budget.is_finite()),
            "--budget must be a number above 0"
        );
        let Some(deadline) = self.deadline else {
            return Ok(Goal { deadline: None, budget: self.budget });
        };
        let margin = self.margin.as_deref().unwrap_or("0");
        let margin = match margin.strip_suffix('%') {
            Some(percent) => percent
                .trim()
                .parse::<f64>()
                .ok()
                .filter(|&percent| percent >= 0.0)
                .map(|percent| deadline * (percent / 100.0)),
            None => margin.parse().ok(),
        };
        let margin =
            margin.context("--margin must be a time or a percentage, as in 2min or 10%")?;
        ensure!(deadline > Duration::ZERO, "--deadline is no time; write one such as 30min");
        ensure!(margin < deadline, "--deadline leaves no time; make it longer than --margin");
        Ok(Goal { deadline: Some(deadline - margin), budget: self.budget })
    }

    pub(super) fn execute(self, matches: &ArgMatches, registry: &Registry) -> Result<ExitCode> {
        let (goal, scenario) = (self.goal()?, self.scenario.load(matches)?);
        let space = self.trials.space(&scenario, registry)?;
        let taken = &mut space.inputs()?;
        let (output, page) = (
            OutputFile::claim(self.output.as_deref(), taken)?,
            OutputFile::claim(self.trials.report.as_deref(), taken)?,
        );
        let bar = progress(None)?;
        let plan = Space { on_run: &|| bar.inc(1), ..space }.plan(goal, self.max_simulations)?;
        drop(bar);

        let mut options = Vec::new();
        if let Some(best) = plan.best() {
            let pairs = || plan.grid.keys.iter().zip(&best.values);
            let option = |(key, value): (&String, &String)| {
                format!(
                    "{} {}",
                    if Override::is_path(key) { "--set" } else { "-D" },
                    quoted(&format!("{key}={value}"))
                )
            };
            options
                .push(format!("For mrsim:  {}", pairs().map(option).collect::<Vec<_>>().join(" ")));
            let defines: Vec<_> = pairs()
                .filter_map(|(key, value)| Override::as_hadoop(key, value))
                .map(|pair| format!("-D {}", quoted(&pair)))
                .collect();
            options.extend(
                (!defines.is_empty()).then(|| format!("For Hadoop: {}", defines.join(" "))),
            );
            if let Some(file) = &output {
                let text = space.scenario_with(&best.values)?.to_toml(file.folder(), registry)?;
                file.write(|out| out.write_all(text.as_bytes()))?;
            }
        }
        OutputFile::write_text(page.as_ref(), || {
            report::plan_page(scenario.name(), &plan, &options)
        })?;
        print(|out| {
            if self.trials.json {
                report::write_plan(&plan, out)
            } else {
                out.write_all(report::plan_summary(&plan, &options).as_bytes())
            }
        })?;
        Ok(if plan.best().is_some() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
