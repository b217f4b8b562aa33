//! A network as the few numbers that limit traffic between all its hosts.

mod layers;

use mrsim_kernel::{Precision, Simulation};
use mrsim_network::{Endpoint, HostId, LinkId, Network, Topology};
use mrsim_units::{Duration, Rate};

/// Each host gets flows from so many others, evenly spaced. Smaller networks are covered in full.
const PEERS: usize = 96;

/// What a network offers.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Fabric {
    /// A node's own link.
    pub link: Rate,
    /// The mean latency from one host to another.
    pub latency: Duration,
    /// How many racks there are.
    pub racks: u32,
    /// The share of the hosts that the largest has.
    pub largest_rack: f64,
    /// If each host sends to a random one of another rack, what the most popular gets, over the mean.
    pub favoured: f64,
    /// The links that hosts share, if there are any.
    pub uplinks: Option<Uplinks>,
}

/// The links that carry the traffic of several hosts, as equal lanes side by side.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Uplinks {
    /// The speed of the busiest.
    pub lane: Rate,
    /// The traffic between racks that fills that one, in multiples of its speed.
    pub lanes: f64,
    /// The share of pairs of hosts that lie in different racks.
    pub crossing: f64,
}

/// What equal flows among all hosts add up to.
#[derive(Debug)]
struct Traffic {
    /// How many there are, how many of them join two racks, and the seconds of all their latencies.
    flows: f64,
    crossing: f64,
    latency: f64,
    /// The mean bytes a second of a host's link.
    link: f64,
    /// The flows on the shared link that fills first, and its speed.
    busiest: Option<(f64, Rate)>,
}

impl Traffic {
    fn by_routing(topology: &Topology) -> Self {
        let hosts = topology.hosts();
        let peers = hosts.saturating_sub(1).min(PEERS);
        let mut sim = Simulation::<()>::new(Precision::Fast);
        let mut network = Network::new(topology.clone(), &mut sim);
        let mut flows = vec![0_usize; 2 * topology.cables().len()];
        let (mut latency, mut crossing) = (0.0, 0.0);
        for (to, peer) in (0..hosts).flat_map(|to| (0..peers).map(move |peer| (to, peer))) {
            let from = (to + 1 + (2 * peer + 1) * (hosts - 1) / (2 * peers)) % hosts;
            let [from, to] = [from, to].map(|host| HostId(host as u32));
            let Ok(route) = network.route(from, to, 0) else { continue };
            route.links().iter().for_each(|link| flows[link.index()] += 1);
            latency += route.latency.as_secs_f64();
            crossing += f64::from(topology.rack_of(from) != topology.rack_of(to));
        }

        let links = (0..flows.len() as u32).map(LinkId);
        let speed = |link: LinkId| topology.cables()[link.cable().index()].wire.bandwidth;
        let from_host = |link: &LinkId| matches!(topology.ends(*link)[0], Endpoint::Host(_));
        let (count, sum) = links
            .clone()
            .filter(from_host)
            .fold((0.0, 0.0), |sums, link| (sums.0 + 1.0, sums.1 + speed(link).bytes_per_second()));
        let is_shared = |link: &LinkId| {
            flows[link.index()] > peers || !from_host(link) && !from_host(&link.reversed())
        };
        let load = |link: LinkId| flows[link.index()] as f64 / speed(link).bytes_per_second();
        let busiest = links.filter(is_shared).max_by(|&a, &b| load(a).total_cmp(&load(b)));
        Self {
            flows: (hosts * peers) as f64,
            crossing,
            latency,
            link: if count > 0.0 { sum / count } else { f64::MAX },
            busiest: busiest.map(|link| (flows[link.index()] as f64, speed(link))),
        }
    }
}

impl Fabric {
    /// Finds the link that fills first when all hosts send to each other. A large star, double rack,
    /// tree or fat-tree takes one pass over its cables. Any other network has up to 96 flows routed
    /// to each host.
    pub fn of(topology: &Topology) -> Self {
        // Where there are few flows, it matters that chance puts more of them on some equal paths.
        let counted = (topology.hosts() > PEERS).then(|| layers::traffic(topology)).flatten();
        Self::with(topology, &counted.unwrap_or_else(|| Traffic::by_routing(topology)))
    }

    fn with(topology: &Topology, traffic: &Traffic) -> Self {
        let (hosts, mut sizes) = (topology.hosts(), vec![0_u32; topology.racks()]);
        (0..hosts as u32).for_each(|host| sizes[topology.rack_of(HostId(host)).index()] += 1);
        let sizes = sizes.into_iter().filter(|&size| size > 0).map(f64::from);
        let sent_to_each = |size: f64| size / (hosts as f64 - size).max(1.0);
        let from_all: f64 = sizes.clone().map(sent_to_each).sum();
        let received = sizes.clone().map(|size| from_all - sent_to_each(size));
        let (pairs, crossing) = (traffic.flows.max(1.0), traffic.crossing);
        let busiest = traffic.busiest.filter(|&(flows, _)| crossing > 0.0 && flows > 0.0);
        Self {
            link: Rate::from_bytes_per_second(traffic.link),
            latency: Duration::from_secs_f64(traffic.latency / pairs),
            racks: topology.racks() as u32,
            largest_rack: sizes.fold(0.0, f64::max) / hosts as f64,
            favoured: received.fold(1.0, f64::max),
            uplinks: busiest.map(|(flows, lane)| Uplinks {
                lane,
                lanes: crossing / flows,
                crossing: crossing / pairs,
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use mrsim_network::{Tree, Wire, fill_racks};

    use super::*;

    const WIRE: Wire = Wire { bandwidth: Rate::gbps(1.0), latency: Duration::from_micros(50) };

    #[test]
    fn counting_hosts_agrees_with_routing_every_flow() {
        let fast = Wire { bandwidth: Rate::gbps(4.0), ..WIRE };
        let tree = |levels| {
            Topology::tree(&Tree { racks: fill_racks(90, 8), link: WIRE, uplink: fast, levels })
        };
        for (topology, chance) in [
            (Topology::star(30, WIRE), 0.0),
            (Topology::double_rack([50, 20], WIRE, fast), 0.0),
            (tree(vec![]), 0.0),
            (tree(vec![(5, fast), (2, WIRE)]), 0.0),
            (Topology::fat_tree(&fill_racks(96, 12), 4, WIRE), 0.15),
        ] {
            let [counted, routed] =
                [layers::traffic(&topology).unwrap(), Traffic::by_routing(&topology)].map(
                    |traffic| {
                        let Fabric { link, latency, uplinks, .. } =
                            Fabric::with(&topology, &traffic);
                        let shared = uplinks.map_or([1.0; 2], |it| {
                            [it.lane.bytes_per_second() * it.lanes, it.crossing]
                        });
                        [link.bytes_per_second(), latency.as_secs_f64(), shared[0], shared[1]]
                    },
                );
            let agree = |(a, b): (&f64, &f64)| (a / b - 1.0).abs() < chance + 1e-4;
            assert!(counted.iter().zip(&routed).all(agree), "{counted:?} for {routed:?}");
        }
    }
}
