//! Statistics of one job.

use mrsim_tasks::TaskKind;
use mrsim_units::{Duration, Time};

use crate::{Attempt, JobRecord, Outcome, Status};

/// Mean times over a job's successful attempts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Means {
    /// A whole map.
    pub map: Option<Duration>,
    /// From a reduce's start to the end of its shuffle.
    pub shuffle: Option<Duration>,
    /// From there to the start of its function.
    pub merge: Option<Duration>,
    /// From there to its end.
    pub reduce: Option<Duration>,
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

    /// The mean time of each phase.
    pub fn means(&self) -> Means {
        let of = |kind, span: fn(&Attempt) -> Option<Duration>| {
            mean(self.successes(kind).filter_map(span))
        };
        Means {
            map: of(TaskKind::Map, Attempt::duration),
            shuffle: of(TaskKind::Reduce, |attempt| Some(attempt.shuffle_end? - attempt.start)),
            merge: of(TaskKind::Reduce, |attempt| Some(attempt.sort_end? - attempt.shuffle_end?)),
            reduce: of(TaskKind::Reduce, |attempt| Some(attempt.finish? - attempt.sort_end?)),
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
