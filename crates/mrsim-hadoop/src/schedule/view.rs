//! What a scheduler can see.

use std::fmt;

use mrsim_history::Locality;
use mrsim_tasks::{Era, Job, TaskKind};
use mrsim_units::{Duration, Time};

use super::{AttemptId, ContainerKind, JobOrder, Queue, QueueId, Room, Supply, ascending};
use crate::engine::{Engine, JobRun, Place, QueueBook};
use crate::{JobId, NodeId, RackId};

/// Why a job cannot have a container on a node.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Refusal {
    /// It has not asked for one.
    NotWanted,
    /// Its queue would pass its maximum.
    QueueFull,
    /// The node is too small for it.
    NodeTooSmall,
    /// The node is on its blacklist, or none of its waiting tasks may run there.
    Unwelcome,
    /// It would fit if the node were emptier.
    NoRoomYet,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::NotWanted => "a job gets only containers that it wants",
            Self::QueueFull => "no queue may pass its maximum",
            Self::NodeTooSmall | Self::NoRoomYet => {
                "a container must fit into the node's free room"
            }
            Self::Unwelcome => {
                "a job may refuse a node on which its tasks have failed or already run"
            }
        })
    }
}

/// The cluster and its jobs at one instant.
#[derive(Clone, Copy)]
pub struct View<'a>(pub(crate) &'a Engine<'a>);

impl<'a> View<'a> {
    /// The instant.
    pub fn now(&self) -> Time {
        self.0.now()
    }

    /// Whose rules apply.
    pub fn era(&self) -> Era {
        self.0.model.cluster.era
    }

    /// The time between one node's heartbeats.
    pub fn heartbeat(&self) -> Duration {
        self.0.heartbeats.interval()
    }

    /// How many workers the master counts on.
    pub fn nodes(&self) -> u32 {
        self.0.books.nodes
    }

    /// What they offer together.
    pub fn total(&self) -> Room {
        self.0.books.total
    }

    /// What one offers.
    pub fn room(&self, node: NodeId) -> Room {
        self.0.workers[node.index()].room
    }

    /// What is left of that.
    pub fn free(&self, node: NodeId) -> Room {
        self.0.workers[node.index()].free
    }

    /// The rack of a node.
    pub fn rack_of(&self, node: NodeId) -> RackId {
        self.0.model.cluster.topology.rack_of(node)
    }

    /// What part of the cluster's supply `room` is.
    pub fn share(&self, room: Room, supply: Supply) -> f64 {
        room.share(self.total(), supply)
    }

    /// The jobs that want something of a supply, by priority and then by submission.
    pub fn waiting(&self, supply: Supply) -> impl Iterator<Item = JobView<'a>> + use<'a> {
        self.queue(QueueId::ROOT).waiting(supply)
    }

    /// The waiting jobs of each of the era's supplies in turn.
    pub fn all_waiting(&self) -> impl Iterator<Item = JobView<'a>> + use<'a> {
        let view = *self;
        Supply::of(self.era()).iter().flat_map(move |&supply| view.waiting(supply))
    }

    /// The jobs that are submitted and have not ended, in the order of the model.
    pub fn jobs(&self) -> impl Iterator<Item = JobView<'a>> + use<'a> {
        let view = *self;
        self.0.active.iter().map(move |&id| view.job(id))
    }

    /// A queue.
    pub fn queue(&self, id: QueueId) -> QueueView<'a> {
        QueueView { view: *self, id }
    }

    /// How many tasks of a kind have not succeeded, in the jobs that may start them.
    pub fn unfinished(&self, kind: TaskKind) -> u64 {
        self.0.books.unfinished[kind]
    }

    /// How many maps all those jobs have.
    pub fn maps(&self) -> u64 {
        self.0.books.maps
    }

    /// Whether the job may reserve the node: in YARN, once for each container that it wants.
    pub fn may_reserve(&self, job: JobView, kind: ContainerKind, node: NodeId) -> bool {
        self.era() == Era::Yarn
            && job.run.reserved[kind as usize].len() < job.wants(kind) as usize
            && self.free(node).memory() >= self.0.model.cluster.settings.min_container
    }

    pub(crate) fn job(&self, id: JobId) -> JobView<'a> {
        JobView { view: *self, run: &self.0.jobs[id] }
    }
}

/// A queue, with all that its descendants hold.
#[derive(Clone, Copy)]
pub struct QueueView<'a> {
    view: View<'a>,
    id: QueueId,
}

impl<'a> QueueView<'a> {
    fn book(self) -> &'a QueueBook {
        &self.view.0.books.queues[self.id.index()]
    }

    /// Which queue it is.
    pub fn id(self) -> QueueId {
        self.id
    }

    /// How it is set up.
    pub fn spec(self) -> &'a Queue {
        &self.view.0.model.queues[self.id.index()]
    }

    /// The queue that holds it.
    pub fn parent(self) -> Option<Self> {
        self.spec().parent.map(|id| self.view.queue(id))
    }

    /// The queues directly under it.
    pub fn children(self) -> impl Iterator<Item = Self> {
        self.book().children.iter().map(move |&id| self.view.queue(id))
    }

    /// Those of them in which some job wants something of a supply.
    pub fn waiting_children(self, supply: Supply) -> impl Iterator<Item = Self> {
        self.book().waiting_children[supply.index()].iter().map(move |&id| self.view.queue(id))
    }

    /// Whether it holds jobs rather than queues.
    pub fn is_leaf(self) -> bool {
        self.book().children.is_empty()
    }

    /// The share of the cluster that its capacity guarantees it.
    pub fn guarantee(self) -> f64 {
        self.book().guarantee
    }

    /// The share of the cluster that it may not pass.
    pub fn max(self) -> f64 {
        self.book().max
    }

    /// What its jobs hold.
    pub fn held(self) -> Room {
        self.book().held
    }

    /// What its jobs hold and want.
    pub fn demand(self) -> Room {
        self.book().held + self.book().wanted
    }

    /// How many users have jobs in it that want something.
    pub fn waiting_users(self) -> u32 {
        self.book().waiting_users
    }

    /// Its jobs that want something of a supply, by priority and then by submission.
    pub fn waiting(self, supply: Supply) -> impl Iterator<Item = JobView<'a>> {
        self.book().waiting[supply.index()].iter().map(move |place| self.view.job(place.job))
    }

    /// The same, less those that need not be tried: of a user's jobs that wait for the same size
    /// of ApplicationMaster in one queue, a node that suits any suits the first.
    pub fn contenders(self, supply: Supply) -> impl Iterator<Item = JobView<'a>> {
        let places = match self.view.era() {
            Era::Classic => &self.book().waiting[supply.index()],
            Era::Yarn => &self.book().contenders,
        };
        places.iter().map(move |place| self.view.job(place.job))
    }

    /// Classic: why none of its jobs can have a slot on a node, whatever their tasks.
    pub(super) fn slot_refusal(self, supply: Supply, node: NodeId) -> Option<Refusal> {
        let slot = match supply {
            Supply::MapSlots => Room::slots(1, 0),
            Supply::ReduceSlots => Room::slots(0, 1),
            Supply::Containers => return None,
        };
        if self.book().waiting[supply.index()].is_empty() {
            Some(Refusal::NotWanted)
        } else if self.view.0.books.room_under_maximum(self.id).is_some_and(|it| !it.holds(slot)) {
            Some(Refusal::QueueFull)
        } else {
            (!self.view.free(node).holds(slot)).then_some(Refusal::NoRoomYet)
        }
    }

    /// Its contenders in the queue's own order, which is `default` if it has none.
    pub(super) fn waiting_in_order(
        self,
        supply: Supply,
        default: JobOrder,
    ) -> impl Iterator<Item = JobView<'a>> {
        let fair = self.spec().order.unwrap_or(default) == JobOrder::Fair;
        // In classic, each step of priority doubles a job's weight.
        let steps = move |job: JobView| {
            if self.view.era() == Era::Classic {
                job.job().settings.priority.0.clamp(-2, 2)
            } else {
                0
            }
        };
        let usage = move |job: JobView| {
            self.view.share(job.held(), supply) / f64::from(1 << (2 + steps(job)))
        };
        // Those that hold nothing come first, and usually no other need be ranked.
        let ranked = move || self.contenders(supply).map(move |job| (usage(job), job));
        let holders = move || ascending(ranked().filter(|&(usage, _)| usage > 0.0));
        self.contenders(supply)
            .filter(move |&job| !fair || usage(job) == 0.0)
            .chain(fair.then(|| std::iter::once_with(holders).flatten()).into_iter().flatten())
    }
}

/// A running attempt of a task.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RunningTask {
    /// By which it can be preempted.
    pub id: AttemptId,
    /// Map or reduce.
    pub kind: TaskKind,
    /// Where it runs.
    pub node: NodeId,
    /// When it started, or will.
    pub start: Time,
    /// What it holds.
    pub size: Room,
}

/// A job that is submitted and has not ended.
#[derive(Clone, Copy)]
pub struct JobView<'a> {
    view: View<'a>,
    run: &'a JobRun,
}

impl<'a> JobView<'a> {
    /// Which job it is.
    pub fn id(self) -> JobId {
        self.run.id
    }

    /// Its name, application and settings.
    pub fn job(self) -> &'a Job {
        &self.run.job
    }

    /// Who submitted it.
    pub fn user(self) -> &'a str {
        &self.view.0.model.jobs[self.id().index()].user
    }

    /// Its queue.
    pub fn queue(self) -> QueueView<'a> {
        self.view.queue(self.run.queue)
    }

    /// When it was submitted.
    pub fn submitted(self) -> Time {
        self.run.record.submit
    }

    /// By priority, and then by submission.
    pub(super) fn place_in_line(self) -> impl Ord {
        Place::of(self.run)
    }

    /// When it should be done.
    pub fn deadline(self) -> Option<Time> {
        self.run.record.deadline
    }

    /// How many of its tasks have not succeeded.
    pub fn unfinished(self, kind: TaskKind) -> u32 {
        self.run.tasks[kind].unfinished()
    }

    /// What its containers take together.
    pub fn held(self) -> Room {
        self.run.held
    }

    /// What all its user's jobs in its queue hold, and the part of that which is for tasks.
    pub fn held_by_user(self) -> (Room, Room) {
        let account = &self.view.0.books.accounts[self.run.account];
        (account.held, account.for_tasks)
    }

    /// What one container takes.
    pub fn size(self, kind: ContainerKind) -> Room {
        self.run.sizes[kind as usize]
    }

    /// How many containers it wants now.
    pub fn wants(self, kind: ContainerKind) -> u32 {
        self.run.wants[kind as usize]
    }

    /// The kinds that it wants, in Hadoop's order: in YARN reduces come before all but failed maps.
    pub fn requests(self) -> impl Iterator<Item = ContainerKind> {
        use ContainerKind::{Map, Master, Reduce};
        let maps_first = self.view.era() == Era::Classic || self.run.tasks.map.has_retries();
        let order = if maps_first { [Master, Map, Reduce] } else { [Master, Reduce, Map] };
        order.into_iter().filter(move |&kind| self.wants(kind) > 0)
    }

    /// Why it cannot have a container on a node now; `None` if it can.
    pub fn refusal(self, kind: ContainerKind, node: NodeId) -> Option<Refusal> {
        let (engine, size) = (self.view.0, self.size(kind));
        if self.wants(kind) == 0 {
            Some(Refusal::NotWanted)
        } else if engine
            .books
            .room_under_maximum(self.run.queue)
            .is_some_and(|room| !room.holds(size))
        {
            Some(Refusal::QueueFull)
        } else if !self.view.room(node).holds(size) {
            Some(Refusal::NodeTooSmall)
        } else if kind.task().is_some_and(|kind| engine.choose_task(self.run, kind, node).is_none())
        {
            Some(Refusal::Unwelcome)
        } else {
            (!self.view.free(node).holds(size)).then_some(Refusal::NoRoomYet)
        }
    }

    /// The first of its [`Self::requests`] that a node can take now. This leaves half of the
    /// cluster to tasks, since ApplicationMasters alone would wait for ever.
    pub fn next_on(self, node: NodeId) -> Option<ContainerKind> {
        self.requests()
            .find(|&kind| !self.is_surplus_master(kind) && self.refusal(kind, node).is_none())
    }

    /// Whether ApplicationMasters would take over half of the cluster, or of the queue's maximum.
    pub(super) fn is_surplus_master(self, kind: ContainerKind) -> bool {
        let limits = [
            (self.view.queue(QueueId::ROOT), 0.5),
            (self.queue(), self.queue().spec().master_share.unwrap_or(0.5)),
        ];
        kind == ContainerKind::Master
            && !limits.iter().all(|&(queue, share)| self.master_fits(queue, share * queue.max()))
    }

    /// Whether its ApplicationMaster keeps those of a queue, with the ones that have reserved a
    /// node, within `limit`, a share of the cluster. A queue that has none may always start one.
    pub fn master_fits(self, queue: QueueView, limit: f64) -> bool {
        let size = self.size(ContainerKind::Master);
        let others = queue.book().masters
            - size * self.run.reserved[ContainerKind::Master as usize].len() as u32;
        others == Room::NONE || self.view.total().scaled(limit).holds(others + size)
    }

    /// How near to its input the map would be that it would run on a node. `None` if that map does
    /// not care: a failed one, a backup, or one without a place.
    pub fn locality_on(self, node: NodeId) -> Option<Locality> {
        self.view.0.choose_task(self.run, TaskKind::Map, node)?.locality
    }

    /// How many nodes, and how many racks, hold input of its waiting maps.
    pub fn places_wanted(self) -> (u32, u32) {
        self.run.tasks.map.places_wanted()
    }

    /// Its attempts that hold containers.
    pub fn running(self) -> impl Iterator<Item = RunningTask> {
        self.run.attempts.iter().filter_map(move |&id| {
            let attempt = &self.view.0.attempts[id];
            let (kind, _) = attempt.task().filter(|_| attempt.container != Room::NONE)?;
            Some(RunningTask {
                id,
                kind,
                node: attempt.node,
                start: attempt.start,
                size: attempt.container,
            })
        })
    }
}
