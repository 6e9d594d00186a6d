//! The error type of this crate.

use std::path::PathBuf;
use std::{fmt, io};

/// Why a mesh could not be read, built or cooked. `Debug` prints the message too.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum MeshError {
    /// A file could not be opened or read.
    #[error("{}: {error}", path.display())]
    #[non_exhaustive]
    Io {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        error: io::Error,
    },

    /// A file is malformed, or holds something that is not read.
    #[error("{}{}{cause}",
        path.as_ref().map(|path| format!("{}: ", path.display())).unwrap_or_default(),
        line.map(|line| format!("line {line}: ")).unwrap_or_default())]
    #[non_exhaustive]
    InvalidFile {
        /// The file, unless its bytes were given.
        path: Option<PathBuf>,
        /// The line, from 1. For binary data the cause gives the byte or the part instead.
        line: Option<usize>,
        /// What is wrong.
        cause: String,
    },

    /// A vertex or an element cannot be used, for the reason given.
    #[error("{0}")]
    InvalidMesh(String),

    /// A setting is outside its range, as given.
    #[error("{0}")]
    InvalidSetting(String),

    /// The mesh encloses nothing that a solid could be made of, for the reason given.
    #[error("the mesh has no volume: {0}")]
    NoVolume(String),

    /// The meshes and the material make no soft body.
    #[error(transparent)]
    Body(#[from] pliant_core::Error),
}

impl fmt::Debug for MeshError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
