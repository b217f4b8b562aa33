//! Changes to a scenario from the command line.

use toml::{Table, Value};

use crate::Error;

/// One `--set` or `-D`.
#[derive(Debug, Clone, PartialEq)]
pub struct Override(pub(crate) Change);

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
        Ok(Self(Change::Set { path: steps.map(|(name, _)| name.clone()).collect(), value }))
    }

    /// `KEY=VALUE` for one of Hadoop's keys, by its old or new name, in every job.
    ///
    /// # Errors
    /// If it has no `=`.
    pub fn define(assignment: &str) -> Result<Self, Error> {
        let (key, value) = split(assignment, "-D", "mapreduce.job.reduces=20")?;
        Ok(Self(Change::Define { key: key.to_owned(), value: value.to_owned() }))
    }

    /// How messages refer to it. They leave its value out, which may be a secret.
    pub(crate) fn label(&self) -> String {
        match &self.0 {
            Change::Set { path, .. } => format!("--set {}", path.join(".")),
            Change::Define { key, .. } => format!("-D {key}"),
        }
    }

    /// Writes a `--set` into the scenario, making tables on the way.
    pub(crate) fn apply(&self, mut table: &mut Table) -> Result<(), Error> {
        let Change::Set { path, value } = &self.0 else { return Ok(()) };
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
