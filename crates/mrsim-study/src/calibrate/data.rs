//! What a job reads and writes, and how that falls to its tasks.

use mrsim_history::{Sides, TaskKind};
use mrsim_tasks::{Application, Input, Job, Settings};
use mrsim_units::Bytes;

use super::run::Run;
use super::sheet::{Basis, Table, number, quoted, size};

/// What a record takes in a file, beyond its key and value.
const FRAMING: f64 = 2.0;
/// Sizes within this share of the usual one count as even.
const EVEN: f64 = 0.15;
const MOST_WEIGHTS: usize = 16;
const MOST_KEYS: usize = 24;

/// The bytes of one run, from its input to its output.
pub(super) struct Flow {
    pub input: Bytes,
    /// By the map function.
    pub emitted: Bytes,
    pub records: f64,
    /// The share that the combiner leaves, if there is one.
    pub combined: Option<f64>,
    /// The share that compression leaves of map output, if it is on.
    pub compressed: Option<f64>,
    written: Bytes,
    tasks: Sides<u32>,
}

impl Flow {
    pub(super) fn of(run: &Run) -> Self {
        let tasks = run.tasks;
        // A map count follows from the input, so a map that reads nothing gets one byte.
        let input = run.total(TaskKind::Map, |map| map.input).max(Bytes(tasks.map.into()));
        let left = run.total(TaskKind::Map, |map| map.output);
        let written = run.total(TaskKind::Reduce, |reduce| reduce.output);
        let records = run.counter("MAP_OUTPUT_RECORDS");
        let mut flow = Self {
            input,
            emitted: left,
            records,
            combined: None,
            compressed: None,
            written,
            tasks,
        };
        let emitted = run.counter("MAP_OUTPUT_BYTES");
        if tasks.reduce == 0 || emitted == 0.0 || records == 0.0 {
            return flow;
        }
        flow.emitted = Bytes(emitted as u64);
        let fetched = run.total(TaskKind::Reduce, |reduce| reduce.input);
        let shuffled = if fetched > Bytes::ZERO { fetched } else { left };
        let by_bytes = (shuffled.as_f64() / (emitted + FRAMING * records)).clamp(1e-9, 1.0);
        let dropped = run.counter("COMBINE_INPUT_RECORDS") - run.counter("COMBINE_OUTPUT_RECORDS");
        let by_records = (1.0 - dropped / records).clamp(1e-9, 1.0);
        let compresses = match run.configuration {
            Some(_) => run.settings.compress_map_output,
            None => by_bytes < 0.7 * by_records,
        };
        flow.compressed = compresses.then_some((by_bytes / by_records).min(1.0));
        flow.combined = (dropped > 0.0).then_some(if compresses { by_records } else { by_bytes });
        flow
    }

    /// What the mean task's function reads.
    pub(super) fn read_by(&self, kind: TaskKind) -> f64 {
        let total = match kind {
            TaskKind::Map => self.input.as_f64(),
            TaskKind::Reduce => {
                (self.emitted.as_f64() + FRAMING * self.records) * self.combined.unwrap_or(1.0)
            }
        };
        total / f64::from(self.tasks[kind].max(1))
    }

    /// What the mean task's function writes.
    pub(super) fn written_by(&self, kind: TaskKind) -> f64 {
        let total = if kind == TaskKind::Map { self.emitted } else { self.written };
        total.as_f64() / f64::from(self.tasks[kind].max(1))
    }

    pub(super) fn record_size(&self) -> Option<Bytes> {
        let known = self.tasks.reduce > 0 && self.records > 0.0;
        known.then(|| (self.emitted * (1.0 / self.records)).max(Bytes(1)))
    }

    pub(super) fn write(&self, job: &mut Table) {
        job.put("input", size(self.input), Basis::Measured, &self.input.to_string());
        job.put("map.output_ratio", number(self.emitted / self.input), Basis::Measured, "");
        if self.tasks.reduce == 0 {
            return job.put("reduces", 0, Basis::Measured, "");
        }
        job.put(
            "reduces",
            self.tasks.reduce,
            Basis::Measured,
            "or use reduces_per_gb or reduces_per_node",
        );
        if let Some(record) = self.record_size() {
            job.put("record_size", size(record), Basis::Measured, "");
        }
        if let Some(ratio) = self.combined {
            job.put("combiner.ratio", number(ratio), Basis::Measured, "");
        }
        if let Some(ratio) = self.compressed {
            job.put("compression.map_output", true, Basis::Measured, "");
            job.put("compression.ratio", number(ratio), Basis::Measured, "");
        }
        match self.emitted * self.combined.unwrap_or(1.0) {
            Bytes::ZERO => job.put("reduce.output", size(self.written), Basis::Measured, ""),
            payload => {
                job.put("reduce.output_ratio", number(self.written / payload), Basis::Measured, "")
            }
        }
    }

    /// Cuts the input as plainly as gives the run's number of maps.
    pub(super) fn write_splits(&self, run: &Run, job: &mut Table) {
        let gives_count = |settings: &Settings| {
            let (input, settings) = (Input::one_file(self.input), settings.clone());
            Job { name: String::new(), input, app: Application::SORT, settings }.maps()
                == u64::from(self.tasks.map)
        };
        let mut sizes: Vec<_> = run.job.successes(TaskKind::Map).map(|map| map.input).collect();
        sizes.sort_unstable();
        if 2 * self.input.pieces(run.settings.block_size) < u64::from(self.tasks.map) {
            job.put(
                "locality",
                quoted("node-local"),
                Basis::Assumed,
                "its maps do not crowd one block's hosts",
            );
        }
        let (even, own) = (map_weights(run).is_none(), &run.settings);
        let default = Settings::defaults(own.era);
        let mut put = |key: &str, bytes: Bytes, why: &str| {
            job.put(&format!("conf.{}", quoted(key)), bytes.0, Basis::Measured, why);
        };
        let (least, most) = (
            "mapreduce.input.fileinputformat.split.minsize",
            "mapreduce.input.fileinputformat.split.maxsize",
        );
        if own.block_size != default.block_size {
            put("dfs.blocksize", own.block_size, "");
        }
        let combined = Settings { combine_splits: true, ..own.clone() };
        let can_combine = own.max_split_size != default.max_split_size;
        if even && (gives_count(own) || can_combine && gives_count(&combined)) {
            if own.min_split_size > own.block_size.min(own.max_split_size) {
                put(least, own.min_split_size, "");
            }
            if can_combine {
                put(most, own.max_split_size, "");
            }
            if !gives_count(own) {
                job.put("combine_splits", true, Basis::Fitted, "a split takes several blocks");
            }
            return;
        }
        let of_size = |size| Settings { min_split_size: size, max_split_size: size, ..own.clone() };
        let median = sizes[sizes.len() / 2];
        let usual = [Bytes::mib((median.0 + (1 << 19)) >> 20), median]
            .into_iter()
            .find(|&size| even && size > Bytes::ZERO && gives_count(&of_size(size)));
        let maps = u64::from(self.tasks.map);
        let split = usual.unwrap_or(Bytes(self.input.0.div_ceil(maps)));
        if !gives_count(&of_size(split)) {
            // Splits of a few bytes are too coarse. Such an input is a file for each map.
            return job.put("files", maps, Basis::Fitted, "each holds only a map's instructions");
        }
        put(
            if split > own.block_size { least } else { most },
            split,
            &format!("splits of {split}"),
        );
    }
}

/// The maps' shares of the data from the largest down, if they are uneven. One short last split is
/// no unevenness.
fn map_weights(run: &Run) -> Option<Vec<f64>> {
    let sizes = run.job.successes(TaskKind::Map).map(|map| map.input.max(map.output).as_f64());
    let mut sizes: Vec<_> = sizes.collect();
    sizes.sort_by(|a, b| b.total_cmp(a));
    let but_last = &sizes[..sizes.len().checked_sub(1).filter(|&count| count > 0)?];
    let mean = but_last.iter().sum::<f64>() / but_last.len() as f64;
    let variance =
        but_last.iter().map(|size| (size - mean).powi(2)).sum::<f64>() / but_last.len() as f64;
    let groups = sizes.len().min(MOST_WEIGHTS);
    (variance.sqrt() > EVEN * mean)
        .then(|| mrsim_tasks::Skew::Weights(sizes.into()).weights(groups, || 0.0))
}

/// The reduces that got well over the others' mean, each with its excess as a share of the whole.
fn hot_keys(run: &Run) -> Vec<(u32, f64)> {
    let sizes = run.job.successes(TaskKind::Reduce).map(|it| (it.task, it.input.as_f64()));
    let mut sizes: Vec<_> = sizes.collect();
    sizes.sort_by(|a, b| b.1.total_cmp(&a.1));
    let sum = |sizes: &[(u32, f64)]| sizes.iter().map(|size| size.1).sum::<f64>();
    let mean_from = |first: usize| sum(&sizes[first..]) / (sizes.len() - first) as f64;
    let most = sizes.len().saturating_sub(1).min(MOST_KEYS);
    let hot =
        (0..most).take_while(|&rank| sizes[rank].1 > (1.0 + EVEN) * mean_from(rank + 1)).count();
    sizes[..hot].iter().map(|&(task, size)| (task, (size - mean_from(hot)) / sum(&sizes))).collect()
}

pub(super) fn write_map_skew(run: &Run, job: &mut Table) {
    if let Some(weights) = map_weights(run) {
        let weights: Vec<_> = weights.iter().map(|weight| format!("{weight:.2}")).collect();
        job.put(
            "map.skew",
            format!("[{}]", weights.join(", ")),
            Basis::Measured,
            "sizes of splits",
        );
    }
}

pub(super) fn write_reduce_skew(run: &Run, job: &mut Table) {
    let keys = hot_keys(run);
    let keys: Vec<_> =
        keys.iter().map(|(hash, share)| format!("{hash} = {}", number(*share))).collect();
    match run.tasks.reduce {
        0 => {}
        1 => job.put("reduce.skew", 0, Basis::Assumed, "one reduce cannot show any"),
        _ if keys.is_empty() => job.put("reduce.skew", 0, Basis::Measured, "even partitions"),
        _ => {
            let why = "hot keys by hash, with their shares of the data";
            job.put("reduce.skew.keys", format!("{{ {} }}", keys.join(", ")), Basis::Measured, why);
        }
    }
}
