//! Errors and notes, and where in a file they arise.

use std::fmt;
use std::path::{Path, PathBuf};

/// A file, or one line of it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    /// The file or folder.
    pub file: PathBuf,
    /// Counted from 1.
    pub line: Option<u64>,
}

impl Place {
    pub(crate) fn file(file: &Path) -> Self {
        Self { file: file.to_owned(), line: None }
    }

    pub(crate) fn line(file: &Path, line: u64) -> Self {
        Self { file: file.to_owned(), line: Some(line) }
    }

    pub(crate) fn error(self, problem: impl ToString) -> FileError {
        FileError { place: self, problem: problem.to_string() }
    }

    pub(crate) fn note(self, text: impl Into<String>) -> Note {
        Note { place: self, text: text.into() }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.file.display())?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}

/// Why a file was refused. It never repeats a value from a configuration.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {problem}")]
pub struct FileError {
    /// Where.
    pub place: Place,
    /// The cause and the remedy.
    pub problem: String,
}

/// Something about a file that the user should know, though reading went on.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Note {
    /// Where.
    pub place: Place,
    /// What.
    pub text: String,
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.text)
    }
}
