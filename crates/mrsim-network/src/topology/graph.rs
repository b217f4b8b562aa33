//! Any wiring, routed by fewest hops.

use super::{Endpoint, HostId, RackId, Topology, Wire};
use crate::shortest::ShortestPaths;

/// A host cannot reach host 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("no path joins host 0 and host {}; add a cable", .0.0)]
pub struct Disconnected(pub HostId);

/// Lays a network cable by cable.
///
/// A host belongs to the rack of the first switch that it is cabled to, and racks are numbered in
/// the order of their switches. A host without a switch is a rack by itself.
#[derive(Debug, Clone)]
pub struct GraphBuilder(Topology);

impl GraphBuilder {
    /// So many hosts, and nothing between them yet.
    pub fn new(hosts: u32) -> Self {
        Self(Topology { rack_of: vec![RackId(0); hosts as usize], ..Topology::unwired() })
    }

    /// Adds a switch.
    pub fn switch(&mut self, name: impl Into<String>) -> Endpoint {
        Endpoint::Switch(self.0.add_switch(name.into()))
    }

    /// Adds a cable. Several may join the same two ends; each flow then takes one of them.
    pub fn cable(&mut self, one: Endpoint, other: Endpoint, wire: Wire) {
        self.0.add_cable(one, other, wire);
    }

    /// The finished network.
    ///
    /// # Errors
    /// If some host cannot reach another.
    pub fn build(self) -> Result<Topology, Disconnected> {
        let mut topology = self.0;
        let mut first_switch = vec![None; topology.hosts()];
        for cable in &topology.cables {
            if let [Endpoint::Host(host), Endpoint::Switch(switch)]
            | [Endpoint::Switch(switch), Endpoint::Host(host)] = cable.ends
            {
                first_switch[host.index()].get_or_insert(switch);
            }
        }
        let mut hubs: Vec<_> = first_switch.iter().flatten().copied().collect();
        hubs.sort_unstable();
        hubs.dedup();
        topology.rack_hubs = hubs.iter().copied().map(Endpoint::Switch).collect();
        for (host, switch) in first_switch.iter().enumerate() {
            let rack =
                switch.and_then(|switch| hubs.binary_search(&switch).ok()).unwrap_or_else(|| {
                    topology.rack_hubs.push(Endpoint::Host(HostId(host as u32)));
                    topology.rack_hubs.len() - 1
                });
            topology.rack_of[host] = RackId(rack as u32);
        }

        let (mut paths, cuts) = (ShortestPaths::new(&topology), vec![0; topology.cables.len()]);
        let mut hosts = (0..topology.hosts() as u32).map(HostId);
        match hosts.find(|&host| {
            paths.find(Endpoint::Host(host), Endpoint::Host(HostId(0)), 0, &cuts).is_none()
        }) {
            Some(host) => Err(Disconnected(host)),
            None => Ok(topology),
        }
    }
}
