//! The tables that describe jobs.

use std::path::PathBuf;

use mrsim_hadoop::history::Locality;
use mrsim_tasks::Priority;
use mrsim_units::{Bytes, Duration};
use serde::Deserialize;

use super::{ByName, Choice, Fraction, List, Positive, Ratio, Real, SkewValue, Whole};

pub(crate) const MOST_JOBS: u32 = 1_000_000;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct JobTable {
    pub app: Option<String>,
    pub profile: Option<String>,
    pub input: Option<Bytes>,
    pub files: Option<Whole<1>>,
    pub splittable: Option<bool>,
    pub maps: Option<Whole<1>>,
    pub combine_splits: Option<bool>,
    pub reduces: Option<Whole<0>>,
    pub reduces_per_gb: Option<Positive<Real<1_000_000>>>,
    pub reduces_per_node: Option<Positive<Real<1_000_000>>>,
    pub blocks: Option<Vec<List<String>>>,
    pub locality: Option<Choice<Locality>>,

    pub record_size: Option<Positive<Bytes>>,
    pub map: StageTable,
    pub reduce: StageTable,
    pub combiner: Option<CombinerTable>,
    pub compression: CompressionTable,
    pub output_replication: Option<Whole<1, 512>>,

    pub setup_time: Option<Duration>,
    pub submit: Duration,
    pub after: List<String>,
    pub delay: Duration,
    pub deadline: Option<Duration>,
    pub queue: Option<String>,
    pub user: Option<String>,
    pub priority: Option<Choice<Priority>>,
    pub conf: toml::Table,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct StageTable {
    pub cycles_per_byte: Option<Real>,
    pub fixed_cycles: Option<Real>,
    pub startup_cycles: Option<Real>,
    pub wrap_up_cycles: Option<Real>,
    pub sort: CostTable,
    pub merge: CostTable,
    pub output_ratio: Option<Ratio>,
    pub output: Option<Bytes>,
    pub noise: Option<Real<2>>,
    pub stall: Option<Real<10>>,
    pub skew: Option<SkewValue>,
    pub memory: Option<Positive<Bytes>>,
    pub heap: Option<Positive<Bytes>>,
    pub vcores: Option<Whole<1, 100_000>>,
}

#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct CostTable {
    pub cycles_per_byte: Option<Real>,
    pub fixed_cycles: Option<Real>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct CombinerTable {
    pub ratio: Option<Fraction>,
    pub merge_ratio: Option<Fraction>,
    pub cycles_per_byte: Option<Real>,
    pub fixed_cycles: Option<Real>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct CompressionTable {
    pub map_output: Option<bool>,
    pub output: Option<bool>,
    pub ratio: Option<Positive<Fraction>>,
    pub compress: CostTable,
    pub decompress: CostTable,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TraceFormat {
    Swim,
    Rumen,
    Sls,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TraceTable {
    pub format: Option<Choice<TraceFormat>>,
    pub path: PathBuf,
    pub limit: Option<Whole<1>>,
    pub time_scale: Option<Real<1_000_000>>,
    pub most_per_map: Option<Positive<Bytes>>,
    pub per_reduce: Option<Positive<Bytes>>,
    pub most_reduces: Option<Whole<1>>,
    #[serde(default)]
    pub job: JobTable,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Process {
    Poisson,
    Periodic,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ArrivalTable {
    pub process: Option<Choice<Process>>,
    pub every: Positive<Duration>,
    #[serde(default)]
    pub from: Duration,
    pub until: Option<Duration>,
    pub count: Option<Whole<0, MOST_JOBS>>,
    pub mix: ByName<Real>,
}
