//! The three-level fat-tree (Al-Fares et al., SIGCOMM 2008), with flows spread over equal paths.

use super::{CableId, Endpoint, HostId, Path, Topology, Wire, access_link};

#[derive(Debug, Clone)]
pub(super) struct Routing {
    /// Half of a switch's ports.
    half: u32,
    /// The first of the racks' cables, `half` a rack, and of the pods' cables, `half²` a pod.
    rack_cables: u32,
    pod_cables: u32,
}

impl Topology {
    /// The fewest ports with which a fat-tree holds `hosts`.
    pub fn fat_tree_ports(hosts: u32) -> u32 {
        (2..).step_by(2).find(|&ports| u64::pow(ports, 3) / 4 >= u64::from(hosts)).unwrap_or(2)
            as u32
    }

    /// A fat-tree of switches with `ports` ports, over racks of the given sizes.
    ///
    /// It has full bandwidth with up to `ports / 2` hosts a rack. Racks fill the pods in order.
    /// A pod that has any rack has all its upper switches, and the core is always whole.
    pub fn fat_tree(racks: &[u32], ports: u32, link: Wire) -> Self {
        let mut topology = Self::of_racks(racks, link);
        let half = (ports / 2).max(1);
        let mut switch = |name| Endpoint::Switch(topology.add_switch(name));
        let upper: Vec<_> = (0..(racks.len() as u32).div_ceil(half) * half)
            .map(|number| switch(format!("pod{}.{}", number / half, number % half)))
            .collect();
        let core: Vec<_> =
            (0..half * half).map(|number| switch(format!("core.{number}"))).collect();

        let rack_cables = topology.cables.len() as u32;
        for rack in 0..racks.len() {
            let pod = upper.chunks(half as usize).nth(rack / half as usize).unwrap_or_default();
            for &above in pod {
                topology.add_cable(topology.rack_hubs[rack], above, link);
            }
        }
        let pod_cables = topology.cables.len() as u32;
        for (&below, cores) in upper.iter().zip(core.chunks(half as usize).cycle()) {
            for &above in cores {
                topology.add_cable(below, above, link);
            }
        }
        topology.routing = super::Routing::FatTree(Routing { half, rack_cables, pod_cables });
        topology
    }
}

impl Routing {
    #[inline]
    pub(super) fn extend(
        &self,
        topology: &Topology,
        from: HostId,
        to: HostId,
        choice: u64,
        path: &mut Path,
    ) {
        let (half, here, there) = (self.half, topology.rack_of(from).0, topology.rack_of(to).0);
        let core = (choice % u64::from(half * half)) as u32;
        let to_pod = |rack: u32| CableId(self.rack_cables + rack * half + core / half).links()[0];
        let to_core =
            |rack: u32| CableId(self.pod_cables + rack / half * half * half + core).links()[0];
        path.push(access_link(from));
        if here != there {
            path.push(to_pod(here));
            if here / half != there / half {
                path.extend([to_core(here), to_core(there).reversed()]);
            }
            path.push(to_pod(there).reversed());
        }
        path.push(access_link(to).reversed());
    }
}
