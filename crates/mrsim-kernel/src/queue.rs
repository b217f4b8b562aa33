//! Events that wait for their instant.

use std::{cmp::Reverse, collections::BinaryHeap};

use mrsim_units::Time;

/// A scheduled event, by which it can be cancelled. It is never reused.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct TimerId {
    sequence: u64,
    slot: u32,
}

/// Events in order of time, then of scheduling.
#[derive(Debug)]
pub struct EventQueue<E> {
    /// Cancelled timers stay until they reach the top, which is always a live one.
    order: BinaryHeap<Reverse<(Time, TimerId)>>,
    slots: Vec<Option<(u64, E)>>,
    vacant: Vec<u32>,
    scheduled: u64,
}

impl<E> Default for EventQueue<E> {
    fn default() -> Self {
        Self { order: BinaryHeap::new(), slots: Vec::new(), vacant: Vec::new(), scheduled: 0 }
    }
}

impl<E> EventQueue<E> {
    /// Adds an event.
    pub fn schedule(&mut self, at: Time, event: E) -> TimerId {
        let slot = self.vacant.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() as u32 - 1
        });
        let id = TimerId { sequence: self.scheduled, slot };
        self.scheduled += 1;
        self.slots[slot as usize] = Some((id.sequence, event));
        self.order.push(Reverse((at, id)));
        id
    }

    /// Takes an event back, unless it has been popped or cancelled already.
    pub fn cancel(&mut self, id: TimerId) -> Option<E> {
        let slot = self.slots.get_mut(id.slot as usize)?;
        let (_, event) = slot.take_if(|(sequence, _)| *sequence == id.sequence)?;
        self.vacant.push(id.slot);
        while self.order.peek().is_some_and(|&Reverse((_, first))| !self.is_live(first)) {
            self.order.pop();
        }
        Some(event)
    }

    /// The instant of the earliest event.
    #[inline]
    pub fn next_time(&self) -> Option<Time> {
        self.order.peek().map(|Reverse((at, _))| *at)
    }

    /// Removes the earliest event.
    pub fn pop(&mut self) -> Option<(Time, E)> {
        let Reverse((at, id)) = self.order.pop()?;
        Some((at, self.cancel(id)?))
    }

    /// How many events wait.
    pub fn len(&self) -> usize {
        self.slots.len() - self.vacant.len()
    }

    /// Whether no event waits.
    pub fn is_empty(&self) -> bool {
        self.order.is_empty()
    }

    fn is_live(&self, id: TimerId) -> bool {
        matches!(self.slots[id.slot as usize], Some((sequence, _)) if sequence == id.sequence)
    }
}
