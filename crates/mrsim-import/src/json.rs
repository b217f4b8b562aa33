//! Files of concatenated JSON objects.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde_json::error::Category;

use crate::{FileError, Place};

/// What is wrong, in our own words: serde's repeat the value, which may be a secret.
pub(crate) fn problem(error: &serde_json::Error, format: &str) -> String {
    let column = error.column();
    match error.classify() {
        Category::Io => format!("cannot be read: {error}"),
        Category::Eof => "ends inside a JSON object; copy the whole file again".to_owned(),
        Category::Syntax => format!(
            "is not valid JSON at column {column}, or nests over 128 deep; mend it or copy the file again"
        ),
        Category::Data => format!(
            "the value before column {column} is not of the type that {format} has there; mend it or copy the file again"
        ),
    }
}

/// Each object of `text` with the line where it starts. They may also stand in one array.
pub(crate) fn objects<T: DeserializeOwned>(
    text: &str,
    file: &Path,
    format: &str,
) -> Result<Vec<(Place, T)>, FileError> {
    let refuse = |error: serde_json::Error| {
        Place::line(file, error.line() as u64).error(problem(&error, format))
    };
    if text.trim_start().starts_with('[') {
        let objects: Vec<T> = serde_json::from_str(text).map_err(refuse)?;
        return Ok(objects.into_iter().map(|object| (Place::file(file), object)).collect());
    }
    let mut stream = serde_json::Deserializer::from_str(text).into_iter();
    let (mut objects, mut line, mut counted) = (Vec::new(), 1, 0);
    loop {
        let start = text.len() - text[stream.byte_offset()..].trim_start().len();
        line += text[counted..start].matches('\n').count() as u64;
        counted = start;
        let Some(object) = stream.next() else { return Ok(objects) };
        objects.push((Place::line(file, line), object.map_err(refuse)?));
    }
}
