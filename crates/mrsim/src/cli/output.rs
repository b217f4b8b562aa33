//! Results go out whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

/// Writes to standard output. A reader that has gone away is not an error.
pub(super) fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write the result"),
    }
}

/// A file that will be written later, and is known to be writable.
pub(super) struct OutputFile(PathBuf);

impl OutputFile {
    /// Checks the path now, so that no long run is lost to it.
    pub(super) fn new(path: &Path, inputs: &[PathBuf]) -> Result<Self> {
        let file = Self(fs::canonicalize(path).unwrap_or_else(|_| path.to_owned()));
        let is_input =
            inputs.iter().any(|input| fs::canonicalize(input).is_ok_and(|input| input == file.0));
        ensure!(!is_input, "{} is an input of this run; write to another file", path.display());
        ensure!(!file.0.is_dir(), "{} is a folder; name a file", path.display());
        if !file.is_stream() {
            file.draft().map_err(|error| file.explain(&error))?;
        }
        Ok(file)
    }

    /// The file of an option, if that is given. It is added to `taken`, which holds the inputs
    /// and the other outputs.
    pub(super) fn claim(path: Option<&Path>, taken: &mut Vec<PathBuf>) -> Result<Option<Self>> {
        let Some(path) = path else { return Ok(None) };
        let file = Self::new(path, taken)?;
        ensure!(
            file.is_stream() || !taken.contains(&file.0),
            "{} is named twice; give each output its own file",
            path.display()
        );
        taken.push(file.0.clone());
        Ok(Some(file))
    }

    /// Makes the text only if there is a file for it.
    pub(super) fn write_text(file: Option<&Self>, text: impl FnOnce() -> String) -> Result<()> {
        file.map_or(Ok(()), |file| file.write(|out| out.write_all(text().as_bytes())))
    }

    pub(super) fn folder(&self) -> &Path {
        self.0.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }

    pub(super) fn write(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let fill = |file: &File| {
            let mut out = BufWriter::new(file);
            write(&mut out).and_then(|()| out.flush())
        };
        let outcome = if self.is_stream() {
            File::create(&self.0).and_then(|stream| fill(&stream))
        } else {
            self.draft().and_then(|draft| {
                fill(draft.as_file())
                    .and_then(|()| draft.persist(&self.0).map(drop).map_err(Into::into))
            })
        };
        outcome.map_err(|error| self.explain(&error))
    }

    /// A pipe or a device cannot be replaced by a finished file.
    fn is_stream(&self) -> bool {
        self.0.metadata().is_ok_and(|metadata| !metadata.is_file())
    }

    fn draft(&self) -> io::Result<NamedTempFile> {
        tempfile::Builder::new()
            .prefix(".mrsim")
            .make_in(self.folder(), |path| File::create_new(path))
    }

    fn explain(&self, error: &io::Error) -> anyhow::Error {
        anyhow::anyhow!("cannot write {}: {}; check its folder", self.0.display(), error.kind())
    }
}
