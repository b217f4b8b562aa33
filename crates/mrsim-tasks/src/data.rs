//! Intermediate data, counted in records and in bytes.

use std::ops;

use mrsim_units::Bytes;

/// Records as Hadoop's intermediate files hold them, with their framing but uncompressed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Data {
    /// Their size.
    pub bytes: Bytes,
    /// Their number.
    pub records: u64,
}

impl Data {
    /// What lies between two fractions of the whole. Adjoining slices add up exactly.
    #[inline]
    #[must_use]
    pub fn slice(self, from: f64, to: f64) -> Self {
        let up_to = |fraction: f64| if fraction >= 1.0 { self } else { self * fraction };
        up_to(to) - up_to(from)
    }

    /// So many copies.
    #[inline]
    pub(crate) fn times(self, count: u64) -> Self {
        Self {
            bytes: Bytes(self.bytes.0.saturating_mul(count)),
            records: self.records.saturating_mul(count),
        }
    }
}

impl ops::Add for Data {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        Self {
            bytes: self.bytes + other.bytes,
            records: self.records.saturating_add(other.records),
        }
    }
}

impl ops::AddAssign for Data {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl ops::Sub for Data {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        Self {
            bytes: self.bytes - other.bytes,
            records: self.records.saturating_sub(other.records),
        }
    }
}

impl ops::Mul<f64> for Data {
    type Output = Self;
    #[inline]
    fn mul(self, factor: f64) -> Self {
        Self { bytes: self.bytes * factor, records: (self.records as f64 * factor + 0.5) as u64 }
    }
}
