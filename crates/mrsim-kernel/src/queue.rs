//! Events that wait for their instant.
//!
//! Only the next few are kept in order. The rest lie unsorted in a wheel, by the highest byte in
//! which their time differs from the wheel's base. A bucket is spread over the finer levels when
//! its turn comes, so an event is moved two or three times, however many others wait.

use std::collections::VecDeque;

use mrsim_units::{Duration, Time};

/// A bucket of up to this size is sorted rather than spread.
const FEW: usize = 24;
const BUCKETS: usize = 8 * 256;

/// A scheduled event, by which it can be cancelled.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TimerId {
    slot: u32,
    /// How many events the slot had held before.
    generation: u32,
}

#[derive(Debug, Clone, Copy)]
struct Entry {
    nanos: u64,
    id: TimerId,
}

/// Events in order of time, then of scheduling.
#[derive(Debug)]
pub struct EventQueue<E> {
    /// All entries up to `horizon`, in order. Unless the queue is empty, the first is not cancelled.
    front: VecDeque<Entry>,
    horizon: u64,
    /// By level and digit. Each is in the order of scheduling.
    wheel: Vec<Vec<Entry>>,
    /// A bit for each bucket that has entries, and one for each word of those that has bits.
    filled: [u64; BUCKETS / 64],
    filled_words: u32,
    base: u64,
    slots: Vec<(u32, Option<E>)>,
    vacant: Vec<u32>,
    /// Entries whose events were cancelled.
    stale: usize,
}

impl<E> Default for EventQueue<E> {
    fn default() -> Self {
        let (front, slots, vacant, filled) = Default::default();
        let wheel = vec![Vec::new(); BUCKETS];
        Self { front, horizon: 0, wheel, filled, filled_words: 0, base: 0, slots, vacant, stale: 0 }
    }
}

/// The highest byte in which two times differ.
#[inline]
fn level(one: u64, other: u64) -> usize {
    ((one ^ other) | 1).ilog2() as usize / 8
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
        let entry =
            Entry { nanos: at.elapsed().as_nanos(), id: TimerId { slot, generation: *generation } };
        if entry.nanos > self.horizon {
            self.file(entry);
        } else {
            self.insert_in_front(entry);
        }
        if self.front.is_empty() {
            self.refill();
        }
        entry.id
    }

    /// Takes an event back, unless it has been popped or cancelled already.
    #[inline]
    pub fn cancel(&mut self, id: TimerId) -> Option<E> {
        let event = self.take(id)?;
        self.stale += 1;
        self.restore_front();
        Some(event)
    }

    /// The instant of the earliest event.
    #[inline]
    pub fn next_time(&self) -> Option<Time> {
        self.front.front().map(|entry| Time::at(Duration::from_nanos(entry.nanos)))
    }

    /// Removes the earliest event.
    #[inline]
    pub fn pop(&mut self) -> Option<(Time, E)> {
        let (at, entry) = (self.next_time()?, self.front.pop_front()?);
        let event = self.take(entry.id)?;
        self.restore_front();
        Some((at, event))
    }

    /// How many events wait.
    pub fn len(&self) -> usize {
        self.slots.len() - self.vacant.len()
    }

    /// Whether no event waits.
    pub fn is_empty(&self) -> bool {
        self.front.is_empty()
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
    fn restore_front(&mut self) {
        loop {
            match self.front.front() {
                Some(first)
                    if self.stale > 0
                        && self.slots[first.id.slot as usize].0 != first.id.generation =>
                {
                    self.front.pop_front();
                    self.stale -= 1;
                }
                None if self.filled_words != 0 => self.refill(),
                _ => return,
            }
        }
    }

    #[inline]
    fn file(&mut self, entry: Entry) {
        let level = level(entry.nanos, self.base);
        let bucket = 256 * level + usize::from(entry.nanos.to_le_bytes()[level]);
        self.wheel[bucket].push(entry);
        self.filled[bucket / 64] |= 1 << (bucket % 64);
        self.filled_words |= 1 << (bucket / 64);
    }

    /// Empties the earliest bucket, if it is below a level, and returns its number and entries.
    #[inline]
    fn take_bucket(&mut self, below_level: usize) -> Option<(usize, Vec<Entry>)> {
        let word = Some(self.filled_words.trailing_zeros() as usize)
            .filter(|&word| word < 4 * below_level)?;
        let bucket = 64 * word + self.filled[word].trailing_zeros() as usize;
        self.filled[word] &= self.filled[word] - 1;
        self.filled_words ^= u32::from(self.filled[word] == 0) << word;
        Some((bucket, std::mem::take(&mut self.wheel[bucket])))
    }

    /// Moves the earliest entries to the empty front.
    fn refill(&mut self) {
        while self.front.is_empty()
            && let Some((bucket, mut entries)) = self.take_bucket(8)
        {
            let finer_digits = (1 << (bucket / 256 * 8)) - 1;
            self.base = entries[0].nanos & !finer_digits;
            if entries.len() <= FEW || finer_digits == 0 {
                self.horizon = self.base | finer_digits;
                entries.sort_by_key(|entry| entry.nanos);
                self.front.extend(&entries);
            } else {
                entries.iter().for_each(|&entry| self.file(entry));
            }
            // A large buffer would lie idle until the wheel comes round.
            if entries.capacity() <= 64 * FEW {
                entries.clear();
                self.wheel[bucket] = entries;
            }
        }
    }

    fn insert_in_front(&mut self, entry: Entry) {
        let place = self.front.partition_point(|other| other.nanos <= entry.nanos);
        self.front.insert(place, entry);
        if place.min(self.front.len() - place) > 2 * FEW {
            self.turn_back();
        }
    }

    /// The horizon ran far ahead while few events waited, and now the front is crowded.
    #[cold]
    fn turn_back(&mut self) {
        let mut entries: Vec<_> = self.front.drain(..).collect();
        let base = self.base.min(entries[0].nanos);
        while let Some((_, finer)) = self.take_bucket(level(base, self.base)) {
            entries.extend(finer);
        }
        self.base = base;
        entries.into_iter().for_each(|entry| self.file(entry));
        self.refill();
    }
}
