//! Queries against the triangles of a surface: nearest point, winding number, rays and crossings.

mod crossing;
mod dynamic_bvh;
mod editor;
mod nearest;
mod ray;
mod segment;
mod winding;

use std::ops::Range;

use glam::DVec3;
use pliant_core::internal::{Bvh, BvhBounds};

use crate::SurfaceMesh;
pub(crate) use crossing::Facet;
pub(crate) use editor::{Edit, Editor};
pub(crate) use nearest::nearest_on_triangle;
use winding::Dipole;

const LEAF_TRIANGLES: usize = 4;

/// A triangle's normal, as long as twice its area.
pub(crate) fn area_normal([a, b, c]: [DVec3; 3]) -> DVec3 {
    (b - a).cross(c - a)
}

/// The start, the end and the opposite vertex of each side of a triangle.
pub(crate) fn sides([a, b, c]: [u32; 3]) -> [[u32; 3]; 3] {
    [[a, b, c], [b, c, a], [c, a, b]]
}

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bounds {
    pub(crate) min: DVec3,
    pub(crate) max: DVec3,
}

impl Bounds {
    const EMPTY: Self = Self { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };

    fn of_triangle([a, b, c]: [DVec3; 3]) -> Self {
        Self { min: a.min(b).min(c), max: a.max(b).max(c) }
    }

    pub(crate) fn of(points: impl IntoIterator<Item = DVec3>) -> Self {
        points
            .into_iter()
            .fold(Self::EMPTY, |all, point| all.union(Self { min: point, max: point }))
    }

    /// The box of the vertices that a triangle uses.
    pub(crate) fn of_triangles(mesh: &SurfaceMesh) -> Self {
        Self::of(mesh.triangles.as_flattened().iter().map(|&vertex| mesh.points[vertex as usize]))
    }

    /// The longest side: what "the model's size" means throughout.
    pub(crate) fn size(self) -> f64 {
        (self.max - self.min).max_element()
    }

    pub(crate) fn centre(self) -> DVec3 {
        0.5 * (self.min + self.max)
    }

    fn grown(self, margin: f64) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        (self.min - other.max).max(other.min - self.max).max_element() <= 0.0
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub(crate) fn distance_squared(self, point: DVec3) -> f64 {
        (self.min - point).max(point - self.max).max(DVec3::ZERO).length_squared()
    }
}

impl BvhBounds for Bounds {
    fn union(self, other: Self) -> Self {
        self.union(other)
    }

    fn centre_on(&self, axis: usize) -> f64 {
        0.5 * (self.min[axis] + self.max[axis])
    }

    fn widest_axis(leaves: &[(u32, Self)]) -> usize {
        let centres = Self::of(leaves.iter().map(|leaf| leaf.1.centre()));
        (centres.max - centres.min).max_position()
    }
}

/// A copy of a mesh's triangles, with a BVH over them.
pub(crate) struct TriangleBvh {
    bvh: Bvh<Bounds>,
    /// The entries of `corners` below each node.
    ranges: Vec<Range<usize>>,
    /// The far-field winding number expansion of each node.
    dipoles: Vec<Dipole>,
    /// The corners of each triangle, in the order of the leaves.
    corners: Vec<[DVec3; 3]>,
    /// The mesh's index of each entry of `corners`.
    triangles: Vec<u32>,
}

impl TriangleBvh {
    pub(crate) fn new(mesh: &SurfaceMesh) -> Self {
        let corners = |triangle: u32| {
            mesh.triangles[triangle as usize].map(|vertex| mesh.points[vertex as usize])
        };
        let indices = 0..mesh.triangles.len() as u32;
        let mut items: Vec<_> = indices.map(|index| (index, Bounds::of(corners(index)))).collect();
        let (mut bvh, mut ranges, mut triangles) = (Bvh::default(), Vec::new(), Vec::new());
        bvh.add_subtree(&mut items, &mut |items| {
            let first = triangles.len();
            ranges.push(first..first + items.len());
            if items.len() <= LEAF_TRIANGLES {
                triangles.extend(items.iter().map(|item| item.0));
                triangles[first..].sort_unstable();
            }
            items.len() <= LEAF_TRIANGLES
        });
        let corners: Vec<_> = triangles.iter().copied().map(corners).collect();
        let dipoles = ranges.iter().map(|range| Dipole::of(&corners[range.clone()])).collect();
        Self { bvh, ranges, dipoles, corners, triangles }
    }

    /// The entries of `corners` in a node, if it is a leaf.
    fn leaf(&self, node: usize) -> Option<Range<usize>> {
        (self.bvh.nodes[node].item != u32::MAX).then(|| self.ranges[node].clone())
    }

    /// Visits the nodes depth first, and skips those below one for which `enter` returns `false`.
    fn walk(&self, mut enter: impl FnMut(usize, &Bounds) -> bool) {
        let mut index = 0;
        while let Some(node) = self.bvh.nodes.get(index) {
            index = if enter(index, &node.bounds) { index + 1 } else { node.end as usize };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_shapes as shapes;

    fn probes() -> impl Iterator<Item = DVec3> {
        let at = |i: u32| f64::from(i % 11) * 0.29 - 1.5;
        (0..11 * 11 * 11).map(move |i| DVec3::new(at(i), at(i / 11), at(i / 121)))
    }

    #[test]
    fn nearest_point_of_a_box_is_the_clamped_point() {
        let half = DVec3::new(1.0, 0.5, 0.25);
        let bvh = TriangleBvh::new(&shapes::subdivided(&shapes::cuboid(half), 3));
        for point in probes().filter(|point| point.abs().cmpgt(half).any()) {
            let (_, nearest, squared) = bvh.nearest(point);
            assert!(nearest.distance(point.clamp(-half, half)) < 1e-7, "{point}");
            approx::assert_abs_diff_eq!(squared, nearest.distance_squared(point), epsilon = 1e-12);
        }
    }

    #[test]
    fn winding_number_is_one_inside_a_torus_and_zero_outside() {
        let bvh = TriangleBvh::new(&shapes::torus(1.0, 0.4, 64, 32));
        for point in probes() {
            let depth = 0.4 - (point.x.hypot(point.z) - 1.0).hypot(point.y);
            let error = bvh.winding_number(point) - f64::from(depth > 0.0);
            assert!(depth.abs() < 0.01 || error.abs() < 0.05, "{point}: {error}");
        }
    }

    #[test]
    fn a_box_without_one_face_winds_five_sixths_round_its_centre() {
        let mut open = shapes::cuboid(DVec3::ONE);
        open.triangles.truncate(10);
        let winding = TriangleBvh::new(&open).winding_number(DVec3::ZERO);
        approx::assert_abs_diff_eq!(winding, 5.0 / 6.0, epsilon = 1e-4);
    }
}
