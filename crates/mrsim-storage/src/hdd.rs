//! Disks with one head that has to move.

use mrsim_units::{Bytes, Duration, Rate};

use crate::{Access, Cost, Direction, DiskModel};

/// A hard disk.
///
/// Each request starts with a seek. Besides, streams take turns of one `burst` each, and a turn
/// starts with a seek unless it goes to the stream that had the last one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Hdd {
    /// The sequential rate of reading.
    pub read: Rate,
    /// The sequential rate of writing.
    pub write: Rate,
    /// Moving the head and waiting for the platter. Zero gives a disk that only shares bandwidth.
    pub seek: Duration,
    /// What a stream moves in one turn.
    pub burst: Bytes,
}

impl Hdd {
    /// A 7,200 rpm SATA disk, in round figures for its class rather than from one product.
    ///
    /// A seek is 8 ms of travel plus half a turn of the platter (4.17 ms). The burst is the 4 MiB
    /// that Hadoop's DataNode and shuffle server read ahead by default.
    pub const NEARLINE: Self = Self {
        read: Rate::mb_per_second(150.0),
        write: Rate::mb_per_second(150.0),
        seek: Duration::from_micros(12_170),
        burst: Bytes::mib(4),
    };

    /// The disk that MRPerf's releases ship with: 280 MiB/s in, 75 MiB/s out, and no seeks.
    pub const MRPERF: Self = Self {
        read: Rate::from_bytes_per_second(Bytes::mib(280).0 as f64),
        write: Rate::from_bytes_per_second(Bytes::mib(75).0 as f64),
        seek: Duration::ZERO,
        ..Self::NEARLINE
    };
}

impl DiskModel for Hdd {
    fn cost(&self, access: Access) -> Cost {
        let rate = if access.direction == Direction::Read { self.read } else { self.write };
        let seconds =
            1.0 / rate.bytes_per_second() + self.seek.as_secs_f64() / access.request.as_f64();
        Cost { device: seconds, stream: seconds }
    }

    fn efficiency(&self, streams: usize) -> f64 {
        let bursts_per_second =
            self.read.bytes_per_second().min(self.write.bytes_per_second()) / self.burst.as_f64();
        let chance_of_seek = 1.0 - 1.0 / streams as f64;
        1.0 / (1.0 + chance_of_seek * self.seek.as_secs_f64() * bursts_per_second)
    }
}
