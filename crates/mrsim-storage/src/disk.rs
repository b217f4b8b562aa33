//! What any disk is to the solver: one second of device time each second.

use std::{fmt::Debug, sync::Arc};

use mrsim_kernel::{Activity, ResourceId, Simulation};
use mrsim_units::Bytes;

/// Which way data moves.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    /// From the disk.
    Read,
    /// To the disk.
    Write,
}

/// How a stream uses a disk.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Access {
    /// Which way.
    pub direction: Direction,
    /// How much it moves before it jumps to another place.
    pub request: Bytes,
}

impl Access {
    /// Reading in contiguous pieces of this size.
    #[inline]
    pub fn read(request: Bytes) -> Self {
        Self { direction: Direction::Read, request }
    }

    /// Writing in contiguous pieces of this size.
    #[inline]
    pub fn write(request: Bytes) -> Self {
        Self { direction: Direction::Write, request }
    }
}

/// What one byte of a stream costs, in seconds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cost {
    /// The time for which the device can do nothing else.
    pub device: f64,
    /// The time that the stream waits even on an idle device. It matters only above `device`.
    pub stream: f64,
}

/// How a kind of disk behaves.
pub trait DiskModel: Debug + Send + Sync {
    /// The cost of each byte of a stream.
    fn cost(&self, access: Access) -> Cost;

    /// The share of its time that the disk spends usefully while two or more streams use it.
    fn efficiency(&self, _streams: usize) -> f64 {
        1.0
    }
}

/// One device in a simulation.
#[derive(Debug, Clone)]
pub struct Disk {
    model: Arc<dyn DiskModel>,
    resource: ResourceId,
}

impl Disk {
    /// Adds the disk to `sim`, as a resource with a capacity of 1.
    pub fn new<E>(model: Arc<dyn DiskModel>, sim: &mut Simulation<E>) -> Self {
        let shared = Arc::clone(&model);
        Self {
            model,
            resource: sim.add_contended_resource(1.0, move |streams| shared.efficiency(streams)),
        }
    }

    /// The resource that stands for it.
    pub fn resource(&self) -> ResourceId {
        self.resource
    }

    /// Makes an activity, whose amount is in bytes, move `share` of them through this disk.
    #[inline]
    pub fn serve(&self, access: Access, share: f64, activity: &mut Activity) {
        if share > 0.0 {
            let cost = self.model.cost(Access { request: access.request.max(Bytes(1)), ..access });
            activity.using(self.resource, share * cost.device);
            if cost.stream > cost.device {
                activity.capped(1.0 / (share * cost.stream));
            }
        }
    }
}
