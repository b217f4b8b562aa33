//! Whether sweeps, plans and intervals keep their promises.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use mrsim::Registry;
use mrsim::history::{Goal, Sample};
use mrsim::kernel::random::{Seed, Stream};
use mrsim::scenario::Scenario;
use mrsim::study::{Axis, Space};
use mrsim::units::Duration;

use crate::process::{build_mrsim, measure, run, scratch};
use crate::scorecard::Scorecard;

const RUNS: u32 = 10;

#[derive(clap::Args)]
pub(crate) struct Studies {
    /// Only this part: plans, intervals, shards or speed
    #[arg(default_value = "")]
    only: String,
    /// Decides the search spaces and the trials
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

fn space<'a>(
    scenario: &'a Scenario,
    registry: &'a Registry,
    axes: &'a [Axis],
    runs: u32,
) -> Space<'a> {
    Space { scenario, registry, axes, runs, confidence: 0.95, exact: false, on_run: &|| {} }
}

/// One small job, priced by purchase or by the hour, and up to 500 choices for it.
fn random_space(draws: &mut Stream) -> Result<(Scenario, Vec<Axis>)> {
    let mut one_of = |choices: &[&'static str]| choices[draws.below(choices.len())];
    let text = format!(
        "nodes.worker = {{ cores = {}, {} }}
        network = {{ topology = '{}', rack_size = 6, link = '{}', oversubscription = 4 }}
        hadoop.era = '{}'
        jobs.it = {{ app = '{}', input = '{}', reduces = 8 }}",
        one_of(&["2", "8"]),
        one_of(&[
            "purchase_price = 3000, disks.main.purchase_price = 250",
            "hourly_price = 0.4, disks.main.hourly_price = 0.03"
        ]),
        one_of(&["star", "tree", "double-rack", "dcell"]),
        one_of(&["200 Mbps", "1 Gbps", "10 Gbps"]),
        one_of(&["classic", "yarn"]),
        one_of(&["terasort", "sort", "wordcount", "index-c", "search-c"]),
        one_of(&["2 GB", "4 GB", "7 GB"]),
    );
    let axes = [
        one_of(&[
            "nodes.worker.count=2..16",
            "nodes.worker.count=3..33:2",
            "nodes.worker.count=2..26",
        ]),
        one_of(&[
            "nodes.worker.disks.main.count=1,2",
            "nodes.worker.disks.main.count=1..4",
            "nodes.worker.disks.main.kind=hdd,ssd",
        ]),
        one_of(&[
            "mapreduce.job.reduces=4..16:x2",
            "mapreduce.job.reduces=4..20:4",
            "dfs.blocksize=64m,256m",
            "jobs.it.reduces=12",
        ]),
    ];
    let axes =
        axes.into_iter().map(str::parse).collect::<Result<_, _>>().map_err(anyhow::Error::msg)?;
    Ok((Scenario::parse(text, "space.toml", &[])?, axes))
}

impl Studies {
    pub(crate) fn run(&self) -> Result<bool> {
        let mut card = Scorecard::new();
        if "plans".contains(&self.only) {
            self.plans(&mut card)?;
        }
        if "intervals".contains(&self.only) {
            self.intervals(&mut card)?;
        }
        if "shards".contains(&self.only) {
            shards(&mut card)?;
        }
        // Wall time depends on what else the machine does, so this runs only when it is asked for.
        if self.only == "speed" {
            speed(&mut card)?;
        }
        Ok(card.finish())
    }

    fn plans(&self, card: &mut Scorecard) -> Result<()> {
        let (registry, mut worst_cost, mut worst_effort) = (Registry::default(), 0.0_f64, 0.0_f64);
        for case in 0..20 {
            let draws = &mut Seed(self.seed).stream("search space", [case, 0]);
            let (scenario, axes) = random_space(draws)?;
            let space = space(&scenario, &registry, &axes, RUNS);
            let grid = space.sweep(None)?;
            let mut bounds: Vec<_> = grid
                .points
                .iter()
                .filter_map(|point| Some((point.makespans.bound(0.95)?, point.cost)))
                .collect();
            bounds.sort_by(|a, b| a.0.total_cmp(&b.0));
            let deadline = bounds[draws.below(bounds.len() * 4 / 5)].0 * 1.001;
            let cheapest = bounds
                .iter()
                .filter(|(bound, _)| *bound <= deadline)
                .map(|&(_, cost)| cost)
                .fold(f64::INFINITY, f64::min);

            let plan = space.plan(
                Goal { deadline: Some(Duration::from_secs_f64(deadline)), budget: None },
                usize::MAX,
            )?;
            let excess = plan.best().context("the plan found nothing")?.cost / cheapest - 1.0;
            let effort = plan.effort.1 as f64 / (space.points() as f64 * f64::from(RUNS));
            eprintln!(
                "space {case}: {} points, cost {:+.2}%, {:.1}% of the simulations",
                space.points(),
                100.0 * excess,
                100.0 * effort
            );
            (worst_cost, worst_effort) = (worst_cost.max(excess.abs()), worst_effort.max(effort));
        }
        card.at_most(
            "20 search spaces",
            "worst: plan's cost over the sweep's",
            100.0 * worst_cost,
            2.0,
            "%",
        );
        card.at_most(
            "20 search spaces",
            "worst: plan's share of the sweep's simulations",
            100.0 * worst_effort,
            20.0,
            "%",
        );
        Ok(())
    }

    fn intervals(&self, card: &mut Scorecard) -> Result<()> {
        const TRIALS: u32 = 1000;
        let text = format!(
            "seed = {}\nnodes.worker.count = 6\njobs.sort = {{ input = '3 GB', reduces = 6 }}",
            self.seed << 20
        );
        let (scenario, registry) = (Scenario::parse(text, "trial.toml", &[])?, Registry::default());
        let all = space(&scenario, &registry, &[], 2 * TRIALS * RUNS)
            .sweep(None)?
            .points
            .remove(0)
            .makespans
            .0;
        let (trials, others) = all.split_at(all.len() / 2);
        let truth = Sample(others.to_vec()).mean().context("no run succeeded")?;
        let holds = |runs: &&[Duration]| {
            Sample(runs.to_vec())
                .interval(0.95)
                .is_some_and(|(low, high)| (low..=high).contains(&truth))
        };
        let share =
            100.0 * trials.chunks(RUNS as usize).filter(holds).count() as f64 / f64::from(TRIALS);
        card.at_least(
            "1,000 trials of 10 runs",
            "95% intervals that hold the true mean",
            share,
            90.0,
            "%",
        );
        card.at_most(
            "1,000 trials of 10 runs",
            "95% intervals that hold the true mean",
            share,
            99.0,
            "%",
        );
        Ok(())
    }
}

/// The words of a sweep over the paper's TeraSort.
fn sweep(mrsim: &Path, options: &str) -> Result<Vec<std::ffi::OsString>> {
    let (scenario, state) =
        (crate::root().join("scenarios/terasort.toml"), scratch()?.join("state"));
    let start = [
        mrsim.as_os_str(),
        "sweep".as_ref(),
        scenario.as_os_str(),
        "--state".as_ref(),
        state.as_os_str(),
    ];
    Ok(start.into_iter().chain(options.split(' ').map(OsStr::new)).map(Into::into).collect())
}

fn shards(card: &mut Scorecard) -> Result<()> {
    let mrsim = build_mrsim()?;
    let words = sweep(
        &mrsim,
        "--vary nodes.worker.count=24..72:8 --vary network.topology=star,tree --runs 3 --json",
    )?;
    let whole =
        || Ok::<_, anyhow::Error>(Command::new(&words[0]).args(&words[1..]).output()?.stdout);
    let alone = whole()?;
    let mut parallel = Command::new("parallel");
    run(parallel
        .args(["--will-cite", "--quote"])
        .args(&words)
        .args(["--shard", "{}/4", ":::", "1", "2", "3", "4"])
        .stderr(Stdio::null()))?;
    let files = fs::read_dir(scratch()?.join("state"))?
        .map(|entry| Ok(fs::read_to_string(entry?.path())?))
        .collect::<Result<Vec<_>>>()?;
    ensure!(
        files.len() == 4 && files.concat().lines().filter(|line| !line.is_empty()).count() == 14,
        "the shards did not share the points"
    );
    let merged = whole()?;
    let differing = alone.len().abs_diff(merged.len())
        + alone.iter().zip(&merged).filter(|(a, b)| a != b).count();
    ensure!(!alone.is_empty(), "the sweep printed nothing");
    card.at_most(
        "4 shards under GNU parallel",
        "bytes that differ from one run's",
        differing as f64,
        0.0,
        "",
    );
    Ok(())
}

fn speed(card: &mut Scorecard) -> Result<()> {
    let (mrsim, output) = (build_mrsim()?, scratch()?.join("sweep.json"));
    let on_threads = |threads: u32, options: &str| {
        let words: Vec<_> = ["env".into(), format!("RAYON_NUM_THREADS={threads}").into()]
            .into_iter()
            .chain(sweep(&mrsim, options)?)
            .collect();
        Ok::<_, anyhow::Error>((measure(&words, &output)?, fs::read(&output)?))
    };
    let grid = "--vary seed=10..400:10 --json";
    let ((one, one_output), (two, two_output)) = (on_threads(1, grid)?, on_threads(2, grid)?);
    ensure!(one_output == two_output, "the number of threads changes the result");
    card.at_least(
        "a sweep of 400 simulations",
        "speed on two threads over one",
        one.wall_seconds / two.wall_seconds,
        1.8,
        "×",
    );
    // One point with all of those seeds is built once, so it is next to nothing but its simulations.
    let (bare, _) = on_threads(1, "--vary seed=10 --runs 400")?;
    card.at_least(
        "a sweep of 400 simulations",
        "its simulations' share of its CPU",
        100.0 * bare.cpu_seconds / one.cpu_seconds,
        95.3,
        "%",
    );
    Ok(())
}
