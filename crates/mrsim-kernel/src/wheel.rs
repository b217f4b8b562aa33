//! Items in order of time.
//!
//! Only the next few are kept in order. The rest lie unsorted in a wheel, by the highest byte in
//! which their time differs from the wheel's base. A bucket is spread over the finer levels when
//! its turn comes, so an item is moved two or three times, however many others wait.

use std::collections::VecDeque;

use mrsim_units::{Duration, Time};

/// A bucket of up to this size is sorted rather than spread.
const FEW: usize = 24;
const BUCKETS: usize = 8 * 256;

#[derive(Debug, Clone, Copy)]
struct Entry<T> {
    nanos: u64,
    item: T,
}

impl<T: Copy> Entry<T> {
    #[inline]
    fn timed(&self) -> (Time, T) {
        (Time::at(Duration::from_nanos(self.nanos)), self.item)
    }
}

/// Items of one instant keep the order in which they came.
#[derive(Debug)]
pub(crate) struct Wheel<T> {
    /// All entries up to `horizon`, in order. It is empty only if the buckets are.
    front: VecDeque<Entry<T>>,
    horizon: u64,
    /// By level and digit.
    buckets: Vec<Vec<Entry<T>>>,
    /// A bit for each bucket that has entries, and one for each word of those that has bits.
    filled: [u64; BUCKETS / 64],
    filled_words: u32,
    base: u64,
}

impl<T: Copy> Default for Wheel<T> {
    fn default() -> Self {
        let (front, filled, buckets) = (VecDeque::new(), [0; _], vec![Vec::new(); BUCKETS]);
        Self { front, horizon: 0, buckets, filled, filled_words: 0, base: 0 }
    }
}

/// The highest byte in which two times differ.
#[inline]
fn level(one: u64, other: u64) -> usize {
    ((one ^ other) | 1).ilog2() as usize / 8
}

impl<T: Copy> Wheel<T> {
    #[inline]
    pub(crate) fn push(&mut self, at: Time, item: T) {
        let entry = Entry { nanos: at.elapsed().as_nanos(), item };
        if entry.nanos > self.horizon {
            self.file(entry);
        } else {
            self.insert_in_front(entry);
        }
        if self.front.is_empty() {
            self.refill(1);
        }
    }

    #[inline]
    pub(crate) fn first(&self) -> Option<(Time, T)> {
        self.front.front().map(Entry::timed)
    }

    #[inline]
    pub(crate) fn pop(&mut self) -> Option<(Time, T)> {
        let first = self.front.pop_front()?;
        if self.front.is_empty() {
            self.refill(1);
        }
        Some(first.timed())
    }

    /// The earliest items, up to `count`.
    pub(crate) fn upcoming(&mut self, count: usize) -> impl Iterator<Item = (Time, T)> + Clone {
        self.refill(count);
        self.front.iter().take(count).map(Entry::timed)
    }

    #[inline]
    fn file(&mut self, entry: Entry<T>) {
        let level = level(entry.nanos, self.base);
        let bucket = 256 * level + usize::from(entry.nanos.to_le_bytes()[level]);
        self.buckets[bucket].push(entry);
        self.filled[bucket / 64] |= 1 << (bucket % 64);
        self.filled_words |= 1 << (bucket / 64);
    }

    /// Empties the earliest bucket, if it is below a level, and returns its number and entries.
    #[inline]
    fn take_bucket(&mut self, below_level: usize) -> Option<(usize, Vec<Entry<T>>)> {
        let word = Some(self.filled_words.trailing_zeros() as usize)
            .filter(|&word| word < 4 * below_level)?;
        let bucket = 64 * word + self.filled[word].trailing_zeros() as usize;
        self.filled[word] &= self.filled[word] - 1;
        self.filled_words ^= u32::from(self.filled[word] == 0) << word;
        Some((bucket, std::mem::take(&mut self.buckets[bucket])))
    }

    /// Moves the earliest entries to the front, until that has `count` or all.
    fn refill(&mut self, count: usize) {
        while self.front.len() < count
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
                self.buckets[bucket] = entries;
            }
        }
    }

    fn insert_in_front(&mut self, entry: Entry<T>) {
        let place = self.front.partition_point(|other| other.nanos <= entry.nanos);
        self.front.insert(place, entry);
        if place.min(self.front.len() - place) > 2 * FEW {
            self.turn_back();
        }
    }

    /// The horizon ran far ahead while few items waited, and now the front is crowded.
    #[cold]
    fn turn_back(&mut self) {
        let mut entries: Vec<_> = self.front.drain(..).collect();
        let base = self.base.min(entries[0].nanos);
        while let Some((_, finer)) = self.take_bucket(level(base, self.base)) {
            entries.extend(finer);
        }
        self.base = base;
        entries.into_iter().for_each(|entry| self.file(entry));
        self.refill(1);
    }
}
