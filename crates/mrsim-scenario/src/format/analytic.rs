//! The tables for estimates and prices.

use std::path::PathBuf;

use mrsim_queuing::{Dispatch, Method, Shape};
use mrsim_units::{Bytes, Duration};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{ByName, Choice, Fraction, Positive, Real, Whole};

/// # `[cost]`
/// Nodes and disks have their prices in their own tables. Use any one currency.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct CostSettings {
    /// For each switch of the topology. Default: `0`.
    pub switch_price: Real,
    /// For each switch port that has a cable. Default: `0`.
    pub port_price: Real,
    /// The power that each switch draws. Default: `0`.
    pub switch_watts: Real,
    /// For a kilowatt-hour. Default: `0`.
    pub electricity_price: Real,
    /// Over which purchases are written off. Default: `1095 d`.
    pub lifetime: Option<Positive<Duration>>,
}

/// # `[estimate]`
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct EstimateTable {
    /// The formula. Default: `contention`.
    pub model: Option<Choice<Method>>,
    /// How often `fork-join` draws the job. Default: `1000`, fewer above 20,000 tasks.
    pub runs: Option<Whole<10, 1_000_000>>,
    /// How maps reach the stations of `fork-join`; `pooled` is one queue. Default: `pooled`.
    pub dispatch: Option<Choice<Dispatch>>,
}

/// # `[profiles.NAME]`
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ProfileTable {
    /// A CSV file with a row for each run.
    pub path: Option<PathBuf>,
    /// Runs besides the file's, or in its place.
    pub runs: ByName<RunTable>,
    /// For runs that do not give theirs.
    pub reduces: Option<Whole<0>>,
    /// Of task times; `empirical` is the rows' own scatter. Default: `normal`.
    pub distribution: Option<Choice<Shape>>,
    /// Deviations grow as this power of the mean. Default: `1`.
    pub deviation_growth: Option<Fraction>,
}

/// # `[profiles.NAME.runs.NAME]`
/// The columns of a profile's file have the same names.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct RunTable {
    /// What the run read.
    pub input: Bytes,
    /// How many it had.
    pub reduces: Option<Whole<0>>,
    /// The mean map.
    pub map: Option<Duration>,
    /// The mean shuffle, from the end of the maps.
    pub shuffle: Option<Duration>,
    /// The mean reduce.
    pub reduce: Option<Duration>,
    /// The standard deviation among its maps.
    pub map_deviation: Option<Duration>,
    /// The same among its shuffles.
    pub shuffle_deviation: Option<Duration>,
    /// The same among its reduces.
    pub reduce_deviation: Option<Duration>,
}
