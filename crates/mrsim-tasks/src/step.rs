//! The steps that a task is made of.

use mrsim_units::{Bytes, Cycles, Duration};

/// What part of a task a step belongs to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// Starting the JVM.
    Start,
    /// Fetching map output, and merging it meanwhile.
    Shuffle,
    /// Waiting for the function's input.
    Read,
    /// The map or reduce function.
    Function,
    /// Sorting, combining and compressing.
    Sort,
    /// Writing a map's sorted buffer.
    Spill,
    /// Merging files.
    Merge,
    /// Waiting for output to reach HDFS.
    Write,
    /// Committing and leaving.
    WrapUp,
}

impl Phase {
    /// All of them, in the order of their numbers.
    pub const ALL: [Self; 9] = {
        use Phase::*;
        [Start, Shuffle, Read, Function, Sort, Spill, Merge, Write, WrapUp]
    };

    /// Its name in results.
    pub fn name(self) -> &'static str {
        ["start", "shuffle", "read", "function", "sort", "spill", "merge", "write", "wrap-up"]
            [self as usize]
    }
}

/// Something that takes time.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Work {
    /// Doing nothing.
    Wait(Duration),
    /// Processor work, on at most so many cores at once.
    Compute(Cycles, f64),
    /// Reading on through the task's split.
    ReadInput(Bytes),
    /// Reading back the task's own files.
    ReadLocal(Bytes),
    /// Writing a file on the task's node.
    WriteLocal(Bytes),
    /// Writing to HDFS, through one pipeline of replicas.
    WriteOutput(Bytes),
    /// Fetching the task's partition from every map.
    Fetch,
}

/// A piece of work in its place in a task.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Step {
    /// Where its time is counted.
    pub phase: Phase,
    /// What it does.
    pub work: Work,
    /// Whether the next step starts together with this one. What follows waits for both.
    pub with_next: bool,
    /// The share of the task's function that it gets through.
    pub progress: f32,
}

impl Step {
    /// A step that ends before the next one starts.
    #[inline]
    pub fn new(phase: Phase, work: Work) -> Self {
        Self { phase, work, with_next: false, progress: 0.0 }
    }

    /// Work for one core.
    #[inline]
    pub fn compute(phase: Phase, cycles: Cycles) -> Self {
        Self::new(phase, Work::Compute(cycles, 1.0))
    }
}

/// How many blocks' worth of data one step may move. The work stays the same at any grain, but a
/// coarse one has it come in fewer and larger steps.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub struct Grain(pub f64);

impl Grain {
    /// A block at a time.
    pub const BLOCK: Self = Self(1.0);
}

/// Reading, computing and writing, in equal pieces, side by side if `overlap` is set.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Pipeline {
    pub read: (Phase, fn(Bytes) -> Work, Bytes),
    pub compute: (Phase, Cycles),
    pub progress: f64,
    pub write: (Phase, fn(Bytes) -> Work, Bytes),
}

impl Pipeline {
    /// No piece is larger than `piece`, so that a long task moves from disk to disk as it goes.
    pub(crate) fn steps(self, piece: Bytes, overlap: bool) -> impl Iterator<Item = Step> + Send {
        let Self { read, compute, progress, write } = self;
        let pieces = read.2.max(write.2).pieces(piece).max(1);
        (0..pieces.saturating_mul(3)).map(move |number| {
            let io = |(phase, work, size): (Phase, fn(Bytes) -> Work, Bytes)| {
                let odd_byte = u64::from(number / 3 < size.0 % pieces);
                Step::new(phase, work(Bytes(size.0 / pieces + odd_byte)))
            };
            match number % 3 {
                0 => Step { with_next: overlap, ..io(read) },
                1 => Step {
                    with_next: overlap,
                    progress: (progress / pieces as f64) as f32,
                    ..Step::compute(compute.0, compute.1 * (1.0 / pieces as f64))
                },
                _ => io(write),
            }
        })
    }
}
