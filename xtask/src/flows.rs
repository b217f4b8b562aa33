//! The `flows` example beside SimGrid, on the cases of `peer/flow_cases.py`.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::process::{measure, run, scratch};
use crate::scorecard::Scorecard;

/// How long SimGrid runs on a case that it would take minutes to finish.
const PATIENCE_SECONDS: &str = "30";

pub(crate) struct Peer {
    simgrid: PathBuf,
    flows: PathBuf,
    seed: u64,
}

/// One program's result on one case.
pub(crate) struct Replay {
    pub cpu_seconds: f64,
    /// Each flow's end, and then the makespan.
    ends: Vec<f64>,
}

pub(crate) struct Comparison {
    case: String,
    pub simgrid: Replay,
    pub fast: Replay,
    pub exact: Replay,
}

impl Peer {
    pub(crate) fn new(flows: PathBuf, seed: u64) -> Result<Self> {
        let (source, simgrid) =
            (crate::root().join("xtask/peer/simgrid_flows.cpp"), scratch()?.join("simgrid_flows"));
        run(Command::new("g++")
            .args(["-O2", "-std=c++17"])
            .arg(source)
            .args(["-lsimgrid", "-o"])
            .arg(&simgrid))
        .context("SimGrid is needed: apt-get install libsimgrid-dev")?;
        Ok(Self { simgrid, flows, seed })
    }

    /// `lazy` picks SimGrid's mode for sparse traffic.
    pub(crate) fn compare(&self, name: &str, lazy: bool) -> Result<Comparison> {
        let case = self.write_case(name)?;
        let simgrid = replay(&self.simgrid, &case, lazy.then_some("--cfg=network/optim:Lazy"))?;
        let (fast, exact) =
            (replay(&self.flows, &case, None)?, replay(&self.flows, &case, Some("--exact"))?);
        ensure!(
            fast.ends.len() == simgrid.ends.len() && exact.ends.len() == simgrid.ends.len(),
            "flows are missing"
        );
        Ok(Comparison { case: fs::read_to_string(case)?, simgrid, fast, exact })
    }

    /// Our flows a second over SimGrid's, which is stopped early. Ours include reading the case.
    pub(crate) fn outpace(&self, name: &str) -> Result<f64> {
        let case = self.write_case(name)?;
        let output = Command::new(&self.simgrid).arg(&case).arg(PATIENCE_SECONDS).output()?;
        let costs = String::from_utf8(output.stderr)?;
        let theirs = costs.split_whitespace().find_map(|word| word.strip_prefix("flows_per_s="));
        let theirs: f64 = theirs.with_context(|| format!("SimGrid said: {costs}"))?.parse()?;
        let ours = replay(&self.flows, &case, None)?;
        Ok((ours.ends.len() - 1) as f64 / ours.cpu_seconds / theirs)
    }

    fn write_case(&self, name: &str) -> Result<PathBuf> {
        let (script, case) =
            (crate::root().join("xtask/peer/flow_cases.py"), scratch()?.join("case.txt"));
        run(Command::new("python3")
            .arg(script)
            .args(["--seed", &self.seed.to_string()])
            .args(name.split(' '))
            .stdout(File::create(&case)?))?;
        Ok(case)
    }
}

fn replay(program: &Path, case: &Path, option: Option<&str>) -> Result<Replay> {
    let output = scratch()?.join("ends.txt");
    let words: Vec<OsString> =
        [program.into(), case.into()].into_iter().chain(option.map(Into::into)).collect();
    let cpu_seconds = measure(&words, &output)?.cpu_seconds;
    let ends = fs::read_to_string(output)?
        .split_whitespace()
        .skip(1)
        .step_by(2)
        .map(str::parse)
        .collect::<Result<_, _>>()?;
    Ok(Replay { cpu_seconds, ends })
}

impl Comparison {
    pub(crate) fn score_accuracy(&self, name: &str, card: &mut Scorecard) -> Result<()> {
        let [expected, fast] = [&self.simgrid, &self.fast]
            .map(|replay| replay.ends.last().copied().unwrap_or(f64::NAN));
        let worst = self
            .exact
            .ends
            .iter()
            .zip(&self.simgrid.ends)
            .map(|(ours, theirs)| (ours - theirs).abs())
            .fold(0.0, f64::max);
        card.at_most(
            name,
            "exact: worst end time, in millionths of the makespan",
            1e6 * worst / expected,
            100.0,
            "",
        );
        card.at_most(name, "default: makespan", 100.0 * (fast / expected - 1.0), 0.5, "%");
        let ratio = self.total_flow_time(&self.fast)? / self.total_flow_time(&self.simgrid)?;
        card.at_most(name, "default: mean flow time", 100.0 * (ratio - 1.0), 0.5, "%");
        Ok(())
    }

    fn total_flow_time(&self, replay: &Replay) -> Result<f64> {
        let flows = self.case.lines().filter_map(|line| line.strip_prefix("flow "));
        let time = |(line, end): (&str, &f64)| {
            let fields: Vec<_> = line.split(' ').collect();
            let after = fields[3].parse().map_or(0.0, |leader: usize| replay.ends[leader]);
            Ok(end - after.max(fields[1].parse()?))
        };
        flows.zip(&replay.ends).map(time).sum()
    }
}
