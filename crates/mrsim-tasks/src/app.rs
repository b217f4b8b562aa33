//! What an application costs, whatever its input and cluster.

use std::borrow::Cow;

use mrsim_units::{Bytes, Cycles};

/// Processor work that grows with the data.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cost {
    /// Paid each time, whatever the size.
    pub fixed: Cycles,
    /// Paid for each byte.
    pub per_byte: Cycles,
}

impl Cost {
    /// No work.
    pub const FREE: Self = Self::per_byte(0.0);

    /// So many cycles for each byte, and no fixed part.
    pub const fn per_byte(cycles: f64) -> Self {
        Self { fixed: Cycles(0.0), per_byte: Cycles(cycles) }
    }

    /// The work for so much data.
    #[inline]
    pub fn of(self, size: Bytes) -> Cycles {
        self.fixed + self.per_byte * size.as_f64()
    }
}

/// How much the maps, or the reduces, write.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Volume {
    /// A multiple of what a task reads, which each task draws evenly from this range.
    Ratio(f64, f64),
    /// So much from all tasks together.
    Total(Bytes),
}

impl Volume {
    /// The same multiple of its input for each task.
    pub const fn ratio(ratio: f64) -> Self {
        Self::Ratio(ratio, ratio)
    }

    /// What all tasks would write for `input` if each had this `draw` from `[0, 1)`.
    pub fn of(self, input: Bytes, draw: f64) -> Bytes {
        match self {
            Self::Ratio(low, high) => input * (low + (high - low) * draw),
            Self::Total(total) => total,
        }
    }
}

/// How unevenly work falls to the tasks of one kind.
#[derive(Debug, Clone, PartialEq)]
pub enum Skew {
    /// All get the same.
    Even,
    /// The task of rank `k` gets a share in proportion to `1 / k^exponent`.
    Zipf(f64),
    /// Shares are random, and their logarithms have this deviation.
    Lognormal(f64),
    /// Shares in these proportions, stretched to the number of tasks.
    Weights(Cow<'static, [f64]>),
    /// Hot keys, each a hash and a share of the whole; the rest is even. A key is never divided:
    /// it goes to the task whose number is its hash modulo the number of tasks.
    Keys(Vec<(u32, f64)>),
}

impl Skew {
    /// A weight for each task, by rank and with a mean of 1. `normal` draws standard normals.
    pub fn weights(&self, tasks: usize, mut normal: impl FnMut() -> f64) -> Vec<f64> {
        let weight = |rank: usize| match self {
            Self::Even => 1.0,
            Self::Zipf(exponent) => libm::pow((rank + 1) as f64, -exponent),
            Self::Lognormal(sigma) => libm::exp(sigma * normal()),
            Self::Weights(given) => {
                // Lay both counts over one line, and sum what overlaps this task's stretch.
                let (from, to) = (rank * given.len(), (rank + 1) * given.len());
                let overlap = |index: usize| to.min((index + 1) * tasks) - from.max(index * tasks);
                (from / tasks..to.div_ceil(tasks))
                    .map(|index| given[index] * overlap(index) as f64)
                    .sum()
            }
            Self::Keys(keys) => {
                let rest = 1.0 - keys.iter().map(|key| key.1).sum::<f64>();
                let own = keys.iter().filter(|key| key.0 as usize % tasks == rank);
                rest.max(0.0) / tasks as f64 + own.map(|key| key.1).sum::<f64>()
            }
        };
        let mut weights: Vec<f64> = (0..tasks).map(weight).collect();
        let mean = weights.iter().sum::<f64>() / tasks as f64;
        weights
            .iter_mut()
            .for_each(|weight| *weight = if mean > 0.0 { *weight / mean } else { 1.0 });
        weights
    }
}

/// The map side or the reduce side of an application.
#[derive(Debug, Clone, PartialEq)]
pub struct Stage {
    /// Starting a JVM.
    pub startup: Cycles,
    /// The user's function, by the bytes that it reads.
    pub function: Cost,
    /// For a map, sorting each spill. For a reduce, preparing its last merge.
    pub sort: Cost,
    /// Each merge that writes a file.
    pub merge: Cost,
    /// Committing the output and leaving.
    pub wrap_up: Cycles,
    /// What the function writes.
    pub output: Volume,
    /// The deviation of the logarithm of a factor, with mean 1, on each attempt's processor work.
    pub noise: f64,
    /// Waiting for what a node's tasks share besides its cores, such as its path to memory and
    /// storage. Beside `n` others that compute, each second of work takes `1 + n × stall`.
    pub stall: f64,
    /// For maps, uneven function cost and output. For reduces, uneven partitions.
    pub skew: Skew,
}

/// A function that shrinks sorted map output.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Combiner {
    /// By the bytes that it reads.
    pub cost: Cost,
    /// The share of a spill that it leaves.
    pub ratio: f64,
    /// The share that it leaves when it runs again, in a merge.
    pub merge_ratio: f64,
}

/// Compression, wherever Hadoop's settings turn it on.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Codec {
    /// Compressed size over plain size.
    pub ratio: f64,
    /// By plain bytes.
    pub compress: Cost,
    /// By plain bytes.
    pub decompress: Cost,
}

impl Codec {
    /// No compression.
    pub const NONE: Self = Self { ratio: 1.0, compress: Cost::FREE, decompress: Cost::FREE };
    /// Round figures for a fast codec such as Snappy: 250 MB/s in and 500 MB/s out at 2.5 GHz.
    pub const FAST: Self =
        Self { ratio: 0.5, compress: Cost::per_byte(10.0), decompress: Cost::per_byte(5.0) };
}

/// The costs and ratios of a MapReduce program.
#[derive(Debug, Clone, PartialEq)]
pub struct Application {
    /// The size of a map's output record, key and value.
    pub record_size: Bytes,
    /// The map side.
    pub map: Stage,
    /// The reduce side.
    pub reduce: Stage,
    /// Its combiner, if it has one.
    pub combiner: Option<Combiner>,
    /// How its data compresses.
    pub codec: Codec,
    /// How many copies of its output it insists on, whatever `dfs.replication` says.
    pub output_replication: Option<u32>,
}

/// MRPerf charges 10^9 cycles for a merge of 66 MiB.
const MERGE: Cost = Cost::per_byte(1e9 / Bytes::mib(66).0 as f64);

impl Application {
    /// Passes its records through unchanged, at the costs that MRPerf gives for TeraSort.
    pub const SORT: Self = Self::filter(40.0, Volume::ratio(1.0), None);
    /// [`Self::SORT`], with the single copy of its output that TeraSort asks for.
    pub const TERASORT: Self = Self::filter(40.0, Volume::ratio(1.0), Some(1));

    /// The applications that have names. Search and Index are from Table II of the MRPerf paper.
    pub fn built_in() -> [(&'static str, Self); 11] {
        let search = |cycles| Self::filter(cycles, Volume::Ratio(0.0, 0.0001), None);
        let index = |ratio| Self::filter(40.0, Volume::ratio(ratio), None);
        [
            ("sort", Self::SORT),
            ("terasort", Self::TERASORT),
            ("wordcount", Self::word_count()),
            ("search", search(40.0)),
            ("search-a", search(4.0)),
            ("search-b", search(40.0)),
            ("search-c", search(400.0)),
            ("index", index(0.1)),
            ("index-a", index(0.02)),
            ("index-b", index(0.1)),
            ("index-c", index(0.5)),
        ]
    }

    /// Assumed, not measured: six bytes of text become a record of ten, and most words repeat.
    fn word_count() -> Self {
        let mut app = Self::filter(100.0, Volume::ratio(10.0 / 6.0), None);
        app.record_size = Bytes(10);
        app.combiner = Some(Combiner { cost: Cost::per_byte(10.0), ratio: 0.05, merge_ratio: 0.5 });
        app.reduce.output = Volume::ratio(0.1);
        app
    }

    const fn filter(cycles_per_byte: f64, output: Volume, output_replication: Option<u32>) -> Self {
        let (startup, wrap_up) = (Cycles(4e9), Cycles(0.0));
        Self {
            record_size: Bytes(100),
            map: Stage {
                startup,
                function: Cost::per_byte(cycles_per_byte),
                sort: Cost::per_byte(44.0),
                merge: MERGE,
                wrap_up,
                output,
                noise: 0.095,
                stall: 0.0,
                skew: Skew::Even,
            },
            reduce: Stage {
                startup,
                function: Cost::per_byte(90.0),
                sort: Cost { fixed: Cycles(6e9), ..Cost::FREE },
                merge: MERGE,
                wrap_up,
                output: Volume::ratio(1.0),
                noise: 0.039,
                stall: 0.0,
                skew: Skew::Even,
            },
            combiner: None,
            codec: Codec::FAST,
            output_replication,
        }
    }
}
