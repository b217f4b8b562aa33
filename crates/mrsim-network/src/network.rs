//! A topology whose links are resources of a simulation.

use mrsim_kernel::{Activity, ResourceId, Simulation};
use mrsim_units::{Duration, Rate};

use crate::shortest::ShortestPaths;
use crate::topology::Path;
use crate::{CableId, Endpoint, HostId, LinkId, Topology};

/// Cut cables leave no path between two hosts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("no path leads from host {} to host {}", .from.0, .to.0)]
pub struct Unreachable {
    /// The sender.
    pub from: HostId,
    /// The receiver.
    pub to: HostId,
}

/// The way from one host to another.
#[derive(Debug, Clone, PartialEq)]
pub struct Route {
    links: Path,
    /// The sum of its links' latencies.
    pub latency: Duration,
    /// What its slowest link carries; infinite from a host to itself.
    pub bandwidth: Rate,
}

impl Route {
    /// Its links, from the sender on.
    pub fn links(&self) -> &[LinkId] {
        &self.links
    }
}

/// Routes flows, and tells a simulation's activities which resources to use for them.
pub struct Network {
    topology: Topology,
    resources: Vec<ResourceId>,
    /// How many cuts each cable has, and all of them together.
    cuts: Vec<u32>,
    total_cuts: usize,
    shortest: Option<ShortestPaths>,
}

impl Network {
    /// Adds a resource to `sim` for each link. Capacities are in bytes per second.
    pub fn new<E>(topology: Topology, sim: &mut Simulation<E>) -> Self {
        let capacities =
            topology.cables().iter().flat_map(|cable| [cable.wire.bandwidth.bytes_per_second(); 2]);
        let resources = capacities.map(|capacity| sim.add_resource(capacity)).collect();
        Self {
            resources,
            cuts: vec![0; topology.cables().len()],
            total_cuts: 0,
            shortest: None,
            topology,
        }
    }

    /// The wiring.
    #[inline]
    pub fn topology(&self) -> &Topology {
        &self.topology
    }

    /// The resource that stands for a link.
    #[inline]
    pub fn resource(&self, link: LinkId) -> ResourceId {
        self.resources[link.index()]
    }

    /// The route of a flow: the topology's own, or else the fewest hops around cut cables.
    /// Where paths are equal, different values of `flow` spread over them.
    ///
    /// # Errors
    /// If cut cables leave no path.
    #[inline]
    pub fn route(&mut self, from: HostId, to: HostId, flow: u64) -> Result<Route, Unreachable> {
        let choice = scramble(scramble(flow) ^ (u64::from(from.0) << 32 | u64::from(to.0)));
        let regular = if from == to {
            Some(Path::new())
        } else {
            self.topology.regular_path(from, to, choice)
        };
        let links = regular
            .filter(|path| self.total_cuts == 0 || path.iter().all(|link| self.is_up(link.cable())))
            .or_else(|| {
                let [from, to] = [from, to].map(Endpoint::Host);
                self.with_shortest(|paths, cuts| paths.find(from, to, choice, cuts))
            })
            .ok_or(Unreachable { from, to })?;
        let (mut latency, mut bandwidth) = (Duration::ZERO, f64::INFINITY);
        for link in &links {
            let wire = self.topology.cables()[link.cable().index()].wire;
            (latency, bandwidth) =
                (latency + wire.latency, bandwidth.min(wire.bandwidth.bytes_per_second()));
        }
        Ok(Route { links, latency, bandwidth: Rate::from_bytes_per_second(bandwidth) })
    }

    /// Makes an activity, whose amount is in bytes, use the links of a route.
    #[inline]
    pub fn carry(&self, route: &Route, activity: &mut Activity) {
        for &link in route.links() {
            activity.using(self.resource(link), 1.0);
        }
    }

    /// Whether any path joins the two.
    pub fn connects(&mut self, from: Endpoint, to: Endpoint) -> bool {
        self.total_cuts == 0 || self.with_shortest(|paths, cuts| paths.joins(from, to, cuts))
    }

    /// Whether a cable has no cut.
    #[inline]
    pub fn is_up(&self, cable: CableId) -> bool {
        self.cuts[cable.index()] == 0
    }

    /// Takes a cable out of service until each cut is repaired. Activities on it stand still.
    pub fn cut<E>(&mut self, cable: CableId, sim: &mut Simulation<E>) {
        self.set_cuts(cable, self.cuts[cable.index()] + 1, sim);
    }

    /// Undoes one [`Self::cut`].
    pub fn repair<E>(&mut self, cable: CableId, sim: &mut Simulation<E>) {
        self.set_cuts(cable, self.cuts[cable.index()].saturating_sub(1), sim);
    }

    fn set_cuts<E>(&mut self, cable: CableId, cuts: u32, sim: &mut Simulation<E>) {
        self.total_cuts -= std::mem::replace(&mut self.cuts[cable.index()], cuts) as usize;
        self.total_cuts += cuts as usize;
        let bandwidth = self.topology.cables()[cable.index()].wire.bandwidth;
        for link in cable.links() {
            sim.set_capacity(
                self.resource(link),
                if cuts == 0 { bandwidth.bytes_per_second() } else { 0.0 },
            );
        }
        if let Some(shortest) = &mut self.shortest {
            shortest.forget();
        }
    }

    fn with_shortest<T>(&mut self, ask: impl FnOnce(&mut ShortestPaths, &[u32]) -> T) -> T {
        ask(self.shortest.get_or_insert_with(|| ShortestPaths::new(&self.topology)), &self.cuts)
    }
}

/// Multiplicative hashing, folded so that the low bits depend on all the others.
#[inline]
fn scramble(value: u64) -> u64 {
    let product = u128::from(value) * 0x9e37_79b9_7f4a_7c15;
    (product >> 64) as u64 ^ product as u64
}
