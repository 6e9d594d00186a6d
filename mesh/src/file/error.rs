//! Parse errors, before the name of the file is added.

use std::path::Path;

use crate::MeshError;

pub(super) type Result<T> = std::result::Result<T, ParseError>;

/// A result whose error is only a message, to which the caller adds the location.
pub(super) type Unlocated<T> = std::result::Result<T, String>;

#[derive(Debug)]
pub(super) struct ParseError {
    pub line: Option<usize>,
    pub cause: String,
}

impl ParseError {
    /// An error without a line number.
    pub fn new(cause: impl Into<String>) -> Self {
        Self { line: None, cause: cause.into() }
    }

    /// Prefixes the message with the `part` of the file that the error is in.
    pub fn within(self, part: impl std::fmt::Display) -> Self {
        Self { cause: format!("{part}: {}", self.cause), ..self }
    }

    pub fn in_file(self, path: Option<&Path>) -> MeshError {
        MeshError::InvalidFile { path: path.map(Into::into), line: self.line, cause: self.cause }
    }
}

impl From<String> for ParseError {
    fn from(cause: String) -> Self {
        Self::new(cause)
    }
}

/// Text from a file, made short and safe to print.
pub(super) fn quoted(text: impl AsRef<[u8]>) -> String {
    const LONGEST: usize = 48;
    let text = text.as_ref();
    let shown = String::from_utf8_lossy(&text[..text.len().min(LONGEST)]);
    format!("{shown:?}{}", if text.len() > LONGEST { "..." } else { "" })
}
