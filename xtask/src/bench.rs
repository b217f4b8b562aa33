//! Speed, as ratios of whole-process CPU time within one run.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::flows::Peer;
use crate::process::{Usage, build_release, measure, scratch};
use crate::scorecard::Scorecard;

/// SimGrid's time on this case is the yardstick, Y.
const YARDSTICK: &str = "shuffle 200";

/// Each case, whether SimGrid's lazy mode is the better one, and the default and exact targets.
const FLOW_CASES: [(&str, bool, f64, f64); 5] = [
    (YARDSTICK, false, 30.0, 5.0),
    ("shuffle 500", false, 100.0, 10.0),
    ("poisson 8", false, 30.0, 5.0),
    ("poisson 16 --flows 20000", false, 100.0, 10.0),
    ("poisson 16 --load 0.05", true, 2.0, 2.0),
];

#[derive(clap::Args)]
pub(crate) struct Bench {
    /// Only the cases whose names contain this
    #[arg(default_value = "")]
    only: String,
    /// The seed of the flow cases and of the scenarios
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// A folder with facebook-2009.toml, whose trace is not ours to ship
    #[arg(long, default_value = "../shared/scenarios")]
    scenarios: PathBuf,
}

impl Bench {
    pub(crate) fn run(&self) -> Result<bool> {
        let [mrsim, flows] = build_release()?;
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

        let cost = |scenario: &Path, options: &str| -> Result<Usage> {
            let words =
                [mrsim.as_os_str(), "run".as_ref(), scenario.as_os_str(), "--seed".as_ref()]
                    .map(OsString::from);
            let options = [self.seed.to_string()]
                .into_iter()
                .chain(options.split_whitespace().map(str::to_owned));
            measure(
                &words.into_iter().chain(options.map(Into::into)).collect::<Vec<_>>(),
                &scratch()?.join("result.txt"),
            )
        };
        if "terasort".contains(&self.only) {
            for topology in crate::accuracy::PAPER_TOPOLOGIES {
                let usage = cost(
                    &crate::root().join("scenarios/terasort.toml"),
                    &format!("--exact --set network.topology={topology}"),
                )?;
                card.at_most(
                    &format!("terasort, {topology}"),
                    "exact: CPU",
                    usage.cpu_seconds / yardstick,
                    0.5,
                    " Y",
                );
            }
        }
        let day = self.scenarios.join("facebook-2009.toml");
        if !day.exists() {
            println!("{} is not there, so the Facebook day is left out.", day.display());
        } else if "facebook-2009".contains(&self.only) {
            let fifo = cost(&day, "")?;
            card.at_most("facebook-2009", "CPU", fifo.cpu_seconds / yardstick, 2.5, " Y");
            card.at_most("facebook-2009", "peak memory", fifo.peak_mib, 256.0, " MiB");
            for scheduler in ["fair", "capacity"] {
                let ratio = cost(&day, &format!("--set hadoop.scheduler={scheduler}"))?.cpu_seconds
                    / fifo.cpu_seconds;
                card.at_most(
                    &format!("facebook-2009, {scheduler}"),
                    "CPU over FIFO's",
                    ratio,
                    2.0,
                    "×",
                );
            }
        }
        println!("Y = {yardstick:.2} s");
        Ok(card.finish())
    }
}
