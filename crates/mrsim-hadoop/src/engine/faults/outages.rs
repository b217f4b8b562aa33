//! Nodes that fall silent, whether dead or cut off, and what the masters make of that.

use mrsim_history::{Cause, IncidentKind, Outcome};
use mrsim_network::Endpoint;
use mrsim_units::{Duration, Time};

use super::Faults;
use super::damage::Damage;
use crate::engine::Engine;
use crate::engine::event::Event;
use crate::{NodeId, Recovery};

#[derive(Default)]
pub(super) struct Health {
    pub damage: Vec<Damage>,
    /// Whether its heartbeats fail to arrive, and how many such outages it has had.
    silent: bool,
    outages: u32,
    /// Whether it has lost its tasks in this outage, and must register anew.
    pub restarted: bool,
    /// What happens once it is heard again.
    deferred: Vec<Event>,
}

impl Faults {
    pub(in crate::engine) fn is_silent(&self, node: NodeId) -> bool {
        self.health[node.index()].silent
    }

    /// Holds an event back until a node is heard again, if it is silent. Returns whether it is.
    #[inline]
    pub(in crate::engine) fn defer_if_silent(&mut self, node: NodeId, event: Event) -> bool {
        let health = &mut self.health[node.index()];
        if health.silent {
            health.deferred.push(event);
        }
        health.silent
    }
}

impl Engine<'_> {
    pub(super) fn update_contact(&mut self) {
        let cluster = &self.model.cluster;
        let master = cluster.topology.rack_hub(cluster.master_rack);
        for node in cluster.ids() {
            let silent = !self.hardware.machines[node.index()].alive
                || !self.hardware.network.connects(Endpoint::Host(node), master);
            match (std::mem::replace(&mut self.faults.health[node.index()].silent, silent), silent)
            {
                (false, true) => self.fall_silent(node),
                (true, false) => self.regain_contact(node),
                _ => {}
            }
        }
    }

    fn fall_silent(&mut self, node: NodeId) {
        let (settings, health) =
            (&self.model.cluster.settings, &mut self.faults.health[node.index()]);
        health.outages += 1;
        let overdue = self.hardware.sim.now() + settings.node_expiry;
        let noticed = match self.model.recovery {
            Recovery::Hadoop => overdue.next_tick(Time::ZERO, settings.node_expiry * (1.0 / 3.0)),
            Recovery::OnDemand => overdue,
        };
        self.hardware.at(noticed, Event::Expire(node, health.outages));
        let patience = settings.datanode_recheck * 2.0 + settings.datanode_heartbeat * 10.0;
        self.hardware.after(patience, Event::DataNodeDead(node, health.outages));
    }

    fn is_still_silent(&self, node: NodeId, outage: u32) -> bool {
        let health = &self.faults.health[node.index()];
        health.silent && health.outages == outage
    }

    pub(in crate::engine) fn expire_if_silent(&mut self, node: NodeId, outage: u32) {
        if self.is_still_silent(node, outage) {
            self.expire(node, "was given up after its silence");
        }
    }

    pub(in crate::engine) fn bury_if_silent(&mut self, node: NodeId, outage: u32) {
        if self.is_still_silent(node, outage) && self.namenode.nodes.contains(node) {
            self.note(
                IncidentKind::Other,
                format!("HDFS declared {} dead", self.model.cluster.name_of(node)),
            );
            self.set_datanode(node, false);
            self.lose_replicas(node, None);
        }
    }

    /// The master writes off all that a node ran.
    fn expire(&mut self, node: NodeId, why: &str) {
        if !self.workers[node.index()].enlisted {
            return;
        }
        self.note(
            IncidentKind::NodeExpired(node.0),
            format!("{} {why}", self.model.cluster.name_of(node)),
        );
        self.dismiss(node);
        self.hardware.machines[node.index()].wipes.iter_mut().for_each(|wipes| *wipes += 1);
        let jobs: Vec<_> = self.active.iter().copied().collect();
        for &id in &jobs {
            if self
                .jobs
                .get(id)
                .and_then(|job| job.master.as_ref())
                .is_some_and(|master| master.node == node)
            {
                self.lose_master(id);
            }
        }
        while let Some(&attempt) = self.workers[node.index()].attempts.last() {
            self.end_attempt(attempt, Outcome::Killed(Some(Cause::NodeLost)));
        }
        let worker = &mut self.workers[node.index()];
        (worker.finished, worker.idle_jvms) = Default::default();
        self.faults.health[node.index()].deferred.clear();
        if self.model.recovery == Recovery::Hadoop {
            jobs.into_iter().for_each(|id| self.discard_outputs_on(id, node));
        }
    }

    fn regain_contact(&mut self, node: NodeId) {
        if std::mem::take(&mut self.faults.health[node.index()].restarted) {
            self.expire(node, "came back without its tasks");
        }
        if self.workers[node.index()].enlisted {
            self.change_worker(node, |_| {});
        } else {
            self.enlist(node);
        }
        for event in std::mem::take(&mut self.faults.health[node.index()].deferred) {
            self.hardware.after(Duration::ZERO, event);
        }
        if self.model.cluster.role_of(node).stores() && !self.namenode.nodes.contains(node) {
            self.set_datanode(node, true);
        }
    }
}
