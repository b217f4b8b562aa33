//! How long a MapReduce job takes and what that costs, by formula rather than by simulation.
//!
//! ```
//! use mrsim_queuing::units::Duration;
//! use mrsim_queuing::{Dispatch, Seed, ServiceTime, Stations};
//!
//! let normal = |mean, deviation| ServiceTime::Normal {
//!     mean: Duration::from_millis(mean),
//!     deviation: Duration::from_millis(deviation),
//! };
//! let stations = Stations {
//!     maps: 512,
//!     map_slots: 128,
//!     reduces: 128,
//!     reduce_slots: 128,
//!     map: normal(8000, 300),
//!     shuffle: normal(2000, 150),
//!     reduce: normal(1000, 50),
//! };
//! // Four waves of maps and one of reduces. Waiting for the slowest of each adds to that.
//! assert_eq!(stations.closed_form().time, Duration::from_secs(35));
//! assert!(stations.fork_join(Dispatch::Pooled, 100, Seed(1)).time > Duration::from_secs(36));
//! ```
//!
//! [`Stations`] has the two models of Ahn and Park (JSTS 15(5), 2015). [`estimate`] goes further:
//! it lets tasks contend for the cores, disks and links of a [`Cluster`]. Service times come from
//! that hardware or from a [`Profile`] of real runs. [`Bill`] and [`fewest_nodes`] compare costs.

mod cluster;
mod contention;
mod cost;
mod fabric;
mod outcome;
mod profile;
mod service;
mod stations;
mod stragglers;
mod workload;

pub use cluster::{Cluster, Disks, Placement, Slots};
pub use contention::estimate;
pub use cost::{Bill, Price, cost_per_performance, fewest_nodes};
pub use fabric::{Fabric, Uplinks};
pub use mrsim_kernel::random::Seed;
pub use mrsim_network as network;
pub use mrsim_storage as storage;
pub use mrsim_tasks as tasks;
pub use mrsim_units as units;
pub use outcome::{Bottleneck, Estimate, Spread, Stage, StageKind};
pub use profile::{CsvError, Fit, Observation, Profile, Shape, Timing, read_observations};
pub use service::ServiceTime;
pub use stations::{Dispatch, Stations};
pub use workload::{JobEstimate, Method, WorkloadEstimate};
