//! Stars, double racks and trees: shapes with one path between any two hosts.

use super::{Endpoint, HostId, LinkId, Path, SwitchId, Topology, Wire, access_link};

/// Racks under levels of switches, with one `core` switch on top.
#[derive(Debug, Clone, PartialEq)]
pub struct Tree {
    /// How many hosts each rack holds; see [`fill_racks`](crate::fill_racks).
    pub racks: Vec<u32>,
    /// The cable of each host.
    pub link: Wire,
    /// The cable from each rack's switch upwards.
    pub uplink: Wire,
    /// The levels between the racks and the core, from below: how many switches each one gathers,
    /// and its own cable upwards. The last switch of a level gathers what is left.
    pub levels: Vec<(u32, Wire)>,
}

#[derive(Debug, Clone)]
pub(super) struct Routing {
    /// Each switch's parent, which has a higher number, and the link to it.
    upwards: Vec<(SwitchId, LinkId)>,
}

impl Topology {
    /// All hosts on one switch, as one rack.
    pub fn star(hosts: u32, link: Wire) -> Self {
        Self::tree(&Tree { racks: vec![hosts], link, uplink: link, levels: Vec::new() })
    }

    /// Two racks of the given sizes, with one cable between their switches.
    pub fn double_rack(racks: [u32; 2], link: Wire, trunk: Wire) -> Self {
        let mut topology = Self::of_racks(&racks, link);
        let across = topology.add_cable(topology.rack_hubs[0], topology.rack_hubs[1], trunk);
        topology.routing = super::Routing::Tree(Routing { upwards: vec![(SwitchId(1), across)] });
        topology
    }

    /// A tree of any depth. It stops at the first level that has a single switch.
    pub fn tree(tree: &Tree) -> Self {
        let mut topology = Self::of_racks(&tree.racks, tree.link);
        let (mut upwards, mut children, mut wire) =
            (Vec::new(), topology.rack_hubs.clone(), tree.uplink);
        let levels = tree.levels.iter().copied().chain([(u32::MAX, tree.uplink)]);
        for (depth, (fanout, next_wire)) in levels.enumerate() {
            if children.len() <= 1 {
                break;
            }
            let families = children.chunks(fanout.max(1) as usize);
            let on_top = families.len() == 1;
            let parents = families.enumerate().map(|(number, family)| {
                let name =
                    if on_top { "core".to_owned() } else { format!("level{}.{number}", depth + 1) };
                let parent = topology.add_switch(name);
                let cable =
                    |&child| (parent, topology.add_cable(child, Endpoint::Switch(parent), wire));
                upwards.extend(family.iter().map(cable));
                Endpoint::Switch(parent)
            });
            (children, wire) = (parents.collect(), next_wire);
        }
        topology.routing = super::Routing::Tree(Routing { upwards });
        topology
    }
}

impl Routing {
    #[inline]
    pub(super) fn extend(&self, topology: &Topology, from: HostId, to: HostId, path: &mut Path) {
        path.push(access_link(from));
        self.between(topology.rack_of(from).index(), topology.rack_of(to).index(), path);
        path.push(access_link(to).reversed());
    }

    /// The switch with the lower number cannot be above the other, so it is the one that climbs.
    fn between(&self, from: usize, to: usize, path: &mut Path) {
        if from < to {
            let (parent, link) = self.upwards[from];
            path.push(link);
            self.between(parent.index(), to, path);
        } else if to < from {
            let (parent, link) = self.upwards[to];
            self.between(from, parent.index(), path);
            path.push(link.reversed());
        }
    }
}
