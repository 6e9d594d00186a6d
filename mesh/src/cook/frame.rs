//! The header of a cooked file: that of all Pliant's files, with a kind of its own. It is the same
//! in every version, so that any release can tell a newer file from a damaged one.

use std::ops::Range;

const SIGNATURE: &[u8] = b"\x89PLIANT\n";
const SOLID: &[u8] = b"SOLD";
pub(super) const VERSION: u32 = 1;
const MAX_BYTES: u64 = 1 << 31;

// Numbers are little-endian.
const KIND: Range<usize> = 8..12;
const FORMAT_VERSION: Range<usize> = 12..16;
/// Of the whole file.
const LENGTH: Range<usize> = 16..24;
const PAYLOAD_CHECKSUM: Range<usize> = 24..28;
/// Of all that comes before it.
const HEADER_CHECKSUM: Range<usize> = 28..32;
pub(super) const HEADER: usize = 32;

/// Fills in the header, for which `file` begins with room.
pub(super) fn seal(file: &mut [u8], version: u32) -> Result<(), String> {
    let length = file.len() as u64;
    check_length(length)?;
    let (header, payload) = file.split_at_mut(HEADER);
    header[..KIND.start].copy_from_slice(SIGNATURE);
    header[KIND].copy_from_slice(SOLID);
    header[FORMAT_VERSION].copy_from_slice(&version.to_le_bytes());
    header[LENGTH].copy_from_slice(&length.to_le_bytes());
    header[PAYLOAD_CHECKSUM].copy_from_slice(&checksum(payload));
    let own = checksum(&header[..HEADER_CHECKSUM.start]);
    header[HEADER_CHECKSUM].copy_from_slice(&own);
    Ok(())
}

/// The payload, or the cause for refusing the file.
pub(super) fn open(file: &[u8]) -> Result<&[u8], String> {
    if file.iter().zip(SIGNATURE).any(|(found, expected)| found != expected) {
        return Err("this is not a cooked solid: it lacks Pliant's signature".into());
    }
    let found = file.len() as u64;
    let truncated = |expected| format!("the file is cut short: it has {found} of {expected} bytes");
    let (header, payload) =
        file.split_at_checked(HEADER).ok_or_else(|| truncated(HEADER as u64))?;
    if header[HEADER_CHECKSUM] != checksum(&header[..HEADER_CHECKSUM.start]) {
        return Err(damaged("the checksum of its header is wrong"));
    }
    if header[KIND] != *SOLID {
        let kind = header[KIND].escape_ascii();
        return Err(format!("this is not a cooked solid, but a Pliant file of the kind {kind}"));
    }
    let (version, expected) = (number(&header[FORMAT_VERSION]), number(&header[LENGTH]));
    if version > VERSION.into() {
        return Err(format!(
            "the file has format version {version}, and this Pliant reads up to {VERSION}: \
             use a newer Pliant, or cook the model again"
        ));
    }
    if version == 0 {
        return Err(damaged("there is no format version 0"));
    }
    if found < expected {
        return Err(truncated(expected));
    }
    if found > expected {
        return Err(damaged(format_args!("it has {found} bytes, and should have {expected}")));
    }
    check_length(found)?;
    if header[PAYLOAD_CHECKSUM] != checksum(payload) {
        return Err(damaged("the checksum of its contents is wrong"));
    }
    Ok(payload)
}

pub(super) fn damaged(cause: impl std::fmt::Display) -> String {
    format!("the file is damaged: {cause}")
}

fn check_length(length: u64) -> Result<(), String> {
    match length {
        0..=MAX_BYTES => Ok(()),
        _ => Err(format!("the file has {length} bytes, and the limit is 2 GiB")),
    }
}

fn checksum(bytes: &[u8]) -> [u8; 4] {
    crc32fast::hash(bytes).to_le_bytes()
}

fn number(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte))
}
