//! The counters of attempts, and what they say of the work.

use indexmap::IndexSet;
use mrsim_history::{Attempt, Counters, TaskKind};
use mrsim_units::{Bytes, Duration};

/// One attempt's counters that are not zero, by their index in a [`Names`]. They are kept until the
/// job's end, since a success can yet be undone.
pub(super) type Values = Box<[(u32, u64)]>;

/// The counters that one side of a job has.
#[derive(Default)]
pub(super) struct Names(IndexSet<String>);

impl Names {
    /// Notes an attempt's sizes and processor time. Negative counters are missing ones.
    pub(super) fn record<'a>(
        &mut self,
        attempt: &mut Attempt,
        counters: impl Iterator<Item = (&'a str, i64)>,
    ) -> Values {
        let (mut values, mut work) = (Vec::new(), Work::default());
        for (name, value) in counters {
            let Ok(value) = u64::try_from(value) else { continue };
            let index = self.0.get_index_of(name);
            let index = index.unwrap_or_else(|| self.0.insert_full(name.to_owned()).0);
            if value > 0 {
                work.count(name, value);
                values.push((index as u32, value));
            }
        }
        if !values.is_empty() {
            work.describe(attempt);
        }
        values.as_slice().into()
    }

    pub(super) fn totals<'a>(&self, attempts: impl Iterator<Item = &'a Values>) -> Counters {
        let mut attempts = attempts.peekable();
        if attempts.peek().is_none() {
            return Counters::new();
        }
        let mut totals: Counters = self.0.iter().map(|name| (name.clone(), 0)).collect();
        for &(index, value) in attempts.flatten() {
            totals[index as usize] = totals[index as usize].saturating_add(value);
        }
        totals
    }
}

#[derive(Default)]
struct Work {
    /// From and to every file system but the local one.
    read: Bytes,
    written: Bytes,
    /// As the input and output formats count them, which is all there is for local files.
    format_read: Bytes,
    format_written: Bytes,
    emitted: Bytes,
    materialized: Bytes,
    shuffled: Bytes,
    cpu: Duration,
}

impl Work {
    fn count(&mut self, name: &str, value: u64) {
        let size = Bytes(value);
        match name {
            "BYTES_READ" | "MAP_INPUT_BYTES" => self.format_read = size,
            "BYTES_WRITTEN" => self.format_written = size,
            "MAP_OUTPUT_BYTES" => self.emitted = size,
            "MAP_OUTPUT_MATERIALIZED_BYTES" => self.materialized = size,
            "REDUCE_SHUFFLE_BYTES" => self.shuffled = size,
            "CPU_MILLISECONDS" => self.cpu = Duration::from_nanos(value.saturating_mul(1_000_000)),
            _ => match name.split_once('_') {
                Some(("FILE", _)) => {}
                Some((_scheme, "BYTES_READ")) => self.read += size,
                Some((_scheme, "BYTES_WRITTEN")) => self.written += size,
                _ => {}
            },
        }
    }

    fn describe(self, attempt: &mut Attempt) {
        let first = |sizes: &[Bytes]| {
            sizes.iter().copied().find(|&size| size > Bytes::ZERO).unwrap_or(Bytes::ZERO)
        };
        let written = first(&[self.written, self.format_written]);
        attempt.cpu = self.cpu;
        (attempt.input, attempt.output) = match attempt.kind {
            TaskKind::Map => (
                first(&[self.read, self.format_read]),
                first(&[self.materialized, self.emitted, written]),
            ),
            TaskKind::Reduce => (self.shuffled, written),
        };
    }
}
