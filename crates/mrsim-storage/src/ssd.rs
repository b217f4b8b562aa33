//! Disks that serve several requests at once.

use mrsim_units::{Duration, Rate};

use crate::{Access, Cost, Direction, DiskModel};

/// A solid-state disk.
///
/// A stream waits out the latency of each request, but up to `queue_depth` streams wait side by
/// side. So small requests need many streams to fill the disk, and may never fill it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ssd {
    /// The highest rate of reading.
    pub read: Rate,
    /// The highest rate of writing.
    pub write: Rate,
    /// The time until a request's first byte.
    pub latency: Duration,
    /// How many requests it works on at once.
    pub queue_depth: u32,
}

impl Ssd {
    /// A SATA SSD, in round figures for its class: a little under the 600 MB/s of SATA 3, with the
    /// 32 commands of its queue.
    pub const SATA: Self = Self {
        read: Rate::mb_per_second(540.0),
        write: Rate::mb_per_second(520.0),
        latency: Duration::from_micros(100),
        queue_depth: 32,
    };

    /// An NVMe SSD, in round figures for its class: reads near the 3.9 GB/s of four PCIe 3 lanes.
    pub const NVME: Self = Self {
        read: Rate::mb_per_second(3200.0),
        write: Rate::mb_per_second(2000.0),
        latency: Duration::from_micros(80),
        queue_depth: 64,
    };
}

impl DiskModel for Ssd {
    fn cost(&self, access: Access) -> Cost {
        let rate = if access.direction == Direction::Read { self.read } else { self.write };
        let transfer = 1.0 / rate.bytes_per_second();
        let stream = transfer + self.latency.as_secs_f64() / access.request.as_f64();
        Cost { device: transfer.max(stream / f64::from(self.queue_depth.max(1))), stream }
    }
}
