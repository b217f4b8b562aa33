//! What a model says about one job.

use mrsim_units::Duration;

use crate::service::{moments, seconds};

/// How long a job takes with a cluster to itself, and where that time goes.
#[derive(Debug, Clone, PartialEq)]
pub struct Estimate {
    /// The mean time from its submission to its end.
    pub time: Duration,
    /// The parts of that time, in order.
    pub stages: Vec<Stage>,
    /// How the time varies, where the model draws it many times.
    pub spread: Option<Spread>,
}

impl Estimate {
    /// Stages that take no time are dropped.
    pub(crate) fn of(stages: impl IntoIterator<Item = Stage>) -> Self {
        let stages: Vec<_> =
            stages.into_iter().filter(|stage| stage.time > Duration::ZERO).collect();
        Self { time: stages.iter().map(|stage| stage.time).sum(), stages, spread: None }
    }

    /// What limits the job for the longest time, where the model knows.
    pub fn bottleneck(&self) -> Option<Bottleneck> {
        let limited_by = |limit: &Option<Bottleneck>| -> Duration {
            self.stages
                .iter()
                .filter(|stage| stage.bottleneck == *limit)
                .map(|stage| stage.time)
                .sum()
        };
        self.stages.iter().map(|stage| stage.bottleneck).max_by_key(limited_by).flatten()
    }

    /// The time of one kind of stage.
    pub fn time_of(&self, kind: StageKind) -> Duration {
        self.stages.iter().filter(|stage| stage.kind == kind).map(|stage| stage.time).sum()
    }
}

/// A part of a job's time.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stage {
    /// Which part.
    pub kind: StageKind,
    /// What it adds to the job's time.
    pub time: Duration,
    /// What limits it, where the model knows.
    pub bottleneck: Option<Bottleneck>,
}

/// The parts of a job's time. They do not overlap.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StageKind {
    /// Starting and ending the job.
    Overhead,
    /// From the first map's start to the last one's end.
    Map,
    /// What is left of the shuffle when the maps have ended.
    Shuffle,
    /// The last merges, the reduce function and its output.
    Reduce,
}

impl StageKind {
    /// Its name in results.
    pub fn name(self) -> &'static str {
        ["overhead", "map", "shuffle", "reduce"][self as usize]
    }

    pub(crate) fn taking(self, seconds: f64, bottleneck: Option<Bottleneck>) -> Stage {
        Stage { kind: self, time: Duration::from_secs_f64(seconds), bottleneck }
    }
}

/// What a stage waits for most.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Bottleneck {
    /// Tasks compute, and there are more of them than cores.
    Cores,
    /// Tasks compute while cores are idle, so more of them at once would help.
    Parallelism,
    /// The disks that hold blocks, and intermediate data too unless that has its own.
    Disks,
    /// The disks that hold only intermediate data.
    ScratchDisks,
    /// The nodes' own network links.
    NodeLinks,
    /// Links that several nodes share.
    Uplinks,
    /// Heartbeats, polls and round trips.
    Delays,
}

impl Bottleneck {
    /// Its name in results.
    pub fn name(self) -> &'static str {
        ["cores", "parallelism", "disks", "intermediate disks", "node links", "uplinks", "delays"]
            [self as usize]
    }
}

/// How a job's time varies from run to run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Spread {
    /// How many runs were drawn.
    pub runs: usize,
    /// The median.
    pub p50: Duration,
    /// Nine runs in ten take no longer.
    pub p90: Duration,
    /// All but one in a hundred take no longer.
    pub p99: Duration,
    /// The 95% confidence interval of the mean reaches this far to each side.
    pub margin: Duration,
}

impl Spread {
    /// `times` holds at least two.
    pub(crate) fn of(mut times: Vec<Duration>) -> Self {
        times.sort_unstable();
        let runs = times.len();
        let [p50, p90, p99] = [50, 90, 99].map(|percent| times[(runs * percent).div_ceil(100) - 1]);
        let freedom = (runs - 1) as f64;
        // Student's t at 97.5%, as a series in 1 / freedom: within 1% from three degrees on.
        let student = 1.96 + (2.372 + (2.823 + 2.556 / freedom) / freedom) / freedom;
        let margin = student * moments(&seconds(&times)).1 / freedom.sqrt();
        Self { runs, p50, p90, p99, margin: Duration::from_secs_f64(margin) }
    }
}
