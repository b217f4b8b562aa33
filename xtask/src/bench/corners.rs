//! Every command, policy, topology, importer and output, on a small input and on ten times that.

use std::process::Command;

use anyhow::{Result, ensure};

use super::growth::{arrivals, sort};
use super::{Runner, inputs};
use crate::process::{build_example, scratch};
use crate::scorecard::Scorecard;

/// A name, a command, and its scenario for a factor of 1 or 10.
type CommandCase = (&'static str, &'static str, fn(u32) -> String);
#[rustfmt::skip]
const COMMANDS: [CommandCase; 8] = [
    ("run --runs", "run FILE --runs 8", |factor| sort(50, 100 * factor, 50)),
    ("run --why", "run FILE --why", |factor| sort(50, 50 * factor, 50)),
    ("run --exact", "run FILE --exact", |factor| sort(50, 100 * factor, 50)),
    ("sweep", "sweep FILE --vary nodes.worker.count=40,50,60 --runs 2", |factor| sort(50, 100 * factor, 50)),
    ("plan", "plan FILE --deadline 1d --vary nodes.worker.count=40..80 --set nodes.worker.hourly_price=1", |factor| sort(50, 50 * factor, 50)),
    ("estimate, nodes", "estimate FILE", |factor| sort(5000 * factor, 5000 * factor, 5000)),
    ("estimate, jobs", "estimate FILE", |factor| arrivals(3000 * factor, "5 s")),
    ("scenario of named jobs", "estimate FILE", |factor| {
        let job = |number| format!("jobs.j{number} = {{ input = '1 GB', after = ['j{}'] }}\n", number - 1);
        "nodes.worker.count = 10\njobs.j0.input = '1 GB'\n".to_owned() + &(1..1000 * factor).map(job).collect::<String>()
    }),
];

/// A name, a file, a command, and that file's text for a factor of 1 or 10.
type FileCase = (&'static str, &'static str, &'static str, fn(u32) -> String);
#[rustfmt::skip]
const FILES: [FileCase; 8] = [
    ("classic history", "history", "inspect FILE", |factor| inputs::classic(20_000 * factor)),
    ("Rumen history", "rumen.json", "inspect FILE", |factor| inputs::rumen(1000 * factor)),
    ("Rumen replay", "rumen.json", "run BASE --set traces.it.path=FILE", |factor| inputs::rumen(1000 * factor)),
    ("SLS replay", "sls.json", "run BASE --set traces.it.path=FILE", |factor| inputs::sls(1000 * factor)),
    ("SWIM trace", "swim.tsv", "run BASE --set traces.it.path=FILE", |factor| inputs::swim(3000 * factor)),
    ("rack table", "racks.txt", "run BASE --set hadoop.topology_file=FILE", |factor| inputs::racks(10_000 * factor)),
    ("scheduler file", "fair/fair-scheduler.xml", "run BASE --set hadoop.conf_dir=FOLDER --set hadoop.scheduler=fair", |factor| inputs::allocations(900 * factor)),
    ("site file", "site/mapred-site.xml", "run BASE --set hadoop.conf_dir=FOLDER", |factor| inputs::site(2000 * factor)),
];

const OUTPUTS: [&str; 5] =
    ["--json", "--report OUT", "--timeline OUT", "--tasks OUT", "--usage OUT"];

pub(super) fn run(runner: &Runner, card: &mut Scorecard) -> Result<()> {
    for era in ["classic", "yarn"] {
        for scheduler in ["fifo", "fair", "capacity"] {
            let queues = "queues = { a = { capacity = 0.5, max = 0.6 }, b.capacity = 0.5 }\n";
            let command = format!(
                "run FILE --set hadoop.era={era} --set hadoop.scheduler={scheduler} --set templates.job.queue=a"
            );
            let name = format!("{scheduler}, {era}, jobs in a full queue");
            runner.grow_scenario(&name, &command, card, |factor| {
                arrivals(400 * factor, "1 ms") + queues
            })?;
        }
    }
    for topology in ["star", "double-rack", "tree", "fat-tree", "dcell"] {
        let command = format!("run FILE --set network.topology={topology}");
        runner.grow_scenario(&format!("{topology}, a dead node"), &command, card, |factor| {
            sort(300 * factor, 900 * factor, 300 * factor)
                + "faults.it = { kind = 'node', at = '20 s' }"
        })?;
    }
    for (name, command, scenario) in COMMANDS {
        runner.grow_scenario(name, command, card, scenario)?;
    }
    let base = "nodes.worker.count = 100\njobs.sort.input = '1 GB'\n";
    std::fs::write(Runner::base()?, base)?;
    for (name, file, command, text) in FILES {
        runner.grow(name, file, command, card, |factor| Ok(text(factor)))?;
    }
    histories(runner, card)?;
    outputs(runner, card)
}

/// The commands that read a `.jhist` file.
fn histories(runner: &Runner, card: &mut Scorecard) -> Result<()> {
    let writer = build_example("mrsim", "write_history")?;
    let history = |factor: u32| {
        std::fs::write(Runner::base()?, sort(20, 50 * factor, 20))?;
        let output = Command::new(&writer).arg(Runner::base()?).output()?;
        ensure!(output.status.success(), "{} failed", writer.display());
        Ok(String::from_utf8(output.stdout)?)
    };
    for command in ["inspect FILE", "calibrate FILE -o OUT --force", "compare BASE FILE"] {
        let name = format!("{} of a .jhist", command.split(' ').next().unwrap_or_default());
        runner.grow(&name, "job.jhist", command, card, history)?;
    }
    Ok(())
}

/// Each output may cost as much again as the run without it.
fn outputs(runner: &Runner, card: &mut Scorecard) -> Result<()> {
    let path = &scratch()?.join("outputs.toml");
    let scenarios = [
        ("100 nodes", sort(100, 500, 100)),
        ("2,000 nodes", sort(2000, 8000, 2000)),
        ("5,000 jobs", arrivals(5000, "5 s")),
    ];
    for (name, scenario) in scenarios {
        std::fs::write(path, scenario)?;
        let plain = runner.cost("run FILE", path)?.cpu_seconds;
        for output in OUTPUTS {
            let with = runner.cost(&format!("run FILE {output}"), path)?.cpu_seconds;
            let case = format!("{name}, {}", output.trim_end_matches(" OUT"));
            card.at_most(&case, "CPU over the plain run's", with / plain, 2.0, "×");
        }
    }
    Ok(())
}
