//! What a choice costs, and about how long it takes.

use mrsim_hadoop::Model;
use mrsim_history::CostUnit;
use mrsim_scenario::Scenario;
use mrsim_units::Duration;

/// So much, and so much more for each hour of a run.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Price {
    fixed: f64,
    hourly: f64,
    pub unit: CostUnit,
}

impl Price {
    /// A cluster that is only bought is judged by its price, and any other by what a run costs.
    pub(crate) fn of(scenario: &Scenario, model: &Model) -> Self {
        match scenario.bill(model).filter(|bill| bill.per_hour() > 0.0) {
            Some(bill) if bill.total().hourly == 0.0 && bill.total().purchase > 0.0 => {
                Self { fixed: bill.total().purchase, hourly: 0.0, unit: CostUnit::Purchase }
            }
            Some(bill) => Self { fixed: 0.0, hourly: bill.per_hour(), unit: CostUnit::Run },
            None => {
                Self { fixed: model.cluster.nodes.len() as f64, hourly: 0.0, unit: CostUnit::Nodes }
            }
        }
    }

    pub(crate) fn for_seconds(self, seconds: f64) -> f64 {
        self.fixed + self.hourly * seconds / 3600.0
    }
}

pub(crate) fn estimate(scenario: &Scenario, model: &Model) -> Option<Duration> {
    Some(scenario.estimator(model).ok()?.estimate().makespan())
}
