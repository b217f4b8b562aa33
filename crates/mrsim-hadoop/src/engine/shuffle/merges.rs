//! The two threads that merge while a reduce fetches, and the end of its shuffle.

use mrsim_tasks::{Phase, Step};
use mrsim_units::Bytes;

use crate::engine::{AttemptId, Engine};

const MEMORY_LANE: usize = 1;
const FILE_LANE: usize = 2;

impl Engine<'_> {
    pub(super) fn start_merges(&mut self, id: AttemptId) {
        let of_run = self.grain;
        for lane in [MEMORY_LANE, FILE_LANE] {
            let starts = self.with_shuffle(id, |fetcher, shuffle| {
                // A merge of files is passed on only once the merges that write them have ended.
                let next = || {
                    if lane == FILE_LANE {
                        return shuffle.file_merges.pop_front();
                    }
                    while shuffle.memory_merge.is_none() {
                        match shuffle.buffer.next_merge()? {
                            merge if merge.frees() > Bytes::ZERO => {
                                shuffle.memory_merge = Some(merge)
                            }
                            merge => shuffle.file_merges.push_back(merge),
                        }
                    }
                    shuffle.memory_merge
                };
                let (steps, job) = (&mut fetcher.process.lanes[lane].steps, &fetcher.job.job);
                let merge = steps.is_none().then(next)??;
                let grain = fetcher.hardware.grain_on(fetcher.node, job, of_run);
                *steps = Some(Box::new(merge.steps(job, grain)));
                Some(())
            });
            if starts.flatten().is_some() {
                self.run_lane(id, lane);
            }
        }
    }

    /// A step of a merge has ended. If the last fetches had to wait for it, that counts.
    pub(in crate::engine) fn note_wait_for_merge(&mut self, id: AttemptId, computed: bool) {
        self.with_shuffle(id, |fetcher, shuffle| {
            if let Some(mapped) = fetcher.job.outputs.complete_since().filter(|_| shuffle.open == 0)
            {
                let spent = fetcher.now
                    - std::mem::replace(&mut shuffle.opened, fetcher.now)
                        .max(shuffle.last_fetch)
                        .max(mapped);
                let waits = &mut fetcher.process.waits;
                *(if computed { &mut waits.last_merges } else { &mut waits.last_fetches[0] }) +=
                    spent.as_secs_f64() as f32;
            }
        });
    }

    pub(in crate::engine) fn merge_ended(&mut self, id: AttemptId, lane: usize) {
        self.with_shuffle(id, |_, shuffle| {
            shuffle.memory_used -= shuffle
                .memory_merge
                .take_if(|_| lane == MEMORY_LANE)
                .map_or(Bytes::ZERO, |merge| merge.frees());
        });
        self.keep_fetching(id);
    }

    /// Everything is fetched. The shuffle ends when the merges have too.
    pub(super) fn end_shuffle(&mut self, id: AttemptId) {
        let (now, attempt) = (self.now(), &mut self.attempts[id]);
        let Some(process) = attempt.process.as_deref_mut() else { return };
        let merging =
            [MEMORY_LANE, FILE_LANE].iter().any(|&lane| process.lanes[lane].steps.is_some());
        if let Some(shuffle) = process.shuffle.take_if(|_| !merging) {
            attempt.record.shuffle_end = Some(now);
            let job = &self.jobs[attempt.job].job;
            let grain = self.hardware.grain_on(attempt.node, job, self.grain);
            let (counters, steps) = shuffle.buffer.finish(shuffle.partition.output, grain);
            process.counters += &counters;
            let wrap_up = Step::compute(Phase::WrapUp, job.app.reduce.wrap_up);
            self.resume_after_fetch(id, Box::new(steps.chain([wrap_up])));
        }
    }
}
