//! The load on each resource, in total and over time.

use mrsim_history::{Load, ResourceKind};
use mrsim_kernel::ResourceId;
use mrsim_network::{Endpoint, LinkId};
use mrsim_units::Duration;

use super::Engine;
use super::event::Event;
use crate::NodeId;

/// A run's length is not known in advance, so at this many readings every other one is dropped.
const MOST_READINGS: usize = 128;

/// The work that each resource had done at the end of each period.
pub(super) struct Readings {
    pub period: Duration,
    /// In seconds at full capacity.
    rows: Vec<Vec<f32>>,
}

#[derive(Clone, Copy)]
enum Part {
    Cpu(NodeId),
    Disk(NodeId, usize),
    Link(LinkId),
}

impl Engine<'_> {
    /// Every resource, with its capacity.
    fn parts(&self) -> impl Iterator<Item = (Part, ResourceId, f64)> {
        let (cluster, hardware) = (&self.model.cluster, &self.hardware);
        let of_nodes = cluster.ids().zip(&hardware.machines).flat_map(|(node, machine)| {
            let disks = machine
                .storage
                .disks()
                .enumerate()
                .map(move |(number, disk)| (Part::Disk(node, number), disk.resource(), 1.0));
            [(Part::Cpu(node), machine.cpu, cluster.kind_of(node).cores.into())]
                .into_iter()
                .chain(disks)
        });
        let links = (0..2 * cluster.topology.cables().len() as u32).map(LinkId).map(|link| {
            let bandwidth = cluster.topology.cables()[link.cable().index()].wire.bandwidth;
            (Part::Link(link), hardware.network.resource(link), bandwidth.bytes_per_second())
        });
        of_nodes.chain(links)
    }

    pub(super) fn start_readings(&mut self) {
        self.readings = Some(Readings { period: Duration::from_millis(250), rows: Vec::new() });
        self.set_next_reading();
    }

    fn set_next_reading(&mut self) {
        if let Some(readings) = &self.readings {
            self.hardware.at(
                mrsim_units::Time::at(readings.period * (readings.rows.len() + 1) as f64),
                Event::Reading,
            );
        }
    }

    pub(super) fn take_reading(&mut self) {
        let row = self
            .parts()
            .map(|(_, resource, capacity)| {
                (self.hardware.sim.work_done(resource) / capacity) as f32
            })
            .collect();
        let Some(readings) = &mut self.readings else { return };
        readings.rows.push(row);
        if readings.rows.len() == MOST_READINGS {
            readings.rows = readings.rows.drain(..).skip(1).step_by(2).collect();
            readings.period = readings.period * 2.0;
        }
        self.set_next_reading();
    }

    /// The resources that did any work.
    pub(super) fn loads(&self) -> Vec<Load> {
        let (cluster, end) = (&self.model.cluster, self.now().as_secs_f64());
        let hub = |end| {
            cluster.name_of_endpoint(if let Endpoint::Host(node) = end {
                cluster.topology.rack_hub(cluster.topology.rack_of(node))
            } else {
                end
            })
        };
        let load = |(place, (part, resource, capacity)): (usize, (Part, ResourceId, f64))| {
            let busy = Some(self.hardware.sim.work_done(resource) / capacity)
                .filter(|&busy| busy > 0.0)?;
            let (kind, name, hubs) = match part {
                Part::Cpu(node) => (ResourceKind::Cpu, cluster.name_of(node), None),
                Part::Disk(node, disk) => (
                    ResourceKind::Disk,
                    format!("{} {}", cluster.name_of(node), cluster.kind_of(node).disks[disk].name),
                    None,
                ),
                Part::Link(link) => {
                    let ends = cluster.topology.ends(link);
                    (
                        ResourceKind::Link,
                        ends.map(|end| cluster.name_of_endpoint(end)).join(" -> "),
                        self.readings.as_ref().map(|_| ends.map(hub)),
                    )
                }
            };
            let mut over_time = Vec::new();
            if let Some(Readings { period, rows }) = &self.readings {
                let (period, mut before) = (period.as_secs_f64(), 0.0);
                for (done, number) in
                    rows.iter().map(|row| f64::from(row[place])).chain([busy]).zip(0..)
                {
                    let length = period.min(end - period * f64::from(number));
                    over_time.extend(
                        (length > 0.0).then(|| ((done - before) / length).clamp(0.0, 1.0) as f32),
                    );
                    before = done;
                }
            }
            Some(Load { kind, name, busy: Duration::from_secs_f64(busy), hubs, over_time })
        };
        self.parts().enumerate().filter_map(load).collect()
    }
}
