//! `estimate` against `run`, on random scenarios of one job.

use std::time::{Duration, Instant};

use anyhow::Result;
use mrsim::{kernel::random::Seed, scenario::Scenario};
use rayon::prelude::*;
use serde::Deserialize;

use super::findings::Row;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Random {
    cases: std::num::NonZeroU16,
    pub first_seed: u32,
    /// The largest errors, in percent.
    median: f64,
    ninth_decile: f64,
}

fn scenario(seed: u64) -> String {
    let mut draws = Seed(seed).stream("scenario", [0, 0]);
    let mut any = |choices: &'static str| {
        let choices: Vec<_> = choices.split(' ').collect();
        choices[draws.below(choices.len())]
    };
    let [nodes, per_node, reduces] =
        ["4 8 12 20 32 48 72", "0.25 0.5 1 2 4", "0 0.25 0.5 1 1 2 2 4"]
            .map(|choices| any(choices).parse::<f64>().unwrap_or_default());
    let (input, reduces) = (nodes * per_node, (nodes * reduces).ceil());
    format!(
        "seed = {seed}\n\
         nodes.worker = {{ count = {nodes}, cores = {}, memory = '{} GiB', \
         disks.main = {{ kind = '{}', count = {} }} }}\n\
         network = {{ topology = '{}', link = '{} Gbps', rack_size = 8, oversubscription = {} }}\n\
         hadoop = {{ era = '{}', map_slots = {}, reduce_slots = {}, slowstart = {} }}\n\
         jobs.job = {{ app = '{}', input = '{input} GiB', reduces = {reduces}, \
         compression.map_output = {}, reduce.skew = {} }}\n",
        any("4 8 16"),
        any("12 16 64"),
        any("hdd hdd ssd nvme mrperf"),
        any("1 2 4"),
        any("star double-rack tree dcell fat-tree"),
        any("1 1 10"),
        any("1 4 8"),
        any("classic yarn"),
        any("2 4 8"),
        any("1 2 4"),
        any("0.05 0.05 0.5 1"),
        any("sort terasort wordcount search-a search-c index-b index-c"),
        any("false false true"),
        any("0 0 0 0.3"),
    )
}

/// The error of one case, in percent.
fn error(seed: u64, verbose: bool) -> Result<f64> {
    let text = scenario(seed);
    let scenario = Scenario::parse(&text, "random.toml", &[])?;
    let model = scenario.build(&mrsim::Registry::default())?.model;
    let estimate = scenario.estimator(&model)?.estimate().makespan();
    let error = 100.0 * (estimate / model.simulate()?.makespan().unwrap_or_default() - 1.0);
    if verbose {
        eprintln!("# {error:+.1}%\n{text}");
    }
    Ok(error.abs())
}

/// The least of several timings.
#[expect(clippy::disallowed_methods, reason = "the figure is printed, and decides nothing")]
fn least_time<T>(times: u32, work: impl Fn() -> T) -> Duration {
    let once = |_| {
        let start = Instant::now();
        std::hint::black_box(work());
        start.elapsed()
    };
    (0..times).map(once).min().unwrap_or_default()
}

/// The time of an estimate, and the time to sum the cluster up before it.
fn timing(topology: &str, nodes: u32) -> Result<String> {
    let text = format!(
        "nodes.worker.count = {nodes}\nnetwork = {{ topology = '{topology}', rack_size = 40 }}\n\
         jobs.sort = {{ input = '{nodes}0 GB', reduces = {nodes} }}"
    );
    let scenario = Scenario::parse(text, "timing.toml", &[])?;
    let model = scenario.build(&mrsim::Registry::default())?.model;
    let (estimator, preparing) =
        (scenario.estimator(&model)?, least_time(5, || scenario.estimator(&model)));
    let least = least_time(50, || estimator.estimate());
    Ok(format!(
        "{topology} of {nodes} nodes: {least:.0?} an estimate, after {preparing:.0?} to sum the cluster up"
    ))
}

impl Random {
    pub(super) fn check(&self, verbose: bool) -> Result<Vec<Row>> {
        let seeds = (0..self.cases.get())
            .into_par_iter()
            .map(|case| u64::from(self.first_seed) + u64::from(case));
        let mut errors = seeds.map(|seed| error(seed, verbose)).collect::<Result<Vec<_>>>()?;
        errors.sort_by(f64::total_cmp);
        for (topology, sizes) in [
            ("tree", &[10, 1000, 10_000, 100_000][..]),
            ("fat-tree", &[1000, 100_000]),
            ("dcell", &[1000]),
        ] {
            for &nodes in sizes {
                eprintln!("{}", timing(topology, nodes)?);
            }
        }
        let limits = [("median", 50, self.median), ("ninth decile", 90, self.ninth_decile)];
        let row = |(name, percent, limit): (&str, usize, f64)| {
            let error = errors[(errors.len() * percent).div_ceil(100) - 1];
            let what = format!("error at the {name} of {} scenarios", errors.len());
            let (published, ours) = (format!("at most {limit}%"), format!("{error:.1}%"));
            Row { what, published, ours, holds: error <= limit, cause: None }
        };
        Ok(limits.map(row).into())
    }
}
