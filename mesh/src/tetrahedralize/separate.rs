//! Pulls a surface apart where it touches or grazes itself, as simplifying can leave it.
//!
//! Carving would join two limbs that overlap, and lose a sheet whose sides have changed places.

use glam::DVec3;

use super::geometry::{at, edges, normal};
use super::target::Target;
use crate::SurfaceMesh;

const STEPS: u32 = 8;

/// The surface with vertices moved by up to `reach`, or nothing if none needs to be.
/// Triangles within `rounding` of each other touch.
pub(super) fn separated(surface: &Target, reach: f64, rounding: f64) -> Option<Target> {
    let mut moved = None;
    for _ in 0..STEPS {
        let current = moved.as_ref().unwrap_or(surface);
        let pushes = pushes(current, rounding);
        if pushes.iter().all(|&push| push == DVec3::ZERO) {
            break;
        }
        let step = reach / f64::from(STEPS);
        let points = current.mesh.points.iter().zip(pushes);
        let points = points.map(|(&point, push)| point + step * push.normalize_or_zero()).collect();
        moved =
            Some(Target::new(SurfaceMesh { points, triangles: surface.mesh.triangles.clone() }));
    }
    moved
}

/// For each vertex, the way out of the crossings that its triangles have.
fn pushes(surface: &Target, rounding: f64) -> Vec<DVec3> {
    let SurfaceMesh { points, triangles } = &surface.mesh;
    let unit_normal = |&triangle: &[u32; 3]| normal(at(points, triangle)).normalize_or_zero();
    let normals: Vec<_> = triangles.iter().map(unit_normal).collect();
    let mut pushes = vec![DVec3::ZERO; points.len()];
    for (&triangle, &own) in triangles.iter().zip(&normals) {
        for edge in edges(triangle).into_iter().filter(|[a, b]| a < b) {
            let segment = at(points, edge);
            surface.tree.along_segment(segment, rounding, |index| {
                let (other, facing) = (triangles[index as usize], normals[index as usize]);
                if own.dot(facing) >= 0.0 || edge.iter().any(|end| other.contains(end)) {
                    return;
                }
                let Some(point) = crossing(segment, at(points, other), facing, rounding) else {
                    return;
                };
                // To both sides of the crossing lies solid if limbs overlap, and air at a sheet.
                let apart = (own - facing).normalize();
                let in_solid = surface.tree.winding_number(point + 4.0 * rounding * apart) > 0.5;
                let push = if in_solid { apart } else { -apart };
                edge.iter().for_each(|&vertex| pushes[vertex as usize] -= push);
                other.iter().for_each(|&vertex| pushes[vertex as usize] += push);
            });
        }
    }
    pushes
}

fn crossing(
    segment: [DVec3; 2],
    triangle: [DVec3; 3],
    unit_normal: DVec3,
    margin: f64,
) -> Option<DVec3> {
    let [start, end] = segment.map(|point| (point - triangle[0]).dot(unit_normal));
    if start.min(end) > margin || start.max(end) < -margin || start == end {
        return None;
    }
    let point = segment[0].lerp(segment[1], (start / (start - end)).clamp(0.0, 1.0));
    let nearest = crate::spatial::nearest_on_triangle(point, triangle);
    (nearest.distance(point) <= margin).then_some(point)
}
