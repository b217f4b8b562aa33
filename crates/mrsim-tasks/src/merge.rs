//! Hadoop's merger, which takes the smallest segments first.

use mrsim_units::Bytes;

use crate::step::Pipeline;
use crate::{Cost, Counter, Counters, Data, Grain, Job, Phase, Step, Work};

/// Segments that wait to be merged. Equal ones are counted rather than listed.
#[derive(Debug, Clone, Default)]
pub(crate) struct Pool {
    /// A segment and how many there are of it, largest first.
    runs: Vec<(Data, u64)>,
    count: u64,
    total: Data,
}

impl Pool {
    pub(crate) fn count(&self) -> u64 {
        self.count
    }

    pub(crate) fn total(&self) -> Data {
        self.total
    }

    /// Adds `count` segments that hold `data` between them.
    pub(crate) fn add(&mut self, data: Data, count: u64) {
        let each = Data { bytes: Bytes(data.bytes.0 / count), records: data.records / count };
        self.insert(each, count - 1);
        self.insert(data - each.times(count - 1), 1);
        (self.count, self.total) = (self.count + count, self.total + data);
    }

    pub(crate) fn joined(mut self, other: Self) -> Self {
        other.runs.into_iter().for_each(|(segment, count)| self.add(segment.times(count), count));
        self
    }

    fn insert(&mut self, segment: Data, count: u64) {
        match self.runs.binary_search_by(|run| segment.cmp(&run.0)) {
            _ if count == 0 => {}
            Ok(place) => self.runs[place].1 += count,
            Err(place) => self.runs.insert(place, (segment, count)),
        }
    }

    /// Removes the `count` smallest segments.
    pub(crate) fn take(&mut self, mut count: u64) -> Data {
        let mut taken = Data::default();
        while let Some((segment, available)) = self.runs.last_mut().filter(|_| count > 0) {
            let share = count.min(*available);
            taken += segment.times(share);
            (count, *available, self.count) =
                (count - share, *available - share, self.count - share);
            self.runs.pop_if(|run| run.1 == 0);
        }
        self.total = self.total - taken;
        taken
    }

    /// Removes the smallest segments until no more than `room` is left.
    pub(crate) fn shrink_to(&mut self, room: Bytes) -> Data {
        let mut taken = Data::default();
        while let Some(&(segment, available)) = self.runs.last().filter(|_| self.total.bytes > room)
        {
            taken += self.take(available.min((self.total.bytes - room).pieces(segment.bytes)));
        }
        taken
    }
}

/// The passes that bring a pool down to `factor` segments, each as the data that it rewrites.
#[derive(Debug, Clone)]
pub(crate) struct Passes {
    pub pool: Pool,
    pub factor: u64,
    /// Data that the first pass takes besides its own segments.
    pub extra: Data,
    /// A segment that the first pass leaves alone, however small.
    pub spared: Option<Data>,
}

impl Iterator for Passes {
    type Item = Data;

    fn next(&mut self) -> Option<Data> {
        let count = self.pool.count + u64::from(self.spared.is_some());
        if count <= self.factor {
            return None;
        }
        // The first pass is just large enough to let all later ones be full.
        let segments = (count - 2) % (self.factor - 1) + 2;
        let merged = self.pool.take(segments) + std::mem::take(&mut self.extra);
        for segment in self.spared.take().into_iter().chain([merged]) {
            self.pool.add(segment, 1);
        }
        Some(merged)
    }
}

/// A merge that writes one file.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Rewrite {
    pub input: Data,
    /// The part of the input that is in files rather than in memory.
    pub from_disk: Data,
    /// What the combiner leaves, if it runs.
    pub combined: Option<Data>,
}

impl Rewrite {
    pub(crate) fn of_files(input: Data) -> Self {
        Self { input, from_disk: input, combined: None }
    }

    /// Has the job's combiner, if any, run again.
    pub(crate) fn combining(self, job: &Job) -> Self {
        Self {
            combined: job.app.combiner.map(|combiner| self.input * combiner.merge_ratio),
            ..self
        }
    }

    pub(crate) fn output(&self) -> Data {
        self.combined.unwrap_or(self.input)
    }

    pub(crate) fn steps(
        self,
        job: &Job,
        cost: Cost,
        grain: Grain,
    ) -> impl Iterator<Item = Step> + Send + use<> {
        let codec = job.shuffle_codec();
        let combine = job
            .app
            .combiner
            .filter(|_| self.combined.is_some())
            .map_or(Cost::FREE, |combiner| combiner.cost);
        let cycles = codec.decompress.of(self.from_disk.bytes)
            + cost.of(self.input.bytes)
            + combine.of(self.input.bytes)
            + codec.compress.of(self.output().bytes);
        let pipeline = Pipeline {
            read: (Phase::Merge, Work::ReadLocal, self.from_disk.bytes * codec.ratio),
            compute: (Phase::Merge, cycles),
            progress: 0.0,
            write: (Phase::Merge, Work::WriteLocal, self.output().bytes * codec.ratio),
        };
        pipeline.steps(job.settings.piece_size() * grain.0, job.settings.overlap)
    }
}

impl Counters {
    pub(crate) fn count_merge(&mut self, merge: &Rewrite) {
        self[Counter::SpilledRecords] += merge.output().records;
        if let Some(combined) = merge.combined {
            self[Counter::CombineInputRecords] += merge.input.records;
            self[Counter::CombineOutputRecords] += combined.records;
        }
    }
}
