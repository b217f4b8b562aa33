//! Fetches that fail, and map output that is lost.

use mrsim_history::{Cause, Outcome};
use mrsim_tasks::{Era, TaskKind};
use mrsim_units::Duration;

use super::fetch::Fetcher;
use super::outputs::Parcel;
use super::{Connection, Shuffle, SourceId};
use crate::engine::event::Event;
use crate::engine::tasks::State;
use crate::engine::{AttemptId, Engine};
use crate::{JobId, NodeId, Recovery};

impl Fetcher<'_> {
    /// Backs off from a host, and perhaps tells the master. Returns whether the reduce gives up.
    pub(super) fn fail(&mut self, shuffle: &mut Shuffle, id: SourceId, reading: bool) -> bool {
        let host = shuffle.host(id);
        let (source, yarn) =
            (&mut shuffle.sources[id.0 as usize], self.settings().era == Era::Yarn);
        (source.failures, shuffle.failed_fetches, shuffle.open) =
            (source.failures + 1, shuffle.failed_fetches + 1, shuffle.open - 1);
        let (failures, on_demand) = (source.failures, self.recovery == Recovery::OnDemand);
        if reading || failures.is_multiple_of(10) || yarn && failures > 5 || on_demand {
            source.reported = true;
            let (job, map) = (self.job.id, source.parcels[0].map);
            self.hardware
                .after(Duration::ZERO, Event::Unfetchable { job, map, host, from: self.node });
        }
        let pause = f64::min(
            10.0 * libm::pow(1.3, failures.into()),
            if yarn { 60.0 } else { f64::INFINITY },
        );
        source.connection = Connection::BackingOff(
            self.hardware.after(Duration::from_secs_f64(pause), Event::Fetch(self.id, id)),
        );

        let (maps, left) =
            (&self.job.tasks.map, (shuffle.partition.parcels - shuffle.fetched).max(1));
        let failing = shuffle.sources.values().filter(|source| source.reported).count() as u32;
        let stalled = (self.now - shuffle.last_fetch) * 2.0
            >= (shuffle.last_fetch - shuffle.started).max(maps.longest);
        let unhealthy = failing >= left.min(5)
            && shuffle.failed_fetches >= shuffle.fetched
            && (shuffle.fetched < left || stalled);
        unhealthy || failures >= u32::max(30, maps.count() / 10)
    }

    /// A sample must not spare a reduce the wait for a map that it did not happen to sample.
    pub(super) fn file_tokens(&mut self, shuffle: &mut Shuffle, parcel: Parcel) {
        for map in self.job.outputs.suspects(&shuffle.partition, parcel) {
            let token = Parcel { map, token: true, ..parcel };
            let host = self.job.outputs.files[map as usize]
                .map(|file| file.host)
                .filter(|_| self.is_intact(token));
            if host.and_then(|host| self.hardware.route(host, self.node, 0)).is_none() {
                self.file_parcel(shuffle, token);
            }
        }
    }

    /// Looks elsewhere for the parcels that a host no longer has.
    fn rehome(&mut self, shuffle: &mut Shuffle, host: NodeId) {
        let is_lost = |map: u32| self.job.outputs.files[map as usize].is_none();
        let Some((index, _, source)) = shuffle.sources.get_full_mut(&host) else { return };
        if !source.parcels.iter().any(|parcel| is_lost(parcel.map)) {
            return;
        }
        let (id, parcels) = (SourceId(index as u32), std::mem::take(&mut source.parcels));
        (source.failures, source.reported) = (0, false);
        source.connection.close(self.hardware);
        match source.connection {
            Connection::Ready => shuffle.ready.retain(|&other| other != id),
            Connection::Fetching { reserved, .. } => {
                (shuffle.open, shuffle.memory_used) =
                    (shuffle.open - 1, shuffle.memory_used - reserved)
            }
            Connection::Failing { .. } => shuffle.open -= 1,
            Connection::Idle | Connection::BackingOff(_) => {}
        }
        shuffle.make_ready(id);
        parcels.into_iter().for_each(|parcel| self.file_parcel(shuffle, parcel));
        self.set_poll(shuffle, self.now);
    }
}

impl Engine<'_> {
    pub(super) fn give_up_shuffle(&mut self, id: AttemptId) {
        self.work_ended(id, Outcome::Failed(Some(Cause::Shuffle)));
    }

    /// A fetch has lost its path or its disk. It goes on by another way, if there is one.
    pub(in crate::engine) fn interrupt_fetch(&mut self, id: AttemptId, source: SourceId) {
        self.with_shuffle(id, |fetcher, shuffle| {
            if let Connection::Fetching { parcels, reserved, activity } =
                shuffle.source(source).connection
            {
                let left = fetcher.hardware.sim.remaining(activity);
                fetcher.hardware.sim.abort(activity);
                fetcher.transfer(shuffle, source, parcels, reserved, Some(left));
            }
        });
    }

    pub(in crate::engine) fn hear_of_failed_fetch(
        &mut self,
        id: JobId,
        map: u32,
        host: NodeId,
        from: NodeId,
    ) {
        let Some(job) = self.jobs.get_mut(id).filter(|_| !self.faults.is_silent(from)) else {
            return;
        };
        let Some(file) = job.outputs.files[map as usize].as_mut().filter(|file| file.host == host)
        else {
            return;
        };
        file.reports += 1;
        let counts = |attempt: &&AttemptId| {
            let attempt = &self.attempts[**attempt];
            attempt.is(TaskKind::Reduce)
                && (job.job.settings.era == Era::Classic || attempt.record.shuffle_end.is_none())
        };
        let reduces = job.attempts.iter().filter(counts).count() as u32;
        if self.model.recovery == Recovery::OnDemand {
            self.discard_outputs(id, host, &[map], Outcome::Killed(Some(Cause::OutputLost)));
        } else if file.reports >= 3 && 2 * file.reports >= reduces {
            self.discard_outputs(id, host, &[map], Outcome::Failed(Some(Cause::OutputLost)));
        }
    }

    /// Reruns all of a job's maps that ran on a lost node, even those that were fetched.
    pub(in crate::engine) fn discard_outputs_on(&mut self, id: JobId, host: NodeId) {
        let Some(job) = self.jobs.get(id).filter(|job| job.tasks.reduce.unfinished() > 0) else {
            return;
        };
        let on_host = job
            .outputs
            .files
            .iter()
            .zip(0..)
            .filter(|(file, _)| file.is_some_and(|file| file.host == host));
        let maps: Vec<u32> = on_host.map(|(_, map)| map).collect();
        if !maps.is_empty() {
            self.discard_outputs(id, host, &maps, Outcome::Killed(Some(Cause::OutputLost)));
        }
    }

    fn discard_outputs(&mut self, id: JobId, host: NodeId, maps: &[u32], outcome: Outcome) {
        for &map in maps {
            let job = &mut self.jobs[id];
            let Some(file) = job.outputs.files[map as usize].take() else { continue };
            let failed = matches!(outcome, Outcome::Failed(_));
            job.tasks.map.set_state(map, if failed { State::Retry } else { State::Fresh });
            job.record.attempts[file.attempt].outcome = outcome;
            let attempt = job.record.attempts[file.attempt];
            if let Some(reason) = failed.then(|| self.count_failure(id, &attempt)).flatten() {
                return self.end_job(id, Some(reason));
            }
        }
        for attempt in self.jobs[id].attempts.clone() {
            self.with_shuffle(attempt, |fetcher, shuffle| fetcher.rehome(shuffle, host));
        }
        self.refresh(id);
    }
}
