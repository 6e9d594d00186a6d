//! Shared settings and snapshots as bytes. `docs/stored-data.md` says how to add a version.

mod frame;
mod ids;
mod nested;
mod v1;
mod validate;

use serde::de::DeserializeOwned;

use crate::{Error, Snapshot, SoftBodySharedSettings};
use frame::Kind;

/// The version that is written. All from 1 up to it are read.
const VERSION: u32 = 1;

impl SoftBodySharedSettings {
    /// The settings as a file, which every later release of Pliant opens.
    ///
    /// # Errors
    /// It would be larger than 2 GiB.
    #[doc(alias = "save")]
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        frame::write(Kind::SETTINGS, &v1::Settings::save(self))
    }

    /// Opens what [`to_bytes`](Self::to_bytes) gave. It validates and
    /// [optimizes](crate::SoftBodyBuilder::optimize) the body again.
    ///
    /// # Errors
    /// [`Error::NotPliantFile`], [`Error::WrongFileKind`], [`Error::TruncatedFile`],
    /// [`Error::DamagedFile`] or [`Error::NewerFile`].
    #[doc(alias = "load")]
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        match frame::read(Kind::SETTINGS, bytes)? {
            (1, payload) => decode(payload, v1::Settings::load),
            (version, _) => Err(unknown(version)),
        }
    }
}

impl Snapshot {
    /// The snapshot as a file, which every later release of Pliant opens. It holds its own shared
    /// settings and shapes, each once.
    ///
    /// # Errors
    /// It would be larger than 2 GiB. Or it would not open, because a number in the world has
    /// overflowed.
    #[doc(alias = "save")]
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        validate::snapshot(self)?;
        frame::write(Kind::SNAPSHOT, &v1::SnapshotFile::save(self))
    }

    /// Opens what [`to_bytes`](Self::to_bytes) gave, for [`World::restore`](crate::World::restore).
    /// It validates everything, and optimizes each of the shared settings again.
    ///
    /// # Errors
    /// [`Error::NotPliantFile`], [`Error::WrongFileKind`], [`Error::TruncatedFile`],
    /// [`Error::DamagedFile`] or [`Error::NewerFile`].
    #[doc(alias = "load")]
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let mut snapshot = match frame::read(Kind::SNAPSHOT, bytes)? {
            (1, payload) => decode(payload, v1::SnapshotFile::load),
            (version, _) => Err(unknown(version)),
        }?;
        validate::snapshot(&snapshot).map_err(damaged)?;
        validate::cover_vertices(&mut snapshot);
        ids::reserve_all(&snapshot);
        Ok(snapshot)
    }
}

/// Lists grow as their items are read, so a false count runs out of bytes before it takes memory.
fn decode<R: DeserializeOwned, T>(
    payload: &[u8],
    load: impl FnOnce(R) -> Result<T, Error>,
) -> Result<T, Error> {
    match postcard::take_from_bytes(payload) {
        Ok((record, [])) => load(record).map_err(damaged),
        Ok(_) => Err(damaged("its contents end before it does")),
        Err(error) => Err(damaged(format_args!("its contents cannot be decoded ({error})"))),
    }
}

fn unknown(version: u32) -> Error {
    match version {
        0 => damaged("there is no format version 0"),
        _ => Error::NewerFile { version, newest: VERSION },
    }
}

fn damaged(cause: impl ToString) -> Error {
    Error::DamagedFile(cause.to_string())
}
