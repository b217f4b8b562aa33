//! Which node's heartbeat comes next, among those that might get work.
//!
//! Nodes beat in a fixed random order, evenly spread over the interval. One timer sweeps through
//! that order and skips whoever is not awake, so idle heartbeats cost nothing.

use mrsim_kernel::TimerId;
use mrsim_units::{Duration, Time};

use super::event::Event;
use super::hardware::Hardware;
use crate::{Model, NodeId};

/// Whether a node's heartbeats are simulated.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Wakefulness {
    Awake,
    /// It has room, but not for anything that is wanted.
    Dozing,
    /// It has no room.
    Asleep,
}

pub(crate) struct Heartbeats {
    interval: Duration,
    /// From one node's heartbeat to the next node's, in nanoseconds.
    gap: u64,
    order: Vec<NodeId>,
    places: Vec<usize>,
    /// Bits by place.
    awake: Vec<u64>,
    dozing: Vec<u64>,
    timer: Option<(Time, TimerId)>,
    /// Whether the timer may have to move.
    pub(super) changed: bool,
    /// The scheduler has nothing for anyone until something changes.
    pub(super) resting: bool,
}

impl Heartbeats {
    pub(super) fn new(model: &Model) -> Self {
        let cluster = &model.cluster;
        let mut order: Vec<_> =
            cluster.ids().filter(|&node| cluster.role_of(node).computes()).collect();
        model.seed.stream("heartbeats", [0, 0]).shuffle(&mut order);
        let mut places = vec![0; cluster.nodes.len()];
        order.iter().enumerate().for_each(|(place, node)| places[node.index()] = place);
        let count = order.len() as u64;
        let interval =
            cluster.settings.heartbeat_interval(order.len()).max(Duration::from_nanos(count));
        let (awake, gap) = (vec![0; order.len().div_ceil(64)], interval.as_nanos() / count);
        Self {
            interval,
            gap,
            order,
            places,
            dozing: awake.clone(),
            awake,
            timer: None,
            changed: false,
            resting: false,
        }
    }

    pub(crate) fn interval(&self) -> Duration {
        self.interval
    }

    /// A node's first heartbeat after `now`.
    pub(super) fn next_of(&self, node: NodeId, now: Time) -> Time {
        let first = Time::at(Duration::from_nanos(self.gap * self.places[node.index()] as u64));
        (now + Duration::from_nanos(1)).next_tick(first, self.interval)
    }

    pub(super) fn set(&mut self, node: NodeId, state: Wakefulness) {
        let place = self.places[node.index()];
        let (word, bit) = (place / 64, 1 << (place % 64));
        for (bits, wanted) in
            [(&mut self.awake, Wakefulness::Awake), (&mut self.dozing, Wakefulness::Dozing)]
        {
            bits[word] = if state == wanted { bits[word] | bit } else { bits[word] & !bit };
        }
        self.changed = true;
    }

    pub(super) fn wake_dozers(&mut self) {
        self.awake
            .iter_mut()
            .zip(&mut self.dozing)
            .for_each(|(awake, dozing)| *awake |= std::mem::take(dozing));
        self.changed = true;
    }

    /// Notes that something has changed that the scheduler might act on.
    pub(super) fn stir(&mut self) {
        (self.resting, self.changed) = (false, true);
    }

    /// Notes that the timer has fired.
    pub(super) fn swept(&mut self) {
        (self.timer, self.changed) = (None, true);
    }

    /// Sets the timer for the next node that is awake, if there is any `work` to hand out.
    pub(super) fn arm(&mut self, work: bool, hardware: &mut Hardware) {
        self.changed = false;
        let now = hardware.sim.now();
        if !work || self.timer.is_some_and(|(time, _)| time == now) {
            return;
        }
        let passed = now.elapsed().as_nanos() % self.interval.as_nanos() / self.gap;
        let Some(place) = self.awake_from(passed as usize + 1).or_else(|| self.awake_from(0))
        else {
            return;
        };
        let (node, time) = (self.order[place], self.next_of(self.order[place], now));
        if self.timer.is_none_or(|(set, _)| time < set) {
            let replaced = self.timer.replace((time, hardware.at(time, Event::Sweep(node))));
            replaced.into_iter().for_each(|(_, timer)| hardware.cancel(timer));
        }
    }

    fn awake_from(&self, place: usize) -> Option<usize> {
        self.awake.iter().enumerate().skip(place / 64).find_map(|(word, &bits)| {
            let bits = if word == place / 64 { bits & (u64::MAX << (place % 64)) } else { bits };
            (bits != 0).then(|| 64 * word + bits.trailing_zeros() as usize)
        })
    }
}
