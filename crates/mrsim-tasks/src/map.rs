//! A map task: fill the sort buffer, spill it, and merge the spills. Records are of one size.

use std::{ops::Range, sync::Arc};

use mrsim_units::{Bytes, Cycles};

use crate::merge::{Passes, Pool, Rewrite};
use crate::step::Pipeline;
use crate::{Cost, Counter, Counters, Data, Era, Grain, Job, Phase, Step, Work};

/// The end marker and checksum of each partition in a map's output.
const PARTITION_TRAILER: u64 = 6;

/// All that one map will do.
#[derive(Debug, Clone)]
pub struct MapPlan {
    job: Arc<Job>,
    input: Bytes,
    /// What the function emits, without framing.
    emitted: Bytes,
    records: u64,
    weight: f64,
    records_per_spill: u64,
    /// How many spills one round of steps stands for.
    spills_per_round: u64,
    grain: Grain,
}

/// A record's key and value each follow their length, as a variable-length integer. Keys are
/// taken to be short.
fn framing(record_size: Bytes) -> u64 {
    match record_size.0.saturating_sub(10) {
        0..128 => 2,
        value => 3 + u64::from(value.ilog2() / 8),
    }
}

impl MapPlan {
    /// A map that reads `input` and emits `emitted`, with its function's cost scaled by `weight`.
    pub fn new(job: &Arc<Job>, input: Bytes, emitted: Bytes, weight: f64) -> Self {
        let record = job.app.record_size.as_f64();
        let records_per_spill = job.settings.spill_size(job.app.record_size).as_f64() / record;
        let records =
            ((emitted.as_f64() / record + 0.5) as u64).max(u64::from(emitted > Bytes::ZERO));
        let records_per_spill = ((records_per_spill + 0.5) as u64).max(1);
        Self {
            job: Arc::clone(job),
            input,
            emitted,
            records,
            weight,
            records_per_spill,
            spills_per_round: 1,
            grain: Grain::BLOCK,
        }
    }

    /// Has each round of steps stand for as many spills as make a block, and its merges move a
    /// `grain` at a time. That is asked for only if a merge is larger than a block.
    #[must_use]
    pub fn coarse(self, grain: impl FnOnce() -> Grain) -> Self {
        let grain =
            if self.emitted > self.job.settings.piece_size() { grain() } else { Grain::BLOCK };
        let rounds = self.input.max(self.emitted).pieces(self.job.settings.piece_size()).max(1);
        Self { spills_per_round: self.spills().div_ceil(rounds).max(1), grain, ..self }
    }

    /// How many times it empties its buffer. A map without reduces has no buffer.
    pub fn spills(&self) -> u64 {
        if self.job.settings.reduces == 0 {
            0
        } else {
            self.records.div_ceil(self.records_per_spill).max(1)
        }
    }

    /// What it leaves for the reduces.
    pub fn output(&self) -> Data {
        let trailers = Bytes(PARTITION_TRAILER * u64::from(self.job.settings.reduces));
        let data = self.final_merge().map_or(self.spilled(), |merge| merge.output());
        Data { bytes: data.bytes + trailers, ..data }
    }

    /// The keys and values that its spills hold. Unlike [`Self::output`], this does not depend
    /// on how often the combiner happens to run, so the reduces' output is reckoned from it.
    pub fn payload(&self) -> Bytes {
        self.emitted * self.job.app.combiner.map_or(1.0, |combiner| combiner.ratio)
    }

    /// The counters that follow from the buffer arithmetic. Bytes read and written are the steps'.
    pub fn counters(&self) -> Counters {
        let mut counters = Counters::default();
        counters[Counter::MapOutputRecords] = self.records;
        if self.spills() == 0 {
            return counters;
        }
        counters[Counter::MapOutputBytes] = self.emitted.0;
        counters[Counter::MapOutputMaterializedBytes] =
            (self.output().bytes * self.job.shuffle_codec().ratio).0;
        counters[Counter::SpilledRecords] = self.spilled().records;
        if self.job.app.combiner.is_some() {
            counters[Counter::CombineInputRecords] = self.records;
            counters[Counter::CombineOutputRecords] = self.spilled().records;
        }
        self.merges().for_each(|merge| counters.count_merge(&merge));
        counters
    }

    /// Its steps, from the first read on. Starting and wrapping up are left to the caller.
    pub fn steps(self) -> Box<dyn Iterator<Item = Step> + Send> {
        let (job, grain) = (Arc::clone(&self.job), self.grain);
        let (piece, overlap) = (job.settings.piece_size(), job.settings.overlap);
        if self.spills() == 0 {
            let codec = job.output_codec();
            let pipeline = Pipeline {
                read: (Phase::Read, Work::ReadInput, self.input),
                compute: (
                    Phase::Function,
                    self.function_cycles() + codec.compress.of(self.emitted),
                ),
                progress: 1.0,
                write: (Phase::Write, Work::WriteOutput, self.emitted * codec.ratio),
            };
            return Box::new(pipeline.steps(job.settings.block_size, overlap));
        }
        let merges =
            self.merges().flat_map(move |merge| merge.steps(&job, job.app.map.merge, grain));
        let rounds =
            (0..self.spills()).step_by(self.spills_per_round as usize).flat_map(move |first| {
                let (fill, empty) =
                    self.round(first..self.spills().min(first + self.spills_per_round));
                fill.steps(piece, overlap).chain(empty)
            });
        Box::new(rounds.chain(merges))
    }

    fn function_cycles(&self) -> Cycles {
        let function = self.job.app.map.function;
        function.fixed + function.per_byte * (self.input.as_f64() * self.weight)
    }

    /// The share of the map's work that comes before a spill.
    fn share_before(&self, spill: u64) -> f64 {
        if spill == 0 {
            0.0
        } else {
            ((spill * self.records_per_spill) as f64 / self.records as f64).min(1.0)
        }
    }

    fn share_of(&self, spill: u64) -> f64 {
        self.share_before(spill + 1) - self.share_before(spill)
    }

    /// Filling the buffer for some spills, and emptying it.
    fn round(&self, spills: Range<u64>) -> (Pipeline, [Step; 2]) {
        let [from, to] = [spills.start, spills.end].map(|spill| self.share_before(spill));
        let mut function = self.function_cycles().0 * (to - from);
        let mut beside_last = spills
            .start
            .checked_sub(1)
            .map_or(0.0, |spill| self.cycles_during(self.sort_cycles(spill), spill));
        let (mut sort, mut beside, mut written) = (0.0, 0.0, Bytes::ZERO);
        for spill in spills {
            let cycles = self.sort_cycles(spill);
            function -= std::mem::replace(&mut beside_last, self.cycles_during(cycles, spill));
            (sort, beside, written) =
                (sort + cycles.0, beside + beside_last, written + self.spill_file(spill).bytes);
        }
        let fill = Pipeline {
            read: (Phase::Read, Work::ReadInput, self.input * to - self.input * from),
            compute: (Phase::Function, Cycles(function)),
            progress: to - from,
            write: (Phase::Spill, Work::WriteLocal, Bytes::ZERO),
        };
        let cores = if beside > 0.0 { 1.0 + beside / sort } else { 1.0 };
        let sort = Step::new(Phase::Sort, Work::Compute(Cycles(sort + beside), cores));
        (
            fill,
            [
                sort,
                Step::new(Phase::Spill, Work::WriteLocal(written * self.job.shuffle_codec().ratio)),
            ],
        )
    }

    fn sort_cycles(&self, spill: u64) -> Cycles {
        let (app, buffered) = (&self.job.app, self.emitted * self.share_of(spill));
        let combine = app.combiner.map_or(Cost::FREE, |combiner| combiner.cost);
        let compress = self.job.shuffle_codec().compress;
        app.map.sort.of(buffered) + combine.of(buffered) + compress.of(self.spill_file(spill).bytes)
    }

    /// While another thread sorts, the function goes on until the rest of the buffer is full.
    fn cycles_during(&self, sort: Cycles, spill: u64) -> f64 {
        let settings = &self.job.settings;
        let room = if settings.overlap {
            self.share_of(0) * (1.0 / settings.spill_percent - 1.0)
        } else {
            0.0
        };
        f64::min(self.function_cycles().0 * room.min(self.share_of(spill + 1)), sort.0)
    }

    fn spill_file(&self, spill: u64) -> Data {
        let records = self.records_per_spill.min(self.records - spill * self.records_per_spill);
        let bytes = self.emitted * self.share_of(spill)
            + Bytes(records * framing(self.job.app.record_size));
        self.job
            .app
            .combiner
            .map_or(Data { bytes, records }, |combiner| Data { bytes, records } * combiner.ratio)
    }

    /// The spills but the last, which are all full, and the last.
    fn spill_files(&self) -> (Data, Data) {
        let full = self.spills().saturating_sub(1);
        (self.spill_file(0).times(full), self.spill_file(full))
    }

    fn spilled(&self) -> Data {
        let (full, last) = self.spill_files();
        full + last
    }

    /// A single spill is only renamed.
    fn final_merge(&self) -> Option<Rewrite> {
        let merge = Rewrite::of_files(self.spilled());
        let combines = self.spills() >= u64::from(self.job.settings.combine_min_spills);
        (self.spills() > 1).then(|| if combines { merge.combining(&self.job) } else { merge })
    }

    fn merges(&self) -> impl Iterator<Item = Rewrite> + Send + use<> {
        let (settings, (full, last)) = (&self.job.settings, self.spill_files());
        let factor = u64::from(settings.sort_factor);
        let mut passes =
            Passes { pool: Pool::default(), factor, extra: Data::default(), spared: None };
        if self.spills() > factor {
            passes.pool.add(full, self.spills() - 1);
            match settings.era {
                // Classic's first pass takes the earliest spills, not the smallest.
                Era::Classic => passes.spared = Some(last),
                Era::Yarn => passes.pool.add(last, 1),
            }
        }
        passes.map(Rewrite::of_files).chain(self.final_merge())
    }
}
