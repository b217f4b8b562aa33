//! The master's side of a heartbeat: offers, and the granting and release of containers.

use std::ops::{Add, Sub};

use mrsim_history::{Cause, Locality, Outcome};
use mrsim_tasks::{Era, TaskKind};
use mrsim_units::Time;

use super::attempt::Duty;
use super::event::Event;
use super::heartbeats::Wakefulness;
use super::{AttemptId, Engine};
use crate::schedule::{ContainerKind, Decision, Offer, Refusal, Room, Scheduler, View};
use crate::{JobId, NodeId};

/// A node as the master knows it.
pub(crate) struct Worker {
    pub room: Room,
    pub free: Room,
    /// Whether the master counts on it.
    pub(super) enlisted: bool,
    pub(super) reservation: Option<(JobId, ContainerKind)>,
    pub(super) attempts: Vec<AttemptId>,
    /// Classic: attempts that have ended since its last heartbeat.
    pub(super) finished: Vec<AttemptId>,
    /// Classic: JVMs that wait for another task of their job, with how many each has run.
    pub(super) idle_jvms: Vec<(JobId, TaskKind, u32)>,
    last_offer: Option<Time>,
}

impl Worker {
    pub(super) fn new(room: Room) -> Self {
        let (attempts, finished, idle_jvms) = Default::default();
        Self {
            room,
            free: room,
            enlisted: false,
            reservation: None,
            attempts,
            finished,
            idle_jvms,
            last_offer: None,
        }
    }

    fn vacancy(&self) -> Option<Room> {
        (self.enlisted && self.reservation.is_none()).then_some(self.free)
    }
}

impl Engine<'_> {
    /// The master starts to count on a node.
    pub(super) fn enlist(&mut self, node: NodeId) {
        let room = self.workers[node.index()].room;
        if room != Room::NONE {
            (self.books.nodes, self.books.total) = (self.books.nodes + 1, self.books.total + room);
            self.books.rooms.add(room);
            self.change_worker(node, |worker| worker.enlisted = true);
        }
    }

    pub(super) fn dismiss(&mut self, node: NodeId) {
        let room = self.workers[node.index()].room;
        (self.books.nodes, self.books.total) = (self.books.nodes - 1, self.books.total - room);
        self.books.rooms.remove(room);
        self.unreserve(node);
        self.change_worker(node, |worker| worker.enlisted = false);
    }

    /// Keeps the books right, and has the node's next heartbeat simulated.
    pub(super) fn change_worker(&mut self, node: NodeId, change: impl FnOnce(&mut Worker)) {
        let worker = &mut self.workers[node.index()];
        let before = worker.vacancy();
        change(worker);
        if self.model.cluster.era == Era::Yarn {
            worker.vacancy().map(|room| self.books.vacancies.add(room));
            before.into_iter().for_each(|room| self.books.vacancies.remove(room));
        }
        self.heartbeats
            .set(node, if worker.enlisted { Wakefulness::Awake } else { Wakefulness::Asleep });
        self.heartbeats.stir();
    }

    pub(super) fn occupy(&mut self, job: JobId, kind: ContainerKind, node: NodeId, size: Room) {
        self.books.hold(&mut self.jobs[job], kind, size, Room::add);
        self.change_worker(node, |worker| worker.free = worker.free - size);
    }

    pub(super) fn release(&mut self, job: JobId, kind: ContainerKind, node: NodeId, size: Room) {
        self.books.hold(&mut self.jobs[job], kind, size, Room::sub);
        self.change_worker(node, |worker| worker.free = worker.free + size);
    }

    /// Publishes what a job wants, and drops the reservations that it no longer needs.
    pub(super) fn publish_wants(&mut self, id: JobId, wants: [u32; 3]) {
        let job = &mut self.jobs[id];
        let more = wants.iter().zip(job.wants).any(|(&now, before)| now > before);
        // In YARN, a node that fits nothing may yet be reserved for the new request.
        if self.books.want(job, wants) || more && self.model.cluster.era == Era::Yarn {
            self.heartbeats.wake_dozers();
        }
        self.heartbeats.stir();
        if more && !std::mem::replace(&mut self.review_set, true) {
            self.hardware.at(self.now(), Event::Review);
        }
        for (kind, wanted) in wants.into_iter().enumerate() {
            while let Some(&node) =
                self.jobs[id].reserved[kind].iter().skip(wanted as usize).next_back()
            {
                self.unreserve(node);
            }
        }
    }

    pub(super) fn heartbeat(&mut self, node: NodeId, scheduler: &mut dyn Scheduler) {
        if self.faults.defer_if_silent(node, Event::Beat(node)) {
            return self.heartbeats.set(node, Wakefulness::Asleep);
        }
        let finished = std::mem::take(&mut self.workers[node.index()].finished);
        let out_of_band = !finished.is_empty() && self.model.cluster.settings.out_of_band_heartbeat;
        finished.into_iter().for_each(|attempt| self.report(attempt));
        let now = Some(self.now());
        let again = std::mem::replace(&mut self.workers[node.index()].last_offer, now) == now;
        if again && !out_of_band || self.start_chore(node) {
            return;
        }

        let mut offer = Offer { node, launched: 0, maps: 0, remote_maps: 0, reduces: 0 };
        if let Some((job, kind)) = self.workers[node.index()].reservation {
            let refusal = View(self).job(job).refusal(kind, node);
            if refusal != Some(Refusal::NoRoomYet) {
                self.unreserve(node);
            }
            if refusal.is_none() {
                self.launch(job, kind, &mut offer);
            }
        }
        while self.has_room(node) && !self.books.wanted_sizes.is_empty() && !self.heartbeats.resting
        {
            let decision = scheduler.offer(&View(self), &offer);
            if let Err(rule) = self.check_decision(decision, node) {
                return self.refuse("scheduler", self.model.scheduler.name(), rule);
            }
            match decision {
                Decision::Launch(job, kind) => self.launch(job, kind, &mut offer),
                Decision::Reserve(job, kind) => self.reserve(job, kind, node),
                Decision::Rest => self.heartbeats.resting = true,
                Decision::Pass => break,
            }
        }
        let (free, wanted) = (self.workers[node.index()].free, &self.books.wanted_sizes);
        if !self.has_room(node) {
            self.heartbeats.set(node, Wakefulness::Asleep);
        } else if offer.launched == 0
            && !self.heartbeats.resting
            && !wanted.iter().any(|(size, _)| free.holds(size))
        {
            self.heartbeats.set(node, Wakefulness::Dozing);
        }
    }

    fn has_room(&self, node: NodeId) -> bool {
        self.workers[node.index()].vacancy().is_some_and(|free| match self.model.cluster.era {
            Era::Classic => free != Room::NONE,
            Era::Yarn => free.memory() >= self.model.cluster.settings.min_container,
        })
    }

    fn check_decision(&self, decision: Decision, node: NodeId) -> Result<(), String> {
        let (Decision::Launch(id, kind) | Decision::Reserve(id, kind)) = decision else {
            return Ok(());
        };
        if self.jobs.get(id).is_none() {
            return Err(format!(
                "it chose job number {}, but only a job that is running can have containers",
                id.0
            ));
        }
        let (view, job) = (View(self), View(self).job(id));
        let (verb, rule) = match (decision, job.refusal(kind, node)) {
            (Decision::Launch(..), None) => return Ok(()),
            (Decision::Launch(..), Some(refusal)) => ("launched", refusal.to_string()),
            (_, Some(Refusal::NoRoomYet)) if view.may_reserve(job, kind, node) => return Ok(()),
            (_, Some(refusal)) if refusal != Refusal::NoRoomYet => {
                ("reserved room for", refusal.to_string())
            }
            _ => (
                "reserved room for",
                "only YARN reserves, for a container that does not fit yet, and once".to_owned(),
            ),
        };
        Err(format!(
            "it {verb} a {kind} of job {:?} on {}, but {rule}",
            job.job().name,
            self.model.cluster.name_of(node)
        ))
    }

    fn launch(&mut self, job: JobId, kind: ContainerKind, offer: &mut Offer) {
        offer.launched += 1;
        let Some(kind) = kind.task() else { return self.launch_master(job, offer.node) };
        if let Some(choice) = self.choose_task(&self.jobs[job], kind, offer.node) {
            *(if kind == TaskKind::Map { &mut offer.maps } else { &mut offer.reduces }) += 1;
            offer.remote_maps += u32::from(choice.locality == Some(Locality::Remote));
            let size = self.jobs[job].sizes[ContainerKind::from(kind) as usize];
            self.launch_attempt(job, Duty::Task(kind, choice.task), offer.node, size);
        }
    }

    /// Classic: a setup or cleanup task takes any slot, and the whole heartbeat.
    fn start_chore(&mut self, node: NodeId) -> bool {
        let free = self.workers[node.index()].vacancy().unwrap_or_default();
        let slot =
            [Room::slots(1, 0), Room::slots(0, 1)].into_iter().find(|&slot| free.holds(slot));
        let started = slot.and_then(|slot| Some((slot, self.chores.pop_front()?)));
        started.map(|(slot, (job, duty))| self.launch_attempt(job, duty, node, slot)).is_some()
    }

    pub(super) fn add_chore(&mut self, job: JobId, duty: Duty) {
        self.chores.push_back((job, duty));
        self.heartbeats.wake_dozers();
    }

    fn reserve(&mut self, job: JobId, kind: ContainerKind, node: NodeId) {
        self.jobs[job].reserved[kind as usize].insert(node);
        self.count_reservation(job, kind, Room::add);
        self.change_worker(node, |worker| worker.reservation = Some((job, kind)));
    }

    fn unreserve(&mut self, node: NodeId) {
        if let Some((job, kind)) = self.workers[node.index()].reservation {
            self.jobs[job].reserved[kind as usize].swap_remove(&node);
            self.count_reservation(job, kind, Room::sub);
            self.change_worker(node, |worker| worker.reservation = None);
        }
    }

    fn count_reservation(
        &mut self,
        job: JobId,
        kind: ContainerKind,
        change: fn(Room, Room) -> Room,
    ) {
        let job = &self.jobs[job];
        if kind == ContainerKind::Master {
            self.books.upwards(job.queue, |book| {
                book.masters = change(book.masters, job.sizes[kind as usize])
            });
            self.books.enter_contest(job);
        }
    }

    pub(super) fn review(&mut self, scheduler: &mut dyn Scheduler) {
        let (review, name) = (scheduler.review(&View(self)), self.model.scheduler.name());
        if review.again.is_some_and(|again| again <= self.now()) {
            return self.refuse(
                "scheduler",
                name,
                "its next review must be later than this one".to_owned(),
            );
        }
        self.heartbeats.stir();
        self.review_set =
            review.again.map(|again| self.hardware.at(again, Event::Review)).is_some();
        for id in review.preempt {
            if !self.attempts.contains_key(id) {
                return self.refuse(
                    "scheduler",
                    name,
                    "it preempted an attempt that is not running".to_owned(),
                );
            }
            self.end_attempt(id, Outcome::Killed(Some(Cause::Preempted)));
        }
    }
}
