//! The tables of a scenario file, as they are written. `docs/scenarios.md` explains each key.

mod analytic;
mod cluster;
mod values;
mod workload;

use std::path::PathBuf;

use indexmap::IndexMap;
use mrsim_hadoop::history::Locality;
use mrsim_hadoop::schedule::JobOrder;
use mrsim_hadoop::{Recovery, ShuffleMode, Symptom};
use mrsim_tasks::{Era, FetchOrder};
use mrsim_units::{Bytes, Duration};
use serde::Deserialize;

pub(crate) use analytic::*;
pub(crate) use cluster::*;
pub(crate) use values::*;
pub(crate) use workload::*;

/// Entries by the names that the user picks, in the order of the file.
pub(crate) type ByName<T> = IndexMap<String, T>;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct File {
    pub name: Option<String>,
    pub seed: Option<u64>,
    pub nodes: ByName<NodeTable>,
    pub master: MasterTable,
    pub network: NetworkTable,
    pub hdfs: HdfsTable,
    pub hadoop: HadoopTable,
    pub queues: ByName<QueueTable>,
    pub jobs: ByName<JobTable>,
    pub traces: ByName<TraceTable>,
    pub templates: ByName<JobTable>,
    pub arrivals: ByName<ArrivalTable>,
    pub faults: ByName<FaultTable>,
    pub define: toml::Table,
    pub calibration: CalibrationTable,
    pub cost: CostSettings,
    pub estimate: EstimateTable,
    pub profiles: ByName<ProfileTable>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct HdfsTable {
    pub placement: Option<String>,
    pub placement_options: ByName<Text>,
    pub locality: Option<Choice<Locality>>,
    pub stored: Bytes,
}

/// The size of the run that a scenario was calibrated on.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct CalibrationTable {
    pub nodes: Option<Whole<1>>,
    pub input: Option<Bytes>,
    pub reduces: Option<Whole<0>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Resources {
    Memory,
    Dominant,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct HadoopTable {
    pub era: Option<Choice<Era>>,
    pub block_size: Option<Positive<Bytes>>,
    pub replication: Option<Whole<1, 512>>,
    pub map_slots: Option<Whole<0, 100_000>>,
    pub reduce_slots: Option<Whole<0, 100_000>>,
    pub resources: Option<Choice<Resources>>,
    pub heartbeat: Option<Positive<Duration>>,
    pub master_startup: Option<Duration>,
    pub overlap: Option<bool>,

    pub slowstart: Option<Fraction>,
    pub parallel_fetches: Option<Whole<1>>,
    pub fetch_batch: Option<Whole<1>>,
    pub fetch_order: Option<Choice<FetchOrder>>,
    pub fetch_delay: Option<Duration>,
    pub fetch_poll: Option<Duration>,
    pub fetch_idle: Option<Duration>,
    pub shuffle: Option<Choice<ShuffleMode>>,

    pub scheduler: Option<String>,
    pub scheduler_options: ByName<Text>,
    pub speculation: Option<Text>,
    pub speculation_options: ByName<Text>,
    pub recovery: Option<Choice<Recovery>>,
    pub conf: Conf,
    pub conf_dir: Option<PathBuf>,
    pub scheduler_file: Option<PathBuf>,
    pub topology_file: Option<PathBuf>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct QueueTable {
    pub max: Option<Positive<Fraction>>,
    pub capacity: Option<Fraction>,
    pub user_limit_factor: Option<Positive<Real>>,
    pub min_user_share: Option<Fraction>,
    pub weight: Option<Positive<Real<1_000_000>>>,
    pub min_share: Option<Fraction>,
    pub master_share: Option<Fraction>,
    pub order: Option<Choice<JobOrder>>,
    pub queues: ByName<QueueTable>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum FaultKind {
    Map,
    Reduce,
    AppMaster,
    Node,
    Rack,
    Link,
    Disk,
    Slow,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct FaultTable {
    pub kind: Choice<FaultKind>,
    pub at: Option<Duration>,
    pub every: Option<Positive<Duration>>,
    pub until: Option<Duration>,
    pub lasts: Option<Positive<Duration>>,
    pub count: Option<Whole<0, 1_000_000>>,
    pub node: Option<String>,
    pub rack: Option<Whole<0>>,
    pub link: Option<List<String>>,
    pub disk: Option<String>,
    pub job: Option<String>,
    pub speed: Option<Positive<Fraction>>,
    pub symptom: Option<Choice<Symptom>>,
}
