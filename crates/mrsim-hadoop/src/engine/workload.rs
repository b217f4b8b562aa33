//! When jobs are submitted, and what is kept of them once they end.

use mrsim_history::{JobRecord, Sides, Status};
use mrsim_units::Time;

use super::Engine;
use super::event::Event;
use crate::{JobId, Model};

pub(super) struct Workload {
    followers: Vec<Vec<JobId>>,
    /// How many jobs each still waits for.
    blockers: Vec<usize>,
    /// The job whose end set the time of each one's submission.
    pub released_by: Vec<Option<usize>>,
    pub records: Vec<Option<JobRecord>>,
    pub jobs_left: usize,
    pub tasks: u64,
    pub tasks_done: u64,
}

impl Workload {
    pub(super) fn new(model: &Model) -> Self {
        Self {
            followers: model.followers(),
            blockers: model.jobs.iter().map(|job| job.after.len()).collect(),
            released_by: vec![None; model.jobs.len()],
            records: vec![None; model.jobs.len()],
            jobs_left: model.jobs.len(),
            tasks: model
                .jobs
                .iter()
                .map(|entry| entry.job.maps() + u64::from(entry.job.settings.reduces))
                .sum(),
            tasks_done: 0,
        }
    }
}

/// A job's record as it is at its submission.
pub(super) fn new_record(model: &Model, id: JobId, now: Time) -> JobRecord {
    let submission = &model.jobs[id.index()];
    JobRecord {
        queue: Some(model.queues[submission.queue.index()].name.clone()),
        tasks: Sides { map: submission.job.maps() as u32, reduce: submission.job.settings.reduces },
        deadline: submission.deadline.map(|deadline| now + deadline),
        ..JobRecord::submitted(&submission.job.name, now)
    }
}

impl Engine<'_> {
    pub(super) fn schedule_submissions(&mut self) {
        for (submission, id) in
            self.model.jobs.iter().zip(0..).filter(|(job, _)| job.after.is_empty())
        {
            self.hardware.at(submission.at + submission.delay, Event::Submit(JobId(id)));
        }
    }

    /// Files a job that has ended, and submits or drops the jobs that wait for it.
    pub(super) fn file_record(&mut self, id: JobId, record: JobRecord) {
        let (now, mut ended) = (self.now(), vec![(id, record)]);
        while let Some((id, record)) = ended.pop() {
            for follower in std::mem::take(&mut self.workload.followers[id.index()]) {
                let (submission, blockers) = (
                    &self.model.jobs[follower.index()],
                    &mut self.workload.blockers[follower.index()],
                );
                if *blockers > 0 && record.status != Status::Succeeded {
                    *blockers = 0;
                    let reason = Some(format!(
                        "it never started, because {:?} did not succeed",
                        record.name
                    ));
                    let dropped = new_record(self.model, follower, now);
                    ended.push((
                        follower,
                        JobRecord { status: Status::Killed, reason, finish: Some(now), ..dropped },
                    ));
                } else if *blockers > 0 {
                    *blockers -= 1;
                    if *blockers == 0 {
                        self.workload.released_by[follower.index()] = Some(id.index());
                        self.hardware
                            .at(submission.at.max(now + submission.delay), Event::Submit(follower));
                    }
                }
            }
            self.workload.records[id.index()] = Some(record);
            self.workload.jobs_left -= 1;
        }
    }
}
