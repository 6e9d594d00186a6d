//! The data arrays of VTK's XML: text, base64 or appended, and compressed or not.

use std::borrow::Cow;
use std::fmt::Display;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use miniz_oxide::inflate::decompress_to_vec_zlib_with_limit;
use roxmltree::Node;

use crate::file::cursor::Cursor;
use crate::file::error::{ParseError, Result, Unlocated, quoted};
use crate::file::geometry::Checked;
use crate::file::scalar::{ByteOrder, Scalar, natural};
use crate::file::source::MAX_FILE_BYTES;

pub(super) fn error_at(node: Node, cause: impl Display) -> ParseError {
    cursor_over(node).error(cause)
}

fn cursor_over<'input>(node: Node<'_, 'input>) -> Cursor<'input> {
    Cursor::over(node.document().input_text().as_bytes(), node.range())
}

pub(super) fn count_attribute(node: Node, name: &str, limit: usize) -> Result<usize> {
    let text = node.attribute(name).unwrap_or_default();
    text.trim().parse().ok().filter(|&count| count <= limit).ok_or_else(|| {
        error_at(node, format_args!("expected {name} from 0 to {limit}, found {}", quoted(text)))
    })
}

/// How the arrays of one file are stored.
pub(super) struct Arrays<'a> {
    order: ByteOrder,
    /// The type of the lengths that come before binary data.
    header: Scalar,
    compressor: Option<&'a str>,
    appended: &'a [u8],
    appended_is_base64: bool,
}

impl<'a> Arrays<'a> {
    pub fn new(root: Node<'a, '_>, appended: &'a [u8]) -> Result<Self> {
        let is_big = root.attribute("byte_order") == Some("BigEndian");
        let tag = root.children().find(|node| node.has_tag_name("AppendedData"));
        Ok(Self {
            order: if is_big { ByteOrder::Big } else { ByteOrder::Little },
            header: scalar(root, root.attribute("header_type").unwrap_or("UInt32"))?,
            compressor: root.attribute("compressor").filter(|name| !name.is_empty()),
            appended,
            appended_is_base64: tag.and_then(|tag| tag.attribute("encoding")) == Some("base64"),
        })
    }

    /// Gives `each` the index and value of every number of an array that must hold `count`.
    pub fn read(
        &self,
        array: Node,
        count: usize,
        mut each: impl FnMut(usize, f64) -> Checked,
    ) -> Result<()> {
        let scalar = scalar(array, array.attribute("type").unwrap_or_default())?;
        // ParaView puts elements of its own beside the text.
        let has_text =
            |node: &Node| node.is_text() && node.text().is_some_and(|t| !t.trim().is_empty());
        let text = array.children().find(has_text);
        let inline: Vec<u8>;
        let stream = match array.attribute("format").unwrap_or("ascii") {
            "ascii" => return read_text(array, text, count, each),
            "binary" => {
                let text = text.and_then(|node| node.text()).unwrap_or_default();
                inline = text.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect();
                Stream::new(&inline, true)
            }
            "appended" => {
                let offset = count_attribute(array, "offset", self.appended.len())?;
                Stream::new(&self.appended[offset..], self.appended_is_base64)
            }
            other => return Err(error_at(array, format!("{} is not a format", quoted(other)))),
        };
        let read = self.unpack(stream, count.saturating_mul(scalar.size())).and_then(|bytes| {
            let values = bytes.chunks(scalar.size()).map(|bytes| scalar.decode(bytes, self.order));
            values.enumerate().try_for_each(|(index, value)| each(index, value))
        });
        read.map_err(|cause| error_at(array, cause))
    }

    /// Exactly `length` bytes. Memory grows only as data arrives.
    fn unpack<'s>(&self, mut stream: Stream<'s>, length: usize) -> Unlocated<Cow<'s, [u8]>> {
        if length as u64 > MAX_FILE_BYTES {
            return Err("the array is over the limit of 2 GiB".into());
        }
        let mut next_length = || {
            natural(self.header.decode(&stream.take(self.header.size())?, self.order), "a length")
        };
        let mismatch = |held| format!("the array holds {held} bytes, where {length} are needed");
        match self.compressor {
            None => match next_length()? {
                held if held < length => Err(mismatch(held)),
                _ => stream.take(length),
            },
            Some("vtkZLibDataCompressor") => {
                let [blocks, _block_size, _last_size] =
                    [next_length()?, next_length()?, next_length()?];
                let packed: Vec<_> =
                    (0..blocks).map(|_| next_length()).collect::<Unlocated<_>>()?;
                let mut bytes = Vec::new();
                for size in packed {
                    let block = decompress_to_vec_zlib_with_limit(
                        &stream.take(size)?,
                        length - bytes.len(),
                    );
                    bytes.extend(
                        block.map_err(|error| format!("zlib data of {length} bytes: {error}"))?,
                    );
                }
                if bytes.len() == length { Ok(bytes.into()) } else { Err(mismatch(bytes.len())) }
            }
            Some(other) => {
                Err(format!("{} is not read; save with zlib or no compression", quoted(other)))
            }
        }
    }
}

fn scalar(node: Node, name: &str) -> Result<Scalar> {
    let unknown =
        || error_at(node, format!("expected a type such as Int32, found {}", quoted(name)));
    Scalar::named(name.as_bytes()).ok_or_else(unknown)
}

fn read_text(
    array: Node,
    text: Option<Node>,
    count: usize,
    mut each: impl FnMut(usize, f64) -> Checked,
) -> Result<()> {
    let mut words = text.map_or(Cursor::new(&[]), cursor_over);
    for index in 0..count {
        if !words.next_row() {
            let cause = format!("the array holds {index} numbers, where {count} are needed");
            return Err(error_at(array, cause));
        }
        each(index, words.number("a number")?).map_err(|cause| words.error(cause))?;
    }
    words.expect_end(&format!("the end of an array of {count} numbers"))
}

/// Bytes that are raw or in base64. Writers encode a header either apart from its data or with it;
/// decoding no further than is asked for reads both.
struct Stream<'a> {
    rest: &'a [u8],
    is_base64: bool,
    decoded: Vec<u8>,
}

impl<'a> Stream<'a> {
    fn new(rest: &'a [u8], is_base64: bool) -> Self {
        Self { rest, is_base64, decoded: Vec::new() }
    }

    fn take(&mut self, length: usize) -> Unlocated<Cow<'a, [u8]>> {
        const CUT_SHORT: &str = "the data of the array is cut short";
        if !self.is_base64 {
            return Ok(self.rest.split_off(..length).ok_or(CUT_SHORT)?.into());
        }
        let letters = length.saturating_sub(self.decoded.len()).div_ceil(3).saturating_mul(4);
        let text = self.rest.split_off(..letters).ok_or(CUT_SHORT)?;
        STANDARD.decode_vec(text, &mut self.decoded).map_err(|error| format!("base64: {error}"))?;
        let spare = self.decoded.get(length..).ok_or(CUT_SHORT)?.to_vec();
        self.decoded.truncate(length);
        Ok(std::mem::replace(&mut self.decoded, spare).into())
    }
}
