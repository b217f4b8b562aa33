//! Data rates.

use std::{fmt, ops, str::FromStr};

use crate::text::{BadUnit, Notation, ParseError, prefix_scale, write_scaled};
use crate::{Bytes, Duration};

/// Data per second.
#[derive(Debug, Clone, Copy, Default, PartialEq, PartialOrd)]
pub struct Rate(f64);

impl Rate {
    /// A rate in bytes per second.
    pub const fn from_bytes_per_second(rate: f64) -> Self {
        Self(rate)
    }

    /// A rate in 10^6 bytes per second, as disks are sold.
    pub const fn mb_per_second(rate: f64) -> Self {
        Self(rate * 1e6)
    }

    /// A rate in 10^9 bits per second, as links are sold.
    pub const fn gbps(rate: f64) -> Self {
        Self(rate * 1e9 / 8.0)
    }

    /// The rate in bytes per second.
    #[inline]
    pub const fn bytes_per_second(self) -> f64 {
        self.0
    }

    /// As text that reads back as the same rate.
    pub fn exact(self) -> String {
        NOTATION.exact(self.0, &["B/s", "MB/s", "MiB/s", "Mbps", "Gbps"])
    }
}

impl ops::Mul<f64> for Rate {
    type Output = Self;
    #[inline]
    fn mul(self, factor: f64) -> Self {
        Self(self.0 * factor)
    }
}

impl ops::Div<Rate> for Bytes {
    type Output = Duration;
    #[inline]
    fn div(self, rate: Rate) -> Duration {
        Duration::from_secs_f64(self.as_f64() / rate.0)
    }
}

pub(crate) const NOTATION: Notation = Notation {
    example: "10 Gbps",
    units: "Mbps, Gbps, Mbit/s, Gbit/s, MB/s, GB/s, MiB/s, GiB/s",
    scale: unit_scale,
};

fn unit_scale(unit: &str) -> Result<f64, BadUnit> {
    let lower = unit.to_ascii_lowercase();
    let per_second =
        ["/second", "/sec", "/s", "ps"].into_iter().find(|suffix| lower.ends_with(suffix));
    let amount = &lower[..lower.len() - per_second.map_or(0, str::len)];
    if let Some(prefix) = amount.strip_suffix("bits").or(amount.strip_suffix("bit")) {
        return Ok(prefix_scale(prefix)? / 8.0);
    }
    let per_second = per_second.ok_or(BadUnit::Unknown)?;
    if let Some(prefix) = amount.strip_suffix("bytes").or(amount.strip_suffix("byte")) {
        return prefix_scale(prefix);
    }
    let prefix = amount.strip_suffix('b').ok_or(BadUnit::Unknown)?;
    let scale = prefix_scale(prefix)?;
    // The case of the B tells bits from bytes only if the writer minded case at all.
    let capital_b = unit[prefix.len()..].starts_with('B');
    let ambiguous = match per_second {
        _ if prefix.ends_with('i') => return Ok(scale),
        "ps" => unit == unit.to_ascii_uppercase(),
        _ => unit == lower,
    };
    if ambiguous {
        let prefix = prefix.to_uppercase();
        return Err(BadUnit::Ambiguous(format!("{prefix}bit/s"), format!("{prefix}B/s")));
    }
    Ok(if capital_b { scale } else { scale / 8.0 })
}

impl FromStr for Rate {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        NOTATION.parse(text).map(Self)
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write_scaled(
            f,
            self.0,
            &[(1.0, "B/s"), (1e3, "kB/s"), (1e6, "MB/s"), (1e9, "GB/s"), (1e12, "TB/s")],
        )
    }
}
