//! Fair and Capacity scheduler files, of both eras, as one plain tree of queues.

mod amount;
mod capacity;
mod fair;

use std::{collections::BTreeSet, path::Path};

pub use mrsim_tasks::{JobOrder, Queue, QueueId};

use self::amount::Amount;
pub use self::amount::ClusterSize;
use crate::conf::{Configuration, Properties};
use crate::xml::{self, Xml};
use crate::{FileError, Note, Place};

/// The most queues of a cluster.
pub const MOST_QUEUES: usize = 10_000;

/// One of Hadoop's schedulers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Jobs in the order of their submission.
    Fifo,
    /// Weighted fair sharing.
    Fair,
    /// Queues with guaranteed shares.
    Capacity,
}

impl Kind {
    /// Its name in a scenario.
    pub fn name(self) -> &'static str {
        match self {
            Self::Fifo => "fifo",
            Self::Fair => "fair",
            Self::Capacity => "capacity",
        }
    }
}

/// A queue, and those of its shares that depend on the size of the cluster.
#[derive(Debug, Clone, PartialEq)]
struct Entry {
    queue: Queue,
    max: Option<Amount>,
    capacity: Option<Amount>,
    min: Option<Amount>,
}

/// A scheduler's queues and options.
#[derive(Debug, Clone, PartialEq)]
pub struct Scheduler {
    /// Which it is; none where the files leave that to the era's default.
    pub kind: Option<Kind>,
    /// Names and values as the simulator's scheduler of this kind reads them.
    pub options: Vec<(&'static str, String)>,
    /// What the files ask for that the model leaves out.
    pub notes: Vec<Note>,
    /// The root first, and each queue after its parent.
    entries: Vec<Entry>,
}

impl Scheduler {
    /// Reads a scheduler's file alone. The configuration has the model's keys that stand in it.
    ///
    /// # Errors
    /// If it is neither scheduler's file, is malformed, or has a value that Hadoop would refuse.
    pub fn read(file: &Path) -> Result<(Self, Configuration), FileError> {
        let (text, start) = (xml::read(file)?, Place::file(file));
        let mut properties = Properties::default();
        if Xml::new(&text, &start).parse()?.root_element().has_tag_name("allocations") {
            return Ok((Self::fair(Some(file), &properties)?, Configuration::default()));
        }
        properties.parse(&text, &start)?;
        if !properties.iter().any(|(name, _)| capacity::owns(name)) {
            return Err(start
                .error("sets up no scheduler; give capacity-scheduler.xml or fair-scheduler.xml"));
        }
        Ok((Self::capacity(&properties)?, Configuration::of(&properties)?))
    }

    /// The queues on a cluster of some size: the root first, and each after its parent.
    pub fn queues(&self, cluster: ClusterSize) -> Vec<Queue> {
        // Each queue's maximum and guarantee so far, as shares of the whole cluster.
        let mut wholes = Vec::<(f64, f64)>::new();
        let resolve = |entry: &Entry| {
            let (most, guaranteed) =
                entry.queue.parent.map_or((1.0, 1.0), |parent| wholes[parent.index()]);
            let max = entry.max.map_or(1.0, |max| max.share(cluster, most));
            let capacity = entry.capacity.map(|capacity| capacity.share(cluster, guaranteed));
            let min_share = entry.min.map_or(0.0, |min| min.share(cluster, 1.0));
            wholes.push((most * max, guaranteed * capacity.unwrap_or(1.0)));
            Queue { max, capacity, min_share, ..entry.queue.clone() }
        };
        self.entries.iter().map(resolve).collect()
    }

    /// The index of the queue that a job names by its path, or by a last part that only one has.
    pub fn find(&self, name: &str) -> Option<usize> {
        let path = name.strip_prefix("root.").unwrap_or(name);
        let names = self.entries.iter().map(|entry| entry.queue.name.as_str());
        let mut by_last_part =
            names.clone().enumerate().filter(|(_, it)| it.rsplit('.').next() == Some(name));
        let only = by_last_part.next().filter(|_| by_last_part.next().is_none());
        names.clone().position(|it| it == path).or(only.map(|(index, _)| index))
    }

    /// The paths of the queues that take jobs.
    pub fn leaves(&self) -> impl Iterator<Item = &str> {
        let parents: BTreeSet<_> =
            self.entries.iter().filter_map(|it| Some(it.queue.parent?.index())).collect();
        let leaves =
            self.entries.iter().enumerate().filter(move |(index, _)| !parents.contains(index));
        leaves.map(|(_, entry)| entry.queue.name.as_str())
    }

    pub(crate) fn one_queue(kind: Option<Kind>) -> Self {
        let mut scheduler = Self::root_only(kind);
        scheduler.push("default".to_owned(), Some(0));
        scheduler
    }

    fn root_only(kind: Option<Kind>) -> Self {
        let mut scheduler =
            Self { kind, options: Vec::new(), notes: Vec::new(), entries: Vec::new() };
        scheduler.push("root".to_owned(), None);
        scheduler
    }

    /// The index of a queue, which is added if it is new.
    fn child(&mut self, parent: usize, name: &str, place: &Place) -> Result<usize, FileError> {
        let path = match parent {
            0 => name.to_owned(),
            _ => format!("{}.{name}", self.entries[parent].queue.name),
        };
        if self.entries.len() > MOST_QUEUES || path.len() > 255 {
            let problem = format!(
                "is over the limit of {MOST_QUEUES} queues, or of 255 bytes to a queue's path; shorten it"
            );
            return Err(place.clone().error(problem));
        }
        let known = self.entries.iter().rposition(|it| {
            it.queue.parent == Some(QueueId(parent as u32)) && it.queue.name == path
        });
        Ok(known.unwrap_or_else(|| self.push(path, Some(parent))))
    }

    fn push(&mut self, name: String, parent: Option<usize>) -> usize {
        let queue = Queue::new(name, parent.map(|parent| QueueId(parent as u32)));
        self.entries.push(Entry { queue, max: None, capacity: None, min: None });
        self.entries.len() - 1
    }
}

/// A value in a scheduler's file. Errors give its name and never its text.
struct Value {
    name: String,
    text: String,
    place: Place,
}

impl Value {
    fn of(properties: &Properties, name: &str) -> Result<Option<Self>, FileError> {
        let found = properties.expanded(name, crate::conf::is_harmless)?;
        Ok(found.map(|(text, place)| Self { name: name.to_owned(), text, place: place.clone() }))
    }

    fn refuse(&self, expected: &str) -> FileError {
        self.place.clone().error(format!("{} takes {expected}", self.name))
    }

    /// A number from 0 to `most`; none for -1, which Hadoop reads as "unset" or "no limit".
    fn number(&self, most: f64) -> Result<Option<f64>, FileError> {
        match self.text.trim_end_matches(['f', 'F']).parse() {
            Ok(-1.0) => Ok(None),
            Ok(number) if (0.0..=most).contains(&number) => Ok(Some(number)),
            _ => Err(self.refuse(&format!("a number from 0 to {most}, or -1"))),
        }
    }

    fn is_true(&self) -> bool {
        self.text.eq_ignore_ascii_case("true")
    }
}
