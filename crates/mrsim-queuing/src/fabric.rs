//! A network as the few numbers that limit traffic between all its hosts.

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

impl Fabric {
    /// Routes flows among all hosts, to find the link that fills first. Unlike an estimate, this
    /// takes time in proportion to the number of hosts.
    pub fn of(topology: &Topology) -> Self {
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
        let mut sizes = vec![0.0; topology.racks()];
        (0..hosts as u32).for_each(|host| sizes[topology.rack_of(HostId(host)).index()] += 1.0);
        let sent_to_each = |size: &f64| size / (hosts as f64 - size).max(1.0);
        let from_all: f64 = sizes.iter().map(sent_to_each).sum();
        let received =
            sizes.iter().filter(|size| **size > 0.0).map(|size| from_all - sent_to_each(size));
        let pairs = (hosts * peers).max(1) as f64;
        Self {
            link: Rate::from_bytes_per_second(if count > 0.0 { sum / count } else { f64::MAX }),
            latency: Duration::from_secs_f64(latency / pairs),
            racks: topology.racks() as u32,
            largest_rack: sizes.iter().copied().fold(0.0, f64::max) / hosts as f64,
            favoured: received.fold(1.0, f64::max),
            uplinks: busiest.filter(|&link| crossing > 0.0 && load(link) > 0.0).map(|link| {
                let lanes = crossing / flows[link.index()] as f64;
                Uplinks { lane: speed(link), lanes, crossing: crossing / pairs }
            }),
        }
    }
}
