//! Data-centre networks as full-duplex links that flows share fairly.
//!
//! ```
//! use mrsim_network::units::{Bytes, Duration, Rate};
//! use mrsim_network::{HostId, Precision, Topology, Transfers, Wire};
//!
//! let wire = Wire { bandwidth: Rate::gbps(1.0), latency: Duration::ZERO };
//! let mut transfers = Transfers::new(Topology::double_rack([2, 2], wire, wire), Precision::Exact);
//! transfers.send(HostId(0), HostId(2), Bytes(125_000_000), "short")?;
//! transfers.send(HostId(1), HostId(3), Bytes(250_000_000), "long")?;
//!
//! // Both cross the one cable between the racks.
//! let arrivals: Vec<_> = transfers.map(|(time, name)| (time.as_secs_f64(), name)).collect();
//! assert_eq!(arrivals, [(2.0, "short"), (3.0, "long")]);
//! # Ok::<(), mrsim_network::Unreachable>(())
//! ```
//!
//! A [`Topology`] is the wiring. [`Transfers`] moves data over one by itself. To mix transfers with
//! other work, put a [`Network`] into a [`kernel::Simulation`] of your own.
//!
//! Switches never block, and there are no packets: a flow gets its max-min fair share at once.

mod network;
mod shortest;
mod topology;
mod transfers;

pub use mrsim_kernel::{self as kernel, Precision};
pub use mrsim_units as units;
pub use network::{Network, Route, Unreachable};
pub use topology::{
    Cable, CableId, Disconnected, Endpoint, GraphBuilder, HostId, LinkId, RackId, SwitchId,
    Topology, Tree, Wire, fill_racks,
};
pub use transfers::Transfers;
