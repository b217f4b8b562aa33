//! The path of a value in a scenario.

use std::fmt;

use toml::{Table, Value};

use crate::format::RIVALS;
use crate::toml_text;

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct At(pub Vec<String>);

impl At {
    pub(crate) fn of<const N: usize>(names: [&str; N]) -> Self {
        Self(names.map(str::to_owned).into())
    }

    pub(crate) fn key(&self, name: &str) -> Self {
        Self(self.0.iter().cloned().chain([name.to_owned()]).collect())
    }

    /// Goes down several keys, which are joined by dots.
    pub(crate) fn path(&self, dotted: &str) -> Self {
        Self(self.0.iter().cloned().chain(dotted.split('.').map(str::to_owned)).collect())
    }

    /// Whether this is `other`, or lies under it.
    pub(crate) fn is_within(&self, other: &Self) -> bool {
        self.0.starts_with(&other.0)
    }

    pub(crate) fn as_toml(&self) -> String {
        self.0.iter().map(|name| toml_text::key(name)).collect::<Vec<_>>().join(".")
    }

    /// Writes a value in place of its rivals, and makes tables on the way. Fails with the name
    /// of a value that stands where a table should.
    pub(crate) fn put(&self, mut table: &mut Table, value: Value) -> Result<(), &str> {
        let Some((last, parents)) = self.0.split_last() else { return Ok(()) };
        for name in parents {
            table =
                table.entry(name).or_insert(Table::new().into()).as_table_mut().ok_or(&**name)?;
        }
        table.retain(|name, other| name == last || !is_rival(last, name, other));
        table.insert(last.clone(), value);
        Ok(())
    }

    /// Whether the table has this value, or a rival of it.
    pub(crate) fn is_said_in(&self, table: &Table) -> bool {
        let Some((last, parents)) = self.0.split_last() else { return true };
        let table = parents.iter().try_fold(table, |table, name| table.get(name)?.as_table());
        table.into_iter().flatten().any(|(name, other)| name == last || is_rival(last, name, other))
    }

    pub(crate) fn remove(&self, table: &mut Table) -> Option<Value> {
        let (last, parents) = self.0.split_last()?;
        parents
            .iter()
            .try_fold(table, |table, name| table.get_mut(name)?.as_table_mut())?
            .remove(last)
    }
}

/// A table is never one: its name is the user's.
fn is_rival(key: &str, other: &str, value: &Value) -> bool {
    !value.is_table()
        && RIVALS.iter().any(|rivals| rivals.contains(&key) && rivals.contains(&other))
}

impl fmt::Display for At {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.join("."))
    }
}
