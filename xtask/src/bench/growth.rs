//! What ten times the work costs, along each way in which work can grow.

use anyhow::Result;

use super::Runner;
use crate::scorecard::Scorecard;

const SMALL_JOBS: &str =
    "nodes.worker.count = 100\ntemplates.job = { input = '2 GB', reduces = 2 }\n";

/// A scenario for a factor of 1 or 10.
type Growing = fn(u32) -> String;

pub(super) fn sort(nodes: u32, gigabytes: u32, reduces: u32) -> String {
    format!(
        "nodes.worker.count = {nodes}\njobs.sort = {{ input = '{gigabytes} GB', reduces = {reduces} }}\n"
    )
}

pub(super) fn arrivals(count: u32, every: &str) -> String {
    format!("{SMALL_JOBS}arrivals.all = {{ every = '{every}', count = {count}, mix.job = 1 }}\n")
}

/// Each queue has ten jobs, which all wait at once.
fn queues(factor: u32) -> String {
    let queue = |number| {
        format!(
            "queues.q{number}.user_limit_factor = 1000\ntemplates.t{number} = {{ input = '2 GB', reduces = 2, queue = 'q{number}' }}\n\
             arrivals.a{number} = {{ every = '1 s', count = 10, mix.t{number} = 1 }}\n"
        )
    };
    "nodes.worker.count = 200\nhadoop.era = 'classic'\nhadoop.scheduler = 'fair'\n".to_owned()
        + &(0..50 * factor).map(queue).collect::<String>()
}

const WAYS: [(&str, Growing); 8] = [
    ("nodes with their data", |factor| sort(200 * factor, 400 * factor, 200 * factor)),
    ("input alone", |factor| sort(200, 400 * factor, 200)),
    ("reduces", |factor| sort(200, 400, 400 * factor)),
    ("jobs", |factor| arrivals(500 * factor, "5 s")),
    ("queues", queues),
    ("waiting jobs", |factor| arrivals(500 * factor, "1 ms")),
    ("faults", |factor| {
        sort(200, 400, 200)
            + &format!(
                "faults.it = {{ kind = 'link', every = '{} s', lasts = '1 s' }}",
                2.0 / f64::from(factor)
            )
    }),
    ("idle simulated time", |factor| arrivals(500, &format!("{factor} d"))),
];

pub(super) fn run(runner: &Runner, card: &mut Scorecard) -> Result<()> {
    WAYS.into_iter()
        .try_for_each(|(way, scenario)| runner.grow_scenario(way, "run FILE", card, scenario))
}
