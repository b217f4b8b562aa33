//! The finished points of a sweep, kept in a folder so that it can be resumed or shared out.
//!
//! Each process appends to a file of its own, one line of JSON for each point.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::{Mutex, PoisonError};

use mrsim_history::{Point, Sample};
use mrsim_units::Duration;

use crate::Error;

/// One of several processes that share a sweep. It takes every `of`th point.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shard {
    number: usize,
    of: usize,
}

impl Shard {
    /// The only process.
    pub const WHOLE: Self = Self { number: 0, of: 1 };

    pub(super) fn has(self, point: usize) -> bool {
        point % self.of == self.number
    }
}

impl FromStr for Shard {
    type Err = String;

    /// `I/N`. Shards 0 and `N` are the same, so that both ways to count them cover the sweep.
    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(number, of)| {
            Some((number.trim().parse::<usize>().ok()?, of.trim().parse::<usize>().ok()?))
        });
        let sound = numbers.filter(|&(number, of)| of > 0 && number <= of);
        sound
            .map(|(number, of)| Self { number: number % of, of })
            .ok_or_else(|| "write I/N with I from 1 to N, as in 3/8".to_owned())
    }
}

/// The point's number, its makespans in nanoseconds, its problem, and its cost as bits.
type Line = (usize, Vec<u64>, Option<String>, u64);

/// A folder with the finished points of one sweep.
pub struct Journal {
    folder: PathBuf,
    /// Starts the names of this sweep's files, and tells them from another's.
    prefix: String,
    pub(super) shard: Shard,
    file: Mutex<File>,
}

impl Journal {
    /// Opens the folder, or makes it. `identity` is the sweep's [`Space::identity`](super::Space::identity).
    ///
    /// # Errors
    /// If it cannot be written.
    pub fn open(folder: PathBuf, identity: &str, shard: Shard) -> Result<Self, Error> {
        let prefix = format!("{identity}-");
        let open = || {
            fs::create_dir_all(&folder)?;
            let mut file = File::options()
                .create(true)
                .append(true)
                .open(folder.join(format!("{prefix}{}-of-{}.jsonl", shard.number, shard.of)))?;
            // The last process may have been stopped in the middle of a line.
            writeln!(file).map(|()| file)
        };
        let file = open().map_err(|error| unusable(&folder, &error))?;
        Ok(Self { folder, prefix, shard, file: Mutex::new(file) })
    }

    fn files(&self) -> io::Result<Vec<PathBuf>> {
        let entries = fs::read_dir(&self.folder)?.collect::<io::Result<Vec<_>>>()?;
        Ok(entries
            .iter()
            .filter(|entry| entry.file_name().to_string_lossy().starts_with(&self.prefix))
            .map(fs::DirEntry::path)
            .collect())
    }

    /// The points that any process has finished, without their values.
    pub(super) fn read(&self) -> Result<BTreeMap<usize, Point>, Error> {
        let read = || self.files()?.iter().map(fs::read).collect::<io::Result<Vec<_>>>();
        let contents = read().map_err(|error| unusable(&self.folder, &error))?;
        let lines = contents.iter().flat_map(|content| content.split(|&byte| byte == b'\n'));
        let point = |(number, nanos, problem, cost): Line| {
            let makespans = Sample(nanos.into_iter().map(Duration::from_nanos).collect());
            (number, Point { values: Vec::new(), makespans, problem, cost: f64::from_bits(cost) })
        };
        Ok(lines.filter_map(|line| serde_json::from_slice(line).ok()).map(point).collect())
    }

    pub(super) fn append(&self, number: usize, point: &Point) -> Result<(), Error> {
        let line: Line = (
            number,
            point.makespans.0.iter().map(|time| time.as_nanos()).collect(),
            point.problem.clone(),
            point.cost.to_bits(),
        );
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.write_all(format!("{}\n", serde_json::json!(line)).as_bytes())
            .map_err(|error| unusable(&self.folder, &error))
    }

    /// Removes this sweep's files, and the folder if that leaves it empty.
    ///
    /// # Errors
    /// If a file cannot be removed.
    pub fn remove(self) -> Result<(), Error> {
        self.files()
            .and_then(|files| files.iter().try_for_each(fs::remove_file))
            .map_err(|error| unusable(&self.folder, &error))?;
        let _ = fs::remove_dir(&self.folder);
        Ok(())
    }
}

fn unusable(folder: &std::path::Path, error: &io::Error) -> Error {
    Error::Unsuitable(format!(
        "cannot keep the sweep's state in {}: {error}; name another folder with --state",
        folder.display()
    ))
}
