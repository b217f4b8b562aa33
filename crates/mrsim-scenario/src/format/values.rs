//! Values that check themselves as they are read.

use mrsim_hadoop::history::Locality;
use mrsim_hadoop::schedule::JobOrder;
use mrsim_hadoop::{Holds, Recovery, Role, ShuffleMode, Symptom};
use mrsim_tasks::{Era, FetchOrder, Priority, Skew, Volume};
use serde::de::{Deserialize, DeserializeOwned, Deserializer, Error};
use toml::Value;

use super::{DiskKind, FaultKind, Process, Resources, Shape, TraceFormat};
use crate::names;

/// Implements `Deserialize` by a function from any TOML value to the type or to a message.
macro_rules! from_value {
    ([$($generics:tt)*] $type:ty, $convert:expr) => {
        impl<'de, $($generics)*> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let convert: fn(Value) -> Result<Self, String> = $convert;
                convert(Value::deserialize(deserializer)?).map_err(D::Error::custom)
            }
        }
    };
}

fn read<T: DeserializeOwned>(value: Value) -> Result<T, String> {
    value.try_into().map_err(|error: toml::de::Error| error.message().to_owned())
}

/// A number, also in quotes or as a percentage.
fn number(value: &Value) -> Option<f64> {
    match value {
        Value::Integer(whole) => Some(*whole as f64),
        Value::Float(real) => Some(*real),
        Value::String(text) => match text.trim().strip_suffix('%') {
            Some(percent) => percent.trim().parse().ok().map(|percent: f64| percent / 100.0),
            None => text.trim().parse().ok(),
        },
        _ => None,
    }
}

/// A whole number in a range.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Whole<const LEAST: u32, const MOST: u32 = 1_000_000_000>(pub u32);

from_value!([const LEAST: u32, const MOST: u32] Whole<LEAST, MOST>, |value| {
    let whole = number(&value).filter(|number| number.fract() == 0.0 && (f64::from(LEAST)..=f64::from(MOST)).contains(number));
    whole.map(|whole| Self(whole as u32)).ok_or_else(|| format!("{value} will not do; write a whole number from {LEAST} to {MOST}"))
});

/// A number from zero up to a limit.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Real<const MOST: u64 = 1_000_000_000_000_000>(pub f64);

from_value!([const MOST: u64] Real<MOST>, |value| {
    let real = number(&value).filter(|number| (0.0..=MOST as f64).contains(number));
    real.map(Self).ok_or_else(|| format!("{value} will not do; write a number from 0 to {MOST}"))
});

pub(crate) type Fraction = Real<1>;

impl<const MOST: u64> PartialEq for Real<MOST> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<const MOST: u64> Default for Real<MOST> {
    fn default() -> Self {
        Self(0.0)
    }
}

/// A quantity or number that is not zero.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Positive<T>(pub T);

from_value!([T: DeserializeOwned + Default + PartialEq] Positive<T>, |value| {
    Some(read(value)?).filter(|amount| *amount != T::default()).map(Self).ok_or_else(|| "zero will not do; write more than that".to_owned())
});

/// A list, or its only item.
#[derive(Debug, Clone)]
pub(crate) struct List<T>(pub Vec<T>);

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

from_value!([T: DeserializeOwned] List<T>, |value| match value {
    Value::Array(items) => items.into_iter().map(read).collect::<Result<_, _>>().map(Self),
    item => Ok(Self(vec![read(item)?])),
});

/// A value that something else will parse: a policy's option, or a key of Hadoop's.
#[derive(Debug, Clone)]
pub(crate) struct Text(pub String);

from_value!([] Text, |value| match value {
    Value::String(text) => Ok(Self(text)),
    Value::Array(_) | Value::Table(_) => Err("this takes a single value".to_owned()),
    other => Ok(Self(other.to_string())),
});

/// A folder of Hadoop's files, or a table of its keys.
#[derive(Debug, Clone, Default)]
pub(crate) struct Conf {
    pub folder: Option<std::path::PathBuf>,
    pub keys: toml::Table,
}

from_value!([] Conf, |value| match value {
    Value::String(folder) => Ok(Self { folder: Some(folder.into()), ..Self::default() }),
    Value::Table(keys) => Ok(Self { folder: None, keys }),
    _ => Err("write a folder, as in \"etc/hadoop\", or a table of Hadoop's keys".to_owned()),
});

/// An output ratio, or a range from which each task draws its own.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Ratio(pub Volume);

from_value!([] Ratio, |value| match read::<List<Real>>(value)?.0[..] {
    [ratio] => Ok(Self(Volume::ratio(ratio.0))),
    [low, high] if low.0 <= high.0 => Ok(Self(Volume::Ratio(low.0, high.0))),
    _ => Err("write one ratio, or a range such as [0.1, 0.5]".to_owned()),
});

/// A Zipf exponent, a list of weights, `{ lognormal = SIGMA }` or `{ keys = { HASH = SHARE } }`.
#[derive(Debug, Clone)]
pub(crate) struct SkewValue(pub Skew);

from_value!([] SkewValue, |value| match value {
    Value::Table(mut table) if table.len() == 1 && table.contains_key("lognormal") => {
        Ok(Self(Skew::Lognormal(read::<Real<5>>(table.remove("lognormal").unwrap_or(0.into()))?.0)))
    }
    Value::Table(mut table) if table.len() == 1 && table.contains_key("keys") => {
        let keys = read::<super::ByName<Fraction>>(table.remove("keys").unwrap_or(0.into()))?;
        let keys: Option<Vec<_>> = keys.iter().map(|(hash, share)| Some((hash.parse().ok()?, share.0))).collect();
        let keys = keys.filter(|keys| keys.len() <= 1000 && keys.iter().map(|key| key.1).sum::<f64>() < 1.01);
        keys.map(|keys| Self(Skew::Keys(keys))).ok_or_else(|| "write up to 1000 hashes with shares that add up to at most 1, as in { keys = { 3 = 0.4, 17 = 0.1 } }".to_owned())
    }
    Value::Table(_) => Err("write a Zipf exponent, a list of weights, { lognormal = 0.5 } or { keys = { 3 = 0.4 } }".to_owned()),
    Value::Array(_) => {
        let weights: Vec<f64> = read::<Vec<Real>>(value)?.into_iter().map(|weight| weight.0).collect();
        if weights.iter().sum::<f64>() > 0.0 { Ok(Self(Skew::Weights(weights.into()))) } else { Err("give some weight above 0".to_owned()) }
    }
    exponent => Ok(Self(Skew::Zipf(read::<Real<10>>(exponent)?.0))),
});

/// A type whose values have names in a scenario.
pub(crate) trait Named: Copy + 'static {
    const WHAT: &str;
    const NAMES: &[(&str, Self)];
}

/// One of a type's named values, in any ordinary spelling.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Choice<T>(pub T);

from_value!([T: Named] Choice<T>, |value| names::pick(T::WHAT, &read::<Text>(value)?.0, T::NAMES.iter().copied()).map(Self));

impl Named for Priority {
    const WHAT: &str = "priority";
    const NAMES: &[(&str, Self)] = &Self::NAMED;
}

macro_rules! named {
    ($($type:ident $what:literal { $($name:literal: $variant:ident),* $(,)? })*) => {$(
        impl Named for $type {
            const WHAT: &str = $what;
            const NAMES: &[(&str, Self)] = &[$(($name, Self::$variant)),*];
        }
    )*};
}

named! {
    DiskKind "kind of disk" { "hdd": Hdd, "ssd": Ssd, "nvme": Nvme, "mrperf": MrPerf }
    Era "era" { "classic": Classic, "yarn": Yarn }
    FaultKind "kind of fault" {
        "map": Map, "reduce": Reduce, "app-master": AppMaster, "node": Node, "rack": Rack, "link": Link,
        "disk": Disk, "slow": Slow,
    }
    FetchOrder "order" { "random": Random, "fifo": Fifo }
    Holds "kind of data" { "both": Both, "hdfs": Hdfs, "intermediate": Intermediate }
    JobOrder "order" { "fifo": Fifo, "fair": Fair }
    Locality "locality" { "node-local": Node, "rack-local": Rack, "rack-remote": Remote }
    Process "process" { "poisson": Poisson, "periodic": Periodic }
    Recovery "recovery" { "hadoop": Hadoop, "on-demand": OnDemand }
    Resources "way to count resources" { "memory": Memory, "dominant": Dominant }
    Role "role" { "both": Both, "storage": Storage, "compute": Compute }
    Shape "topology" {
        "star": Star, "double-rack": DoubleRack, "tree": Tree, "dcell": DCell, "fat-tree": FatTree, "graph": Graph,
    }
    ShuffleMode "shuffle" { "auto": Auto, "fetches": Fetches, "aggregated": Aggregated }
    Symptom "symptom" { "crash": Crash, "hang": Hang, "fail-at-end": FailAtEnd }
    TraceFormat "trace format" { "swim": Swim, "rumen": Rumen, "sls": Sls }
}
