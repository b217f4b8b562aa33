//! Changes to a scenario from the command line.

use mrsim_tasks::Key;
use mrsim_units::Bytes;
use toml::{Table, Value};

use crate::Error;
use crate::at::At;
use crate::format::hadoop_keys;

/// One `--set`, `-D`, or value of a `--vary`.
#[derive(Debug, Clone, PartialEq)]
pub struct Override {
    pub(crate) change: Change,
    /// What the user typed before it.
    pub(crate) option: &'static str,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Change {
    Set { path: At, value: Value },
    Define { key: String, value: String },
}

fn split<'a>(
    assignment: &'a str,
    option: &str,
    example: &str,
) -> Result<(&'a str, &'a str), Error> {
    let parts = assignment.split_once('=').map(|(name, value)| (name.trim(), value.trim()));
    parts.filter(|(name, _)| !name.is_empty()).ok_or_else(|| {
        Error::plain(format!("{option} needs a name, `=` and a value, as in {option} {example}"))
    })
}

/// Text as the TOML value that it spells, or else as a string.
pub(crate) fn value_of(text: &str) -> Value {
    text.parse().unwrap_or_else(|_| text.into())
}

impl Override {
    /// `PATH=VALUE` for any value of the scenario. The value is TOML, or else taken as text.
    ///
    /// # Errors
    /// If it has no `=`, or the path is not a dotted key.
    pub fn set(assignment: &str) -> Result<Self, Error> {
        let (path, value) = split(assignment, "--set", "jobs.sort.input=1TB")?;
        let nested: Table = format!("{path} = 0").parse().map_err(|_| {
            Error::plain(format!("--set {path:?} is not a path; join names with dots, and quote those that have spaces"))
        })?;
        let steps = std::iter::successors(nested.iter().next(), |(_, inner)| {
            inner.as_table()?.iter().next()
        });
        let path = At(steps.map(|(name, _)| name.clone()).collect());
        Ok(Self { change: Change::Set { path, value: value_of(value) }, option: "--set" })
    }

    /// `KEY=VALUE` for one of Hadoop's keys, by its old or new name, in every job.
    ///
    /// # Errors
    /// If it has no `=`.
    pub fn define(assignment: &str) -> Result<Self, Error> {
        let (key, value) = split(assignment, "-D", "mapreduce.job.reduces=20")?;
        Ok(Self {
            change: Change::Define { key: key.to_owned(), value: value.to_owned() },
            option: "-D",
        })
    }

    /// A value for a scenario path or for one of Hadoop's keys, whichever `key` is.
    ///
    /// # Errors
    /// As [`Self::set`].
    pub fn vary(key: &str, value: &str) -> Result<Self, Error> {
        let parse = if Self::is_path(key) { Self::set } else { Self::define };
        Ok(Self { option: "--vary", ..parse(&format!("{key}={value}"))? })
    }

    /// Whether a key is a scenario's path rather than Hadoop's.
    pub fn is_path(key: &str) -> bool {
        let first = key.split('.').next().unwrap_or(key).to_lowercase();
        Key::find(key).is_err()
            && !["mapred", "mapreduce", "yarn", "dfs", "io", "fs"].contains(&first.as_str())
    }

    /// The same choice as `KEY=VALUE` for Hadoop's own `-D`, where Hadoop has a key for it.
    pub fn as_hadoop(key: &str, value: &str) -> Option<String> {
        let path = match key.splitn(3, '.').collect::<Vec<_>>()[..] {
            _ if !Self::is_path(key) => return Some(format!("{key}={value}")),
            ["jobs", _, path]
            | [
                "hadoop",
                path @ ("block_size" | "replication" | "slowstart" | "parallel_fetches"),
            ] => path,
            _ => return None,
        };
        let size = || value.parse::<Bytes>().ok().map(|size| size.0);
        let value = match path.rsplit('.').next()? {
            "memory" => (size()? >> 20).to_string(),
            "heap" => format!("-Xmx{}m", size()? >> 20),
            "block_size" => size()?.to_string(),
            "priority" => value.to_uppercase().replace('-', "_"),
            _ => value.to_owned(),
        };
        Some(format!("{}={value}", hadoop_keys(path).next()?))
    }

    /// How messages refer to it. They leave its value out, which may be a secret.
    pub(crate) fn label(&self) -> String {
        match &self.change {
            Change::Set { path, .. } => format!("{} {path}", self.option),
            Change::Define { key, .. } => format!("{} {key}", self.option),
        }
    }

    /// Writes a `--set` into the scenario, making tables on the way.
    pub(crate) fn apply(&self, table: &mut Table) -> Result<(), Error> {
        let Change::Set { path, value } = &self.change else { return Ok(()) };
        path.put(table, value.clone()).map_err(|name| {
            let problem =
                format!("`{name}` is a value, so nothing lies under it; end the path there");
            Error::from_place(problem, self.label())
        })
    }
}
