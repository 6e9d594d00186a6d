//! VTK's legacy and XML formats, which share their cells.

mod array;
pub(super) mod legacy;
pub(super) mod xml;

use super::geometry::{Cell, Checked, Geometry, OTHER_CELLS};

/// The nodes of each cell, end to end.
#[derive(Default)]
struct Cells {
    /// Where each cell ends in `nodes`.
    ends: Vec<usize>,
    nodes: Vec<u32>,
}

impl Cells {
    fn add_end(&mut self, end: usize) -> Checked {
        match self.ends.last() {
            Some(&last) if end < last => Err(format!("offset {end} comes after {last}")),
            _ => {
                self.ends.push(end);
                Ok(())
            }
        }
    }

    fn node_count(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    /// Adds cell `index`, which has the VTK type `code`. All nodes must have been read.
    fn add_to(&self, geometry: &mut Geometry, index: usize, code: usize) -> Checked {
        let start = if index == 0 { 0 } else { self.ends[index - 1] };
        let added = match (code, &self.nodes[start..self.ends[index]]) {
            (0..=4 | 21 | 35 | 68 | 75, _) => Ok(()),
            (5 | 22 | 34 | 69 | 76, nodes) => geometry.add_cell(Cell::Triangle, nodes),
            (STRIP, nodes) => geometry.add_strip(nodes),
            (POLYGON, nodes) => geometry.add_polygon(nodes),
            (PIXEL, &[a, b, c, d]) => geometry.add_polygon(&[a, b, d, c]),
            (9 | 23 | 28 | 70 | 77, nodes) => geometry.add_cell(Cell::Quad, nodes),
            (TET, nodes) if nodes.len() > 4 => {
                Err(format!("a tetrahedron has 4 nodes, not {}", nodes.len()))
            }
            (TET | 24 | 71 | 78, nodes) => geometry.add_cell(Cell::Tet, nodes),
            _ => Err(format!("cell type {code} {OTHER_CELLS}")),
        };
        added.map_err(|cause| format!("cell {index}: {cause}"))
    }
}

const LINE: usize = 3;
const STRIP: usize = 6;
const POLYGON: usize = 7;
const PIXEL: usize = 8;
const TET: usize = 10;
