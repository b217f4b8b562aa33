//! `mrsim estimate`

use std::process::ExitCode;

use anyhow::Result;
use clap::{ArgMatches, Args};

use super::output::{print, print_text};
use super::scenario_args::ScenarioArgs;
use crate::Registry;
use crate::report::analytic;
use crate::scenario::Built;

const EXAMPLES: &str = "Examples:
  mrsim estimate scenario.toml
  mrsim estimate scenario.toml --set nodes.worker.count=4000 --json
  mrsim estimate scenario.toml --set estimate.model=fork-join

Models: contention (the default), closed-form and fork-join.";

/// Estimate a scenario at once, without simulating it
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Estimate {
    #[command(flatten)]
    scenario: ScenarioArgs,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
}

impl Estimate {
    pub(super) fn execute(self, matches: &ArgMatches, registry: &Registry) -> Result<ExitCode> {
        let scenario = self.scenario.load(matches)?;
        let Built { model, notes, .. } = scenario.build(registry)?;
        let estimator = scenario.estimator(&model)?;
        super::tell_notes(notes.iter());

        let (name, estimate, bill) = (scenario.name(), estimator.estimate(), scenario.bill(&model));
        if self.json {
            print(|out| analytic::write_json(name, &estimate, bill.as_ref(), out))?;
        } else {
            print_text(&analytic::summary(name, &estimate, bill.as_ref()))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
