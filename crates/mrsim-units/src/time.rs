//! Instants and spans of time, in whole nanoseconds.

use std::{fmt, ops, str::FromStr};

use crate::text::{BadUnit, Notation, ParseError, write_scaled};

/// A span of time, up to 584 years. Arithmetic saturates, and rounds to the nearest nanosecond.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Duration(u64);

crate::saturating_arithmetic!(Duration);

impl Duration {
    /// No time.
    pub const ZERO: Self = Self(0);
    /// Longer than any run.
    pub const FOREVER: Self = Self(u64::MAX);

    /// So many nanoseconds.
    #[inline]
    pub const fn from_nanos(nanos: u64) -> Self {
        Self(nanos)
    }

    /// So many microseconds.
    pub const fn from_micros(micros: u64) -> Self {
        Self(micros.saturating_mul(1_000))
    }

    /// So many milliseconds.
    pub const fn from_millis(millis: u64) -> Self {
        Self(millis.saturating_mul(1_000_000))
    }

    /// So many seconds.
    pub const fn from_secs(seconds: u64) -> Self {
        Self(seconds.saturating_mul(1_000_000_000))
    }

    /// The nearest span to `seconds`; zero if they are negative.
    #[inline]
    pub fn from_secs_f64(seconds: f64) -> Self {
        Self(crate::nearest(seconds * 1e9))
    }

    /// The span in nanoseconds.
    #[inline]
    pub const fn as_nanos(self) -> u64 {
        self.0
    }

    /// The span in seconds.
    #[inline]
    pub fn as_secs_f64(self) -> f64 {
        self.0 as f64 / 1e9
    }

    /// As text that reads back as the same span.
    pub fn exact(self) -> String {
        NOTATION.exact(self.0 as f64, &["s", "ns", "us", "ms", "min", "h", "d"])
    }
}

pub(crate) const NOTATION: Notation =
    Notation { example: "90 s", units: "ns, us, ms, s, min, h, d", scale: unit_scale };

fn unit_scale(unit: &str) -> Result<f64, BadUnit> {
    Ok(match unit.to_lowercase().as_str() {
        "ns" | "nanosecond" | "nanoseconds" => 1.0,
        "us" | "µs" | "μs" | "microsecond" | "microseconds" => 1e3,
        "ms" | "msec" | "millisecond" | "milliseconds" => 1e6,
        "s" | "sec" | "secs" | "second" | "seconds" => 1e9,
        "m" | "min" | "mins" | "minute" | "minutes" => 60e9,
        "h" | "hr" | "hrs" | "hour" | "hours" => 3600e9,
        "d" | "day" | "days" => 86_400e9,
        _ => return Err(BadUnit::Unknown),
    })
}

impl FromStr for Duration {
    type Err = ParseError;

    /// Reads one term, such as `1.5 h`, or several, such as `1 h 30 min`.
    fn from_str(text: &str) -> Result<Self, ParseError> {
        let in_unit = |c: char| c.is_alphabetic() && !c.eq_ignore_ascii_case(&'e');
        let (mut total, mut rest) = (Self::ZERO, text);
        loop {
            let unit = rest.find(in_unit).unwrap_or(rest.len());
            let next = rest[unit..].find(|c: char| c.is_ascii_digit() || c == '.');
            let (term, tail) = rest.split_at(next.map_or(rest.len(), |offset| unit + offset));
            let sum = total.0.checked_add(NOTATION.parse(term)?.round() as u64);
            total = Self(sum.ok_or_else(|| NOTATION.too_large(text))?);
            if tail.is_empty() {
                return Ok(total);
            }
            rest = tail;
        }
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let seconds = self.as_secs_f64().round() as u64;
        let minutes = (seconds + 30) / 60;
        match seconds {
            _ if self.0 == 0 => f.pad("0 s"),
            0..600 => {
                write_scaled(f, self.0 as f64, &[(1.0, "ns"), (1e3, "us"), (1e6, "ms"), (1e9, "s")])
            }
            600..3600 => f.pad(&format!("{} min {} s", seconds / 60, seconds % 60)),
            _ => f.pad(&format!("{} h {} min", minutes / 60, minutes % 60)),
        }
    }
}

/// An instant, counted from the start of a run. Arithmetic saturates.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(Duration);

impl Time {
    /// The start of the run.
    pub const ZERO: Self = Self(Duration::ZERO);
    /// Later than every instant that a run reaches.
    pub const NEVER: Self = Self(Duration::FOREVER);

    /// The instant `elapsed` after the start.
    #[inline]
    pub const fn at(elapsed: Duration) -> Self {
        Self(elapsed)
    }

    /// The time since the start.
    #[inline]
    pub const fn elapsed(self) -> Duration {
        self.0
    }

    /// Seconds since the start.
    #[inline]
    pub fn as_secs_f64(self) -> f64 {
        self.0.as_secs_f64()
    }

    /// The first instant, at or after this one, of a timer that fires at `first` and then every
    /// `period`. This lets a model sleep through idle ticks and still wake on the beat.
    #[inline]
    pub fn next_tick(self, first: Self, period: Duration) -> Self {
        let ticks = (self - first).0.div_ceil(period.0.max(1));
        first + Duration(ticks.saturating_mul(period.0.max(1)))
    }
}

impl ops::Add<Duration> for Time {
    type Output = Self;
    #[inline]
    fn add(self, span: Duration) -> Self {
        Self(self.0 + span)
    }
}

impl ops::Sub for Time {
    type Output = Duration;
    #[inline]
    fn sub(self, earlier: Self) -> Duration {
        self.0 - earlier.0
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}
