//! Every one of 72 hosts sends 1 MB to every other, on five topologies.

use mrsim_network::units::{Bytes, Duration, Rate};
use mrsim_network::{HostId, Precision, Topology, Transfers, Tree, Unreachable, Wire, fill_racks};

fn all_to_all(topology: Topology) -> Result<f64, Unreachable> {
    let hosts = topology.hosts() as u32;
    let mut transfers = Transfers::new(topology, Precision::Exact);
    for from in 0..hosts {
        for to in (0..hosts).filter(|&to| to != from) {
            transfers.send(HostId(from), HostId(to), Bytes(1_000_000), ())?;
        }
    }
    Ok(transfers.last().map_or(0.0, |(end, ())| end.as_secs_f64()))
}

fn main() -> Result<(), Unreachable> {
    let link = Wire { bandwidth: Rate::gbps(1.0), latency: Duration::ZERO };
    let tree = Tree { racks: fill_racks(72, 8), link, uplink: link, levels: Vec::new() };
    // With each, how many flows its busiest link must carry.
    let topologies = [
        ("star", Topology::star(72, link), Some(71)),
        ("double rack", Topology::double_rack([36, 36], link, link), Some(36 * 36)),
        ("tree", Topology::tree(&tree), Some(8 * 64)),
        ("DCell", Topology::dcell(72, 8, link), Some(119)),
        ("fat-tree", Topology::fat_tree(&fill_racks(72, 4), 8, link), None),
    ];
    for (name, topology, busiest) in topologies {
        let seconds = all_to_all(topology)?;
        println!("{name:12} {seconds:7.3} s");
        assert!(busiest.is_none_or(|flows| (seconds - f64::from(flows) * 0.008).abs() < 1e-6));
    }
    Ok(())
}
