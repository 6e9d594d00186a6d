//! Where the bytes of a glTF are: in a GLB chunk, a data URI or a file beside it.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use percent_encoding::percent_decode_str;

use super::document::{Buffer, item};
use crate::file::cursor::Cursor;
use crate::file::error::{ParseError, Result, Unlocated, quoted};
use crate::file::scalar::{ByteOrder, Scalar};
use crate::file::source::{MAX_FILE_BYTES, load};

/// The JSON of a file, and the binary chunk if it is a GLB that has one.
pub(super) fn split_container(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    if !bytes.starts_with(b"glTF") {
        return Ok((bytes, None));
    }
    let mut file = Cursor::new(bytes);
    file.binary = Some(ByteOrder::Little);
    file.take(4, "the GLB header")?;
    let version = file.index(Scalar::U32, "the GLB version")?;
    if version != 2 {
        return Err(format!("GLB version {version} is not read, only 2").into());
    }
    let length = file.index(Scalar::U32, "the length of the file")?;
    if length > bytes.len() {
        let held = bytes.len();
        return Err(format!("the header gives {length} bytes, but the file holds {held}").into());
    }
    let mut chunk = |name: &[u8]| -> Result<_> {
        if file.rest().get(4..8) != Some(name) {
            return Ok(None);
        }
        let length = file.index(Scalar::U32, "the length of a chunk")?;
        file.take(4, "the type of a chunk")?;
        file.take(length, "the rest of a chunk").map(Some)
    };
    let json = chunk(b"JSON")?.ok_or_else(|| ParseError::new("the first chunk is not JSON"))?;
    Ok((json, chunk(b"BIN\0")?))
}

/// Loads each buffer when it is first used, so one that holds only animations may be missing.
pub(super) struct Buffers<'a> {
    declared: &'a [Buffer],
    loaded: Vec<OnceCell<Cow<'a, [u8]>>>,
    total_bytes: std::cell::Cell<u64>,
    chunk: Option<&'a [u8]>,
    folder: Option<&'a Path>,
}

impl<'a> Buffers<'a> {
    pub fn new(declared: &'a [Buffer], chunk: Option<&'a [u8]>, folder: Option<&'a Path>) -> Self {
        let loaded = vec![OnceCell::new(); declared.len()];
        Self { declared, loaded, total_bytes: 0.into(), chunk, folder }
    }

    pub fn get(&self, index: usize) -> Result<&[u8]> {
        let slot = item(&self.loaded, index, "buffer")?;
        if let Some(bytes) = slot.get() {
            return Ok(bytes);
        }
        let bytes = match (&self.declared[index].uri, self.chunk) {
            (Some(uri), _) => self.fetch(uri).map(Cow::Owned),
            (None, Some(chunk)) if index == 0 => Ok(chunk.into()),
            (None, _) => Err("it has neither a URI nor a binary chunk".into()),
        };
        let bytes = bytes.map_err(|cause| format!("buffer {index}: {cause}"))?;
        self.total_bytes.update(|total| total + bytes.len() as u64);
        if self.total_bytes.get() > MAX_FILE_BYTES {
            return Err(ParseError::new("the buffers together are over the limit of 2 GiB"));
        }
        Ok(slot.get_or_init(|| bytes))
    }

    fn fetch(&self, uri: &str) -> Unlocated<Vec<u8>> {
        if let Some(data) = uri.strip_prefix("data:") {
            let (_, text) = data.split_once(";base64,").ok_or("its data URI is not base64")?;
            let bytes = STANDARD_NO_PAD.decode(text.trim_end_matches('='));
            return bytes.map_err(|error| format!("its data URI is not base64: {error}"));
        }
        let Some(folder) = self.folder else {
            return Err(format!("it is the file {}, which needs `Model::load`", quoted(uri)));
        };
        let name = percent_decode_str(uri).decode_utf8_lossy().replace('\\', "/");
        if name.contains("://") || name.starts_with('/') || Path::new(&name).is_absolute() {
            return Err(format!("{} is not a path relative to this file", quoted(uri)));
        }
        // Some exporters write the name as it is, percent signs and all.
        let path = folder.join(name);
        let bytes = load(&path).or_else(|error| load(&folder.join(uri)).map_err(|_| error));
        bytes.map_err(|error| format!("{path:?}: {error}"))
    }
}
