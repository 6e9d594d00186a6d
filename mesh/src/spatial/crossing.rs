//! Whether two triangles of a mesh meet anywhere but at the vertices that they share.

use glam::DVec3;

use super::{Bounds, area_normal};

/// Neighbours whose unit normals have a smaller dot product lie on one another (within 0.8 degrees).
const FOLDED: f64 = -0.9999;

/// A triangle, ready for many tests.
#[derive(Clone, Copy)]
pub(crate) struct Facet {
    pub(crate) vertices: [u32; 3],
    pub(crate) corners: [DVec3; 3],
    /// The unit normal, or zero for a degenerate triangle.
    pub(crate) normal: DVec3,
    pub(crate) bounds: Bounds,
}

impl Facet {
    pub(crate) fn new(vertices: [u32; 3], corners: [DVec3; 3]) -> Self {
        let normal = area_normal(corners).normalize_or_zero();
        Self { vertices, corners, normal, bounds: Bounds::of_triangle(corners) }
    }

    /// Whether the two cross, or come within about `clearance` away from their shared vertices.
    pub(crate) fn crosses(&self, other: &Self, clearance: f64) -> bool {
        if !self.bounds.grown(clearance).overlaps(other.bounds) {
            return false;
        }
        let (mut shared, mut mine, mut theirs) = (0, 0, 0);
        for (i, vertex) in self.vertices.iter().enumerate() {
            if let Some(j) = other.vertices.iter().position(|other| other == vertex) {
                (shared, mine, theirs) = (shared + 1, mine + i, theirs + j);
            }
        }
        match shared {
            0 => !self.is_apart(other.corners, clearance),
            // Two triangles that cross from a shared corner do so up to the far side of one.
            1 => {
                let far = |facet: &Self, i: usize| {
                    let end = facet.corners[(i + 2) % 3];
                    [facet.corners[(i + 1) % 3], end, end]
                };
                !self.is_apart(far(other, theirs), clearance)
                    || !other.is_apart(far(self, mine), clearance)
            }
            2 => {
                let opposed = self.vertices[(4 - mine) % 3] == other.vertices[(5 - theirs) % 3];
                self.normal.dot(other.normal) * if opposed { 1.0 } else { -1.0 } < FOLDED
            }
            _ => true,
        }
    }

    /// The separating axis test, which needs no special case for triangles in one plane.
    /// `other` may be a segment, with one corner repeated.
    fn is_apart(&self, other: [DVec3; 3], clearance: f64) -> bool {
        let shifted =
            |[a, b, c]: [DVec3; 3]| [a - self.corners[0], b - self.corners[0], c - self.corners[0]];
        let (mine, theirs) = (shifted(self.corners), shifted(other));
        let separates = |axis: DVec3| {
            let along = |[a, b, c]: [DVec3; 3]| DVec3::new(a.dot(axis), b.dot(axis), c.dot(axis));
            let (a, b) = (along(mine), along(theirs));
            let gap = (a.min_element() - b.max_element()).max(b.min_element() - a.max_element());
            gap > 0.0 && gap * gap > clearance * clearance * axis.length_squared()
        };
        let sides = |[a, b, c]: [DVec3; 3]| [b - a, c - b, a - c];
        let (my_sides, their_sides) = (sides(mine), sides(theirs));
        separates(self.normal)
            || my_sides.iter().chain(&their_sides).any(|side| separates(side.cross(self.normal)))
            || separates(area_normal(theirs))
            || my_sides.iter().any(|a| their_sides.iter().any(|&b| separates(a.cross(b))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn triangles_cross_only_away_from_shared_vertices() {
        let facet =
            |vertices, corners: [[f64; 3]; 3]| Facet::new(vertices, corners.map(DVec3::from));
        let (o, x, y) = ([0.0; 3], [4.0, 0.0, 0.0], [0.0, 4.0, 0.0]);
        let base = facet([0, 1, 2], [o, x, y]);
        for (name, vertices, corners, expected) in [
            ("pierces", [3, 4, 5], [[1.0, 1.0, -1.0], [1.0, 1.0, 1.0], [9.0, 9.0, 0.0]], true),
            ("touches", [3, 4, 5], [[1.0, 1.0, 0.0], [1.0, 1.0, 1.0], [2.0, 1.0, 1.0]], true),
            ("lies in", [3, 4, 5], [[1.0, 1.0, 0.0], [2.0, 1.0, 0.0], [1.0, 2.0, 0.0]], true),
            ("lies by", [3, 4, 5], [[3.0, 3.0, 0.0], [4.0, 3.0, 0.0], [3.0, 4.0, 0.0]], false),
            ("passes", [3, 4, 5], [[3.0, 3.0, -1.0], [3.0, 3.0, 1.0], [9.0, 9.0, 0.0]], false),
            ("cuts from a corner", [0, 4, 5], [o, [1.0, 1.0, 1.0], [1.0, 1.0, -1.0]], true),
            ("shares a corner", [0, 4, 5], [o, [-1.0, 1.0, 0.0], [-1.0, -1.0, 0.0]], false),
            ("shares a side", [1, 0, 5], [x, o, [1.0, -1.0, 0.0]], false),
            ("shares a side, flipped", [0, 1, 5], [o, x, [1.0, -1.0, 0.0]], false),
            ("folds back", [1, 0, 5], [x, o, [1.0, 1.0, 0.0]], true),
        ] {
            let other = facet(vertices, corners);
            assert_eq!(base.crosses(&other, 1e-9), expected, "{name}");
            assert_eq!(other.crosses(&base, 1e-9), expected, "{name}");
        }
    }
}
