//! A binary min-heap whose items can be removed where they stand.
//!
//! Items are small integers. The caller keeps the table of their places, so that many heaps can
//! share one.

use smallvec::SmallVec;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Entry {
    pub key: u64,
    pub item: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Heap {
    entries: SmallVec<[Entry; 2]>,
}

impl Heap {
    #[inline]
    pub(crate) fn first(&self) -> Option<Entry> {
        self.entries.first().copied()
    }

    #[inline]
    pub(crate) fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// Adds an item that is in no heap.
    #[inline]
    pub(crate) fn insert(&mut self, item: u32, key: u64, places: &mut [u32]) {
        let entry = Entry { key, item };
        self.entries.push(entry);
        self.rise(self.entries.len() - 1, entry, places);
    }

    /// Removes an item that is here.
    #[inline]
    pub(crate) fn remove(&mut self, item: u32, places: &mut [u32]) {
        let place = places[item as usize] as usize;
        let Some(last) = self.entries.pop() else { return };
        if place < self.entries.len() {
            // The last entry belongs near the bottom, so go there without comparing to it.
            let mut hole = place;
            while let Some(child) = self.lesser_child(hole) {
                self.put(hole, self.entries[child], places);
                hole = child;
            }
            self.rise(hole, last, places);
        }
    }

    #[inline]
    fn lesser_child(&self, parent: usize) -> Option<usize> {
        let left = 2 * parent + 1;
        match self.entries.get(left..left + 2) {
            Some(pair) => Some(left + usize::from(pair[1].key < pair[0].key)),
            None => (left < self.entries.len()).then_some(left),
        }
    }

    #[inline]
    fn put(&mut self, place: usize, entry: Entry, places: &mut [u32]) {
        self.entries[place] = entry;
        places[entry.item as usize] = place as u32;
    }

    #[inline]
    fn rise(&mut self, mut hole: usize, entry: Entry, places: &mut [u32]) {
        while hole > 0 && entry.key < self.entries[(hole - 1) / 2].key {
            self.put(hole, self.entries[(hole - 1) / 2], places);
            hole = (hole - 1) / 2;
        }
        self.put(hole, entry, places);
    }
}
