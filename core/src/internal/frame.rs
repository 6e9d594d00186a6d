//! The header of a file. It is the same in every version, so that any release can tell a newer
//! file from a damaged one.

use std::ops::Range;

use crate::{Error, check};

/// As in PNG, the first and last byte show a transfer that took the file for text.
pub const SIGNATURE: &[u8] = b"\x89PLIANT\n";

// Numbers are little-endian.
const KIND: Range<usize> = 8..12;
const FORMAT_VERSION: Range<usize> = 12..16;
/// The length of the whole file.
const LENGTH: Range<usize> = 16..24;
const PAYLOAD_CHECKSUM: Range<usize> = 24..28;
/// Covers all that comes before it, so that a damaged length does not pass for a truncated file.
const HEADER_CHECKSUM: Range<usize> = 28..32;
/// The length of the header, in bytes.
pub const HEADER: usize = 32;

/// What a file holds.
#[derive(Clone, Copy)]
pub struct Kind {
    code: &'static [u8; 4],
    name: &'static str,
}

impl Kind {
    /// A file of `SoftBodySharedSettings`.
    pub const SETTINGS: Self = Self { code: b"BODY", name: "shared settings" };
    /// A file of a `Snapshot`.
    pub const SNAPSHOT: Self = Self { code: b"SNAP", name: "a snapshot" };
    /// A file of a `CookedSolid`.
    pub const SOLID: Self = Self { code: b"SOLD", name: "a cooked solid" };
}

/// Fills in the header, for which `file` begins with room.
pub fn seal(kind: Kind, version: u32, file: &mut [u8]) -> Result<(), Error> {
    let length = file.len() as u64;
    check::FILE_BYTES.check(length)?;
    let (header, payload) = file.split_at_mut(HEADER);
    header[..KIND.start].copy_from_slice(SIGNATURE);
    header[KIND].copy_from_slice(kind.code);
    header[FORMAT_VERSION].copy_from_slice(&version.to_le_bytes());
    header[LENGTH].copy_from_slice(&length.to_le_bytes());
    header[PAYLOAD_CHECKSUM].copy_from_slice(&checksum(payload));
    let header_checksum = checksum(&header[..HEADER_CHECKSUM.start]);
    header[HEADER_CHECKSUM].copy_from_slice(&header_checksum);
    Ok(())
}

/// The version, which is from 1 to `newest`, and the payload.
pub fn open(kind: Kind, newest: u32, file: &[u8]) -> Result<(u32, &[u8]), Error> {
    if file.iter().zip(SIGNATURE).any(|(found, expected)| found != expected) {
        return Err(Error::NotPliantFile);
    }
    let found = file.len() as u64;
    let (header, payload) = file
        .split_at_checked(HEADER)
        .ok_or(Error::TruncatedFile { expected: HEADER as u64, found })?;
    if header[HEADER_CHECKSUM] != checksum(&header[..HEADER_CHECKSUM.start]) {
        return Err(damaged("the checksum of its header is wrong"));
    }
    if header[KIND] != *kind.code {
        let other = [Kind::SETTINGS, Kind::SNAPSHOT, Kind::SOLID]
            .into_iter()
            .find(|k| header[KIND] == *k.code);
        let found = other.map_or("something that this Pliant does not know", |other| other.name);
        return Err(Error::WrongFileKind { expected: kind.name, found });
    }
    let expected = number(&header[LENGTH]);
    if found < expected {
        return Err(Error::TruncatedFile { expected, found });
    }
    if found > expected {
        return Err(damaged(format_args!("it has {found} bytes, and should have {expected}")));
    }
    check::FILE_BYTES.check(found)?;
    if header[PAYLOAD_CHECKSUM] != checksum(payload) {
        return Err(damaged("the checksum of its contents is wrong"));
    }
    match number(&header[FORMAT_VERSION]) as u32 {
        0 => Err(damaged("there is no format version 0")),
        version if version > newest => Err(Error::NewerFile { version, newest }),
        version => Ok((version, payload)),
    }
}

/// An [`Error::DamagedFile`].
pub fn damaged(cause: impl ToString) -> Error {
    Error::DamagedFile(cause.to_string())
}

fn checksum(bytes: &[u8]) -> [u8; 4] {
    crc32fast::hash(bytes).to_le_bytes()
}

fn number(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte))
}
