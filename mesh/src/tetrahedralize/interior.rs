//! Points inside the solid, as dense as the surface near it and sparser further in.

use glam::DVec3;

use super::geometry::rounded;
use super::target::Target;
use crate::spatial::Bounds;

/// The centres of those cells of an octree that lie well inside.
pub(super) fn interior_points(surface: &Target) -> Vec<DVec3> {
    let bounds = Bounds::of_triangles(&surface.mesh);
    let mut cells = std::collections::VecDeque::from([(bounds.centre(), bounds.size())]);
    let mut points = Vec::new();
    for _ in 0..8 * surface.mesh.triangles.len() {
        let Some((centre, side)) = cells.pop_front() else { break };
        let (nearest, _, squared) = surface.bvh.nearest(centre);
        let [a, b, c] = surface.corners(nearest);
        let (depth, edge) = (squared.sqrt(), a.distance(b).max(b.distance(c)).max(c.distance(a)));
        // A shallower point would take the place of surface triangles in the Delaunay mesh.
        if depth > 0.4 * side && depth > 0.6 * edge && surface.bvh.winding_number(centre) > 0.5 {
            points.push(rounded(centre));
        }
        if depth < 0.8 * side && side > 2.5 * edge {
            let sign = |bit: u32| if bit & 1 == 1 { 0.25 } else { -0.25 };
            let offset = |i: u32| side * DVec3::new(sign(i), sign(i >> 1), sign(i >> 2));
            cells.extend((0..8).map(|child| (centre + offset(child), 0.5 * side)));
        }
    }
    points
}
