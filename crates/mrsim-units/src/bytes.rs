//! Amounts of data.

use std::{fmt, str::FromStr};

use crate::text::{BadUnit, Notation, ParseError, prefix_scale, write_scaled};

/// An amount of data. Arithmetic saturates, and scaling rounds to the nearest byte.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bytes(pub u64);

crate::saturating_arithmetic!(Bytes);

impl Bytes {
    /// No data.
    pub const ZERO: Self = Self(0);

    /// `count` × 2^10 bytes.
    pub const fn kib(count: u64) -> Self {
        Self(count.saturating_mul(1 << 10))
    }

    /// `count` × 2^20 bytes.
    pub const fn mib(count: u64) -> Self {
        Self(count.saturating_mul(1 << 20))
    }

    /// `count` × 2^30 bytes.
    pub const fn gib(count: u64) -> Self {
        Self(count.saturating_mul(1 << 30))
    }

    /// The number of bytes, for fractional arithmetic.
    #[inline]
    pub fn as_f64(self) -> f64 {
        self.0 as f64
    }

    /// As text that reads back as the same size.
    pub fn exact(self) -> String {
        NOTATION.exact(self.as_f64(), &["B", "kB", "KiB", "MB", "MiB", "GB", "GiB", "TB", "TiB"])
    }

    /// How many pieces of at most `size` this makes.
    #[inline]
    pub fn pieces(self, size: Self) -> u64 {
        self.0.div_ceil(size.0.max(1))
    }
}

pub(crate) const NOTATION: Notation = Notation {
    example: "128 MiB",
    units: "B, kB, MB, GB, TB, PB, KiB, MiB, GiB, TiB, PiB",
    scale: unit_scale,
};

fn unit_scale(unit: &str) -> Result<f64, BadUnit> {
    let unit = unit.to_lowercase();
    match ["bytes", "byte", "b"].iter().find_map(|suffix| unit.strip_suffix(suffix)) {
        Some(prefix) => prefix_scale(prefix),
        None if unit.len() == 2 && unit.ends_with('i') => prefix_scale(&unit),
        None if unit.len() == 1 && prefix_scale(&unit).is_ok() => {
            let prefix = unit.to_uppercase();
            Err(BadUnit::Ambiguous(format!("{prefix}B"), format!("{prefix}iB")))
        }
        None => Err(BadUnit::Unknown),
    }
}

impl FromStr for Bytes {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        NOTATION.parse(text).map(|bytes| Self(bytes.round() as u64))
    }
}

impl fmt::Display for Bytes {
    /// Decimal units, or binary ones with `{:#}`.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (base, names) = if f.alternate() {
            (1024_u64, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"])
        } else {
            (1000, ["B", "kB", "MB", "GB", "TB", "PB"])
        };
        let units: [_; 6] =
            std::array::from_fn(|power| (base.pow(power as u32) as f64, names[power]));
        write_scaled(f, self.as_f64(), &units)
    }
}
