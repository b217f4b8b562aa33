//! How map output gets to the reduces.
//!
//! A reduce's partition comes in *parcels*, each from one map's host. Fetch by fetch, there is a
//! parcel for each map. Aggregated, there are fewer and larger ones, from maps that are evenly
//! spread over the order in which they finished; every reduce samples other maps, so each host
//! still serves its own output's worth, at the time at which it would have. Both use the same
//! fetchers, which therefore collide in the same way.

mod failures;
mod fetch;
mod merges;
mod outputs;
mod sampling;

use std::collections::VecDeque;

use mrsim_kernel::{ActivityId, TimerId, prefetch, random::Stream};
use mrsim_tasks::{Merge, ShuffleBuffer};
use mrsim_units::{Bytes, Time};
use smallvec::SmallVec;

pub(super) use outputs::Outputs;
use outputs::{Parcel, Partition};

use super::Map;
use super::hardware::Hardware;
use crate::NodeId;

/// A reduce has one connection to a host at a time.
#[derive(Debug, Clone, Copy)]
enum Connection {
    /// The host has nothing for the reduce.
    Idle,
    /// The host is on the list of those to turn to.
    Ready,
    /// Its first so many parcels are under way, and so much of the buffer is kept for them.
    Fetching {
        parcels: u32,
        reserved: Bytes,
        activity: ActivityId,
    },
    /// The fetch will fail when the timer fires: while reading, or else while connecting.
    Failing {
        timer: TimerId,
        reading: bool,
    },
    BackingOff(TimerId),
}

/// A place in [`Shuffle::sources`], which saves looking the host up again and again.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct SourceId(u32);

/// A host that has, or has had, parcels for the reduce.
struct Source {
    parcels: SmallVec<[Parcel; 1]>,
    connection: Connection,
    /// The fetches of its first parcel that have failed, and whether the master was told.
    failures: u32,
    reported: bool,
}

/// One reduce's shuffle.
pub(super) struct Shuffle {
    partition: Partition,
    /// The parcels that it has heard of, and those that it has.
    known: u32,
    fetched: u32,
    sources: Map<NodeId, Source>,
    /// How many of those are not idle, and which of them are ready.
    pending: u32,
    ready: VecDeque<SourceId>,
    /// Parcels whose maps are being run again.
    homeless: Vec<Parcel>,
    /// Connections that are fetching or failing.
    open: u32,
    failed_fetches: u32,
    draws: Stream,

    buffer: ShuffleBuffer,
    /// Memory that is full or kept for a fetch.
    memory_used: Bytes,
    /// The merge of memory that is running, and the merges of files that wait.
    memory_merge: Option<Merge>,
    file_merges: VecDeque<Merge>,

    /// It polls for finished maps on a beat that starts here.
    started: Time,
    /// When a fetch last ended, and the last time that none was open.
    last_fetch: Time,
    opened: Time,
    poll_set: bool,
    /// Whether it is on the job's list of those that wait for more output.
    listed: bool,
    /// Since when it sleeps for lack of anything to fetch.
    idle_since: Option<Time>,
}

impl Shuffle {
    fn source(&mut self, id: SourceId) -> &mut Source {
        &mut self.sources[id.0 as usize]
    }

    fn host(&self, id: SourceId) -> NodeId {
        self.sources.keys()[id.0 as usize]
    }

    /// Puts a host that is not idle back on the list, unless it has nothing more.
    fn make_ready(&mut self, id: SourceId) {
        let source = self.source(id);
        if source.parcels.is_empty() {
            source.connection = Connection::Idle;
            self.pending -= 1;
        } else {
            source.connection = Connection::Ready;
            self.ready.push_back(id);
        }
    }

    pub(super) fn prefetch(&self, id: SourceId) {
        self.sources.get_index(id.0 as usize).into_iter().for_each(|source| prefetch(source.1));
    }

    pub(super) fn share_fetched(&self) -> f64 {
        f64::from(self.fetched) / f64::from(self.partition.parcels)
    }

    pub(super) fn stop(self, hardware: &mut Hardware) {
        self.sources.values().for_each(|source| source.connection.close(hardware));
    }
}

impl Connection {
    fn close(self, hardware: &mut Hardware) {
        match self {
            Self::Idle | Self::Ready => {}
            Self::Fetching { activity, .. } => drop(hardware.sim.abort(activity)),
            Self::Failing { timer, .. } | Self::BackingOff(timer) => hardware.cancel(timer),
        }
    }
}
