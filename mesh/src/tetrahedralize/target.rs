//! A reference surface, and a conservative test that a triangle stays near it.

use glam::DVec3;

use super::geometry::{at, centroid};
use crate::SurfaceMesh;
use crate::spatial::{TriangleBvh, nearest_on_triangle};

pub(super) struct Target {
    pub(super) mesh: SurfaceMesh,
    pub(super) bvh: TriangleBvh,
}

impl Target {
    pub(super) fn new(mesh: SurfaceMesh) -> Self {
        Self { bvh: TriangleBvh::new(&mesh), mesh }
    }

    pub(super) fn corners(&self, triangle: u32) -> [DVec3; 3] {
        at(&self.mesh.points, self.mesh.triangles[triangle as usize])
    }

    /// A point of `triangle` that is over 85% of `limit` away. If there is none, every point of
    /// it is within `limit`.
    ///
    /// What lies within `limit` of one triangle is convex, so a polygon does if its corners do.
    /// Corners that do not are cut off, and each offcut finds a triangle of its own.
    pub(super) fn far_point(&self, triangle: [DVec3; 3], limit: f64) -> Option<DVec3> {
        let mut pieces = vec![triangle.to_vec()];
        while let Some(mut piece) = pieces.pop() {
            let centre = centroid(&piece);
            let Some((nearest, ..)) = self.bvh.nearest_within(centre, 0.85 * limit) else {
                return Some(centre);
            };
            let corners = self.corners(nearest);
            let too_far = |&corner: &DVec3| {
                let foot = nearest_on_triangle(corner, corners);
                (corner.distance_squared(foot) > limit * limit).then_some((foot, corner - foot))
            };
            while let Some((foot, away)) = piece.iter().find_map(too_far) {
                let away = away.normalize();
                let [near, far] = cut(&piece, |point| away.dot(point - foot) - 0.9 * limit);
                // Only rounding in a degenerate triangle can cut off the centre too.
                if near.is_empty() {
                    return Some(centre);
                }
                piece = near;
                pieces.push(far);
            }
        }
        None
    }

    /// A point of the surface `other` that strays from this one, as in [`Self::far_point`].
    pub(super) fn far_point_of(&self, other: &SurfaceMesh, limit: f64) -> Option<DVec3> {
        other.triangles.iter().find_map(|&t| self.far_point(at(&other.points, t), limit))
    }
}

/// The parts of a convex polygon where the linear function `height` is below and above zero.
fn cut(polygon: &[DVec3], height: impl Fn(DVec3) -> f64) -> [Vec<DVec3>; 2] {
    let mut parts = [0; 2].map(|_| Vec::with_capacity(polygon.len() + 1));
    for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        let (start, end) = (height(from), height(to));
        parts[usize::from(start > 0.0)].push(from);
        if (start > 0.0) != (end > 0.0) {
            let crossing = from.lerp(to, start / (start - end));
            parts.iter_mut().for_each(|part| part.push(crossing));
        }
    }
    parts
}
