//! The tables for estimates and prices.

use std::path::PathBuf;

use mrsim_queuing::{Dispatch, Method, Shape};
use mrsim_units::{Bytes, Duration};
use serde::Deserialize;

use super::{ByName, Choice, Fraction, Named, Positive, Real, Whole};

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct CostSettings {
    pub switch_price: Real,
    pub port_price: Real,
    pub switch_watts: Real,
    pub electricity_price: Real,
    pub lifetime: Option<Positive<Duration>>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct EstimateTable {
    pub model: Option<Choice<Method>>,
    pub runs: Option<Whole<10, 1_000_000>>,
    pub dispatch: Option<Choice<Dispatch>>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ProfileTable {
    pub path: Option<PathBuf>,
    pub runs: ByName<RunTable>,
    pub reduces: Option<Whole<0>>,
    pub distribution: Option<Choice<Shape>>,
    pub deviation_growth: Option<Fraction>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct RunTable {
    pub input: Bytes,
    pub reduces: Option<Whole<0>>,
    pub map: Option<Duration>,
    pub shuffle: Option<Duration>,
    pub reduce: Option<Duration>,
    pub map_deviation: Option<Duration>,
    pub shuffle_deviation: Option<Duration>,
    pub reduce_deviation: Option<Duration>,
}

impl Named for Method {
    const WHAT: &str = "model";
    const NAMES: &[(&str, Self)] = &Self::NAMED;
}

impl Named for Dispatch {
    const WHAT: &str = "way to dispatch";
    const NAMES: &[(&str, Self)] =
        &[("pooled", Self::Pooled), ("round-robin", Self::RoundRobin), ("random", Self::Random)];
}

impl Named for Shape {
    const WHAT: &str = "distribution";
    const NAMES: &[(&str, Self)] = &[
        ("normal", Self::Normal),
        ("lognormal", Self::Lognormal),
        ("fixed", Self::Fixed),
        ("empirical", Self::Empirical),
    ];
}
