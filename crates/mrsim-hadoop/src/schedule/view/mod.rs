//! What a scheduler can see.

mod job;
mod queue;

use mrsim_tasks::{Era, TaskKind};
use mrsim_units::{Duration, Time};

pub use job::{JobView, Refusal, RunningTask};
pub use queue::QueueView;

use super::{ContainerKind, QueueId, Room, Supply};
use crate::engine::Engine;
use crate::{JobId, NodeId, RackId};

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
