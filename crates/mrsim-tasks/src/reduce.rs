//! A reduce task: gather segments in memory and on disk, merge them, and run the function.
//!
//! Which merges happen follows from the order of arrival alone, as if each took no time.

use std::{collections::VecDeque, sync::Arc};

use mrsim_units::{Bytes, Cycles};

use crate::merge::{Passes, Pool, Rewrite};
use crate::step::Pipeline;
use crate::{Counter, Counters, Data, Era, Grain, Job, Phase, Step, Work};

/// A merge that runs in the background of a shuffle.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Merge(Rewrite);

impl Merge {
    /// The buffer space that is free once it ends; none if it merges files.
    pub fn frees(&self) -> Bytes {
        self.0.input.bytes - self.0.from_disk.bytes
    }

    /// Its steps.
    pub fn steps(self, job: &Job, grain: Grain) -> impl Iterator<Item = Step> + Send + use<> {
        self.0.steps(job, job.app.reduce.merge, grain)
    }
}

/// What a reduce has fetched so far, and where it keeps it.
#[derive(Debug, Clone)]
pub struct ShuffleBuffer {
    job: Arc<Job>,
    capacity: Bytes,
    in_memory: Pool,
    /// By how often they have been merged from other files. Hadoop's counters show that a merge's
    /// result does not bring the next merge of fresh files forward.
    on_disk: Vec<Pool>,
    /// What was fetched into memory, and had to be decompressed for that.
    unpacked: Bytes,
    merges: VecDeque<Merge>,
    counters: Counters,
}

impl ShuffleBuffer {
    /// An empty buffer.
    pub fn new(job: &Arc<Job>) -> Self {
        let (in_memory, unpacked, merges, counters) = Default::default();
        let on_disk = vec![Pool::default()];
        let capacity = job.settings.shuffle_buffer();
        Self { job: Arc::clone(job), capacity, in_memory, on_disk, unpacked, merges, counters }
    }

    /// The memory that it has for segments.
    #[inline]
    pub fn capacity(&self) -> Bytes {
        self.capacity
    }

    /// Whether a segment of this size goes straight to a file.
    #[inline]
    pub fn bypasses(&self, segment: Bytes) -> bool {
        segment > self.capacity * self.job.settings.shuffle_segment_percent
    }

    /// Takes in the equal `segments` of so many maps, which hold `data` between them.
    pub fn receive(&mut self, mut data: Data, mut segments: u64) {
        let size = Bytes(data.bytes.0 / segments);
        self.counters[Counter::ShuffledMaps] += segments;
        let to_disk = self.bypasses(size);
        if to_disk {
            self.counters[Counter::SpilledRecords] += data.records;
        } else {
            self.unpacked += data.bytes;
        }
        while segments > 0 {
            let until_merge = if to_disk {
                self.most_files() - self.on_disk[0].count()
            } else {
                self.room_for(size)
            };
            let count = segments.min(until_merge);
            let part = data.slice(0.0, count as f64 / segments as f64);
            (data, segments) = (data - part, segments - count);
            if to_disk {
                self.store(part, count);
                continue;
            }
            self.in_memory.add(part, count);
            if count == until_merge {
                let input = std::mem::take(&mut self.in_memory).total();
                let file = self.plan(
                    Rewrite { input, from_disk: Data::default(), combined: None }
                        .combining(&self.job),
                );
                self.store(file, 1);
            }
        }
    }

    /// The earliest merge that has become due and was not yet taken.
    #[inline]
    pub fn next_merge(&mut self) -> Option<Merge> {
        self.merges.pop_front()
    }

    /// Ends the shuffle. Returns the counters of the buffer arithmetic, and the steps of the last
    /// merges and of a function that writes `output`. Wrapping up is left to the caller.
    pub fn finish(
        mut self,
        output: Bytes,
        grain: Grain,
    ) -> (Counters, impl Iterator<Item = Step> + Send) {
        let job = Arc::clone(&self.job);
        let mut files = self.on_disk.drain(..).fold(Pool::default(), Pool::joined);
        let (settings, stage) = (&job.settings, &job.app.reduce);
        let (all, factor) =
            (self.in_memory.total() + files.total(), u64::from(settings.sort_factor));
        let room =
            if settings.era == Era::Classic { settings.shuffle_heap() } else { self.capacity };
        let mut evicted = self.in_memory.shrink_to(room * settings.reduce_input_percent);

        let mut eviction = None;
        if evicted.bytes > Bytes::ZERO && files.count() < factor {
            let input = std::mem::take(&mut evicted);
            files.add(input, 1);
            eviction = Some(Rewrite { input, from_disk: Data::default(), combined: None });
        }
        // The last pass streams into the function, so what only joins that is never written.
        let on_disk =
            files.total() + if files.count() > factor { evicted } else { Data::default() };
        let passes =
            Passes { pool: files, factor, extra: evicted, spared: None }.map(move |input| {
                Rewrite {
                    from_disk: input - std::mem::take(&mut evicted),
                    ..Rewrite::of_files(input)
                }
            });
        let merges = eviction.into_iter().chain(passes);
        merges.clone().for_each(|merge| self.counters.count_merge(&merge));
        self.counters[Counter::ReduceInputRecords] = all.records;

        let (packed, packing) = (job.shuffle_codec(), job.output_codec());
        let unpack = |size: Bytes| -> Cycles { packed.decompress.of(size) };
        let sort = Step::compute(Phase::Sort, stage.sort.of(all.bytes) + unpack(self.unpacked));
        let function = Pipeline {
            read: (Phase::Read, Work::ReadLocal, on_disk.bytes * packed.ratio),
            compute: (
                Phase::Function,
                unpack(on_disk.bytes) + stage.function.of(all.bytes) + packing.compress.of(output),
            ),
            progress: 1.0,
            write: (Phase::Write, Work::WriteOutput, output * packing.ratio),
        };
        // Each block of replicated output takes its own chances on the network.
        let blocks = if job.output_replication() > 1 {
            (function.read.2.as_f64() / function.write.2.as_f64().max(1.0)).clamp(1.0, grain.0)
        } else {
            grain.0
        };
        let function = function.steps(settings.block_size * blocks, settings.overlap);
        let merges = merges.flat_map(move |merge| Merge(merge).steps(&job, grain));
        (self.counters, [sort].into_iter().chain(merges).chain(function))
    }

    /// How many more segments of this size start a merge of the memory.
    fn room_for(&self, size: Bytes) -> u64 {
        let (settings, held) = (&self.job.settings, &self.in_memory);
        let by_size =
            (self.capacity * settings.shuffle_merge_percent - held.total().bytes).pieces(size);
        let segments = match settings.era {
            Era::Yarn => by_size,
            Era::Classic => {
                let by_count = settings
                    .merge_segments
                    .checked_sub(held.count() + 1)
                    .map_or(u64::MAX, |more| more + 1);
                // With a high threshold the fetchers stall first, and that starts a merge too.
                let until_full = (self.capacity - held.total().bytes).0 / size.0.max(1);
                by_size.max(2 - held.count().min(2)).min(by_count).min(until_full)
            }
        };
        segments.max(1)
    }

    /// So many files start a merge on the disk.
    fn most_files(&self) -> u64 {
        2 * u64::from(self.job.settings.sort_factor) - 1
    }

    fn store(&mut self, data: Data, files: u64) {
        self.on_disk[0].add(data, files);
        let mut tier = 0;
        while self.on_disk[tier].count() >= self.most_files() {
            let smallest = self.on_disk[tier].take(u64::from(self.job.settings.sort_factor));
            let merged = self.plan(Rewrite::of_files(smallest));
            tier += 1;
            self.on_disk.resize_with(self.on_disk.len().max(tier + 1), Pool::default);
            self.on_disk[tier].add(merged, 1);
        }
    }

    /// Returns what the merge writes.
    fn plan(&mut self, merge: Rewrite) -> Data {
        self.counters.count_merge(&merge);
        self.merges.push_back(Merge(merge));
        merge.output()
    }
}
