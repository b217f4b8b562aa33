//! Errors that show where a value came from.

use std::{fmt, ops::Range, path::Path};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

/// What is wrong with a scenario, where, and what to do about it. It displays as several lines.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error(String);

impl Error {
    pub(crate) fn plain(message: impl fmt::Display) -> Self {
        Self(format!("error: {message}"))
    }

    /// An error at a place that has no text to show, such as an override.
    pub(crate) fn from_place(message: impl fmt::Display, place: impl fmt::Display) -> Self {
        Self(format!("error: {message}\n --> {place}"))
    }

    pub(crate) fn in_text(message: &str, path: &Path, text: &str, span: Range<usize>) -> Self {
        let start = text.floor_char_boundary(span.start);
        let line_start = text[..start].rfind('\n').map_or(0, |newline| newline + 1);
        let line = text[line_start..].lines().next().unwrap_or_default();
        let (number, path) =
            (text[..line_start].matches('\n').count() + 1, path.display().to_string());
        let lower = line.to_lowercase();
        if ["passw", "pwd", "secret", "token", "credential", "key"]
            .iter()
            .any(|word| lower.contains(word))
        {
            return Self::from_place(message, format!("{path}:{number}"));
        }
        let [from, to] = [start, span.end.max(start)]
            .map(|offset| line.floor_char_boundary(offset - line_start));
        let snippet = Snippet::source(line)
            .line_start(number)
            .path(&path)
            .annotation(AnnotationKind::Primary.span(from..to));
        Self(Renderer::plain().render(&[Level::ERROR.primary_title(message).element(snippet)]))
    }
}

impl From<mrsim_import::FileError> for Error {
    fn from(error: mrsim_import::FileError) -> Self {
        Self::from_place(error.problem, error.place)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}
