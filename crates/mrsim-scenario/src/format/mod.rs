//! The tables of a scenario file, as they are written.
//!
//! Their comments are the manual: the JSON Schema and `docs/reference.md` are made from them. A
//! table's heading is its path, and a key's last sentence may give its `Default:`.

mod analytic;
mod choices;
mod cluster;
mod hadoop;
mod numbers;
mod values;
mod workload;

use indexmap::IndexMap;
use mrsim_hadoop::Symptom;
use mrsim_units::{Bytes, Duration};
use schemars::JsonSchema;
use serde::Deserialize;

pub(crate) use {
    analytic::*, choices::*, cluster::*, hadoop::*, numbers::*, values::*, workload::*,
};

/// Entries by the names that the user picks, in the order of the file.
pub(crate) type ByName<T> = IndexMap<String, T>;

/// Keys of one table that say the same thing in different ways.
pub(crate) const RIVALS: [&[&str]; 4] = [
    &["uplink", "oversubscription"],
    &["reduces", "reduces_per_gb", "reduces_per_node"],
    &["maps", "files"],
    &["output", "output_ratio"],
];

/// # A scenario
/// A cluster, and the jobs that run on it.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct File {
    /// The version of this format that the file follows. Default: `1`.
    pub format_version: Option<Whole<1, { crate::FORMAT_VERSION }>>,
    /// The result's title.
    pub name: Option<Text>,
    /// Decides all random draws. Default: `1`.
    pub seed: Option<SeedValue>,
    /// The kinds of node.
    pub nodes: ByName<NodeTable>,
    /// Where the master is.
    pub master: MasterTable,
    /// What joins the nodes.
    pub network: NetworkTable,
    /// Where blocks lie.
    pub hdfs: HdfsTable,
    /// Hadoop's era, settings and policies.
    pub hadoop: HadoopTable,
    /// Shares of the cluster. Default: one, called `default`.
    pub queues: ByName<QueueTable>,
    /// Jobs that are written out.
    pub jobs: ByName<JobTable>,
    /// Jobs from files.
    pub traces: ByName<TraceTable>,
    /// Jobs for `arrivals` to draw from.
    pub templates: ByName<JobTable>,
    /// Jobs that are generated.
    pub arrivals: ByName<ArrivalTable>,
    /// What breaks, and when.
    pub faults: ByName<FaultTable>,
    /// Acts as `-D` does: it outranks each job's own table.
    pub define: Keys,
    /// The size of the run that the costs were fitted to.
    pub calibration: CalibrationTable,
    /// The prices of switches and power.
    pub cost: CostSettings,
    /// How `mrsim estimate` answers.
    pub estimate: EstimateTable,
    /// Measured task times, for `mrsim estimate`.
    pub profiles: ByName<ProfileTable>,
}

/// # `[calibration]`
/// `mrsim calibrate` writes this, and it changes no simulation. Leave it as it is, so that `plan`
/// can warn of answers that lie far from the real run.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct CalibrationTable {
    /// The nodes that ran tasks, with those from `--nodes` or `--cluster`.
    pub nodes: Option<Whole<1>>,
    /// The input of all jobs together.
    pub input: Option<Bytes>,
    /// The reduces of all jobs together.
    pub reduces: Option<Whole<0>>,
}

/// # `[faults.NAME]`
/// What a fault does not name is drawn at random.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct FaultTable {
    /// What fails. `map` and `reduce` take a running attempt, or else the next to start.
    pub kind: Choice<FaultKind>,
    /// When it strikes, or from when on. Default: `0 s`.
    pub at: Option<Duration>,
    /// It strikes at random, once in this time on average in the whole cluster.
    pub every: Option<Positive<Duration>>,
    /// When a single fault heals. Default: never.
    pub until: Option<Duration>,
    /// How long after each strike it heals. Default: never.
    pub lasts: Option<Positive<Duration>>,
    /// How many it strikes at a time. Default: `1`.
    pub count: Option<Whole<0, 1_000_000>>,
    /// For `map`, `reduce`, `node`, `disk` and `slow`: the node or nodes.
    pub node: Option<String>,
    /// For `rack`: its number. All its nodes stop.
    pub rack: Option<Whole<0>>,
    /// For `link`: its two ends, as in `["rack.0", "core"]`; one node or switch, for its cable
    /// upwards; or the name of a graph's link.
    pub link: Option<List<String>>,
    /// For `disk`: its name, such as `main.0`.
    pub disk: Option<String>,
    /// For `map`, `reduce` and `app-master`: the job.
    pub job: Option<String>,
    /// For `slow`: the share of their speed that cores and disks keep.
    pub speed: Option<Slowdown>,
    /// For `map` and `reduce`: how the attempt fails. Default: `crash`.
    pub symptom: Option<Choice<Symptom>>,
}
