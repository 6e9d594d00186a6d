//! Rays against a surface.

use glam::DVec3;

use super::TriangleBvh;

impl TriangleBvh {
    /// The first hit on `origin + t * direction` with `t` from 0 to `reach`, from either side:
    /// `t` and the triangle's unit normal.
    pub(crate) fn cast(
        &self,
        origin: DVec3,
        direction: DVec3,
        mut reach: f64,
    ) -> Option<(f64, DVec3)> {
        // Finite, so that a ray in the plane of a box's side gives no NaN.
        let inverse = direction.recip().clamp(DVec3::splat(-1e200), DVec3::splat(1e200));
        let mut first = None;
        self.walk(|node, bounds| {
            let [low, high] = [bounds.min, bounds.max].map(|at| (at - origin) * inverse);
            if low.min(high).max_element().max(0.0) > low.max(high).min_element().min(reach) {
                return false;
            }
            for corners in &self.corners[self.leaf(node).unwrap_or_default()] {
                if let Some(t) = hit(origin, direction, corners).filter(|&t| t <= reach) {
                    (first, reach) = (Some(corners), t);
                }
            }
            true
        });
        first.map(|&corners| (reach, super::area_normal(corners).normalize_or_zero()))
    }
}

/// Möller and Trumbore, "Fast, minimum storage ray-triangle intersection", 1997, with a little
/// slack so that no ray slips between two triangles.
fn hit(origin: DVec3, direction: DVec3, &[a, b, c]: &[DVec3; 3]) -> Option<f64> {
    const SLACK: f64 = 1e-9;
    let (ab, ac, offset) = (b - a, c - a, origin - a);
    let (p, q) = (direction.cross(ac), offset.cross(ab));
    let scale = 1.0 / ab.dot(p);
    let (u, v, t) = (offset.dot(p) * scale, direction.dot(q) * scale, ac.dot(q) * scale);
    (u >= -SLACK && v >= -SLACK && u + v <= 1.0 + SLACK && t >= 0.0).then_some(t)
}
