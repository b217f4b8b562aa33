//! Changes to a scenario from the command line.

use mrsim_tasks::Key;
use mrsim_units::Bytes;
use toml::{Table, Value};

use crate::Error;

/// One `--set`, `-D`, or value of a `--vary`.
#[derive(Debug, Clone, PartialEq)]
pub struct Override {
    pub(crate) change: Change,
    /// What the user typed before it.
    pub(crate) option: &'static str,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Change {
    Set { path: Vec<String>, value: Value },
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
        let value = value.parse().unwrap_or_else(|_| Value::String(value.to_owned()));
        Ok(Self {
            change: Change::Set { path: steps.map(|(name, _)| name.clone()).collect(), value },
            option: "--set",
        })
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
        let size = || value.parse::<Bytes>().ok().map(|size| size.0);
        let (key, value) = match key.split('.').collect::<Vec<_>>()[..] {
            _ if !Self::is_path(key) => (key.to_owned(), value.to_owned()),
            ["jobs", _, "reduces"] => ("mapreduce.job.reduces".to_owned(), value.to_owned()),
            ["jobs", _, side, "memory"] => {
                (format!("mapreduce.{side}.memory.mb"), (size()? >> 20).to_string())
            }
            ["jobs", _, side, "heap"] => {
                (format!("mapreduce.{side}.java.opts"), format!("-Xmx{}m", size()? >> 20))
            }
            ["jobs", _, "compression", "map_output"] => {
                ("mapreduce.map.output.compress".to_owned(), value.to_owned())
            }
            ["hadoop", "block_size"] => ("dfs.blocksize".to_owned(), size()?.to_string()),
            ["hadoop", "replication"] => ("dfs.replication".to_owned(), value.to_owned()),
            ["hadoop", "slowstart"] => {
                ("mapreduce.job.reduce.slowstart.completedmaps".to_owned(), value.to_owned())
            }
            ["hadoop", "parallel_fetches"] => {
                ("mapreduce.reduce.shuffle.parallelcopies".to_owned(), value.to_owned())
            }
            _ => return None,
        };
        Some(format!("{key}={value}"))
    }

    /// How messages refer to it. They leave its value out, which may be a secret.
    pub(crate) fn label(&self) -> String {
        match &self.change {
            Change::Set { path, .. } => format!("{} {}", self.option, path.join(".")),
            Change::Define { key, .. } => format!("{} {key}", self.option),
        }
    }

    /// Writes a `--set` into the scenario, making tables on the way.
    pub(crate) fn apply(&self, mut table: &mut Table) -> Result<(), Error> {
        let Change::Set { path, value } = &self.change else { return Ok(()) };
        let Some((last, parents)) = path.split_last() else { return Ok(()) };
        for name in parents {
            table = table.entry(name).or_insert(Table::new().into()).as_table_mut().ok_or_else(
                || {
                    Error::from_place(
                        format!(
                            "`{name}` is a value, so nothing lies under it; end the path there"
                        ),
                        self.label(),
                    )
                },
            )?;
        }
        table.insert(last.clone(), value.clone());
        Ok(())
    }
}
