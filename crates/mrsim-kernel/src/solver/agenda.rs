//! When activities end.
//!
//! An activity at its cap has an entry of its own, and a bottleneck has one for its first member.
//! Entries are never taken back: one that has gone out of date is dropped, or moved later, when it
//! comes up. So a bottleneck that slows down costs nothing.

use mrsim_units::{Duration, Time};

use super::Solver;
use crate::prefetch;

/// Fewer activities than this stay in the processor's cache unaided.
const MANY: usize = 1000;
/// How many ends are foreseen at a time: about as many loads as a processor keeps under way.
const FORESIGHT: usize = 16;

#[derive(Debug, Clone, Copy)]
pub(super) enum Due {
    Capped(u32),
    Bottleneck(u32),
}

impl Solver {
    /// When the next activity ends.
    #[inline]
    pub(crate) fn next_due(&mut self) -> Time {
        self.settle();
        self.first_due(Time::NEVER).map_or(Time::NEVER, |(at, _)| at)
    }

    /// Moves the clock, no further than [`Self::next_due`], and ends what is due.
    pub(crate) fn advance(&mut self, to: Time) {
        self.now = to;
        while let Some((_, due)) = self.first_due(to) {
            self.agenda.pop();
            match due {
                Due::Capped(slot) => self.end(slot),
                Due::Bottleneck(id) => self.end_members(id),
            }
        }
        if self.ended.len() > 1 {
            self.ended.sort_unstable_by(|a, b| b.cmp(a));
        }
    }

    /// The first entry that still holds, if it is no later than `limit`.
    #[inline]
    fn first_due(&mut self, limit: Time) -> Option<(Time, Due)> {
        loop {
            let (at, due) = self.agenda.first().filter(|first| first.0 <= limit)?;
            match due {
                Due::Capped(slot) if self.running[slot as usize].due == at => {}
                Due::Bottleneck(id) if self.resources[id as usize].due == at => {}
                Due::Bottleneck(id) if self.resources[id as usize].filed == at => {
                    self.agenda.pop();
                    self.resources[id as usize].filed = Time::NEVER;
                    self.file(id);
                    continue;
                }
                _ => {
                    self.agenda.pop();
                    continue;
                }
            }
            return Some((at, due));
        }
    }

    fn end_members(&mut self, id: u32) {
        // The first member ends unasked, lest rounding leave it a crumb that it never finishes.
        while let Some(member) = self.resources[id as usize].members.first() {
            self.end(member.item);
            if self.resources[id as usize].next_due(self.now) > self.now {
                break;
            }
        }
        // It is about to settle, which puts it back on the agenda.
        let resource = &mut self.resources[id as usize];
        (resource.due, resource.filed) = (Time::NEVER, Time::NEVER);
        resource.queue_if_unsettled(id, &mut self.unsettled);
    }

    #[inline]
    pub(super) fn reschedule(&mut self, id: u32) {
        let resource = &mut self.resources[id as usize];
        resource.due = resource.next_due(self.now);
        self.file(id);
    }

    #[inline]
    fn file(&mut self, id: u32) {
        let resource = &mut self.resources[id as usize];
        if resource.due < resource.filed {
            resource.filed = resource.due;
            self.agenda.push(resource.due, Due::Bottleneck(id));
        }
    }

    /// Finds the activities that should end next, unless some that were foreseen are still to
    /// come, and prefetches what their ends will touch. Each pass reads what the last has loaded.
    #[inline]
    pub(crate) fn foresee(&mut self, slots: &mut Vec<u32>) {
        slots.clear();
        if self.now < self.foreseen_until || self.activities() < MANY {
            return;
        }
        let (upcoming, resources) = (self.agenda.upcoming(FORESIGHT), &self.resources);
        for (at, due) in upcoming.clone() {
            self.foreseen_until = at.max(self.now + Duration::from_nanos(1));
            match due {
                Due::Capped(slot) => prefetch(&self.running[slot as usize]),
                Due::Bottleneck(id) => prefetch(&resources[id as usize]),
            }
        }
        slots.extend(upcoming.filter_map(|(at, due)| match due {
            Due::Capped(slot) => (self.running[slot as usize].due == at).then_some(slot),
            Due::Bottleneck(id) => {
                let resource = &resources[id as usize];
                resource.members.first().filter(|_| resource.filed == at).map(|first| first.item)
            }
        }));
        for &slot in slots.iter() {
            prefetch(&self.running[slot as usize]);
            prefetch(&self.activity_places[slot as usize]);
        }
        let uses = slots.iter().flat_map(|&slot| &self.running[slot as usize].uses);
        uses.clone().for_each(|used| prefetch(&resources[used.resource as usize]));
        uses.for_each(|used| resources[used.resource as usize].users.prefetch(used.place));
    }
}
