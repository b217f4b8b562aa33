//! What a scenario's hardware costs.

use mrsim_hadoop::Model;
use mrsim_network::Endpoint;
use mrsim_queuing::{Bill, Price};
use mrsim_units::Duration;

use crate::Scenario;

pub(crate) const LIFETIME: Duration = Duration::from_secs(3 * 365 * 86_400);

impl Scenario {
    /// The cost of the cluster in `model`, which is the scenario's; `None` if nothing has a price
    /// or draws power.
    pub fn bill(&self, model: &Model) -> Option<Bill> {
        let (table, topology) = (&self.file.cost, &model.cluster.topology);
        let (mut nodes, mut disks) = (Price::default(), Price::default());
        for kind in self.file.nodes.values() {
            let count = f64::from(kind.count.map_or(1, |count| count.0));
            let purchase =
                kind.parts.values().fold(kind.purchase_price.0, |sum, part| sum + part.0);
            nodes = nodes
                + Price { purchase, hourly: kind.hourly_price.0, watts: kind.watts.0 } * count;
            for disk in kind.disks.iter().flat_map(|disks| disks.values()) {
                let (purchase, hourly) = (disk.purchase_price.0, disk.hourly_price.0);
                let count = count * f64::from(disk.count.map_or(1, |count| count.0));
                disks = disks + Price { purchase, hourly, watts: disk.watts.0 } * count;
            }
        }
        let switches = topology.switch_names().len() as f64;
        let ends = topology.cables().iter().flat_map(|cable| cable.ends);
        let ports = ends.filter(|end| matches!(end, Endpoint::Switch(_))).count() as f64;
        let network = Price {
            purchase: switches * table.switch_price.0 + ports * table.port_price.0,
            hourly: 0.0,
            watts: switches * table.switch_watts.0,
        };
        let lifetime = table.lifetime.map_or(LIFETIME, |time| time.0);
        let bill = Bill { nodes, disks, network, electricity: table.electricity_price.0, lifetime };
        (bill.total() != Price::default()).then_some(bill)
    }
}
