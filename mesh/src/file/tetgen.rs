//! TetGen's `.node` and `.ele`: a header line, then a numbered row for each node or element.

use std::path::{Path, PathBuf};

use super::Model;
use super::cursor::Cursor;
use super::error::Result;
use super::geometry::{Cell, Geometry};
use super::limit::{ELEMENTS, VERTICES};
use super::numbering::Numbering;
use super::scalar::Scalar;

/// The `.node` and `.ele` files, given either. Their extensions may be in either case.
pub(super) fn paths(given: &Path) -> [PathBuf; 2] {
    [["node", "NODE"], ["ele", "ELE"]].map(|spellings| {
        let [lower, upper] = spellings.map(|extension| given.with_extension(extension));
        match given.extension() {
            Some(extension) if extension.eq_ignore_ascii_case(spellings[0]) => given.into(),
            _ if !lower.exists() && upper.exists() => upper,
            _ => lower,
        }
    })
}

/// Reads the text of a `.node` file followed by that of its `.ele` file.
pub(super) fn read_joined(bytes: &[u8]) -> Result<Model> {
    let mut file = rows(bytes);
    Nodes::read_rows(&mut file)?.read_element_rows(&mut file)
}

pub(super) struct Nodes {
    geometry: Geometry,
    numbering: Numbering,
}

impl Nodes {
    pub fn read(bytes: &[u8]) -> Result<Self> {
        let mut file = rows(bytes);
        let nodes = Self::read_rows(&mut file)?;
        file.expect_end("no more nodes than the header gives").map(|()| nodes)
    }

    pub fn with_elements(self, bytes: &[u8]) -> Result<Model> {
        self.read_element_rows(&mut rows(bytes))
    }

    fn read_rows(file: &mut Cursor) -> Result<Self> {
        let count = VERTICES.stated(file.count("the number of nodes")?, file)?;
        let dimension = optional_count(file, "the dimension")?.unwrap_or(3);
        if dimension != 3 {
            return Err(file.error(format_args!("the dimension is {dimension}, not 3")));
        }
        let (mut geometry, mut numbering) = (Geometry::default(), Numbering::default());
        end_row(file);
        for _ in 0..count {
            numbering.define(file, Scalar::I64)?;
            geometry.add_point(file.point(Scalar::F64)?).map_err(|cause| file.error(cause))?;
            end_row(file);
        }
        Ok(Self { geometry, numbering })
    }

    fn read_element_rows(mut self, file: &mut Cursor) -> Result<Model> {
        let count = ELEMENTS.stated(file.count("the number of tetrahedra")?, file)?;
        let each = optional_count(file, "the number of nodes of a tetrahedron")?.unwrap_or(4);
        if each != 4 && each != 10 {
            return Err(file.error(format_args!("a tetrahedron has 4 or 10 nodes, not {each}")));
        }
        let mut nodes = Vec::new();
        end_row(file);
        for _ in 0..count {
            file.count("the number of a tetrahedron")?;
            self.numbering.look_up(file, Scalar::I64, each, &mut nodes)?;
            self.geometry.add_cell(Cell::Tet, &nodes).map_err(|cause| file.error(cause))?;
            end_row(file);
        }
        file.expect_end("no more tetrahedra than the header gives")?;
        self.geometry.finish()
    }
}

fn rows(bytes: &[u8]) -> Cursor<'_> {
    let mut file = Cursor::new(bytes).with_comments().in_rows();
    file.next_row();
    file
}

/// Passes attributes and markers.
fn end_row(file: &mut Cursor) {
    file.line();
    file.next_row();
}

fn optional_count(file: &mut Cursor, what: &str) -> Result<Option<usize>> {
    file.peek().map(|_| file.count(what)).transpose()
}
