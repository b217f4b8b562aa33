//! The traffic in switches that stand in layers, as in trees and fat-trees. It follows from how
//! many hosts lie under each switch, so no flow needs a route.

use mrsim_network::{Endpoint, Topology, Wire};
use mrsim_units::Rate;

use super::Traffic;

/// A cable between two switches.
type Trunk = ([usize; 2], Wire);

/// Switches of one layer that have the same hosts under them, and share those hosts' traffic.
#[derive(Debug, Clone, Copy, Default)]
struct Group {
    /// The same for all of them: the lowest number among the racks' switches below.
    name: usize,
    hosts: usize,
}

/// With one flow from each host to each other. `None` if the network has another shape.
pub(super) fn traffic(topology: &Topology) -> Option<Traffic> {
    let (hosts, switches) = (topology.hosts(), topology.switch_names().len());
    let (mut under, mut trunks) = (vec![0; switches], Vec::<Trunk>::new());
    let (mut speed, mut latency) = (0.0, 0.0);
    for cable in topology.cables() {
        match cable.ends {
            [Endpoint::Switch(a), Endpoint::Switch(b)] => {
                trunks.push(([a.index(), b.index()], cable.wire));
            }
            [Endpoint::Switch(switch), _] | [_, Endpoint::Switch(switch)] => {
                under[switch.index()] += 1;
                speed += cable.wire.bandwidth.bytes_per_second();
                latency += cable.wire.latency.as_secs_f64();
            }
            _ => return None,
        }
    }
    if under.iter().sum::<usize>() != hosts {
        return None;
    }
    let between = |some: usize| some as f64 * (hosts - some) as f64;
    let mut traffic = Traffic {
        flows: hosts as f64 * (hosts as f64 - 1.0),
        crossing: under.iter().map(|&size| between(size)).sum(),
        latency: 2.0 * latency * (hosts as f64 - 1.0),
        link: speed / hosts as f64,
        busiest: None,
    };
    if let [([a, b], wire)] = trunks[..]
        && under[a] + under[b] == hosts
    {
        traffic.carry(between(under[a]), wire);
        return Some(traffic);
    }

    let rack = |(name, &hosts): (usize, &usize)| (hosts > 0).then_some(Group { name, hosts });
    let mut layer: Vec<_> = under.iter().enumerate().map(rack).collect();
    while layer.iter().flatten().any(|group| group.hosts < hosts) {
        let (mut above, mut exits) = (vec![None; switches], vec![0.0; switches]);
        let (mut rising, mut higher) = (Vec::new(), Vec::new());
        for trunk @ ([a, b], wire) in trunks {
            let (group, parent) = match (layer[a], layer[b]) {
                (Some(group), None) => (group, b),
                (None, Some(group)) => (group, a),
                (Some(_), Some(_)) => return None,
                (None, None) => {
                    higher.push(trunk);
                    continue;
                }
            };
            let parent = above[parent].get_or_insert(Group { hosts: 0, ..group });
            *parent =
                Group { name: parent.name.min(group.name), hosts: parent.hosts + group.hosts };
            exits[group.name] += 1.0;
            rising.push((group, wire));
        }
        if !divides(&above, hosts) {
            return None;
        }
        for (group, wire) in rising {
            traffic.carry(between(group.hosts) / exits[group.name], wire);
        }
        (layer, trunks) = (above, higher);
    }
    Some(traffic)
}

/// Whether each host lies under just one group of a layer.
fn divides(layer: &[Option<Group>], hosts: usize) -> bool {
    let mut sizes = vec![None; layer.len()];
    layer.iter().flatten().all(|group| *sizes[group.name].get_or_insert(group.hosts) == group.hosts)
        && sizes.into_iter().flatten().sum::<usize>() == hosts
}

impl Traffic {
    /// Counts a cable with so many flows each way.
    fn carry(&mut self, flows: f64, wire: Wire) {
        self.latency += 2.0 * flows * wire.latency.as_secs_f64();
        let load = |(flows, speed): (f64, Rate)| flows / speed.bytes_per_second();
        if load((flows, wire.bandwidth)) > self.busiest.map_or(0.0, load) {
            self.busiest = Some((flows, wire.bandwidth));
        }
    }
}
