//! Every builder, at every size, gives routes that follow its cables.

use mrsim_network::kernel::Simulation;
use mrsim_network::units::{Bytes, Duration, Rate, Time};
use mrsim_network::*;
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

const LINK: Wire = Wire { bandwidth: Rate::gbps(1.0), latency: Duration::from_millis(1) };

fn network(topology: Topology) -> (Network, Simulation<()>) {
    let mut sim = Simulation::new(Precision::Exact);
    (Network::new(topology, &mut sim), sim)
}

fn hops(network: &mut Network, from: u32, to: u32) -> Option<usize> {
    network.route(HostId(from), HostId(to), 0).ok().map(|route| route.links().len())
}

fn any_topology() -> impl Strategy<Value = Topology> {
    (1..60_u32, 1..9_u32, vec(1..4_u32, 0..3), 0..5).prop_map(|(hosts, size, fanouts, shape)| {
        let levels = fanouts.into_iter().map(|fanout| (fanout, LINK)).collect();
        let ports = Topology::fat_tree_ports(hosts);
        match shape {
            0 => Topology::star(hosts, LINK),
            1 => Topology::double_rack([hosts.div_ceil(2), hosts / 2], LINK, LINK),
            2 => Topology::tree(&Tree {
                racks: fill_racks(hosts, size),
                link: LINK,
                uplink: LINK,
                levels,
            }),
            3 => Topology::dcell(hosts, size, LINK),
            _ => Topology::fat_tree(&fill_racks(hosts, ports / 2), ports, LINK),
        }
    })
}

/// What host 0 can reach, found without the router.
fn flood(network: &Network) -> Vec<Endpoint> {
    let mut reached = vec![Endpoint::Host(HostId(0))];
    let mut next = 0;
    while let Some(&here) = reached.get(next) {
        for (cable, id) in network.topology().cables().iter().zip(0..) {
            if network.is_up(CableId(id)) && cable.ends.contains(&here) {
                let new: Vec<_> =
                    cable.ends.into_iter().filter(|end| !reached.contains(end)).collect();
                reached.extend(new);
            }
        }
        next += 1;
    }
    reached
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn routes_follow_live_cables_wherever_there_is_a_way(topology in any_topology(), cuts in vec(any::<u32>(), 0..3)) {
        let (hosts, cables) = (topology.hosts() as u32, topology.cables().len() as u32);
        let (mut network, mut sim) = network(topology);
        cuts.iter().for_each(|cut| network.cut(CableId(cut % cables), &mut sim));
        let reached = flood(&network);
        let is_reached = |host| reached.contains(&Endpoint::Host(host));
        for (from, to) in (0..hosts * hosts).map(|pair| (HostId(pair / hosts), HostId(pair % hosts))) {
            let Ok(route) = network.route(from, to, 7) else {
                prop_assert!(!(cuts.is_empty() || is_reached(from) && is_reached(to)));
                continue;
            };
            let mut here = Endpoint::Host(from);
            for &link in route.links() {
                let [tail, head] = network.topology().ends(link);
                prop_assert!(tail == here && network.is_up(link.cable()));
                here = head;
            }
            prop_assert_eq!(here, Endpoint::Host(to));
        }
    }
}

#[test]
fn the_papers_dcell_has_nine_cells_of_eight() {
    let topology = Topology::dcell(72, 8, LINK);
    assert_eq!((topology.racks(), topology.cables().len()), (9, 72 + 36));
    let (mut network, _) = network(topology);
    // Host 0 of cell 0 faces host 0 of cell 1.
    assert_eq!(
        [(0, 8), (0, 7), (1, 8), (1, 9)].map(|(from, to)| hops(&mut network, from, to)),
        [1, 2, 3, 5].map(Some)
    );
}

#[test]
fn a_dcell_goes_round_a_cut_until_it_is_repaired() {
    let (mut network, mut sim) = network(Topology::dcell(6, 2, LINK));
    let direct = network.route(HostId(0), HostId(2), 0).unwrap().links()[0].cable();
    network.cut(direct, &mut sim);
    assert_eq!(hops(&mut network, 0, 2), Some(8));
    network.repair(direct, &mut sim);
    assert_eq!(hops(&mut network, 0, 2), Some(1));
}

#[test]
fn a_fat_tree_spreads_flows_over_its_whole_core() {
    let (mut network, _) = network(Topology::fat_tree(&fill_racks(128, 4), 8, LINK));
    let mut flows = std::collections::BTreeMap::new();
    for flow in 0..1600 {
        *flows
            .entry(network.route(HostId(0), HostId(127), flow).unwrap().links()[2])
            .or_insert(0) += 1;
    }
    assert_eq!(flows.len(), 16);
    assert!(flows.values().all(|count| (60..140).contains(count)), "{flows:?}");
}

#[test]
fn a_graph_must_be_connected() {
    let host = |number| Endpoint::Host(HostId(number));
    let mut graph = GraphBuilder::new(3);
    let switch = graph.switch("only");
    graph.cable(host(0), switch, LINK);
    graph.cable(switch, host(1), LINK);
    assert_eq!(graph.clone().build().unwrap_err(), Disconnected(HostId(2)));

    graph.cable(host(1), host(2), LINK);
    let topology = graph.build().unwrap();
    assert_eq!([0, 1, 2].map(|number| topology.rack_of(HostId(number)).0), [0, 0, 1]);
    assert_eq!(hops(&mut network(topology).0, 0, 2), Some(3));
}

#[test]
fn links_are_full_duplex_and_add_their_latency() {
    let mut transfers = Transfers::new(Topology::star(2, LINK), Precision::Exact);
    transfers.send(HostId(0), HostId(1), Bytes(125_000_000), ()).unwrap();
    transfers.send(HostId(1), HostId(0), Bytes(125_000_000), ()).unwrap();
    assert_eq!(transfers.collect::<Vec<_>>(), [(Time::at(Duration::from_millis(1002)), ()); 2]);
}
