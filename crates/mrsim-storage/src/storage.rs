//! A machine's disks behind its page cache.
//!
//! A write goes to memory, at no cost, while there is room under the dirty limit, and is flushed
//! in the background. What does not fit goes to the disk at the writer's expense. The cache keeps
//! the data that passed through it last, whether written or read.

use std::sync::Arc;

use mrsim_kernel::{Activity, ActivityId, Simulation};
use mrsim_units::Bytes;

use crate::{Access, Disk, DiskModel};

/// The share of the dirty limit that is too little to be worth a flush, over all disks.
const LINGERING: f64 = 1.0 / 32.0;

/// The memory that a machine spares for file data.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PageCache {
    /// How much it keeps.
    pub size: Bytes,
    /// How much of that may be waiting to be written.
    pub dirty_limit: Bytes,
}

impl PageCache {
    /// No cache: every byte goes to and from the disk.
    pub const OFF: Self = Self { size: Bytes::ZERO, dirty_limit: Bytes::ZERO };

    /// Linux's default share of spare memory that may be dirty (`vm.dirty_ratio`).
    pub const DIRTY_RATIO: f64 = 0.2;

    /// A cache of all the `spare` memory, with Linux's dirty limit.
    pub fn of(spare: Bytes) -> Self {
        Self { size: spare, dirty_limit: spare * Self::DIRTY_RATIO }
    }
}

/// When some data was written, measured in the bytes that had passed through the cache by then.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Extent {
    from: Bytes,
    to: Bytes,
}

impl Extent {
    /// Data that no cache holds.
    pub const COLD: Self = Self { from: Bytes::ZERO, to: Bytes::ZERO };

    /// The span of this data and of some that was written `later`.
    #[must_use]
    pub fn through(self, later: Self) -> Self {
        if self == Self::COLD { later } else { Self { from: self.from, to: later.to } }
    }
}

#[derive(Debug)]
struct Drive {
    disk: Disk,
    flush: Option<ActivityId>,
    /// Dirty data that waits for the flush in progress.
    backlog: Bytes,
}

/// The disks of one machine, by number, and the cache that they share.
#[derive(Debug)]
pub struct Storage {
    drives: Vec<Drive>,
    cache: PageCache,
    passed: Bytes,
    /// No more than this is dirty. It saves asking the solver while the limit is far off.
    dirty_bound: Bytes,
}

impl Storage {
    /// Adds the disks to `sim`.
    pub fn new<E>(
        disks: impl IntoIterator<Item = Arc<dyn DiskModel>>,
        cache: PageCache,
        sim: &mut Simulation<E>,
    ) -> Self {
        let drive =
            |model| Drive { disk: Disk::new(model, sim), flush: None, backlog: Bytes::ZERO };
        Self {
            drives: disks.into_iter().map(drive).collect(),
            cache,
            passed: Bytes::ZERO,
            dirty_bound: Bytes::ZERO,
        }
    }

    /// The disks, in order.
    pub fn disks(&self) -> impl ExactSizeIterator<Item = &Disk> {
        self.drives.iter().map(|drive| &drive.disk)
    }

    /// Makes `activity` read its amount from a disk, in pieces of `request`, but for the share of
    /// `written` that the cache still holds.
    #[inline]
    pub fn read(&mut self, disk: usize, written: Extent, request: Bytes, activity: &mut Activity) {
        let oldest_cached = self.passed - self.cache.size;
        let missed = match written {
            _ if written.to <= oldest_cached => 1.0,
            _ if written.from >= oldest_cached => return,
            Extent { from, to } => (oldest_cached - from) / (to - from),
        };
        self.passed += Bytes((missed * activity.amount()) as u64);
        self.drives[disk].disk.serve(Access::read(request), missed, activity);
    }

    /// Makes `activity` write its amount to a disk, but for what the cache takes.
    ///
    /// When `sim` reports the event `flushed`, call [`Self::flush`] for that disk.
    #[inline]
    pub fn write<E>(
        &mut self,
        disk: usize,
        activity: &mut Activity,
        sim: &mut Simulation<E>,
        flushed: E,
    ) -> Extent {
        let size = Bytes(activity.amount() as u64);
        if self.dirty_bound + size > self.cache.dirty_limit {
            self.dirty_bound = self.dirty(sim);
        }
        let absorbed = size.min(self.cache.dirty_limit - self.dirty_bound);
        self.dirty_bound += absorbed;
        let drive = &mut self.drives[disk];
        drive.backlog += absorbed;
        if absorbed < size {
            drive.disk.serve(Access::write(size), (size - absorbed) / size, activity);
        }
        if drive.flush.is_none() {
            self.flush(disk, sim, flushed);
        }
        let from = self.passed;
        self.passed += size;
        Extent { from, to: self.passed }
    }

    /// Goes on with what has become dirty during a disk's last flush, unless that is little.
    #[inline]
    pub fn flush<E>(&mut self, disk: usize, sim: &mut Simulation<E>, flushed: E) {
        let lingering = self.cache.dirty_limit * (LINGERING / self.drives.len() as f64);
        let drive = &mut self.drives[disk];
        drive.flush = (drive.backlog > lingering).then(|| {
            let size = std::mem::take(&mut drive.backlog);
            let mut activity = Activity::new(size.as_f64());
            // A system gathers small writes before it flushes them, so they cost no seek each.
            drive.disk.serve(Access::write(size.max(self.cache.dirty_limit)), 1.0, &mut activity);
            sim.start(&activity, flushed)
        });
    }

    /// See [`Simulation::foresee`].
    #[inline]
    pub fn prefetch(&self, disk: usize) {
        self.drives.get(disk).into_iter().for_each(mrsim_kernel::prefetch);
    }

    /// How much more the cache would take now without holding a writer up.
    pub fn room_for_writes<E>(&self, sim: &Simulation<E>) -> Bytes {
        self.cache.dirty_limit - self.dirty(sim)
    }

    /// The data that is in memory but not yet on a disk.
    pub fn dirty<E>(&self, sim: &Simulation<E>) -> Bytes {
        let unflushed = |drive: &Drive| {
            drive.backlog + Bytes(drive.flush.map_or(0.0, |id| sim.remaining(id)) as u64)
        };
        self.drives.iter().map(unflushed).sum()
    }
}
