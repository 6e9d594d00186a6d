//! `.vtu`: an unstructured grid in XML, in one piece or several.

use std::borrow::Cow;

use glam::DVec3;
use memchr::{memchr, memmem};
use roxmltree::{Document, Node};

use super::Cells;
use super::array::{Arrays, count_attribute, error_at};
use crate::file::Model;
use crate::file::error::{ParseError, Result, quoted};
use crate::file::geometry::{Geometry, vertex};
use crate::file::limit::{ELEMENTS, VERTICES};
use crate::file::scalar::natural;

pub(in crate::file) fn read(bytes: &[u8]) -> Result<Model> {
    let (text, appended) = split_appended(bytes);
    let document = Document::parse(&text).map_err(|error| {
        let line = match error {
            roxmltree::Error::UnexpectedEndOfStream | roxmltree::Error::UnclosedRootNode => {
                text.lines().count()
            }
            _ => error.pos().row as usize,
        };
        ParseError { line: Some(line), cause: format!("malformed XML: {error}") }
    })?;
    let root = document.root_element();
    if let Some(kind) = root.attribute("type").filter(|&kind| kind != "UnstructuredGrid") {
        return Err(error_at(
            root,
            format!("expected an UnstructuredGrid, found {}", quoted(kind)),
        ));
    }
    let arrays = Arrays::new(root, appended)?;
    let mut geometry = Geometry::default();
    for piece in child(root, "UnstructuredGrid")?.children().filter(|n| n.has_tag_name("Piece")) {
        read_piece(piece, &arrays, &mut geometry)?;
    }
    geometry.finish()
}

/// Appended data may be raw bytes, which XML forbids. So it is cut off, and the document closed.
fn split_appended(bytes: &[u8]) -> (Cow<'_, str>, &[u8]) {
    let tag = memmem::find(bytes, b"<AppendedData");
    match tag.and_then(|tag| Some(tag + memchr(b'_', &bytes[tag..])?)) {
        Some(mark) => (
            String::from_utf8_lossy(&bytes[..mark]) + "</AppendedData></VTKFile>",
            &bytes[mark + 1..],
        ),
        None => (String::from_utf8_lossy(bytes), &[]),
    }
}

fn child<'a, 'input>(parent: Node<'a, 'input>, name: &str) -> Result<Node<'a, 'input>> {
    let found = parent.children().find(|node| node.has_tag_name(name));
    found.ok_or_else(|| error_at(parent, format!("this element has no <{name}>")))
}

fn read_piece(piece: Node, arrays: &Arrays, geometry: &mut Geometry) -> Result<()> {
    let first = geometry.points.len();
    let points = count_attribute(piece, "NumberOfPoints", VERTICES.max)?;
    let count = count_attribute(piece, "NumberOfCells", ELEMENTS.max)?;
    if points > 0 {
        let mut point = DVec3::ZERO;
        arrays.read(child(child(piece, "Points")?, "DataArray")?, 3 * points, |index, value| {
            point[index % 3] = value;
            if index % 3 == 2 { geometry.add_point(point) } else { Ok(()) }
        })?;
    }
    if count == 0 {
        return Ok(());
    }
    let parent = child(piece, "Cells")?;
    let named = |name: &str| {
        let found = parent.children().find(|node| node.attribute("Name") == Some(name));
        found.ok_or_else(|| error_at(parent, format!("the cells have no array named {name}")))
    };
    let mut cells = Cells::default();
    arrays.read(named("offsets")?, count, |_, end| cells.add_end(natural(end, "an offset")?))?;
    arrays.read(named("connectivity")?, cells.node_count(), |_, number| {
        cells.nodes.push(first as u32 + vertex(natural(number, "a vertex number")?, 0, points)?);
        Ok(())
    })?;
    arrays.read(named("types")?, count, |index, code| {
        cells.add_to(geometry, index, natural(code, "a cell type")?)
    })
}
