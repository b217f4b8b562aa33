//! Statistics over many jobs.

use std::collections::BTreeMap;

use mrsim_units::{Duration, Time};

use crate::job_stats::mean;
use crate::{Cause, History, JobRecord, LocalityCounts, Outcome, Status};

/// A distribution of times. Percentiles are by nearest rank.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Percentiles {
    /// The mean.
    pub mean: Duration,
    /// The median.
    pub p50: Duration,
    /// The 90th percentile.
    pub p90: Duration,
    /// The 99th percentile.
    pub p99: Duration,
    /// The longest.
    pub max: Duration,
}

impl Percentiles {
    /// Those of some times, if there are any.
    pub fn of(times: impl IntoIterator<Item = Duration>) -> Option<Self> {
        let mut times: Vec<_> = times.into_iter().collect();
        times.sort_unstable();
        let mean = mean(times.iter().copied())?;
        let [p50, p90, p99, max] =
            [50, 90, 99, 100].map(|percent| times[(times.len() * percent).div_ceil(100) - 1]);
        Some(Self { mean, p50, p90, p99, max })
    }
}

/// How some jobs fared.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GroupStats {
    /// How many they are.
    pub jobs: usize,
    /// From submission to the first task.
    pub waiting: Option<Percentiles>,
    /// From submission to the end, for those that succeeded.
    pub response: Option<Percentiles>,
    /// How near their maps ran to their input.
    pub locality: LocalityCounts,
    /// How many have a deadline.
    pub deadlines: usize,
    /// How many missed theirs.
    pub missed_deadlines: usize,
}

impl GroupStats {
    /// The statistics of these jobs.
    pub fn of<'a>(jobs: impl Iterator<Item = &'a JobRecord> + Clone) -> Self {
        let succeeded = jobs.clone().filter(|job| job.status == Status::Succeeded);
        let add = |sum: LocalityCounts, counts: LocalityCounts| {
            std::array::from_fn(|level| sum[level] + counts[level])
        };
        Self {
            jobs: jobs.clone().count(),
            waiting: Percentiles::of(jobs.clone().filter_map(JobRecord::waiting_time)),
            response: Percentiles::of(succeeded.filter_map(JobRecord::response_time)),
            locality: jobs.clone().map(JobRecord::locality).fold([0; 3], add),
            deadlines: jobs.clone().filter(|job| job.deadline.is_some()).count(),
            missed_deadlines: jobs.filter(|job| job.missed_deadline()).count(),
        }
    }
}

/// Attempts that did not count.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Waste {
    /// How many.
    pub attempts: u64,
    /// How long they held their containers, together.
    pub time: Duration,
    /// The processor time that they used.
    pub cpu: Duration,
}

/// What one queue's tasks held in each of some equal periods.
#[derive(Debug, Clone, PartialEq)]
pub struct QueueUse {
    /// The queue.
    pub queue: String,
    /// The mean number of its running tasks.
    pub tasks: Vec<f64>,
    /// Its part of all that was in use: of the memory, or else of the slots.
    pub share: Vec<f64>,
}

impl History {
    /// How many hosts started a map or a reduce.
    pub fn hosts_used(&self) -> usize {
        let started = self.jobs.iter().flat_map(|job| &job.attempts).filter(|it| it.start_is_known);
        started.filter_map(|it| it.host).collect::<std::collections::BTreeSet<_>>().len()
    }

    /// The first submission and the last finish.
    pub fn span(&self) -> Option<(Time, Time)> {
        let first = self.jobs.iter().map(|job| job.submit).min()?;
        Some((first, self.jobs.iter().filter_map(|job| job.finish).max()?))
    }

    /// From the first submission to the last finish.
    pub fn makespan(&self) -> Option<Duration> {
        self.span().map(|(first, last)| last - first)
    }

    /// Statistics for each queue, in the order of their names.
    pub fn by_queue(&self) -> Vec<(&str, GroupStats)> {
        self.grouped(queue_of)
            .into_iter()
            .map(|(queue, jobs)| (queue, GroupStats::of(jobs.into_iter())))
            .collect()
    }

    /// Statistics for jobs of up to 10 maps, up to 100, and so on, each with that bound.
    pub fn by_size(&self) -> Vec<(u64, GroupStats)> {
        let groups = self.grouped(|job| 10_u64.pow((job.tasks.map.max(2) - 1).ilog10() + 1));
        groups
            .into_iter()
            .map(|(most_maps, jobs)| (most_maps, GroupStats::of(jobs.into_iter())))
            .collect()
    }

    /// The work of failed and killed attempts, by cause.
    pub fn waste(&self) -> BTreeMap<Option<Cause>, Waste> {
        let mut by_cause = BTreeMap::<_, Waste>::new();
        for attempt in self.jobs.iter().flat_map(|job| &job.attempts) {
            if let Outcome::Failed(cause) | Outcome::Killed(cause) = attempt.outcome {
                let waste = by_cause.entry(cause).or_default();
                waste.attempts += 1;
                waste.time += attempt.duration().unwrap_or_default();
                waste.cpu += attempt.cpu;
            }
        }
        by_cause
    }

    /// What each queue held over time, with the makespan cut into so many `periods`.
    pub fn queue_use(&self, periods: usize) -> Vec<QueueUse> {
        let Some((first, last)) = self.span().filter(|(first, last)| first < last) else {
            return Vec::new();
        };
        let position = |time: Time| (time.min(last) - first) / (last - first) * periods as f64;
        let use_of = |(queue, jobs): (&str, Vec<&JobRecord>)| {
            let (mut tasks, mut share) = (vec![0.0; periods], vec![0.0; periods]);
            for (job, attempt) in
                jobs.iter().flat_map(|job| job.attempts.iter().map(move |attempt| (job, attempt)))
            {
                let (from, to) =
                    (position(attempt.start), position(attempt.finish.unwrap_or(last)));
                let size = job.containers.map_or(1.0, |memory| memory[attempt.kind].as_f64());
                for period in from as usize..periods.min(to as usize + 1) {
                    let overlap = to.min(period as f64 + 1.0) - from.max(period as f64);
                    tasks[period] += overlap;
                    share[period] += overlap * size;
                }
            }
            QueueUse { queue: queue.to_owned(), tasks, share }
        };
        let mut uses: Vec<_> = self.grouped(queue_of).into_iter().map(use_of).collect();
        for period in 0..periods {
            let total: f64 = uses.iter().map(|used| used.share[period]).sum();
            uses.iter_mut().for_each(|used| used.share[period] /= total.max(f64::MIN_POSITIVE));
        }
        uses
    }

    fn grouped<'a, K: Ord>(
        &'a self,
        key: impl Fn(&'a JobRecord) -> K,
    ) -> BTreeMap<K, Vec<&'a JobRecord>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        self.jobs.iter().for_each(|job| groups.entry(key(job)).or_default().push(job));
        groups
    }
}

fn queue_of(job: &JobRecord) -> &str {
    job.queue.as_deref().unwrap_or("default")
}
