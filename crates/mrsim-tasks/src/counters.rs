//! Hadoop's task counters.

use std::ops::{AddAssign, Index, IndexMut};

use crate::TaskKind;

macro_rules! counters {
    ($($variant:ident = $name:literal,)*) => {
        /// One of Hadoop's counters.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Counter {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
        }

        /// Hadoop's names, in the order of [`Counter`].
        const NAMES: &[&str] = &[$($name),*];
    };
}

counters! {
    HdfsBytesRead = "HDFS_BYTES_READ",
    HdfsBytesWritten = "HDFS_BYTES_WRITTEN",
    FileBytesRead = "FILE_BYTES_READ",
    FileBytesWritten = "FILE_BYTES_WRITTEN",
    MapOutputRecords = "MAP_OUTPUT_RECORDS",
    MapOutputBytes = "MAP_OUTPUT_BYTES",
    MapOutputMaterializedBytes = "MAP_OUTPUT_MATERIALIZED_BYTES",
    CombineInputRecords = "COMBINE_INPUT_RECORDS",
    CombineOutputRecords = "COMBINE_OUTPUT_RECORDS",
    SpilledRecords = "SPILLED_RECORDS",
    ShuffledMaps = "SHUFFLED_MAPS",
    ReduceShuffleBytes = "REDUCE_SHUFFLE_BYTES",
    ReduceInputRecords = "REDUCE_INPUT_RECORDS",
    CpuMilliseconds = "CPU_MILLISECONDS",
}

impl Counter {
    /// Hadoop's name for it.
    pub fn name(self) -> &'static str {
        NAMES[self as usize]
    }
}

/// A value for each [`Counter`].
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Counters([u64; NAMES.len()]);

impl Counters {
    /// The name and value of each counter that tasks of one kind have.
    pub fn of(&self, kind: TaskKind) -> impl Iterator<Item = (&'static str, u64)> {
        let of_other_kind = move |name: &str| match kind {
            TaskKind::Map => name.starts_with("REDUCE_") || name.starts_with("SHUFFLED_"),
            TaskKind::Reduce => name.starts_with("MAP_"),
        };
        NAMES.iter().copied().zip(self.0).filter(move |(name, _)| !of_other_kind(name))
    }
}

impl Index<Counter> for Counters {
    type Output = u64;
    #[inline]
    fn index(&self, counter: Counter) -> &u64 {
        &self.0[counter as usize]
    }
}

impl IndexMut<Counter> for Counters {
    #[inline]
    fn index_mut(&mut self, counter: Counter) -> &mut u64 {
        &mut self.0[counter as usize]
    }
}

impl AddAssign<&Self> for Counters {
    #[inline]
    fn add_assign(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(sum, value)| *sum = sum.saturating_add(value));
    }
}
