//! A simulation of nothing but transfers.

use mrsim_kernel::{Activity, Precision, Simulation};
use mrsim_units::{Bytes, Duration, Time};

use crate::{HostId, Network, Topology, Unreachable};

enum Event<T> {
    /// The last byte has left, and is under way for this long.
    Sent(Duration, T),
    Due(T),
}

/// Moves data between hosts. As an iterator, it advances the clock to each arrival in turn and
/// yields its instant and tag; more can be sent in between.
pub struct Transfers<T> {
    sim: Simulation<Event<T>>,
    network: Network,
    sent: u64,
}

impl<T> Transfers<T> {
    /// An idle network at time zero.
    pub fn new(topology: Topology, precision: Precision) -> Self {
        let mut sim = Simulation::new(precision);
        Self { network: Network::new(topology, &mut sim), sim, sent: 0 }
    }

    /// Starts a transfer now. It arrives one latency after its last byte has left.
    ///
    /// # Errors
    /// If no path joins the hosts.
    pub fn send(
        &mut self,
        from: HostId,
        to: HostId,
        size: Bytes,
        tag: T,
    ) -> Result<(), Unreachable> {
        let route = self.network.route(from, to, self.sent)?;
        self.sent += 1;
        let mut activity = Activity::new(size.as_f64());
        self.network.carry(&route, &mut activity);
        self.sim.start(&activity, Event::Sent(route.latency, tag));
        Ok(())
    }

    /// Yields `tag` at an instant, so that the caller can send then.
    pub fn wake_at(&mut self, at: Time, tag: T) {
        self.sim.schedule(at, Event::Due(tag));
    }
}

impl<T> Iterator for Transfers<T> {
    type Item = (Time, T);

    fn next(&mut self) -> Option<(Time, T)> {
        loop {
            match self.sim.step()? {
                Event::Sent(latency, tag) if latency > Duration::ZERO => {
                    self.sim.schedule_in(latency, Event::Due(tag))
                }
                Event::Sent(_, tag) | Event::Due(tag) => return Some((self.sim.now(), tag)),
            };
        }
    }
}
