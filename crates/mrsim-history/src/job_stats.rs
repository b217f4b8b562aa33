//! Statistics of one job.

use std::collections::BTreeSet;

use mrsim_tasks::TaskKind;
use mrsim_units::{Duration, Time};

use crate::{Attempt, JobRecord, Outcome, Status};

/// Mean times over a job's successful attempts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Means<T = Duration> {
    /// A whole map.
    pub map: Option<T>,
    /// From a reduce's start to the end of its shuffle.
    pub shuffle: Option<T>,
    /// From there to the start of its function.
    pub merge: Option<T>,
    /// From there to its end.
    pub reduce: Option<T>,
}

/// Successful maps, by [`Locality`](crate::Locality).
pub type LocalityCounts = [u64; 3];

pub(crate) fn mean(times: impl Iterator<Item = Duration>) -> Option<Duration> {
    let (sum, count) =
        times.fold((0, 0), |(sum, count), time| (sum + u128::from(time.as_nanos()), count + 1));
    (sum + count / 2).checked_div(count).map(|nanos| Duration::from_nanos(nanos as u64))
}

impl JobRecord {
    /// The attempts of one kind whose results count.
    pub fn successes(&self, kind: TaskKind) -> impl Iterator<Item = &Attempt> {
        self.attempts
            .iter()
            .filter(move |attempt| attempt.kind == kind && attempt.outcome == Outcome::Succeeded)
    }

    /// How many attempts failed.
    pub fn failed_attempts(&self) -> usize {
        self.attempts.iter().filter(|attempt| matches!(attempt.outcome, Outcome::Failed(_))).count()
    }

    /// How many attempts were killed.
    pub fn killed_attempts(&self) -> usize {
        self.attempts.iter().filter(|attempt| matches!(attempt.outcome, Outcome::Killed(_))).count()
    }

    /// How many hosts started one of its maps or reduces.
    pub fn hosts_used(&self) -> usize {
        let started = self.attempts.iter().filter(|attempt| attempt.start_is_known);
        started.filter_map(|attempt| attempt.host).collect::<BTreeSet<_>>().len()
    }

    /// The mean time of each phase. One that ends before it starts counts as no time.
    pub fn means(&self) -> Means {
        self.by_phase(|spans| mean(spans.map(|(from, to)| to - from)))
    }

    /// The mean seconds of each phase as recorded: negative where a real cluster's clocks disagree.
    pub fn signed_means(&self) -> Means<f64> {
        self.by_phase(|spans| {
            let nanos = |time: Time| i128::from(time.elapsed().as_nanos());
            let (sum, count) = spans.fold((0, 0_u32), |(sum, count), (from, to)| {
                (sum + nanos(to) - nanos(from), count + 1)
            });
            (count > 0).then(|| sum as f64 / f64::from(count) / 1e9)
        })
    }

    fn by_phase<T>(
        &self,
        mean: impl Fn(&mut dyn Iterator<Item = (Time, Time)>) -> Option<T>,
    ) -> Means<T> {
        let of = |kind, span: fn(&Attempt) -> Option<(Time, Time)>| {
            mean(&mut self.successes(kind).filter_map(span))
        };
        Means {
            map: of(TaskKind::Map, |map| map.known_start().zip(map.finish)),
            shuffle: of(TaskKind::Reduce, |reduce| reduce.known_start().zip(reduce.shuffle_end)),
            merge: of(TaskKind::Reduce, |reduce| reduce.shuffle_end.zip(reduce.sort_end)),
            reduce: of(TaskKind::Reduce, |reduce| reduce.sort_end.zip(reduce.finish)),
        }
    }

    /// From the first start to the last end among the successful attempts of one kind.
    pub fn span(&self, kind: TaskKind) -> Option<(Time, Time)> {
        let start = self.successes(kind).map(|attempt| attempt.start).min()?;
        Some((start, self.successes(kind).filter_map(|attempt| attempt.finish).max()?))
    }

    /// How near its maps ran to their input.
    pub fn locality(&self) -> LocalityCounts {
        let mut counts = LocalityCounts::default();
        self.successes(TaskKind::Map)
            .filter_map(|map| map.locality)
            .for_each(|level| counts[level as usize] += 1);
        counts
    }

    /// From its submission to the start of its first task.
    pub fn waiting_time(&self) -> Option<Duration> {
        Some(self.attempts.iter().map(|attempt| attempt.start).min()? - self.submit)
    }

    /// From its submission to its end.
    pub fn response_time(&self) -> Option<Duration> {
        Some(self.finish? - self.submit)
    }

    /// Whether it has a deadline, and had not succeeded by then.
    pub fn missed_deadline(&self) -> bool {
        self.deadline
            .is_some_and(|_| self.status != Status::Succeeded || self.finish > self.deadline)
    }
}
