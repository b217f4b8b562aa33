//! Values that are read in more than one form.

use std::path::PathBuf;

use mrsim_tasks::{Skew, Volume};
use schemars::{JsonSchema, json_schema};
use serde::de::DeserializeOwned;
use toml::{Table, Value};

use super::{Fraction, Real};
use crate::at::At;
use crate::names;

/// Gives a type its schema, and reads it by a function from any TOML value to it or to a message.
macro_rules! value_type {
    ([$($generics:tt)*] $type:ty, $schema:expr, $convert:expr) => {
        impl<'de, $($generics)*> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let convert: fn(toml::Value) -> Result<Self, String> = $convert;
                convert(toml::Value::deserialize(deserializer)?).map_err(serde::de::Error::custom)
            }
        }

        impl<$($generics)*> schemars::JsonSchema for $type {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> std::borrow::Cow<'static, str> {
                std::any::type_name::<Self>().into()
            }

            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                let schema: fn(&mut schemars::SchemaGenerator) -> schemars::Schema = $schema;
                schema(generator)
            }
        }
    };
}
pub(super) use value_type;

pub(super) fn read<T: DeserializeOwned>(value: Value) -> Result<T, String> {
    value.try_into().map_err(|error: toml::de::Error| error.message().to_owned())
}

/// A list, or its only item.
#[derive(Debug, Clone)]
pub(crate) struct List<T>(pub Vec<T>);

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

value_type! {
    [T: DeserializeOwned + JsonSchema] List<T>,
    |generator| {
        let item = generator.subschema_for::<T>();
        json_schema!({"title": "list", "anyOf": [{"type": "array", "items": item}, item]})
    },
    |value| match value {
        Value::Array(items) => items.into_iter().map(read).collect::<Result<_, _>>().map(Self),
        item => Ok(Self(vec![read(item)?])),
    }
}

/// Any single value as text: a name, or what something else will parse.
#[derive(Debug, Clone)]
pub(crate) struct Text(pub String);

value_type! {
    [] Text,
    |_| json_schema!({"title": "text", "type": ["string", "number", "boolean"]}),
    |value| match value {
        Value::String(text) => Ok(Self(text)),
        Value::Array(_) | Value::Table(_) => Err("this takes a single value; write one".to_owned()),
        other => Ok(Self(other.to_string())),
    }
}

/// Yes or no, in any ordinary spelling.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Flag(pub bool);

impl Flag {
    pub(crate) fn of(text: &str) -> Option<bool> {
        let on = ["true", "yes", "on"].map(|name| (name, true));
        let off = ["false", "no", "off", "none"].map(|name| (name, false));
        names::pick("", text, on.into_iter().chain(off)).ok()
    }
}

value_type! {
    [] Flag,
    |_| json_schema!({"title": "`true`, `false`", "type": ["boolean", "string"]}),
    |value| Self::of(&read::<Text>(value)?.0).map(Self).ok_or_else(|| "this is a switch; write true or false".to_owned())
}

/// A table of Hadoop's keys.
#[derive(Debug, Clone, Default)]
pub(crate) struct Keys(pub Table);

impl Keys {
    /// Each key with its path and its value. Without quotes, TOML makes nested tables of the dots.
    pub(crate) fn entries(table: &Table, at: &At) -> Vec<(At, String, String)> {
        let entries = |(name, value): (&String, &Value)| match value {
            Value::Table(inner) => (Self::entries(inner, &at.key(name)).into_iter())
                .map(|(at, key, text)| (at, format!("{name}.{key}"), text))
                .collect(),
            Value::String(text) => vec![(at.key(name), name.clone(), text.clone())],
            other => vec![(at.key(name), name.clone(), other.to_string())],
        };
        table.iter().flat_map(entries).collect()
    }
}

value_type! {
    [] Keys,
    |_| json_schema!({"title": "Hadoop's keys", "type": "object"}),
    |value| match value {
        Value::Table(keys) => Ok(Self(keys)),
        _ => Err("this is a table; write Hadoop's keys under it, as in conf.\"io.sort.mb\" = 256".to_owned()),
    }
}

/// A folder of Hadoop's files, or a table of its keys.
#[derive(Debug, Clone, Default)]
pub(crate) struct Conf {
    pub folder: Option<PathBuf>,
    pub keys: Keys,
}

value_type! {
    [] Conf,
    |_| json_schema!({"title": "Hadoop's keys, or text", "type": ["object", "string"]}),
    |value| match value {
        Value::String(folder) => Ok(Self { folder: Some(folder.into()), ..Self::default() }),
        Value::Table(keys) => Ok(Self { folder: None, keys: Keys(keys) }),
        _ => Err("write a folder, as in \"etc/hadoop\", or a table of Hadoop's keys".to_owned()),
    }
}

/// An output ratio, or a range from which each task draws its own.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Ratio(pub Volume);

value_type! {
    [] Ratio,
    |_| json_schema!({"title": "number or range", "type": ["number", "string", "array"], "examples": [[0.1, 0.5]]}),
    |value| match read::<List<Real>>(value)?.0[..] {
        [ratio] => Ok(Self(Volume::ratio(ratio.0))),
        [low, high] if low.0 <= high.0 => Ok(Self(Volume::Ratio(low.0, high.0))),
        _ => Err("write one ratio, or a range such as [0.1, 0.5]".to_owned()),
    }
}

/// A Zipf exponent, a list of weights, `{ lognormal = SIGMA }` or `{ keys = { HASH = SHARE } }`.
#[derive(Debug, Clone)]
pub(crate) struct SkewValue(pub Skew);

value_type! {
    [] SkewValue,
    |_| json_schema!({"title": "number, list or table", "type": ["number", "string", "array", "object"]}),
    |value| match value {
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
    }
}
