//! Text files, and errors in them.

use std::io::{self, Read};
use std::{fs::File, path::Path};

use encoding_rs_io::DecodeReaderBytesBuilder;
use mrsim_units::Bytes;

/// Why a file could not be read.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// The system would not give it.
    #[error("cannot be read: {0}; check the path")]
    Io(#[from] io::Error),
    /// It is not text.
    #[error("is not Unicode text; save it as UTF-8")]
    NotText,
    /// It is over the limit for its kind.
    #[error("is larger than the limit of {0:#}; check that it is the right file")]
    TooLarge(Bytes),
}

/// What is wrong with one line of a file, and what to do about it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct LineError {
    /// Counted from 1.
    pub line: u64,
    /// The cause and the remedy.
    pub problem: String,
}

/// Reads UTF-8, or whatever a byte-order mark announces.
///
/// # Errors
/// If the file cannot be read, is not text, or has more than `limit` of it.
pub fn read_text(path: &Path, limit: Bytes) -> Result<String, ReadError> {
    let mut bytes = Vec::new();
    DecodeReaderBytesBuilder::new()
        .strip_bom(true)
        .build(File::open(path)?)
        .take(limit.0 + 1)
        .read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit.0 {
        return Err(ReadError::TooLarge(limit));
    }
    String::from_utf8(bytes).map_err(|_| ReadError::NotText)
}
