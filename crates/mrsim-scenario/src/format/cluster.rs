//! The tables that describe hardware.

use mrsim_hadoop::{Holds, Role};
use mrsim_units::{Bytes, Duration, Frequency, Rate};
use serde::Deserialize;

use super::{ByName, Choice, Fraction, List, Positive, Real, Whole};

pub(crate) const MOST_NODES: u32 = 200_000;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct NodeTable {
    pub count: Option<Whole<0, MOST_NODES>>,
    pub cores: Option<Whole<1, 100_000>>,
    pub clock: Option<Positive<Frequency>>,
    pub memory: Option<Positive<Bytes>>,
    pub role: Option<Choice<Role>>,
    pub racks: List<Whole<0, MOST_NODES>>,
    pub link: Option<Positive<Rate>>,
    pub map_slots: Option<Whole<0, 100_000>>,
    pub reduce_slots: Option<Whole<0, 100_000>>,
    pub yarn_memory: Option<Positive<Bytes>>,
    pub yarn_vcores: Option<Whole<1, 100_000>>,
    pub page_cache: Option<bool>,
    pub dirty_ratio: Option<Fraction>,
    pub purchase_price: Real,
    pub hourly_price: Real,
    pub watts: Real,
    pub parts: ByName<Real>,
    pub disks: Option<ByName<DiskTable>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum DiskKind {
    Hdd,
    Ssd,
    Nvme,
    MrPerf,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct DiskTable {
    pub kind: Option<Choice<DiskKind>>,
    pub count: Option<Whole<0, 128>>,
    pub holds: Option<Choice<Holds>>,
    pub read: Option<Positive<Rate>>,
    pub write: Option<Positive<Rate>>,
    pub seek: Option<Duration>,
    pub burst: Option<Positive<Bytes>>,
    pub latency: Option<Duration>,
    pub queue_depth: Option<Whole<1>>,
    pub purchase_price: Real,
    pub hourly_price: Real,
    pub watts: Real,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct MasterTable {
    pub rack: Option<Whole<0>>,
    pub node: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    Star,
    DoubleRack,
    Tree,
    DCell,
    FatTree,
    Graph,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct NetworkTable {
    pub topology: Option<Choice<Shape>>,
    pub link: Option<Positive<Rate>>,
    pub latency: Option<Duration>,
    pub uplink: Option<Positive<Rate>>,
    pub oversubscription: Option<Positive<Real>>,
    pub rack_size: Option<Whole<1, MOST_NODES>>,
    pub ports: Option<Whole<2, 256>>,
    pub levels: ByName<LevelTable>,
    pub switches: ByName<SwitchTable>,
    pub links: ByName<LinkTable>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LevelTable {
    pub fanout: Whole<2>,
    pub uplink: Option<Positive<Rate>>,
    pub oversubscription: Option<Positive<Real>>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SwitchTable {
    pub nodes: List<String>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LinkTable {
    pub between: List<String>,
    pub bandwidth: Option<Positive<Rate>>,
    pub latency: Option<Duration>,
}
