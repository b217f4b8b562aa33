//! Hadoop's configuration keys, and how it reads their values.

use mrsim_units::{Bytes, Duration};

use crate::{Era, Priority, Settings};

/// Why a key was not set.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SettingError {
    /// The model has no use for the key. It may be a real one all the same.
    #[error("the model does not use this key{}", .similar.map(|key| format!("; did you mean {key}?")).unwrap_or_default())]
    Unused {
        /// A key that it may be a misspelling of.
        similar: Option<&'static str>,
    },
    /// The value is not one that the key takes. The message does not repeat it.
    #[error("{key} takes {expected}")]
    Invalid {
        /// The key's current name.
        key: &'static str,
        /// What it takes.
        expected: &'static str,
    },
}

/// A value, or what was expected instead.
type Parsed<T> = Result<T, &'static str>;

/// A key that the model honours.
#[derive(Debug)]
pub struct Key {
    /// Its current name, then any older ones.
    pub names: &'static [&'static str],
    set: fn(&mut Settings, &str) -> Parsed<()>,
}

impl Key {
    /// Every key that the model honours.
    pub fn all() -> &'static [Self] {
        KEYS
    }

    /// Looks a key up by any of its names.
    ///
    /// # Errors
    /// [`SettingError::Unused`] if there is none.
    pub fn find(name: &str) -> Result<&'static Self, SettingError> {
        KEYS.iter()
            .find(|key| key.names.iter().any(|known| known.eq_ignore_ascii_case(name)))
            .ok_or_else(|| {
                let names = KEYS.iter().flat_map(|key| key.names);
                let nearest =
                    names.map(|&known| (strsim::damerau_levenshtein(known, name), known)).min();
                SettingError::Unused {
                    similar: nearest.filter(|&(edits, _)| edits <= 3).map(|(_, known)| known),
                }
            })
    }

    /// Its current name.
    pub fn name(&self) -> &'static str {
        self.names[0]
    }

    /// Sets it from text as Hadoop's files hold it.
    ///
    /// # Errors
    /// [`SettingError::Invalid`] if the key takes no such value.
    pub fn set(&self, settings: &mut Settings, value: &str) -> Result<(), SettingError> {
        (self.set)(settings, value.trim())
            .map_err(|expected| SettingError::Invalid { key: self.name(), expected })
    }
}

impl Settings {
    /// Sets a key, by its old or new name.
    ///
    /// # Errors
    /// If the model does not use the key, or the key takes no such value.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), SettingError> {
        Key::find(key)?.set(self, value)
    }
}

fn integer(text: &str) -> Option<u64> {
    match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}

fn at_least(least: u32, text: &str) -> Option<u32> {
    integer(text)
        .filter(|number| (u64::from(least)..=i32::MAX as u64).contains(number))
        .map(|number| number as u32)
}

fn count(text: &str) -> Parsed<u32> {
    at_least(0, text).ok_or("a whole number from 0 to 2147483647")
}

fn positive(text: &str) -> Parsed<u32> {
    at_least(1, text).ok_or("a whole number from 1 to 2147483647")
}

fn mebibytes(text: &str) -> Parsed<Bytes> {
    at_least(1, text)
        .map(|mib| Bytes::mib(mib.into()))
        .ok_or("a whole number of MiB without a unit, such as 256")
}

fn millis(text: &str) -> Parsed<Duration> {
    at_least(1, text)
        .map(|millis| Duration::from_millis(millis.into()))
        .ok_or("a whole number of milliseconds above 0")
}

fn size(text: &str) -> Parsed<Bytes> {
    let power = text.chars().last().and_then(|suffix| "kmgtpe".find(suffix.to_ascii_lowercase()));
    let scaled =
        |power: usize| integer(&text[..text.len() - 1])?.checked_mul(1 << (10 * (power + 1)));
    let bytes = integer(text).or_else(|| scaled(power?));
    bytes.map(Bytes).ok_or("a number of bytes, or a whole number with k, m, g or t, such as 128m")
}

fn positive_size(text: &str) -> Parsed<Bytes> {
    Some(size(text)?).filter(|&size| size > Bytes::ZERO).ok_or("a size above 0, such as 128m")
}

fn fraction(text: &str) -> Parsed<f64> {
    // Java reads its own literals, such as 0.8f.
    let number = text.trim_end_matches(['f', 'F', 'd', 'D']).parse().ok();
    number.filter(|number| (0.0..=1.0).contains(number)).ok_or("a number from 0 to 1, such as 0.8")
}

fn positive_fraction(text: &str) -> Parsed<f64> {
    fraction(text)
        .ok()
        .filter(|&number| number > 0.0)
        .ok_or("a number above 0 and at most 1, such as 0.8")
}

fn flag(text: &str) -> Parsed<bool> {
    text.to_ascii_lowercase().parse().map_err(|_| "true or false")
}

fn seconds(text: &str) -> Parsed<Duration> {
    let plain = at_least(1, text).map(|seconds| Duration::from_secs(seconds.into()));
    plain
        .or(text.parse().ok())
        .filter(|&span| span > Duration::ZERO)
        .ok_or("a number of seconds above 0, such as 3")
}

fn priority(text: &str) -> Parsed<Priority> {
    let name = text.to_ascii_lowercase().replace(['_', ' '], "-").replace("default", "normal");
    let named =
        Priority::NAMED.iter().find(|(known, _)| *known == name).map(|&(_, priority)| priority);
    named
        .or(text.parse().ok().map(Priority))
        .ok_or("VERY_LOW, LOW, NORMAL, HIGH, VERY_HIGH or a whole number")
}

/// The JVM takes the last `-Xmx`.
fn heap(options: &str) -> Parsed<Option<Bytes>> {
    let last =
        options.split_whitespace().filter_map(|option| option.strip_prefix("-Xmx")).next_back();
    last.map(positive_size).transpose().map_err(|_| "JVM options with a heap such as -Xmx800m")
}

/// Hadoop 3 writes -1 for "the default".
fn unless_default<T>(text: &str, default: T, parse: fn(&str) -> Parsed<T>) -> Parsed<T> {
    if text == "-1" { Ok(default) } else { parse(text) }
}

macro_rules! keys {
    (|$settings:ident, $text:ident| $($($name:literal)|+ => $assignment:expr,)*) => {
        &[$(Key {
            names: &[$($name),+],
            set: |$settings, $text| {
                $assignment;
                Ok(())
            },
        }),*]
    };
}

const KEYS: &[Key] = keys! { |s, text|
    "dfs.blocksize" | "dfs.block.size" => s.block_size = positive_size(text)?,
    "dfs.replication" => s.replication = positive(text)?,
    "mapreduce.input.fileinputformat.split.minsize" | "mapred.min.split.size" => s.min_split_size = size(text)?,
    "mapreduce.input.fileinputformat.split.maxsize" | "mapred.max.split.size"
        => s.max_split_size = positive_size(text)?,
    "mapreduce.job.reduces" | "mapred.reduce.tasks" => s.reduces = count(text)?,

    "mapreduce.task.io.sort.mb" | "io.sort.mb" => s.sort_buffer = mebibytes(text)?,
    "mapreduce.map.sort.spill.percent" | "io.sort.spill.percent" => s.spill_percent = positive_fraction(text)?,
    "io.sort.record.percent" => s.record_percent = positive_fraction(text)?,
    "mapreduce.task.io.sort.factor" | "io.sort.factor"
        => s.sort_factor = at_least(2, text).ok_or("a whole number of at least 2")?,
    "mapreduce.map.combine.minspills" | "min.num.spills.for.combine" => s.combine_min_spills = count(text)?,
    "mapreduce.map.output.compress" | "mapred.compress.map.output" => s.compress_map_output = flag(text)?,
    "mapreduce.output.fileoutputformat.compress" | "mapred.output.compress" => s.compress_output = flag(text)?,

    "mapreduce.job.reduce.slowstart.completedmaps" | "mapred.reduce.slowstart.completed.maps"
        => s.slowstart = fraction(text)?,
    "mapreduce.reduce.shuffle.parallelcopies" | "mapred.reduce.parallel.copies" => s.parallel_fetches = positive(text)?,
    "mapreduce.reduce.memory.totalbytes" | "mapred.job.reduce.total.mem.bytes"
        => s.shuffle_memory = Some(positive_size(text)?),
    "mapreduce.reduce.shuffle.input.buffer.percent" | "mapred.job.shuffle.input.buffer.percent"
        => s.shuffle_buffer_percent = fraction(text)?,
    "mapreduce.reduce.shuffle.merge.percent" | "mapred.job.shuffle.merge.percent"
        => s.shuffle_merge_percent = positive_fraction(text)?,
    "mapreduce.reduce.shuffle.memory.limit.percent" => s.shuffle_segment_percent = fraction(text)?,
    "mapreduce.reduce.merge.inmem.threshold" | "mapred.inmem.merge.threshold"
        => s.merge_segments = unless_default(text, 0, count)?.into(),
    "mapreduce.reduce.input.buffer.percent" | "mapred.job.reduce.input.buffer.percent"
        => s.reduce_input_percent = fraction(text)?,

    "mapred.child.java.opts" => s.child_heap = heap(text)?,
    "mapreduce.map.java.opts" | "mapred.map.child.java.opts" => s.map.heap = heap(text)?,
    "mapreduce.reduce.java.opts" | "mapred.reduce.child.java.opts" => s.reduce.heap = heap(text)?,
    "mapreduce.job.heap.memory-mb.ratio" => s.heap_ratio = positive_fraction(text)?,
    "mapreduce.map.memory.mb" | "mapred.job.map.memory.mb"
        => s.map.memory = unless_default(text, Bytes::gib(1), mebibytes)?,
    "mapreduce.reduce.memory.mb" | "mapred.job.reduce.memory.mb"
        => s.reduce.memory = unless_default(text, Bytes::gib(1), mebibytes)?,
    "mapreduce.map.cpu.vcores" => s.map.vcores = positive(text)?,
    "mapreduce.reduce.cpu.vcores" => s.reduce.vcores = positive(text)?,
    "mapreduce.job.committer.setup.cleanup.needed" | "mapred.committer.job.setup.cleanup.needed"
        => s.setup_and_cleanup = flag(text)?,

    "mapreduce.job.priority" | "mapred.job.priority" => s.priority = priority(text)?,
    "mapreduce.job.jvm.numtasks" | "mapred.job.reuse.jvm.num.tasks"
        => s.tasks_per_jvm = unless_default(text, u32::MAX, positive)?,
    "mapreduce.job.ubertask.enable" => s.uber = flag(text)?,
    "mapreduce.job.ubertask.maxmaps" => s.uber_max_maps = count(text)?,
    "mapreduce.job.ubertask.maxreduces" => s.uber_max_reduces = count(text)?,
    "mapreduce.job.ubertask.maxbytes" => s.uber_max_input = Some(size(text)?),

    "mapreduce.map.speculative" | "mapred.map.tasks.speculative.execution" => s.map.speculative = flag(text)?,
    "mapreduce.reduce.speculative" | "mapred.reduce.tasks.speculative.execution" => s.reduce.speculative = flag(text)?,
    "mapreduce.map.maxattempts" | "mapred.map.max.attempts" => s.map.max_attempts = positive(text)?,
    "mapreduce.reduce.maxattempts" | "mapred.reduce.max.attempts" => s.reduce.max_attempts = positive(text)?,
    "mapreduce.am.max-attempts" => s.master.max_attempts = positive(text)?,
    "mapreduce.task.timeout" | "mapred.task.timeout"
        => s.task_timeout = if text == "0" { Duration::FOREVER } else { millis(text)? },
    "mapreduce.reduce.shuffle.connect.timeout" | "mapreduce.reduce.shuffle.read.timeout"
        => s.fetch_timeout = millis(text)?,
    "dfs.client.socket-timeout" | "dfs.socket.timeout" => s.hdfs_timeout = millis(text)?,
    "mapreduce.job.maxtaskfailures.per.tracker" | "mapred.max.tracker.failures"
        => s.blacklist_failures = positive(text)?,

    "yarn.app.mapreduce.am.resource.mb" => s.master.memory = mebibytes(text)?,
    "yarn.app.mapreduce.am.resource.cpu-vcores" => s.master.vcores = positive(text)?,
    "yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms" => s.master_heartbeat = millis(text)?,
    "yarn.app.mapreduce.am.job.reduce.rampup.limit" => s.reduce_ramp_up = fraction(text)?,
    "yarn.app.mapreduce.am.job.reduce.preemption.limit" => s.reduce_preemption = fraction(text)?,
    "mapreduce.job.reducer.unconditional-preempt.delay.sec"
        => s.reduce_preemption_delay = Duration::from_secs(count(text)?.into()),

    "mapreduce.tasktracker.map.tasks.maximum" | "mapred.tasktracker.map.tasks.maximum"
        => s.cluster.map_slots = count(text)?,
    "mapreduce.tasktracker.reduce.tasks.maximum" | "mapred.tasktracker.reduce.tasks.maximum"
        => s.cluster.reduce_slots = count(text)?,
    "mapreduce.jobtracker.heartbeats.in.second" | "mapred.heartbeats.in.second"
        => s.cluster.heartbeats_per_second = positive(text)?,
    "mapreduce.tasktracker.outofband.heartbeat" => s.cluster.out_of_band_heartbeat = flag(text)?,
    "yarn.nodemanager.resource.memory-mb" => s.cluster.node_memory = unless_default(text, Bytes::gib(8), mebibytes)?,
    "yarn.nodemanager.resource.cpu-vcores" => s.cluster.node_vcores = unless_default(text, 8, positive)?,
    "yarn.scheduler.minimum-allocation-mb" => s.cluster.min_container = mebibytes(text)?,
    "yarn.scheduler.maximum-allocation-mb" => s.cluster.max_container = mebibytes(text)?,
    "yarn.scheduler.capacity.resource-calculator"
        => s.cluster.count_vcores = text.ends_with("DominantResourceCalculator"),
    "yarn.nm.liveness-monitor.expiry-interval-ms" | "mapred.tasktracker.expiry.interval"
        => s.cluster.node_expiry = millis(text)?,
    "dfs.heartbeat.interval" => s.cluster.datanode_heartbeat = seconds(text)?,
    "dfs.namenode.heartbeat.recheck-interval" | "heartbeat.recheck.interval"
        => s.cluster.datanode_recheck = millis(text)?,
    "dfs.namenode.replication.max-streams" | "dfs.max-repl-streams" => s.cluster.replication_streams = positive(text)?,
    "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms"
        => if let (interval, Era::Yarn) = (millis(text)?, s.era) { s.cluster.heartbeat = Some(interval) },
};
