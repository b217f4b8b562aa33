//! DCell (Guo et al., SIGCOMM 2008): small switches, and hosts that forward.
//!
//! A cell of level 0 is a rack. A cell of level `k` joins up to `t + 1` cells of `t` hosts each:
//! for sub-cells `a < b`, host `b - 1` of `a` is cabled to host `a` of `b`.

use super::{Endpoint, HostId, LinkId, Path, Topology, Wire, access_link, fill_racks};

#[derive(Debug, Clone)]
pub(super) struct Routing {
    hosts: u32,
    /// How many hosts a full cell has, for each level below the top one.
    cell_sizes: Vec<u32>,
    /// For each of those levels, each host's link to a neighbouring cell.
    outwards: Vec<Vec<Option<LinkId>>>,
}

impl Topology {
    /// A DCell with `cell_size` hosts on each switch, and as many levels as `hosts` need.
    ///
    /// Hosts fill the cells in order, and a cable is laid where both its hosts exist. Where the
    /// last cell lacks the cable to another, their traffic goes by way of a third.
    pub fn dcell(hosts: u32, cell_size: u32, link: Wire) -> Self {
        let mut topology = Self::of_racks(&fill_racks(hosts, cell_size), link);
        let mut routing = Routing { hosts, cell_sizes: Vec::new(), outwards: Vec::new() };
        let mut size = cell_size.max(1);
        while size < hosts {
            let outer_size = size.saturating_mul(size + 1);
            let mut outwards = vec![None; hosts as usize];
            for host in 0..hosts {
                let (base, cell, number) =
                    (host - host % outer_size, host % outer_size / size, host % size);
                if number < cell {
                    let peer = gateway(base, size, number, cell);
                    let link = topology.add_cable(
                        Endpoint::Host(HostId(host)),
                        Endpoint::Host(HostId(peer)),
                        link,
                    );
                    (outwards[host as usize], outwards[peer as usize]) =
                        (Some(link), Some(link.reversed()));
                }
            }
            routing.cell_sizes.push(size);
            routing.outwards.push(outwards);
            size = outer_size;
        }
        topology.routing = super::Routing::DCell(routing);
        topology
    }
}

/// The host of sub-cell `cell` that faces sub-cell `towards`, in the cell that starts at `base`.
fn gateway(base: u32, size: u32, cell: u32, towards: u32) -> u32 {
    base + cell * size + towards - u32::from(towards > cell)
}

impl Routing {
    pub(super) fn extend(&self, from: u32, to: u32, path: &mut Path) {
        let Some(level) = self.cell_sizes.iter().rposition(|size| from / size != to / size) else {
            if from != to {
                path.extend([access_link(HostId(from)), access_link(HostId(to)).reversed()]);
            }
            return;
        };
        let size = self.cell_sizes[level];
        let base = from - from % size.saturating_mul(size + 1);
        let (here, there) = ((from - base) / size, (to - base) / size);
        // A partly filled cell of `filled` hosts faces only the first `filled` cells.
        let filled = self.hosts - (base + here.max(there) * size);
        let next = if here.min(there) < filled { there } else { here.min(there) % filled };
        let exit = gateway(base, size, here, next);
        self.extend(from, exit, path);
        path.extend(self.outwards[level][exit as usize]);
        self.extend(gateway(base, size, next, here), to, path);
    }
}
