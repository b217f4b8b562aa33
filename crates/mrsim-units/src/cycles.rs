//! Processor work and processor speed.

use std::{fmt, ops, str::FromStr};

use crate::Duration;
use crate::text::{BadUnit, Notation, ParseError, prefix_scale, write_scaled};

/// Work for a processor.
#[derive(Debug, Clone, Copy, Default, PartialEq, PartialOrd)]
pub struct Cycles(pub f64);

impl ops::Add for Cycles {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl ops::Mul<f64> for Cycles {
    type Output = Self;
    #[inline]
    fn mul(self, factor: f64) -> Self {
        Self(self.0 * factor)
    }
}

impl ops::Div<Frequency> for Cycles {
    type Output = Duration;
    #[inline]
    fn div(self, clock: Frequency) -> Duration {
        Duration::from_secs_f64(self.0 / clock.0)
    }
}

/// Cycles per second.
#[derive(Debug, Clone, Copy, Default, PartialEq, PartialOrd)]
pub struct Frequency(f64);

impl Frequency {
    /// A frequency in 10^9 cycles per second.
    pub const fn ghz(frequency: f64) -> Self {
        Self(frequency * 1e9)
    }

    /// The frequency in cycles per second.
    #[inline]
    pub const fn hertz(self) -> f64 {
        self.0
    }

    /// As text that reads back as the same frequency.
    pub fn exact(self) -> String {
        NOTATION.exact(self.0, &["Hz", "MHz", "GHz"])
    }
}

pub(crate) const NOTATION: Notation = Notation {
    example: "2.5 GHz",
    units: "Hz, kHz, MHz, GHz",
    scale: |unit| prefix_scale(unit.to_lowercase().strip_suffix("hz").ok_or(BadUnit::Unknown)?),
};

impl FromStr for Frequency {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        NOTATION.parse(text).map(Self)
    }
}

impl fmt::Display for Frequency {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write_scaled(f, self.0, &[(1.0, "Hz"), (1e3, "kHz"), (1e6, "MHz"), (1e9, "GHz")])
    }
}
