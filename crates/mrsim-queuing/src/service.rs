//! How long a station takes over one task.

use mrsim_kernel::random::Stream;
use mrsim_units::Duration;

/// The distribution of a station's service times.
#[derive(Debug, Clone, PartialEq)]
pub enum ServiceTime {
    /// Always the same.
    Fixed(Duration),
    /// Normal, with draws below zero counted as zero.
    Normal {
        /// The mean before that clipping.
        mean: Duration,
        /// The standard deviation before that clipping.
        deviation: Duration,
    },
    /// Lognormal, which has a long tail of stragglers.
    Lognormal {
        /// The mean of the times, not of their logarithms.
        mean: Duration,
        /// The standard deviation of the times.
        deviation: Duration,
    },
    /// Exponential with this mean.
    Exponential(Duration),
    /// One of these, each as likely. No time if there are none.
    Empirical(Vec<Duration>),
}

impl ServiceTime {
    /// Its mean.
    pub fn mean(&self) -> Duration {
        match self {
            Self::Fixed(mean) | Self::Exponential(mean) => *mean,
            Self::Normal { mean, .. } | Self::Lognormal { mean, .. } => *mean,
            Self::Empirical(times) => Duration::from_secs_f64(moments(&seconds(times)).0),
        }
    }

    /// Its standard deviation.
    pub fn deviation(&self) -> Duration {
        match self {
            Self::Fixed(_) => Duration::ZERO,
            Self::Exponential(mean) => *mean,
            Self::Normal { deviation, .. } | Self::Lognormal { deviation, .. } => *deviation,
            Self::Empirical(times) => Duration::from_secs_f64(moments(&seconds(times)).1),
        }
    }

    /// One service time.
    pub fn draw(&self, draws: &mut Stream) -> Duration {
        match self {
            Self::Fixed(time) => *time,
            Self::Normal { mean, deviation } => Duration::from_secs_f64(
                mean.as_secs_f64() + deviation.as_secs_f64() * draws.normal(),
            ),
            Self::Lognormal { mean: Duration::ZERO, .. } => Duration::ZERO,
            Self::Lognormal { mean, deviation } => {
                let variation = *deviation / *mean;
                *mean * draws.lognormal(libm::log1p(variation * variation).sqrt())
            }
            Self::Exponential(mean) => *mean * draws.exponential(),
            Self::Empirical(times) if times.is_empty() => Duration::ZERO,
            Self::Empirical(times) => times[draws.below(times.len())],
        }
    }
}

pub(crate) fn seconds(times: &[Duration]) -> Vec<f64> {
    times.iter().map(|time| time.as_secs_f64()).collect()
}

/// The mean and the standard deviation of exactly these values; zeros if there are none.
pub(crate) fn moments(values: &[f64]) -> (f64, f64) {
    let count = values.len().max(1) as f64;
    let mean = values.iter().sum::<f64>() / count;
    (mean, (values.iter().map(|value| (value - mean) * (value - mean)).sum::<f64>() / count).sqrt())
}
