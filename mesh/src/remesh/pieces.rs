//! Cuts triangles into the pieces that lie in the unit cubes round the grid's nodes.

use glam::{DVec3, IVec3};

use crate::SurfaceMesh;
use crate::spatial::area_normal;

/// The part of one triangle that is nearest to one node.
pub(super) struct Piece<'a> {
    pub(super) node: IVec3,
    pub(super) polygon: &'a [DVec3],
    pub(super) centre: DVec3,
    pub(super) normal: DVec3,
}

#[derive(Default)]
pub(super) struct Cutter([Slicer; 3]);

impl Cutter {
    pub(super) fn cut_mesh(&mut self, mesh: &SurfaceMesh, mut visit: impl FnMut(&Piece)) {
        for triangle in &mesh.triangles {
            let corners = triangle.map(|vertex| mesh.points[vertex as usize]);
            self.cut(&corners, area_normal(corners).normalize_or_zero(), &mut visit);
        }
    }

    pub(super) fn cut(&mut self, polygon: &[DVec3], normal: DVec3, mut visit: impl FnMut(&Piece)) {
        let [x, y, z] = &mut self.0;
        x.slice(polygon, 0, |i, slab| {
            y.slice(slab, 1, |j, row| {
                z.slice(row, 2, |k, polygon| {
                    let centre = polygon.iter().sum::<DVec3>() / polygon.len() as f64;
                    visit(&Piece { node: IVec3::new(i, j, k), polygon, centre, normal });
                });
            });
        });
    }
}

/// Scratch polygons for clipping along one axis.
#[derive(Default)]
struct Slicer {
    rest: Vec<DVec3>,
    below: Vec<DVec3>,
    above: Vec<DVec3>,
}

impl Slicer {
    /// Visits the part of a convex polygon within a half of each whole coordinate on `axis`.
    fn slice(&mut self, polygon: &[DVec3], axis: usize, mut visit: impl FnMut(i32, &[DVec3])) {
        let (first, last) = polygon.iter().fold((i32::MAX, i32::MIN), |(first, last), point| {
            // Coordinates are positive, so the cast rounds down.
            let layer = (point[axis] + 0.5) as i32;
            (first.min(layer), last.max(layer))
        });
        self.rest.clear();
        self.rest.extend(polygon);
        for layer in first..last {
            self.cut(axis, f64::from(layer) + 0.5);
            if !self.below.is_empty() {
                visit(layer, &self.below);
            }
        }
        if !self.rest.is_empty() {
            visit(last, &self.rest);
        }
    }

    /// Moves the part under `plane` from `rest` to `below` (Sutherland and Hodgman, "Reentrant
    /// polygon clipping", 1974).
    fn cut(&mut self, axis: usize, plane: f64) {
        self.below.clear();
        self.above.clear();
        for (&from, &to) in self.rest.iter().zip(self.rest.iter().cycle().skip(1)) {
            let (start, end) = (from[axis] - plane, to[axis] - plane);
            if start < 0.0 { &mut self.below } else { &mut self.above }.push(from);
            if (start < 0.0) != (end < 0.0) {
                let point = from + (to - from) * (start / (start - end));
                self.below.push(point);
                self.above.push(point);
            }
        }
        std::mem::swap(&mut self.rest, &mut self.above);
    }
}
