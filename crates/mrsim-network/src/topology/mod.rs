//! The wiring of a network. Each regular shape has a module with its builder and its routing rule.

mod dcell;
mod fat_tree;
mod graph;
mod tree;

use mrsim_units::{Duration, Rate};
use smallvec::SmallVec;

pub use graph::{Disconnected, GraphBuilder};
pub use tree::Tree;

macro_rules! index {
    ($(#[$doc:meta] $name:ident)*) => {$(
        #[$doc]
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            /// The number, for indexing.
            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

index! {
    /// A machine, counted from 0. The builders of regular shapes number them rack by rack.
    HostId
    /// A switch, counted from 0.
    SwitchId
    /// A group of hosts on one switch, counted from 0.
    RackId
    /// A cable, counted from 0.
    CableId
    /// One direction of a cable: twice the cable's number from its first end, one more towards it.
    LinkId
}

impl CableId {
    /// The link from the cable's first end, and the link towards it.
    #[inline]
    pub fn links(self) -> [LinkId; 2] {
        [LinkId(2 * self.0), LinkId(2 * self.0 + 1)]
    }
}

impl LinkId {
    /// The cable that this is one direction of.
    #[inline]
    pub fn cable(self) -> CableId {
        CableId(self.0 / 2)
    }

    /// The other direction.
    #[inline]
    pub fn reversed(self) -> Self {
        Self(self.0 ^ 1)
    }
}

/// What a cable plugs into.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Endpoint {
    /// A host. One with several cables forwards between them.
    Host(HostId),
    /// A switch.
    Switch(SwitchId),
}

/// A kind of cable.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Wire {
    /// What it carries in each direction.
    pub bandwidth: Rate,
    /// How long a bit takes from end to end.
    pub latency: Duration,
}

/// A full-duplex connection.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cable {
    /// What it joins.
    pub ends: [Endpoint; 2],
    /// Its speed.
    pub wire: Wire,
}

pub(crate) type Path = SmallVec<[LinkId; 8]>;

#[derive(Debug, Clone)]
enum Routing {
    Tree(tree::Routing),
    DCell(dcell::Routing),
    FatTree(fat_tree::Routing),
    Shortest,
}

/// Hosts, switches and the cables between them.
#[derive(Debug, Clone)]
pub struct Topology {
    rack_of: Vec<RackId>,
    rack_hubs: Vec<Endpoint>,
    switch_names: Vec<String>,
    cables: Vec<Cable>,
    routing: Routing,
}

/// The sizes of racks that take `hosts` in order, `rack_size` each. Only the last is partly filled.
pub fn fill_racks(hosts: u32, rack_size: u32) -> Vec<u32> {
    let rack_size = rack_size.max(1);
    (0..hosts.div_ceil(rack_size)).map(|rack| rack_size.min(hosts - rack * rack_size)).collect()
}

impl Topology {
    /// How many hosts there are.
    pub fn hosts(&self) -> usize {
        self.rack_of.len()
    }

    /// How many racks there are.
    pub fn racks(&self) -> usize {
        self.rack_hubs.len()
    }

    /// The rack that holds a host.
    #[inline]
    pub fn rack_of(&self, host: HostId) -> RackId {
        self.rack_of[host.index()]
    }

    /// A rack's switch; or its only host, if that is cabled to no switch.
    pub fn rack_hub(&self, rack: RackId) -> Endpoint {
        self.rack_hubs[rack.index()]
    }

    /// The names of the switches, such as `rack.3` and `core`, by [`SwitchId`].
    pub fn switch_names(&self) -> &[String] {
        &self.switch_names
    }

    /// The cables, by [`CableId`].
    pub fn cables(&self) -> &[Cable] {
        &self.cables
    }

    /// Where a link comes from and goes to.
    pub fn ends(&self, link: LinkId) -> [Endpoint; 2] {
        let [first, second] = self.cables[link.cable().index()].ends;
        if link == link.cable().links()[0] { [first, second] } else { [second, first] }
    }

    /// Gives hosts network cards of their own speed. A cable between two runs at the slower one's.
    pub fn set_host_bandwidths(&mut self, bandwidth_of: impl Fn(HostId) -> Option<Rate>) {
        for cable in &mut self.cables {
            let card = |end| match end {
                Endpoint::Host(host) => Some(bandwidth_of(host).unwrap_or(cable.wire.bandwidth)),
                Endpoint::Switch(_) => None,
            };
            let slowest =
                cable.ends.into_iter().filter_map(card).reduce(|a, b| if a < b { a } else { b });
            cable.wire.bandwidth = slowest.unwrap_or(cable.wire.bandwidth);
        }
    }

    /// Multiplies each cable's bandwidth by its own factor.
    pub fn scale_bandwidths(&mut self, factor: impl Fn(&Cable) -> f64) {
        self.cables
            .iter_mut()
            .for_each(|cable| cable.wire.bandwidth = cable.wire.bandwidth * factor(cable));
    }

    /// The path between two different hosts by the shape's own rule, if it has one.
    #[inline]
    pub(crate) fn regular_path(&self, from: HostId, to: HostId, choice: u64) -> Option<Path> {
        let mut path = Path::new();
        match &self.routing {
            Routing::Tree(routing) => routing.extend(self, from, to, &mut path),
            Routing::DCell(routing) => routing.extend(from.0, to.0, &mut path),
            Routing::FatTree(routing) => routing.extend(self, from, to, choice, &mut path),
            Routing::Shortest => return None,
        }
        Some(path)
    }

    /// Racks that are not yet joined. Rack `r` has switch `r`, and host `h` has cable `h` to it.
    fn of_racks(sizes: &[u32], wire: Wire) -> Self {
        let mut topology = Self::unwired();
        for (rack, &size) in sizes.iter().enumerate() {
            let switch = Endpoint::Switch(topology.add_switch(format!("rack.{rack}")));
            topology.rack_hubs.push(switch);
            for _ in 0..size {
                topology.add_cable(Endpoint::Host(HostId(topology.hosts() as u32)), switch, wire);
                topology.rack_of.push(RackId(rack as u32));
            }
        }
        topology
    }

    fn unwired() -> Self {
        let (rack_of, rack_hubs, switch_names, cables) = Default::default();
        Self { rack_of, rack_hubs, switch_names, cables, routing: Routing::Shortest }
    }

    fn add_switch(&mut self, name: String) -> SwitchId {
        self.switch_names.push(name);
        SwitchId(self.switch_names.len() as u32 - 1)
    }

    /// Returns the link from `from`.
    fn add_cable(&mut self, from: Endpoint, to: Endpoint, wire: Wire) -> LinkId {
        self.cables.push(Cable { ends: [from, to], wire });
        CableId(self.cables.len() as u32 - 1).links()[0]
    }
}

/// In a regular shape, the link from a host to its rack's switch.
#[inline]
fn access_link(host: HostId) -> LinkId {
    CableId(host.0).links()[0]
}
