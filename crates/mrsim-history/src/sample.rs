//! The makespans of one scenario under several seeds.

use mrsim_units::Duration;
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::Percentiles;

/// Times in the order of their seeds, so that two samples can be paired. Statistics are in seconds.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Sample(pub Vec<Duration>);

/// The mean of two or more values, their deviation, and the quantile `p` of Student's t for them.
fn moments(values: &[f64], p: f64) -> Option<(f64, f64, f64)> {
    let count = values.len() as f64;
    let quantile = StudentsT::new(0.0, 1.0, count - 1.0).ok()?.inverse_cdf(p);
    let mean = values.iter().sum::<f64>() / count;
    let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0);
    Some((mean, variance.sqrt(), quantile))
}

fn interval(values: &[f64], confidence: f64) -> Option<(f64, f64)> {
    let (mean, deviation, quantile) = moments(values, f64::midpoint(1.0, confidence))?;
    let half = quantile * deviation / (values.len() as f64).sqrt();
    Some((mean - half, mean + half))
}

impl Sample {
    fn seconds(&self) -> Vec<f64> {
        self.0.iter().map(|time| time.as_secs_f64()).collect()
    }

    /// The mean, if there is any run.
    pub fn mean(&self) -> Option<f64> {
        (!self.0.is_empty()).then(|| self.seconds().iter().sum::<f64>() / self.0.len() as f64)
    }

    /// The standard deviation, with two runs or more.
    pub fn deviation(&self) -> Option<f64> {
        moments(&self.seconds(), 0.5).map(|(_, deviation, _)| deviation)
    }

    /// The percentiles of the runs.
    pub fn percentiles(&self) -> Option<Percentiles> {
        Percentiles::of(self.0.iter().copied())
    }

    /// Where the true mean lies, by Student's t. `confidence` is between 0 and 1.
    pub fn interval(&self, confidence: f64) -> Option<(f64, f64)> {
        interval(&self.seconds(), confidence)
    }

    /// The time that one more run stays within: the normal prediction bound or, since faults give
    /// long tails, the runs' own quantile if that is later.
    pub fn bound(&self, confidence: f64) -> Option<f64> {
        let mut seconds = self.seconds();
        let count = seconds.len();
        let predicted = moments(&seconds, confidence).map(|(mean, deviation, quantile)| {
            mean + quantile * deviation * (1.0 + 1.0 / count as f64).sqrt()
        });
        seconds.sort_by(f64::total_cmp);
        let observed = *seconds.get(count.checked_sub(1 + Self::tolerated(count, confidence))?)?;
        Some(predicted.map_or(observed, |predicted| predicted.max(observed)))
    }

    /// The least that [`Self::bound`] can be once there are `all` runs, whatever the others take.
    /// Quick ones lower the mean but widen the spread, so after a few runs there is such a floor.
    pub fn least_bound(&self, all: usize, confidence: f64) -> Option<f64> {
        let (mean, deviation, _) = moments(&self.seconds(), 0.5)?;
        let (known, all) = (self.0.len() as f64, all as f64);
        let quantile = StudentsT::new(0.0, 1.0, all - 1.0).ok()?.inverse_cdf(confidence);
        let margin = quantile.max(0.0).powi(2) * (1.0 + 1.0 / all)
            - (all - known) * (all - 1.0) / (all * known);
        (margin > 0.0).then(|| mean + deviation * (margin * (known - 1.0) / (all - 1.0)).sqrt())
    }

    /// How many of so many runs may be later than their [`Self::bound`].
    pub fn tolerated(runs: usize, confidence: f64) -> usize {
        ((1.0 - confidence) * runs as f64 + 1e-9) as usize
    }

    /// Whether the means differ by more than noise, pairing the runs by seed. One run cannot tell.
    pub fn differs_from(&self, other: &Self, confidence: f64) -> Option<bool> {
        let differences: Vec<_> =
            self.seconds().iter().zip(other.seconds()).map(|(one, other)| one - other).collect();
        interval(&differences, confidence).map(|(low, high)| low > 0.0 || high < 0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_bound_is_the_least_over_what_the_other_runs_may_take() {
        let known = [100.0, 108.0, 103.0, 111.0, 97.0].map(Duration::from_secs_f64);
        let bound_with = |other: u32| {
            let others = [Duration::from_secs_f64(f64::from(other) / 10.0); 5];
            Sample([known, others].concat()).bound(0.999).unwrap()
        };
        let least = (500..1500).map(bound_with).fold(f64::INFINITY, f64::min);
        assert!((Sample(known.to_vec()).least_bound(10, 0.999).unwrap() - least).abs() < 0.01);
    }
}
