//! Shared settings and snapshots as bytes. `docs/stored-data.md` says how to add a version.

mod ids;
mod nested;
mod v1;
mod v2;
mod validate;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::internal::frame::{self, Kind, damaged};
use crate::{Error, Snapshot, SoftBodySharedSettings};

/// The version that is written. All from 1 up to it are read.
const VERSION: u32 = 2;

impl SoftBodySharedSettings {
    /// The settings as a file, which every later release of Pliant opens.
    ///
    /// # Errors
    /// It would be larger than 2 GiB.
    #[doc(alias = "save")]
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        encode(Kind::SETTINGS, &v2::Settings::save(self))
    }

    /// Opens what [`to_bytes`](Self::to_bytes) gave. It validates and
    /// [optimizes](crate::SoftBodyBuilder::optimize) the body again.
    ///
    /// # Errors
    /// [`Error::NotPliantFile`], [`Error::WrongFileKind`], [`Error::TruncatedFile`],
    /// [`Error::DamagedFile`], [`Error::NewerFile`] or [`Error::NewerContent`].
    #[doc(alias = "load")]
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        match frame::open(Kind::SETTINGS, VERSION, bytes)? {
            (1, payload) => decode(payload, v1::Settings::load),
            (_, payload) => decode(payload, v2::Settings::load),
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
        encode(Kind::SNAPSHOT, &v2::SnapshotFile::save(self))
    }

    /// Opens what [`to_bytes`](Self::to_bytes) gave, for [`World::restore`](crate::World::restore).
    /// It validates everything, and optimizes each of the shared settings again.
    ///
    /// # Errors
    /// [`Error::NotPliantFile`], [`Error::WrongFileKind`], [`Error::TruncatedFile`],
    /// [`Error::DamagedFile`], [`Error::NewerFile`] or [`Error::NewerContent`].
    #[doc(alias = "load")]
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let mut snapshot = match frame::open(Kind::SNAPSHOT, VERSION, bytes)? {
            (1, payload) => decode(payload, v1::SnapshotFile::load)?,
            (_, payload) => decode(payload, v2::SnapshotFile::load)?,
        };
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
        Ok((record, [])) => load(record).map_err(|error| match error {
            Error::NewerContent(_) | Error::DamagedFile(_) => error,
            _ => damaged(error),
        }),
        Ok(_) => Err(damaged("its contents end before it does")),
        Err(error) => Err(damaged(format_args!("its contents cannot be decoded ({error})"))),
    }
}

fn encode(kind: Kind, record: &impl Serialize) -> Result<Vec<u8>, Error> {
    let mut file = postcard::to_extend(record, vec![0; frame::HEADER]).map_err(damaged)?;
    frame::seal(kind, VERSION, &mut file).map(|()| file)
}
