//! What a reader found wrong, before the name of the file is added.

use std::path::Path;

use crate::MeshError;

pub(super) type Result<T> = std::result::Result<T, Fault>;

/// Fails with a cause alone, for the caller to give a place to.
pub(super) type Unplaced<T> = std::result::Result<T, String>;

#[derive(Debug)]
pub(super) struct Fault {
    pub line: Option<usize>,
    pub cause: String,
}

impl Fault {
    /// A fault that belongs to no one line.
    pub fn new(cause: impl Into<String>) -> Self {
        Self { line: None, cause: cause.into() }
    }

    /// The same fault, said to be in `part` of the file.
    pub fn within(self, part: impl std::fmt::Display) -> Self {
        Self { cause: format!("{part}: {}", self.cause), ..self }
    }

    pub fn in_file(self, path: Option<&Path>) -> MeshError {
        MeshError::InvalidFile { path: path.map(Into::into), line: self.line, cause: self.cause }
    }
}

impl From<String> for Fault {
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
