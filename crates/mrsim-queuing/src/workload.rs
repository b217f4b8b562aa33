//! Several jobs on one cluster.

use mrsim_units::{Duration, Time};

use crate::{Estimate, Profile};

/// Which model answers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Method {
    /// [`estimate`](crate::estimate).
    #[default]
    Contention,
    /// [`Stations::closed_form`](crate::Stations::closed_form).
    ClosedForm,
    /// [`Stations::fork_join`](crate::Stations::fork_join).
    ForkJoin,
}

impl Method {
    /// Each with its name in scenarios and results.
    pub const NAMED: [(&str, Self); 3] = [
        ("contention", Self::Contention),
        ("closed-form", Self::ClosedForm),
        ("fork-join", Self::ForkJoin),
    ];

    /// Its name.
    pub fn name(self) -> &'static str {
        Self::NAMED[self as usize].0
    }
}

/// One job of a workload.
#[derive(Debug, Clone, PartialEq)]
pub struct JobEstimate {
    /// What results call it.
    pub name: String,
    /// Its maps.
    pub maps: u64,
    /// Its reduces.
    pub reduces: u32,
    /// When it is submitted.
    pub submit: Time,
    /// When the jobs before it leave it room.
    pub start: Time,
    /// Its time from then on.
    pub alone: Estimate,
}

impl JobEstimate {
    /// When it ends.
    pub fn finish(&self) -> Time {
        self.start + self.alone.time
    }
}

/// What a model says about a workload.
#[derive(Debug, Clone, PartialEq)]
pub struct WorkloadEstimate {
    /// The model.
    pub method: Method,
    /// The jobs, in the order of their submission.
    pub jobs: Vec<JobEstimate>,
    /// The profiles that gave service times, by name.
    pub profiles: Vec<(String, Profile)>,
    /// What the workload or its cluster has that the model ignores.
    pub left_out: Vec<String>,
}

impl WorkloadEstimate {
    /// From the first submission to the last finish.
    pub fn makespan(&self) -> Duration {
        let last = self.jobs.iter().map(JobEstimate::finish).max().unwrap_or_default();
        last - self.jobs.iter().map(|job| job.submit).min().unwrap_or_default()
    }
}
