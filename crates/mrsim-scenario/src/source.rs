//! A scenario's text and overrides, and which of them a value came from.

use std::path::{Path, PathBuf};
use std::{fmt, ops::Range};

use serde::de::DeserializeOwned;
use serde_path_to_error::Segment;
use toml::de::{DeTable, DeValue};

use crate::overrides::Change;
use crate::{Error, Override, names};

/// The path of a value in a scenario.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct At(Vec<String>);

impl At {
    pub(crate) fn of<const N: usize>(names: [&str; N]) -> Self {
        Self(names.map(str::to_owned).into())
    }

    pub(crate) fn key(&self, name: &str) -> Self {
        Self(self.0.iter().cloned().chain([name.to_owned()]).collect())
    }
}

impl fmt::Display for At {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.join("."))
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Source {
    pub path: PathBuf,
    pub text: String,
    pub overrides: Vec<Override>,
}

impl Source {
    pub(crate) fn resolve(&self, relative: &Path) -> PathBuf {
        self.path.parent().unwrap_or(Path::new("")).join(relative)
    }

    /// The text with each `--set` written in.
    pub(crate) fn table(&self) -> Result<toml::Table, Error> {
        let mut table: toml::Table = self.text.parse().map_err(|error: toml::de::Error| {
            let hint = if error.message().contains("quote") {
                ""
            } else {
                "; check the TOML, in which text and units go in quotes"
            };
            Error::in_text(
                &format!("{}{hint}", error.message()),
                &self.path,
                &self.text,
                error.span().unwrap_or_default(),
            )
        })?;
        self.overrides.iter().try_for_each(|change| change.apply(&mut table))?;
        Ok(table)
    }

    pub(crate) fn deserialize<T: DeserializeOwned>(&self) -> Result<T, Error> {
        serde_path_to_error::deserialize(self.table()?).map_err(|error| {
            let name = |segment: &Segment| {
                if let Segment::Map { key } = segment { Some(key.clone()) } else { None }
            };
            self.error(
                &At(error.path().iter().filter_map(name).collect()),
                reword(error.inner().message()),
            )
        })
    }

    /// The last override that wrote a value, or the table that holds it.
    pub(crate) fn override_of(&self, at: &At) -> Option<usize> {
        self.overrides.iter().rposition(
            |change| matches!(&change.change, Change::Set { path, .. } if at.0.starts_with(path)),
        )
    }

    /// An error about a value, shown where that came from; for a default, at the nearest table.
    pub(crate) fn error(&self, at: &At, problem: impl fmt::Display) -> Error {
        let message =
            if at.0.is_empty() { problem.to_string() } else { format!("{at}: {problem}") };
        let (span, whole) = self.find(at);
        let creates = |change: &Override| {
            !whole && matches!(&change.change, Change::Set { path, .. } if path.starts_with(&at.0))
        };
        match (self.override_of(at).or_else(|| self.overrides.iter().position(creates)), span) {
            (Some(change), _) => Error::from_place(message, self.overrides[change].label()),
            (None, Some(span)) => Error::in_text(&message, &self.path, &self.text, span),
            (None, None) => Error::from_place(message, self.path.display()),
        }
    }

    /// The deepest key of a path that the text has, and whether that is the whole path.
    fn find(&self, at: &At) -> (Option<Range<usize>>, bool) {
        let Ok(document) = DeTable::parse(&self.text) else { return (None, false) };
        let (mut table, mut span) = (Some(document.get_ref()), None);
        for name in &at.0 {
            let Some((key, value)) =
                table.and_then(|table| table.iter().find(|(key, _)| key.get_ref() == name))
            else {
                return (span, false);
            };
            table = if let DeValue::Table(inner) = value.get_ref() { Some(inner) } else { None };
            span = Some(
                key.span().start..if table.is_some() { key.span().end } else { value.span().end },
            );
        }
        (span, true)
    }
}

/// Puts serde's messages into the scenario's words.
fn reword(message: &str) -> String {
    if message.starts_with("unknown field") {
        let mut quoted = message.split('`').skip(1).step_by(2);
        let unknown = quoted.next().unwrap_or_default();
        return format!("unknown key; {}", names::suggest(unknown, quoted));
    }
    match (message.strip_prefix("missing field "), message.split_once(", expected struct ")) {
        (Some(key), _) => format!("the key {key} is missing; add it"),
        (_, Some(_)) => {
            "this is a table; put its keys under it, as in [nodes.worker] or map.memory = \"2 GiB\""
                .to_owned()
        }
        _ => message.replace(
            "expected a map",
            "expected a table with a name of your choice for each entry",
        ),
    }
}
