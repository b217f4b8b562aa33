//! Loads what the next events will need into the processor's cache. It changes no result.

use mrsim_kernel::prefetch;
use smallvec::SmallVec;

use super::Engine;
use super::event::Event;

impl Engine<'_> {
    /// Each pass reads what the last has loaded.
    #[inline]
    pub(super) fn foresee(&mut self) {
        let mut events = self.hardware.sim.foresee().copied().peekable();
        if events.peek().is_none() {
            return;
        }
        let events: SmallVec<[_; 16]> = events.collect();
        let machines = &self.hardware.machines;
        let attempts = events.iter().filter_map(|&event| match event {
            Event::Part(id, _) | Event::Fetch(id, _) => Some((self.attempts.get(id)?, event)),
            _ => None,
        });
        for event in &events {
            if let Event::Flushed(node, _) = event {
                prefetch(&machines[node.index()]);
            }
        }
        attempts.clone().for_each(|(attempt, _)| prefetch(attempt));
        for (attempt, _) in attempts.clone() {
            attempt.process.as_deref().into_iter().for_each(prefetch);
            prefetch(&machines[attempt.node.index()]);
        }
        for event in &events {
            if let &Event::Flushed(node, disk) = event {
                machines[node.index()].storage.prefetch(disk.into());
            }
        }
        for (attempt, event) in attempts.clone() {
            let Some(process) = attempt.process.as_deref() else { continue };
            process.shuffle.as_deref().into_iter().for_each(prefetch);
            if let Event::Part(_, part) = event {
                process.prefetch_lane(part);
                machines[attempt.node.index()].prefetch_disks();
            }
        }
        for (attempt, event) in attempts {
            if let Event::Fetch(_, source) = event
                && let Some(shuffle) = attempt.process.as_ref().and_then(|it| it.shuffle.as_ref())
            {
                shuffle.prefetch(source);
            }
        }
    }
}
