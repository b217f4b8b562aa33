//! What can go wrong.

use mrsim_network::CableId;
use mrsim_tasks::TaskKind;
use mrsim_units::{Duration, Time};

use crate::{JobId, Model, NodeId, RackId};

/// How an attempt goes wrong.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Symptom {
    /// It fails at once.
    Crash,
    /// It stops making progress, and fails by the task timeout.
    Hang,
    /// The next attempt to start runs to its end and then fails, as in MRPerf.
    FailAtEnd,
}

/// What a fault strikes. What is left open is drawn at random, each time it strikes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Target {
    /// A running attempt or, if there is none, the next to start.
    Attempt {
        /// Map or reduce.
        kind: TaskKind,
        /// Only of this job.
        job: Option<JobId>,
        /// Only on this node.
        node: Option<NodeId>,
        /// How it goes wrong.
        symptom: Symptom,
    },
    /// The ApplicationMaster of a job, if it has one at the time.
    Master(Option<JobId>),
    /// A node stops. It comes back with its blocks, but without its tasks and their files.
    Node(Option<NodeId>),
    /// All the nodes of a rack stop.
    Rack(Option<RackId>),
    /// A cable is cut. The nodes behind it work on.
    Link(Option<CableId>),
    /// A disk of a node, by its index in [`NodeKind::disks`](crate::NodeKind::disks), loses its
    /// data. It comes back empty.
    Disk(Option<NodeId>, Option<usize>),
    /// A node's cores and disks run at this share of their speed.
    Slow(Option<NodeId>, f64),
}

/// When a fault strikes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum When {
    /// Once.
    At(Time),
    /// Again and again, at random.
    Random {
        /// Not before this.
        from: Time,
        /// The mean time between strikes, in the whole cluster.
        every: Duration,
    },
}

/// Something that goes wrong.
#[derive(Debug, Clone, PartialEq)]
pub struct Fault {
    /// Keys its random draws.
    pub name: String,
    /// What it strikes.
    pub target: Target,
    /// When.
    pub when: When,
    /// How many different targets it strikes at once, where they are drawn at random.
    pub count: u32,
    /// How long until hardware heals; for ever if unset.
    pub lasts: Option<Duration>,
}

impl Fault {
    /// A single fault that does not heal.
    pub fn at(time: Time, target: Target) -> Self {
        Self { name: "fault".to_owned(), target, when: When::At(time), count: 1, lasts: None }
    }

    pub(crate) fn problem(&self, model: &Model) -> Option<String> {
        let cluster = &model.cluster;
        let is_node =
            |node: Option<NodeId>| node.is_none_or(|node| node.index() < cluster.nodes.len());
        let is_job = |job: Option<JobId>| job.is_none_or(|job| job.index() < model.jobs.len());
        let sound = match self.target {
            Target::Attempt { job, node, .. } => is_job(job) && is_node(node),
            Target::Master(job) => is_job(job),
            Target::Node(node) => is_node(node),
            Target::Rack(rack) => rack.is_none_or(|rack| rack.index() < cluster.topology.racks()),
            Target::Link(cable) => {
                cable.is_none_or(|cable| cable.index() < cluster.topology.cables().len())
            }
            Target::Disk(Some(node), Some(disk)) => {
                is_node(Some(node)) && disk < cluster.kind_of(node).disks.len()
            }
            Target::Disk(node, _) => is_node(node),
            Target::Slow(node, speed) => is_node(node) && speed > 0.0,
        };
        (!sound).then(|| format!("the fault {:?} strikes something that does not exist", self.name))
    }
}
