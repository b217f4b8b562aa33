//! Speed, as ratios of whole-process CPU time within one run.

mod corners;
mod growth;
mod inputs;
mod runner;

use std::path::PathBuf;

use anyhow::Result;

use crate::flows::Peer;
use crate::process::{build_flows, build_mrsim};
use crate::scorecard::Scorecard;
use runner::Runner;

/// SimGrid's time on this case is the yardstick, Y.
const YARDSTICK: &str = "shuffle 200";

/// SimGrid would take ten minutes on this one.
const LARGEST_SHUFFLE: &str = "shuffle 1000";

/// Each case, whether SimGrid's lazy mode is the better one, and the default and exact targets.
const FLOW_CASES: [(&str, bool, f64, f64); 5] = [
    (YARDSTICK, false, 30.0, 5.0),
    ("shuffle 500", false, 100.0, 10.0),
    ("poisson 8", false, 30.0, 5.0),
    ("poisson 16 --flows 20000", false, 100.0, 10.0),
    ("poisson 16 --load 0.05", true, 2.0, 2.0),
];

/// A name, a file, options, and the limits in Y (or else twice the plain day) and in MiB.
type ScenarioCase = (&'static str, &'static str, &'static str, Option<f64>, Option<f64>);
#[rustfmt::skip]
const SCENARIOS: [ScenarioCase; 13] = [
    ("terasort-72", "terasort.toml", "", Some(0.02), None),
    ("terasort-72, exact, star", "terasort.toml", "--exact --set network.topology=star", Some(0.5), None),
    ("terasort-72, exact, double rack", "terasort.toml", "--exact", Some(0.5), None),
    ("terasort-72, exact, tree", "terasort.toml", "--exact --set network.topology=tree", Some(0.5), None),
    ("terasort-72, exact, DCell", "terasort.toml", "--exact --set network.topology=dcell", Some(0.5), None),
    ("facebook-2009", "facebook-2009.toml", "", Some(1.0), Some(256.0)),
    ("facebook-2009, Fair", "facebook-2009.toml", "--set hadoop.scheduler=fair", None, None),
    ("facebook-2009, Capacity", "facebook-2009.toml", "--set hadoop.scheduler=capacity", None, None),
    ("terasort-10000", "terasort-10000.toml", "", Some(4.0), Some(1024.0)),
    ("terasort-10000, fat-tree", "terasort-10000.toml", "--set network.topology=fat-tree", Some(8.0), Some(2048.0)),
    ("terasort-10000, DCell", "terasort-10000.toml", "--set network.topology=dcell --set network.rack_size=100", Some(8.0), Some(2048.0)),
    ("terasort-10000, faults", "terasort-10000.toml",
        "--set faults.dead={kind='node',count=20,at='2min'} --set faults.slow={kind='slow',count=100,speed=0.2}", Some(8.0), Some(2048.0)),
    ("facebook-2010", "facebook-2010.toml", "", Some(40.0), Some(2048.0)),
];

#[derive(clap::Args)]
pub(crate) struct Bench {
    /// Only the cases whose names contain this; also "growth" or "corners"
    #[arg(default_value = "")]
    only: String,
    /// The seed of the flow cases and of the scenarios
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// A folder with facebook-2009.toml and facebook-2010.toml, whose traces are not ours to ship
    #[arg(long, default_value = "../shared/scenarios")]
    scenarios: PathBuf,
}

impl Bench {
    pub(crate) fn run(&self) -> Result<bool> {
        let (mrsim, flows) = (build_mrsim()?, build_flows()?);
        let (peer, mut card, mut yardstick) =
            (Peer::new(flows, self.seed)?, Scorecard::new(), f64::NAN);
        for (name, lazy, fast, exact) in
            FLOW_CASES.into_iter().filter(|case| case.0 == YARDSTICK || case.0.contains(&self.only))
        {
            let comparison = peer.compare(name, lazy)?;
            let simgrid = comparison.simgrid.cpu_seconds;
            yardstick = if name == YARDSTICK { simgrid } else { yardstick };
            card.at_least(
                name,
                "default: speed over SimGrid's",
                simgrid / comparison.fast.cpu_seconds,
                fast,
                "×",
            );
            card.at_least(
                name,
                "exact: speed over SimGrid's",
                simgrid / comparison.exact.cpu_seconds,
                exact,
                "×",
            );
            comparison.score_accuracy(name, &mut card)?;
        }

        if LARGEST_SHUFFLE.contains(&self.only) {
            let ratio = peer.outpace(LARGEST_SHUFFLE)?;
            card.at_least(LARGEST_SHUFFLE, "flows a second over SimGrid's", ratio, 300.0, "×");
        }

        let runner = Runner { mrsim, seed: self.seed };
        self.scenarios(&runner, yardstick, &mut card)?;
        if "growth".contains(&self.only) {
            growth::run(&runner, &mut card)?;
        }
        if "corners".contains(&self.only) {
            corners::run(&runner, &mut card)?;
        }
        println!("Y = {yardstick:.2} s");
        Ok(card.finish())
    }

    fn scenarios(&self, runner: &Runner, yardstick: f64, card: &mut Scorecard) -> Result<()> {
        let mut plain_day = f64::NAN;
        for (name, file, options, most_y, most_mib) in
            SCENARIOS.into_iter().filter(|case| case.0.contains(&self.only))
        {
            let shipped = crate::root().join("scenarios").join(file);
            let Some(path) =
                [shipped, self.scenarios.join(file)].into_iter().find(|path| path.exists())
            else {
                println!("{file} is not in {}, so {name} is left out.", self.scenarios.display());
                continue;
            };
            let usage = runner.cost(&format!("run FILE {options}"), &path)?;
            match most_y {
                Some(most) => card.at_most(name, "CPU", usage.cpu_seconds / yardstick, most, " Y"),
                None => {
                    card.at_most(name, "CPU over FIFO's", usage.cpu_seconds / plain_day, 2.0, "×")
                }
            }
            most_mib
                .into_iter()
                .for_each(|most| card.at_most(name, "peak memory", usage.peak_mib, most, " MiB"));
            plain_day = if name == "facebook-2009" { usage.cpu_seconds } else { plain_day };
        }
        Ok(())
    }
}
