//! A suite file, as `docs/suites.md` describes it.

use std::path::PathBuf;

use clap::ValueEnum;
use indexmap::IndexMap;
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SuiteFile {
    pub title: String,
    pub scenario: Option<PathBuf>,
    pub seeds: Option<std::num::NonZeroU16>,
    #[serde(default)]
    pub variations: IndexMap<String, Vec<String>>,
    #[serde(default)]
    pub figures: IndexMap<String, Figure>,
    #[serde(default)]
    pub sizing: Sizing,
    #[serde(default)]
    pub causes: IndexMap<String, String>,
    pub random: Option<super::random::Random>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, ValueEnum)]
#[serde(try_from = "String")]
pub(super) enum Engine {
    #[default]
    Run,
    Estimate,
    AllToAll,
}

impl TryFrom<String> for Engine {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        Self::from_str(&plain(&name), true).map_err(|_| {
            format!("there is no engine {name:?}; use one of run, estimate, all-to-all")
        })
    }
}

/// An engine's or a measure's name, from any ordinary spelling.
pub(super) fn plain(name: &str) -> String {
    name.trim().to_lowercase().replace(['_', ' '], "-")
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Figure {
    /// Also the source of its findings.
    pub title: String,
    #[serde(default)]
    pub engine: Engine,
    #[serde(default)]
    pub with: String,
    #[serde(default)]
    pub groups: Vec<String>,
    #[serde(default)]
    pub bars: Vec<String>,
    /// The measures that each bar stacks.
    #[serde(default)]
    pub stack: Vec<String>,
    #[serde(default)]
    pub findings: Vec<Finding>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Finding {
    pub what: Option<String>,
    pub measure: Option<String>,
    /// Points whose measure rises.
    #[serde(default)]
    pub order: Vec<String>,
    pub value: Option<String>,
    /// These three take a point, and the point that it is compared with.
    pub slowdown: Option<[String; 2]>,
    pub ratio: Option<[String; 2]>,
    pub nodes: Option<[String; 2]>,
    pub published: Option<f64>,
    pub within: Option<f64>,
    pub within_percent: Option<f64>,
    /// Where we differ from the source: our value, and why, in words or by a name in `causes`.
    pub ours: Option<f64>,
    pub cause: Option<String>,
}

/// The sizes of cluster among which one of equal speed is sought.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Sizing {
    pub from: u32,
    pub to: u32,
    /// The values that grow with the cluster, and how much of each a node has.
    per_node: IndexMap<String, u32>,
}

impl Sizing {
    pub(super) fn changes(&self, nodes: u32) -> String {
        let change = |(path, &each)| format!("{path}={} ", u64::from(nodes) * u64::from(each));
        self.per_node.iter().map(change).collect()
    }
}
