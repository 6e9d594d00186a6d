//! The vertices and elements that a reader has found so far, within the limits.

use glam::DVec3;

use super::Model;
use super::cursor::Cursor;
use super::error::{ParseError, Result, Unlocated};
use super::limit::{ELEMENTS, VERTICES};
use crate::{SurfaceMesh, TetMesh};

pub(super) type Checked = Unlocated<()>;

/// The message for unsupported volume cells. Dropping them would leave holes in the solid.
pub(super) const OTHER_CELLS: &str =
    "is not read: a solid must be all tetrahedra, without hexahedra, prisms or pyramids";

/// The shape of a finite element of any order. Its corners are its first nodes.
#[derive(Clone, Copy)]
pub(super) enum Cell {
    PointOrLine,
    Triangle,
    Quad,
    Tet,
}

#[derive(Default)]
pub(super) struct Geometry {
    pub points: Vec<DVec3>,
    pub triangles: Vec<[u32; 3]>,
    pub tets: Vec<[u32; 4]>,
}

impl Geometry {
    pub fn add_point(&mut self, point: DVec3) -> Checked {
        if !point.as_vec3().is_finite() {
            let DVec3 { x, y, z } = point;
            return Err(format!(
                "position ({x:?}, {y:?}, {z:?}) is not finite in single precision"
            ));
        }
        VERTICES.check(self.points.len() + 1)?;
        self.points.push(point);
        Ok(())
    }

    /// Adds a fan of triangles from the first corner.
    pub fn add_polygon(&mut self, corners: &[u32]) -> Checked {
        if corners.len() < 3 {
            return Err(format!("a face needs 3 corners or more, and this has {}", corners.len()));
        }
        self.check_capacity(corners.len() - 2)?;
        self.triangles.extend(corners[1..].windows(2).map(|edge| [corners[0], edge[0], edge[1]]));
        Ok(())
    }

    /// Adds a strip of triangles, less those with a repeated corner, which only join two strips.
    pub fn add_strip(&mut self, corners: &[u32]) -> Checked {
        self.check_capacity(corners.len())?;
        let triangles = corners.windows(3).enumerate();
        let triangles = triangles.map(|(i, run)| [run[0], run[1 + i % 2], run[2 - i % 2]]);
        self.triangles.extend(triangles.filter(|[a, b, c]| a != b && b != c && c != a));
        Ok(())
    }

    pub fn add_cell(&mut self, cell: Cell, nodes: &[u32]) -> Checked {
        match (cell, nodes) {
            (Cell::PointOrLine, _) => Ok(()),
            (Cell::Triangle, &[a, b, c, ..]) => self.add_polygon(&[a, b, c]),
            (Cell::Quad, &[a, b, c, d, ..]) => self.add_polygon(&[a, b, c, d]),
            (Cell::Tet, &[a, b, c, d, ..]) => {
                self.check_capacity(1).map(|()| self.tets.push([a, b, c, d]))
            }
            _ => Err(format!("{} nodes are too few for its type", nodes.len())),
        }
    }

    fn check_capacity(&self, elements: usize) -> Checked {
        ELEMENTS.check(self.triangles.len().max(self.tets.len()).saturating_add(elements))
    }

    /// Faces beside tetrahedra only label parts of them, so they are dropped.
    pub fn finish(self) -> Result<Model> {
        let Self { points, triangles, tets } = self;
        match (tets.is_empty(), triangles.is_empty()) {
            (false, _) => Ok(TetMesh { points, tets }.into()),
            (true, false) => Ok(SurfaceMesh { points, triangles }.into()),
            (true, true) => Err(ParseError::new(format!(
                "the file has no faces or tetrahedra, and {} vertices",
                points.len()
            ))),
        }
    }
}

/// The index of vertex `number`, in a file that has `count` vertices numbered from `first`.
pub(super) fn vertex(number: usize, first: usize, count: usize) -> Unlocated<u32> {
    match number.checked_sub(first) {
        Some(index) if index < count.min(VERTICES.max) => Ok(index as u32),
        _ => Err(format!(
            "vertex {number} is out of range: there are {count}, numbered from {first}"
        )),
    }
}

/// Checks vertex numbers from 1, in a format whose elements may come before their vertices.
#[derive(Default)]
pub(super) struct ForwardReferences<'a> {
    highest: Option<(usize, Cursor<'a>)>,
}

impl<'a> ForwardReferences<'a> {
    /// The index of vertex `number`, which may be used once [`check`](Self::check) has passed.
    pub fn vertex(&mut self, number: usize, at: &Cursor<'a>) -> Result<u32> {
        if number == 0 {
            return Err(at.error("vertex 0 is out of range: vertices are numbered from 1"));
        }
        if self.highest.as_ref().is_none_or(|(highest, _)| number > *highest) {
            self.highest = Some((number, *at));
        }
        Ok((number - 1) as u32)
    }

    pub fn check(self, count: usize) -> Result<()> {
        let Some((number, at)) = self.highest else { return Ok(()) };
        vertex(number, 1, count).map(drop).map_err(|cause| at.error(cause))
    }
}
