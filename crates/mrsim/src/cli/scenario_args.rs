//! The arguments of every command that reads a scenario.

use std::path::PathBuf;

use anyhow::Result;
use clap::{ArgMatches, Args};

use crate::scenario::{Override, Scenario};

#[derive(Args)]
pub(super) struct ScenarioArgs {
    /// The scenario file; `mrsim init` writes one
    scenario: PathBuf,
    /// Decide all random draws by this number, in place of the scenario's
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i64).range(0..))]
    seed: Option<i64>,
    /// Change a value of the scenario, as in jobs.sort.input=1TB
    #[arg(long, value_name = "PATH=VALUE")]
    set: Vec<String>,
    /// Set one of Hadoop's keys for every job, as in mapreduce.job.reduces=20
    #[arg(short = 'D', value_name = "KEY=VALUE")]
    define: Vec<String>,
}

impl ScenarioArgs {
    /// `matches` says in which order `--set` and `-D` came.
    pub(super) fn load(&self, matches: &ArgMatches) -> Result<Scenario> {
        let places = |id| matches.indices_of(id).into_iter().flatten();
        let sets = places("set").zip(self.set.iter().map(|text| Override::set(text)));
        let defines = places("define").zip(self.define.iter().map(|text| Override::define(text)));
        let seed = self.seed.map(|seed| (usize::MAX, Override::set(&format!("seed={seed}"))));
        let mut overrides: Vec<_> = sets.chain(defines).chain(seed).collect();
        overrides.sort_by_key(|(place, _)| *place);
        let overrides =
            overrides.into_iter().map(|(_, change)| change).collect::<Result<Vec<_>, _>>()?;
        Ok(Scenario::load(&self.scenario, &overrides)?)
    }
}
