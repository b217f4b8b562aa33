//! Events that wait for their instant, and can be cancelled.

use mrsim_units::Time;

use crate::wheel::Wheel;

/// A scheduled event, by which it can be cancelled.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TimerId {
    slot: u32,
    /// How many events the slot had held before.
    generation: u32,
}

/// Events in order of time, then of scheduling.
#[derive(Debug)]
pub struct EventQueue<E> {
    /// Its first timer is not cancelled.
    timers: Wheel<TimerId>,
    slots: Vec<(u32, Option<E>)>,
    vacant: Vec<u32>,
    /// Timers whose events were cancelled.
    stale: usize,
}

impl<E> Default for EventQueue<E> {
    fn default() -> Self {
        Self { timers: Wheel::default(), slots: Vec::new(), vacant: Vec::new(), stale: 0 }
    }
}

impl<E> EventQueue<E> {
    /// Adds an event.
    #[inline]
    pub fn schedule(&mut self, at: Time, event: E) -> TimerId {
        let slot = self.vacant.pop().unwrap_or_else(|| {
            self.slots.push((0, None));
            self.slots.len() as u32 - 1
        });
        let (generation, content) = &mut self.slots[slot as usize];
        *content = Some(event);
        let id = TimerId { slot, generation: *generation };
        self.timers.push(at, id);
        id
    }

    /// Takes an event back, unless it has been popped or cancelled already.
    #[inline]
    pub fn cancel(&mut self, id: TimerId) -> Option<E> {
        let event = self.take(id)?;
        self.stale += 1;
        self.drop_stale();
        Some(event)
    }

    /// The instant of the earliest event.
    #[inline]
    pub fn next_time(&self) -> Option<Time> {
        self.timers.first().map(|(at, _)| at)
    }

    /// Removes the earliest event.
    #[inline]
    pub fn pop(&mut self) -> Option<(Time, E)> {
        let (at, id) = self.timers.pop()?;
        let event = self.take(id)?;
        self.drop_stale();
        Some((at, event))
    }

    /// How many events wait.
    pub fn len(&self) -> usize {
        self.slots.len() - self.vacant.len()
    }

    /// Whether no event waits.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    fn take(&mut self, id: TimerId) -> Option<E> {
        let (generation, content) =
            self.slots.get_mut(id.slot as usize).filter(|slot| slot.0 == id.generation)?;
        *generation = generation.wrapping_add(1);
        self.vacant.push(id.slot);
        content.take()
    }

    #[inline]
    fn drop_stale(&mut self) {
        while self.stale > 0
            && let Some((_, first)) = self.timers.first()
            && self.slots[first.slot as usize].0 != first.generation
        {
            self.timers.pop();
            self.stale -= 1;
        }
    }
}
