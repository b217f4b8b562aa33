//! Results go out whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use atomic_write_file::AtomicWriteFile;

/// A reader that has gone away is not an error.
fn fill(out: impl Write, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    let written = write(&mut out);
    // Flushing fails again with the system's own error, which a CSV writer hides inside its own.
    match out.flush().and(written) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}

/// Writes to standard output.
pub(super) fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    fill(io::stdout().lock(), write).context("cannot write the result")
}

pub(super) fn print_text(text: &str) -> Result<()> {
    print(|out| out.write_all(text.as_bytes()))
}

/// For files that people go on to edit.
pub(super) fn refuse_to_replace(path: &Path, force: bool) -> Result<()> {
    let remedy = "name another file, or add --force to replace it";
    ensure!(force || !path.is_file(), "{} exists; {remedy}", path.display());
    Ok(())
}

/// A file that will be written later, and is known to be writable.
pub(super) struct OutputFile(PathBuf);

impl OutputFile {
    /// Checks the path now, so that no long run is lost to it. The file is added to `taken`, which
    /// holds the inputs and the other outputs.
    pub(super) fn new(path: &Path, taken: &mut Vec<PathBuf>) -> Result<Self> {
        let (file, shown) = (Self(resolve(path)), path.display());
        let names_folder = path.to_string_lossy().ends_with(std::path::is_separator);
        ensure!(!file.0.is_dir() && !names_folder, "{shown} is a folder; name a file");
        if !file.is_stream() {
            ensure!(
                taken.iter().all(|other| resolve(other) != file.0),
                "{shown} is an input of this run, or is named twice; write to another file"
            );
            // Renaming would get past a file's own protection, and finds a bad name only at the end.
            match File::options().append(true).open(&file.0) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
                _ => AtomicWriteFile::open(&file.0).and_then(AtomicWriteFile::discard),
            }
            .map_err(|error| file.explain(&error))?;
            taken.push(file.0.clone());
        }
        Ok(file)
    }

    /// The file of an option, if that is given.
    pub(super) fn claim(path: Option<&Path>, taken: &mut Vec<PathBuf>) -> Result<Option<Self>> {
        path.map(|path| Self::new(path, taken)).transpose()
    }

    /// Makes the text only if there is a file for it.
    pub(super) fn write_text(file: Option<&Self>, text: impl FnOnce() -> String) -> Result<()> {
        file.map_or(Ok(()), |file| file.write(|out| out.write_all(text().as_bytes())))
    }

    pub(super) fn folder(&self) -> &Path {
        folder_of(&self.0)
    }

    pub(super) fn write(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let outcome = if self.is_stream() {
            File::create(&self.0).and_then(|stream| fill(stream, write))
        } else {
            AtomicWriteFile::open(&self.0).and_then(|mut draft| {
                fill(&mut draft, write)?;
                // Only here does the draft have a name, under which it could be left behind.
                super::interrupt::deferred(|| draft.commit())
            })
        };
        outcome.map_err(|error| self.explain(&error))
    }

    /// A pipe or a device cannot be replaced by a finished file.
    fn is_stream(&self) -> bool {
        self.0.metadata().is_ok_and(|metadata| !metadata.is_file())
    }

    fn explain(&self, error: &io::Error) -> anyhow::Error {
        let remedy = match error.kind() {
            io::ErrorKind::NotFound => "make its folder first",
            io::ErrorKind::StorageFull => "free some space",
            _ => "name another file",
        };
        anyhow!("cannot write {}: {error}; {remedy}", self.0.display())
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// One name for each file, whether or not it exists yet.
fn resolve(path: &Path) -> PathBuf {
    let in_its_folder = || Some(fs::canonicalize(folder_of(path)).ok()?.join(path.file_name()?));
    fs::canonicalize(path).ok().or_else(in_its_folder).unwrap_or_else(|| path.to_owned())
}
