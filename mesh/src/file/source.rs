//! From a path to the bytes that a reader sees.

use std::borrow::Cow;
use std::path::Path;
use std::{fs, io};

use encoding_rs::{Encoding, UTF_8};

pub(super) const MAX_FILE_BYTES: u64 = 1 << 31;

/// Only regular files are read: a device or a pipe may never end.
pub(crate) fn load(path: &Path) -> io::Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "not a regular file"));
    }
    if metadata.len() > MAX_FILE_BYTES {
        let cause = format!("the file has {} bytes, and the limit is 2 GiB", metadata.len());
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
    }
    fs::read(path)
}

/// Drops a byte-order mark, and turns UTF-16 into UTF-8. Other bytes stay as they are: keywords and
/// numbers are ASCII, and binary data may follow them.
pub(super) fn without_bom(bytes: &[u8]) -> Cow<'_, [u8]> {
    match Encoding::for_bom(bytes) {
        None => bytes.into(),
        Some((encoding, mark)) if encoding == UTF_8 => bytes[mark..].into(),
        Some((encoding, _)) => encoding.decode(bytes).0.into_owned().into_bytes().into(),
    }
}
