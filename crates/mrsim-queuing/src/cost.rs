//! What hardware costs, and how much of it another cluster's speed takes.

use std::{iter::Sum, ops};

use mrsim_units::Duration;

/// The price of a part, a node or a cluster, in any one currency.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Price {
    /// To buy.
    pub purchase: f64,
    /// To rent for an hour.
    pub hourly: f64,
    /// The power that it draws.
    pub watts: f64,
}

impl ops::Add for Price {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self {
            purchase: self.purchase + other.purchase,
            hourly: self.hourly + other.hourly,
            watts: self.watts + other.watts,
        }
    }
}

impl ops::Mul<f64> for Price {
    type Output = Self;
    fn mul(self, count: f64) -> Self {
        Self {
            purchase: self.purchase * count,
            hourly: self.hourly * count,
            watts: self.watts * count,
        }
    }
}

impl Sum for Price {
    fn sum<I: Iterator<Item = Self>>(prices: I) -> Self {
        prices.fold(Self::default(), ops::Add::add)
    }
}

/// What a cluster costs to own and to run.
#[derive(Debug, Clone, PartialEq)]
pub struct Bill {
    /// The nodes, without the disks that have prices of their own.
    pub nodes: Price,
    /// Those disks.
    pub disks: Price,
    /// Switches and their ports.
    pub network: Price,
    /// The price of a kilowatt-hour.
    pub electricity: f64,
    /// The time over which a purchase is written off; more than zero.
    pub lifetime: Duration,
}

const HOUR: Duration = Duration::from_secs(3600);

impl Bill {
    /// Everything together.
    pub fn total(&self) -> Price {
        self.nodes + self.disks + self.network
    }

    /// An hour's rent, electricity and share of the purchase.
    pub fn per_hour(&self) -> f64 {
        let total = self.total();
        total.hourly
            + self.kilowatt_hours(HOUR) * self.electricity
            + total.purchase * (HOUR / self.lifetime)
    }

    /// The same for any time.
    pub fn for_time(&self, time: Duration) -> f64 {
        self.per_hour() * (time / HOUR)
    }

    /// The energy that the cluster uses in that time.
    pub fn kilowatt_hours(&self, time: Duration) -> f64 {
        self.total().watts / 1000.0 * (time / HOUR)
    }
}

/// The first of the `counts` of nodes that takes no longer than `target`. They are tried in turn,
/// because whole waves mean that more nodes are not always faster.
///
/// # Errors
/// The first error of `time_with`.
pub fn fewest_nodes<E>(
    target: Duration,
    counts: impl IntoIterator<Item = u32>,
    mut time_with: impl FnMut(u32) -> Result<Duration, E>,
) -> Result<Option<u32>, E> {
    for count in counts {
        if time_with(count)? <= target {
            return Ok(Some(count));
        }
    }
    Ok(None)
}

/// What a cluster costs for each job that it does in an hour. Lower is better.
pub fn cost_per_performance(price: f64, job_time: Duration) -> f64 {
    price * (job_time / HOUR)
}
