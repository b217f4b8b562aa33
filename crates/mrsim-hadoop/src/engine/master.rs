//! YARN's ApplicationMaster: it asks for containers, ramps reduces up, and preempts them.

use mrsim_history::{Cause, IncidentKind, MasterAttempt, Outcome, Sides};
use mrsim_tasks::{Era, Job, TaskKind};
use mrsim_units::{Duration, Time};

use super::Engine;
use super::attempt::Duty;
use super::event::Event;
use super::job::Stage;
use crate::schedule::{ContainerKind, Room, Scheduler, View};
use crate::{JobId, NodeId};

const MASTER: usize = ContainerKind::Master as usize;

pub(super) struct Master {
    pub node: NodeId,
    /// Its first heartbeat.
    up: Time,
    beat_set: bool,
    /// The containers that it has asked for and not yet got.
    pub asked: Sides<u32>,
    /// Since when maps have waited while none ran.
    starved_since: Option<Time>,
}

impl Master {
    /// Its first heartbeat after `now`.
    pub(super) fn next_beat(&self, now: Time, job: &Job) -> Time {
        (now + Duration::from_nanos(1)).next_tick(self.up, job.settings.master_heartbeat)
    }
}

/// Whether a job is small enough for uber mode, and has it on.
pub(super) fn runs_in_master(job: &Job) -> bool {
    let settings = &job.settings;
    let fits = |kind| {
        settings.task(kind).memory <= settings.master.memory
            && settings.task(kind).vcores <= settings.master.vcores
    };
    settings.uber
        && settings.era == Era::Yarn
        && job.maps() <= settings.uber_max_maps.into()
        && settings.reduces <= settings.uber_max_reduces.min(1)
        && job.input.size <= settings.uber_max_input.unwrap_or(settings.block_size)
        && fits(TaskKind::Map)
        && (settings.reduces == 0 || fits(TaskKind::Reduce))
}

impl Engine<'_> {
    pub(super) fn launch_master(&mut self, id: JobId, node: NodeId) {
        let (now, job) = (self.now(), &mut self.jobs[id]);
        let up = now + job.job.settings.master_startup + job.job.settings.setup_time;
        job.master =
            Some(Master { node, up, beat_set: true, asked: Sides::default(), starved_since: None });
        job.record.masters.push(MasterAttempt { host: node.0, start: now, finish: None });
        self.hardware.at(up, Event::MasterUp(id, job.record.masters.len() as u32));
        let size = job.sizes[MASTER];
        self.occupy(id, ContainerKind::Master, node, size);
        self.update_books(id);
    }

    pub(super) fn master_up(&mut self, id: JobId, number: u32) {
        let now = self.now();
        let Some(job) =
            self.jobs.get_mut(id).filter(|job| job.record.masters.len() as u32 == number)
        else {
            return;
        };
        if job.master.as_ref().is_some_and(|master| {
            !self.faults.defer_if_silent(master.node, Event::MasterUp(id, number))
        }) {
            job.record.launch.get_or_insert(Time::at(now.elapsed() - job.job.settings.setup_time));
            job.stage = Stage::Mapping;
            self.hardware.at(now, Event::MasterBeat(id));
            self.refresh(id);
        }
    }

    /// Has the next heartbeat simulated, if there may be something to ask for.
    pub(super) fn nudge_master(&mut self, id: JobId) {
        let (now, job) = (self.now(), &mut self.jobs[id]);
        let Some(master) = job.master.as_mut().filter(|_| job.stage != Stage::Starting) else {
            return;
        };
        if job.uber {
            let next = [TaskKind::Map, TaskKind::Reduce]
                .into_iter()
                .find_map(|kind| Some((kind, job.tasks[kind].any_unplaced()?)));
            if let Some((kind, task)) = next.filter(|_| job.attempts.is_empty()) {
                let node = master.node;
                self.launch_attempt(id, Duty::Task(kind, task), node, Room::NONE);
            }
        } else if job.tasks.map.waiting() + job.tasks.reduce.waiting() > 0
            && !std::mem::replace(&mut master.beat_set, true)
        {
            self.hardware.at(master.next_beat(now, &job.job), Event::MasterBeat(id));
        }
    }

    pub(super) fn master_beat(&mut self, id: JobId, scheduler: &dyn Scheduler) {
        let Some(job) = self.jobs.get(id).filter(|job| job.stage != Stage::Starting && !job.uber)
        else {
            return;
        };
        let Some(master) = &job.master else { return };
        if self.faults.defer_if_silent(master.node, Event::MasterBeat(id)) {
            return;
        }
        let (now, settings, (maps, reduces)) =
            (self.now(), &job.job.settings, (&job.tasks.map, &job.tasks.reduce));
        let [_, map_size, reduce_size] = job.sizes.map(|size| size.memory().as_f64());
        let headroom = self.maps_that_fit(id, scheduler) as f64 * map_size;
        let room = headroom + (job.held - job.sizes[MASTER]).memory().as_f64();

        let starved =
            maps.unplaced() > 0 && maps.running == 0 && reduces.running + master.asked.reduce > 0;
        let starved_since = starved.then(|| master.starved_since.unwrap_or(now));
        let preempts = starved_since.is_some_and(|since| {
            headroom == 0.0 || now - since >= settings.reduce_preemption_delay
        });
        let reduces_asked = if preempts {
            0
        } else if maps.unplaced() == 0 {
            reduces.waiting()
        } else {
            let by_progress =
                room * settings.reduce_ramp_up.min(f64::from(maps.done) / f64::from(maps.count()));
            let unneeded = room - map_size * f64::from(maps.running + maps.unplaced());
            ((by_progress.max(unneeded) / reduce_size) as u32).saturating_sub(reduces.running)
        };
        let to_free = (room * settings.reduce_preemption)
            .max(map_size)
            .min(map_size * f64::from(maps.unplaced()));
        let asked = Sides { map: maps.waiting(), reduce: reduces_asked };
        if let Some(master) = &mut self.jobs[id].master {
            (master.asked, master.beat_set, master.starved_since) =
                (asked, false, starved_since.filter(|_| !preempts));
        }
        self.update_books(id);
        if preempts {
            self.preempt_reduces(id, (to_free / reduce_size).ceil() as usize);
        }
        if starved && self.jobs.get(id).is_some() {
            self.nudge_master(id);
        }
    }

    /// How many more maps the job could start. Room counts only where a whole one fits.
    fn maps_that_fit(&self, id: JobId, scheduler: &dyn Scheduler) -> u64 {
        let (view, job) = (View(self), &self.jobs[id]);
        let size = job.sizes[ContainerKind::Map as usize];
        let on_nodes = self
            .books
            .vacancies
            .iter()
            .map(|(free, nodes)| free.count(size) * u64::from(nodes))
            .sum();
        let limits =
            [scheduler.headroom(&view, view.job(id)), self.books.room_under_maximum(job.queue)];
        limits.into_iter().flatten().map(|room| room.count(size)).fold(on_nodes, u64::min)
    }

    /// Kills the least advanced.
    fn preempt_reduces(&mut self, id: JobId, count: usize) {
        let reduces = self.jobs[id]
            .attempts
            .iter()
            .filter(|&&attempt| self.attempts[attempt].is(TaskKind::Reduce));
        let mut reduces: Vec<_> =
            reduces.map(|&attempt| (self.progress(attempt), attempt)).collect();
        reduces.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (_, attempt) in reduces.into_iter().take(count) {
            self.end_attempt(attempt, Outcome::Killed(Some(Cause::Preempted)));
        }
    }

    pub(super) fn release_master(&mut self, id: JobId) {
        let (now, job) = (self.now(), &mut self.jobs[id]);
        if let (Some(master), Some(record)) = (job.master.take(), job.record.masters.last_mut()) {
            record.finish = Some(now);
            let size = job.sizes[MASTER];
            self.release(id, ContainerKind::Master, master.node, size);
        }
    }

    /// Running attempts go with it. Its successor keeps the tasks that have succeeded.
    pub(super) fn lose_master(&mut self, id: JobId) {
        self.kill_attempts(id, Cause::MasterLost);
        self.release_master(id);
        let job = &mut self.jobs[id];
        job.stage = Stage::Starting;
        let (lives, name) = (job.record.masters.len() as u32, job.job.name.clone());
        let spent = lives >= job.job.settings.master.max_attempts;
        self.note(IncidentKind::Other, format!("{name} lost its ApplicationMaster"));
        if spent {
            self.end_job(id, Some(format!("it lost its ApplicationMaster {lives} times")))
        } else {
            self.refresh(id)
        }
    }
}
