//! STL, as text or binary. Each facet has three vertices of its own.

use super::Model;
use super::cursor::{Cursor, is};
use super::error::{ParseError, Result};
use super::geometry::Geometry;
use super::limit::VERTICES;
use super::scalar::{ByteOrder, Scalar};
use super::source::without_bom;

const TITLE_BYTES: usize = 80;
const FACET_BYTES: u64 = 50;

pub(super) fn read(bytes: &[u8]) -> Result<Model> {
    // Binary files begin with "solid" too, so the length decides. Failing that, zeros near the
    // start show a binary file that is padded or cut short.
    let mut file = Cursor::new(bytes);
    let count = facet_count(&mut file);
    if count.is_ok_and(|count| count as u64 * FACET_BYTES == file.rest().len() as u64) {
        return read_binary(bytes);
    }
    let text = without_bom(bytes);
    let start = &text[..text.len().min(TITLE_BYTES + 4 + FACET_BYTES as usize)];
    if start.contains(&0) { read_binary(bytes) } else { read_text(&text) }
}

fn facet_count(file: &mut Cursor) -> Result<usize> {
    file.binary = Some(ByteOrder::Little);
    file.take(TITLE_BYTES, "the header of a binary STL")?;
    file.index(Scalar::U32, "the number of facets")
}

fn read_binary(bytes: &[u8]) -> Result<Model> {
    let mut file = Cursor::new(bytes);
    let count = facet_count(&mut file)?;
    let held = file.rest().len() as u64 / FACET_BYTES;
    let after = (count as u64 <= held).then(|| &file.rest()[count * FACET_BYTES as usize..]);
    let is_padding = |after: &[u8]| held == count as u64 || after.iter().all(|&byte| byte == 0);
    if !after.is_some_and(is_padding) {
        let cause = format!("the binary header gives {count} facets, but the file holds {held}");
        return Err(ParseError::new(cause));
    }
    VERTICES.check(3 * count)?;
    let mut geometry = Geometry::default();
    for _ in 0..count {
        file.skip(Scalar::F32, 3, "a normal")?;
        let first = geometry.points.len() as u32;
        for _ in 0..3 {
            geometry.add_point(file.point(Scalar::F32)?).map_err(|cause| file.error(cause))?;
        }
        geometry.add_polygon(&[first, first + 1, first + 2])?;
        file.skip(Scalar::U16, 1, "an attribute")?;
    }
    geometry.finish()
}

fn read_text(bytes: &[u8]) -> Result<Model> {
    VERTICES.check_matches(bytes, b"vertex ")?;
    let mut file = Cursor::new(bytes);
    let mut geometry = Geometry::default();
    let mut corners = Vec::new();
    while file.next_row() {
        file.expect("solid")?;
        file.line();
        loop {
            match file.word() {
                Some(word) if is(word, "facet") => {
                    read_facet(&mut file, &mut geometry, &mut corners)?;
                }
                Some(word) if is(word, "color") => drop(file.line()),
                Some(word) if is(word, "endsolid") || is(word, "end") => break,
                other => return Err(file.expected("\"facet\" or \"endsolid\"", other)),
            }
        }
        file.line();
    }
    geometry.finish()
}

fn read_facet(file: &mut Cursor, geometry: &mut Geometry, corners: &mut Vec<u32>) -> Result<()> {
    if file.accept("normal") {
        file.skip(Scalar::F32, 3, "a normal")?;
    }
    file.expect("outer")?;
    file.expect("loop")?;
    corners.clear();
    while !file.accept("endloop") {
        file.expect("vertex")?;
        corners.push(geometry.points.len() as u32);
        geometry.add_point(file.point(Scalar::F64)?).map_err(|cause| file.error(cause))?;
    }
    geometry.add_polygon(corners).map_err(|cause| file.error(cause))?;
    file.expect("endfacet")
}
