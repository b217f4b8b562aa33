//! The cost of routing and of a whole shuffle.

use criterion::{Criterion, criterion_group, criterion_main};
use mrsim_network::kernel::{Simulation, random::Seed};
use mrsim_network::units::{Bytes, Duration, Rate};
use mrsim_network::{HostId, Network, Precision, Topology, Transfers, Tree, Wire, fill_racks};

const LINK: Wire = Wire { bandwidth: Rate::gbps(1.0), latency: Duration::ZERO };

fn topologies(hosts: u32) -> [(&'static str, Topology); 3] {
    let uplink = Wire { bandwidth: Rate::gbps(10.0), ..LINK };
    let ports = Topology::fat_tree_ports(hosts);
    [
        (
            "tree",
            Topology::tree(&Tree {
                racks: fill_racks(hosts, 40),
                link: LINK,
                uplink,
                levels: Vec::new(),
            }),
        ),
        ("dcell", Topology::dcell(hosts, 12, LINK)),
        ("fat-tree", Topology::fat_tree(&fill_racks(hosts, ports / 2), ports, LINK)),
    ]
}

fn route(criterion: &mut Criterion) {
    for (name, topology) in topologies(10_000) {
        let mut network = Network::new(topology, &mut Simulation::<()>::new(Precision::Fast));
        let mut stream = Seed(1).stream("pairs", [0, 0]);
        let mut host = || HostId(stream.below(10_000) as u32);
        criterion.bench_function(&format!("route/{name}"), |bencher| {
            bencher.iter(|| network.route(host(), host(), 0))
        });
    }
}

fn shuffle(criterion: &mut Criterion) {
    const HOSTS: u32 = 120;
    for (name, topology) in topologies(HOSTS) {
        let run = || {
            let mut transfers = Transfers::new(topology.clone(), Precision::Fast);
            let mut stream = Seed(1).stream("shuffle", [0, 0]);
            (0..5 * HOSTS)
                .for_each(|fetcher| transfers.wake_at(Default::default(), (fetcher % HOSTS, 20)));
            while let Some((_, (to, left))) = transfers.next() {
                if left > 0 {
                    let (from, size) = (
                        stream.below(HOSTS as usize) as u32,
                        Bytes::mib(1) * (0.5 + stream.uniform()),
                    );
                    transfers
                        .send(HostId(from), HostId(to), size, (to, left - 1))
                        .expect("nothing is cut");
                }
            }
        };
        criterion.bench_function(&format!("12,000 fetches/{name}"), |bencher| bencher.iter(run));
    }
}

criterion_group!(benches, route, shuffle);
criterion_main!(benches);
