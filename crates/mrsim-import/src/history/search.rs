//! Finding histories in folders, and configurations beside them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::{FileError, Place, ReadError};

/// The regular files at any depth, by name. Links to folders are not followed, as they may loop.
pub(super) fn files_under(folder: &Path) -> impl Iterator<Item = Result<PathBuf, FileError>> {
    WalkDir::new(folder).sort_by_file_name().into_iter().filter_map(move |entry| match entry {
        Ok(entry) => entry.path().is_file().then(|| Ok(entry.into_path())),
        Err(error) => {
            let place = Place::file(error.path().unwrap_or(folder));
            Some(Err(place.error(ReadError::Io(error.into()))))
        }
    })
}

/// The job that a configuration file is named for. A JobTracker puts its own name in front.
pub(super) fn configured_job(file_name: &str) -> Option<&str> {
    let stem = file_name.trim_end_matches(".gz").strip_suffix("_conf.xml")?;
    Some(&stem[stem.rfind("job_")?..])
}

/// Lists each folder once, since one may hold thousands of jobs.
#[derive(Default)]
pub(super) struct ConfFinder(BTreeMap<PathBuf, BTreeMap<String, PathBuf>>);

impl ConfFinder {
    pub(super) fn find(&mut self, history: &Path, job: &str) -> Option<&Path> {
        let folder = history.parent().filter(|folder| !folder.as_os_str().is_empty());
        let by_job = self.0.entry(folder.unwrap_or(Path::new(".")).to_owned());
        let by_job = by_job.or_insert_with_key(|folder| {
            let entries = WalkDir::new(folder).max_depth(1).sort_by_file_name().into_iter();
            let with_job = |entry: walkdir::DirEntry| {
                let job = configured_job(entry.file_name().to_str()?)?.to_owned();
                entry.path().is_file().then(|| (job, entry.into_path()))
            };
            entries.flatten().filter_map(with_job).collect()
        });
        by_job.get(job).map(PathBuf::as_path)
    }
}
