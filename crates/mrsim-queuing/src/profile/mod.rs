//! Service times fitted to real runs.

mod table;

use mrsim_units::{Bytes, Duration};
pub use table::{CsvError, read_observations};

use crate::ServiceTime;
use crate::service::moments;

/// What was measured of one run, or of one task in it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Observation {
    /// The job's input.
    pub input: Bytes,
    /// Its reduces.
    pub reduces: u32,
    /// The map, the shuffle and the reduce, where they were measured.
    pub timings: [Option<Timing>; 3],
}

/// The time of a task, or the mean of a run's tasks.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Timing {
    /// The time.
    pub mean: Duration,
    /// The standard deviation among those tasks.
    pub deviation: Option<Duration>,
}

/// The family of a profile's service times.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Shape {
    /// Normal.
    #[default]
    Normal,
    /// Lognormal.
    Lognormal,
    /// Always the mean.
    Fixed,
    /// The observations' own scatter about the line.
    Empirical,
}

/// A least-squares line through a station's times, against the input for each reduce.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Fit {
    /// Seconds without any input. It may be negative.
    pub intercept: f64,
    /// Seconds more for each byte.
    pub slope: f64,
    /// The share of the times' variance that the line explains; none without several sizes.
    pub r_squared: Option<f64>,
    /// The standard deviation of one task's time, over the mean.
    pub variation: f64,
    /// The mean of the observed times, in seconds.
    mean: f64,
    /// Each observation over the line's value there.
    scatter: Vec<f64>,
}

impl Fit {
    /// With a single size, time is taken to be in proportion to it, unless that size is zero.
    fn of(points: &[(f64, Timing)]) -> Self {
        let (sizes, times): (Vec<_>, Vec<_>) =
            points.iter().map(|(size, timing)| (*size, timing.mean.as_secs_f64())).unzip();
        let ((size, size_spread), (mean, time_spread)) = (moments(&sizes), moments(&times));
        let products = sizes.iter().zip(&times).map(|(x, y)| (x - size) * (y - mean));
        let covariance = moments(&products.collect::<Vec<_>>()).0;
        let several = size_spread > 1e-9 * size;
        let slope = match () {
            () if several => covariance / (size_spread * size_spread),
            () if size > 0.0 => mean / size,
            () => 0.0,
        };
        let explained =
            if time_spread > 0.0 { (slope * size_spread / time_spread).powi(2) } else { 1.0 };
        let intercept = mean - slope * size;
        let relative = |seconds: f64, size: f64| {
            Some(intercept + slope * size).filter(|line| *line > 0.0).map(|line| seconds / line)
        };
        let scatter: Vec<_> =
            times.iter().zip(&sizes).filter_map(|(&time, &size)| relative(time, size)).collect();
        let stated: Vec<_> = points
            .iter()
            .filter_map(|(size, timing)| relative(timing.deviation?.as_secs_f64(), *size))
            .collect();
        let variation = if stated.is_empty() { moments(&scatter).1 } else { moments(&stated).0 };
        Self { intercept, slope, r_squared: several.then_some(explained), variation, mean, scatter }
    }

    /// How many observations lie behind it.
    pub fn observations(&self) -> usize {
        self.scatter.len()
    }

    /// The line's value; never below zero.
    pub fn at(&self, input_per_reduce: Bytes) -> Duration {
        Duration::from_secs_f64(self.intercept + self.slope * input_per_reduce.as_f64())
    }
}

/// How long the tasks of one application take on one kind of node.
///
/// A map's time does not depend on the job's input, since splits are of one size. A shuffle's and
/// a reduce's grow with the input for each reduce.
#[derive(Debug, Clone, PartialEq)]
pub struct Profile {
    /// The map, the shuffle and the reduce.
    pub fits: [Fit; 3],
    /// The family of their distributions.
    pub shape: Shape,
    /// Deviations grow as this power of the mean: 1 in proportion, 0 not at all.
    pub deviation_growth: f64,
}

impl Profile {
    /// The names of the stations, in the order of [`Self::fits`].
    pub const STATIONS: [&str; 3] = ["map", "shuffle", "reduce"];

    /// Fits normal service times. A station without observations takes no time.
    pub fn fit(observations: &[Observation]) -> Self {
        let fit = |station: usize| {
            let point = |run: &Observation| {
                let size = run.input.as_f64() / f64::from(run.reduces.max(1));
                Some((if station == 0 { 0.0 } else { size }, run.timings[station]?))
            };
            Fit::of(&observations.iter().filter_map(point).collect::<Vec<_>>())
        };
        Self { fits: std::array::from_fn(fit), shape: Shape::Normal, deviation_growth: 1.0 }
    }

    /// The map, the shuffle and the reduce of a job.
    pub fn service_times(&self, input: Bytes, reduces: u64) -> [ServiceTime; 3] {
        self.fits.each_ref().map(|fit| {
            let mean = fit.at(Bytes(input.0 / reduces.max(1)));
            let growth = libm::pow(mean.as_secs_f64() / fit.mean, self.deviation_growth);
            let deviation = Duration::from_secs_f64(fit.variation * fit.mean * growth);
            match self.shape {
                Shape::Normal => ServiceTime::Normal { mean, deviation },
                Shape::Lognormal => ServiceTime::Lognormal { mean, deviation },
                Shape::Fixed => ServiceTime::Fixed(mean),
                Shape::Empirical => {
                    ServiceTime::Empirical(fit.scatter.iter().map(|&ratio| mean * ratio).collect())
                }
            }
        })
    }
}
