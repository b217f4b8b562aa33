//! The times by which one run of a job is laid beside another.

use std::ops::Index;

use mrsim_tasks::TaskKind;
use mrsim_units::{Duration, Time};

use crate::JobRecord;
use crate::job_stats::mean;

/// One of a job's times. Means are over successful attempts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    /// From its launch to its finish.
    Job,
    /// From its launch to the end of its last map.
    MapPhase,
    /// The mean map.
    Map,
    /// The mean shuffle.
    Shuffle,
    /// The mean merge.
    Merge,
    /// The mean reduce function.
    Reduce,
    /// The mean part of a shuffle that comes after the last map.
    CatchUp,
    /// From its launch to its first task, and from its last task to its finish.
    Overhead,
    /// The mean processor time of a map.
    MapCpu,
    /// The mean processor time of a reduce.
    ReduceCpu,
}

const MEASURES: usize = Measure::ReduceCpu as usize + 1;

/// Each [`Measure`] of a job, where it has that.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Timing([Option<Duration>; MEASURES]);

impl Timing {
    /// Of one run.
    pub fn of(job: &JobRecord) -> Self {
        let (means, launch) = (job.means(), job.launch.unwrap_or(job.submit));
        let mapped = job.span(TaskKind::Map).map(|(_, end)| end);
        let catch_ups = job
            .successes(TaskKind::Reduce)
            .filter_map(|reduce| Some(reduce.shuffle_end? - reduce.known_start()?.max(mapped?)));
        let overhead = || {
            let first = job.attempts.iter().filter_map(|attempt| attempt.known_start()).min()?;
            let last = job.span(TaskKind::Reduce).map(|(_, end)| end).max(mapped)?;
            Some((first - launch) + (job.finish? - last))
        };
        let cpu = |kind| {
            mean(job.successes(kind).map(|attempt| attempt.cpu)).filter(|&cpu| cpu > Duration::ZERO)
        };
        let since_launch = |time: Option<Time>| Some(time? - launch);
        Self([
            since_launch(job.finish),
            since_launch(mapped),
            means.map,
            means.shuffle,
            means.merge,
            means.reduce,
            mean(catch_ups),
            overhead(),
            cpu(TaskKind::Map),
            cpu(TaskKind::Reduce),
        ])
    }

    /// The mean of several runs.
    pub fn mean(runs: &[Self]) -> Self {
        Self(std::array::from_fn(|measure| mean(runs.iter().filter_map(|run| run.0[measure]))))
    }

    /// A measure in seconds.
    pub fn seconds(&self, measure: Measure) -> Option<f64> {
        self[measure].map(Duration::as_secs_f64)
    }
}

impl Index<Measure> for Timing {
    type Output = Option<Duration>;
    fn index(&self, measure: Measure) -> &Option<Duration> {
        &self.0[measure as usize]
    }
}

/// A prediction beside a real run of the job.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Comparison {
    /// The job's name in the scenario.
    pub name: String,
    /// What the real cluster called the run.
    pub id: Option<String>,
    /// What it took.
    pub real: Timing,
    /// What it should take.
    pub predicted: Timing,
}

impl Comparison {
    /// By what share of the real time the prediction is over it, or under it if negative.
    pub fn error(&self, measure: Measure) -> Option<f64> {
        let real = self.real.seconds(measure).filter(|&real| real > 0.0)?;
        Some(self.predicted.seconds(measure)? / real - 1.0)
    }
}
