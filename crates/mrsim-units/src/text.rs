//! What all quantities share as text: a number, a unit, and the ways in which they go wrong.

use std::fmt;

/// Why some text is not a quantity, and what to write instead.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{text:?} {problem}; {remedy}")]
pub struct ParseError {
    text: String,
    problem: &'static str,
    remedy: String,
}

/// Why a unit was not understood.
pub(crate) enum BadUnit {
    Unknown,
    /// It could mean either of these.
    Ambiguous(String, String),
}

/// How one kind of quantity is written.
pub(crate) struct Notation {
    pub example: &'static str,
    pub units: &'static str,
    /// The size of a unit, in the quantity's base unit.
    pub scale: fn(&str) -> Result<f64, BadUnit>,
}

impl Notation {
    /// The value of `text` in the base unit: at least zero, and small enough for a `u64`.
    pub(crate) fn parse(&self, text: &str) -> Result<f64, ParseError> {
        let error = |problem, remedy| ParseError { text: text.to_owned(), problem, remedy };
        let like_example = || format!("write it like \"{}\"", self.example);
        let compact: String = text.chars().filter(|&c| !c.is_whitespace() && c != '_').collect();
        let unit_start =
            compact.rfind(|c: char| c.is_ascii_digit() || c == '.').map_or(0, |i| i + 1);
        let (digits, unit) = compact.split_at(unit_start);
        if digits.contains(',') {
            let remedy = "write a point for decimals, and nothing between thousands";
            return Err(error("has a comma, which reads in two ways", remedy.to_owned()));
        }
        let number: f64 =
            digits.parse().map_err(|_| error("is not a number with a unit", like_example()))?;
        if number < 0.0 {
            return Err(error("is negative", like_example()));
        }
        let scale = match (self.scale)(unit) {
            Ok(scale) => scale,
            Err(_) if unit.is_empty() && number == 0.0 => 1.0,
            Err(_) if unit.is_empty() => {
                return Err(error(
                    "has no unit",
                    format!("add one of {}, as in \"{}\"", self.units, self.example),
                ));
            }
            Err(BadUnit::Unknown) => {
                return Err(error("has an unknown unit", format!("use one of {}", self.units)));
            }
            Err(BadUnit::Ambiguous(one, other)) => {
                return Err(error(
                    "is ambiguous",
                    format!("write \"{digits} {one}\" or \"{digits} {other}\""),
                ));
            }
        };
        let value = number * scale;
        if value < u64::MAX as f64 { Ok(value) } else { Err(self.too_large(text)) }
    }

    pub(crate) fn too_large(&self, text: &str) -> ParseError {
        let remedy = format!("write less, such as \"{}\"", self.example);
        ParseError { text: text.to_owned(), problem: "is too large", remedy }
    }

    /// The plainest text that reads back as `value`. Of equally plain `units`, the first wins.
    pub(crate) fn exact(&self, value: f64, units: &[&str]) -> String {
        let in_unit = |unit: &&str| Some(format!("{} {unit}", value / (self.scale)(unit).ok()?));
        let texts = units.iter().filter_map(in_unit).filter(|text| self.parse(text) == Ok(value));
        let plainest = texts.min_by_key(|text| (text.starts_with("0."), text.find(' ')));
        plainest.unwrap_or_else(|| in_unit(&units[0]).unwrap_or_default())
    }
}

/// The factor of a lower-case prefix such as `k`, `mi` or `giga`.
pub(crate) fn prefix_scale(prefix: &str) -> Result<f64, BadUnit> {
    const PREFIXES: [[&str; 4]; 5] = [
        ["k", "kilo", "ki", "kibi"],
        ["m", "mega", "mi", "mebi"],
        ["g", "giga", "gi", "gibi"],
        ["t", "tera", "ti", "tebi"],
        ["p", "peta", "pi", "pebi"],
    ];
    if prefix.is_empty() {
        return Ok(1.0);
    }
    let scale = PREFIXES.iter().zip(1..).find_map(|(spellings, power)| {
        let binary = spellings.iter().position(|&spelling| spelling == prefix)? >= 2;
        Some(u64::pow(if binary { 1024 } else { 1000 }, power) as f64)
    });
    scale.ok_or(BadUnit::Unknown)
}

/// Writes `value` to about three digits, in the largest of the ascending `units` that it reaches.
pub(crate) fn write_scaled(
    f: &mut fmt::Formatter,
    value: f64,
    units: &[(f64, &str)],
) -> fmt::Result {
    let (scale, unit) = units.iter().rfind(|(scale, _)| value >= *scale).unwrap_or(&units[0]);
    let number = value / scale;
    let decimals = usize::from(number < 100.0) + usize::from(number < 10.0);
    let rounded: f64 = format!("{number:.decimals$}").parse().map_err(|_| fmt::Error)?;
    f.pad(&format!("{rounded} {unit}"))
}
