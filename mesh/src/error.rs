//! The error type of this crate.

use std::fmt;

/// Why a mesh could not be read, built or cooked. `Debug` prints the message too.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum MeshError {
    /// A vertex or an element cannot be used, for the reason given.
    #[error("{0}")]
    InvalidMesh(String),

    /// A setting is outside its range, as given.
    #[error("{0}")]
    InvalidSetting(String),

    /// The mesh encloses nothing that a solid could be made of, for the reason given.
    #[error("the mesh has no volume: {0}")]
    NoVolume(String),
}

impl fmt::Debug for MeshError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
