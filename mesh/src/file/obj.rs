//! Wavefront OBJ. Only `v` and `f` matter, so no material library is opened.

use super::Model;
use super::cursor::{Cursor, parse_number};
use super::error::Result;
use super::geometry::{ForwardReferences, Geometry};
use super::limit::{ELEMENTS, VERTICES};
use super::scalar::{Scalar, whole};

pub(super) fn read(bytes: &[u8]) -> Result<Model> {
    VERTICES.check_matches(bytes, b"\nv ")?;
    ELEMENTS.check_matches(bytes, b"\nf ")?;
    let mut file = Cursor::new(bytes).with_comments().in_rows();
    let mut geometry = Geometry::default();
    let mut references = ForwardReferences::default();
    let mut corners = Vec::new();
    while file.next_row() {
        match file.word().unwrap_or_default() {
            b"v" | b"V" => {
                let point = file.point(Scalar::F64)?;
                geometry.add_point(point).map_err(|cause| file.error(cause))?;
            }
            b"f" | b"F" | b"fo" => {
                corners.clear();
                while let Some(corner) = file.word() {
                    let number = vertex_number(corner, geometry.points.len(), &file)?;
                    corners.push(references.vertex(number, &file)?);
                }
                geometry.add_polygon(&corners).map_err(|cause| file.error(cause))?;
            }
            b"surf" => return Err(file.error("free-form surfaces are not read; export polygons")),
            // A name may end in a backslash that continues nothing.
            b"o" | b"g" | b"mtllib" | b"usemtl" => {
                file.line();
                continue;
            }
            // Exporters add statements of their own. But to pass over a damaged `v` would give
            // every later face the wrong vertices.
            other if is_statement(other) => {}
            other => return Err(file.expected("an OBJ statement such as v or f", Some(other))),
        }
        while file.word().is_some() {}
    }
    references.check(geometry.points.len())?;
    geometry.finish()
}

fn is_statement(word: &[u8]) -> bool {
    word.iter().take(2).all(|&byte| byte.is_ascii_alphabetic() || byte == b'_')
}

/// The vertex of a corner `v/vt/vn`. A negative one counts back from the `known` vertices so far.
fn vertex_number(corner: &[u8], known: usize, file: &Cursor) -> Result<usize> {
    let number = corner.split(|&byte| byte == b'/').next().and_then(parse_number).and_then(whole);
    let number = number.ok_or_else(|| file.expected("a vertex number", Some(corner)))?;
    match usize::try_from(number.unsigned_abs()).unwrap_or(usize::MAX) {
        forward if number >= 0 => Ok(forward),
        back if back <= known => Ok(known + 1 - back),
        _ => Err(file.error(format_args!(
            "vertex {number} is out of range: there are {known} before this line"
        ))),
    }
}
