//! Pulls a surface apart where it touches or grazes itself, as simplifying can leave it.
//!
//! Otherwise the tetrahedra would join two limbs that overlap, and lose a sheet whose sides have crossed.

use glam::DVec3;

use super::geometry::{at, centroid, edges};
use super::target::Target;
use crate::SurfaceMesh;
use crate::spatial::{area_normal, nearest_on_triangle};

const STEPS: u32 = 8;

/// The surface with vertices moved by up to `reach`, or nothing if none needs to be.
/// Triangles within `rounding` of each other touch.
pub(super) fn separated(surface: &Target, reach: f64, rounding: f64) -> Option<Target> {
    let step = reach / f64::from(STEPS);
    let mut moved = None;
    for _ in 0..STEPS {
        let current = moved.as_ref().unwrap_or(surface);
        let pushes = pushes(current, (0.5 * step).max(rounding), rounding);
        if pushes.iter().all(|&push| push == DVec3::ZERO) {
            break;
        }
        let points = current.mesh.points.iter().zip(pushes);
        let points = points.map(|(&point, push)| point + step * push.normalize_or_zero()).collect();
        moved =
            Some(Target::new(SurfaceMesh { points, triangles: surface.mesh.triangles.clone() }));
    }
    moved
}

/// For each vertex, the way out of the crossings that its triangles have, and out of air that is
/// narrower than `gap`.
fn pushes(surface: &Target, gap: f64, rounding: f64) -> Vec<DVec3> {
    let SurfaceMesh { points, triangles } = &surface.mesh;
    let unit_normal = |&triangle: &[u32; 3]| area_normal(at(points, triangle)).normalize_or_zero();
    let normals: Vec<_> = triangles.iter().map(unit_normal).collect();
    let mut pushes = vec![DVec3::ZERO; points.len()];
    for (&triangle, &normal) in triangles.iter().zip(&normals) {
        for edge in edges(triangle).into_iter().filter(|[a, b]| a < b) {
            let segment = at(points, edge);
            surface.bvh.along_segment(segment, gap, |index| {
                let (other, facing) = (triangles[index as usize], normals[index as usize]);
                if normal.dot(facing) > 0.9 || edge.iter().any(|end| other.contains(end)) {
                    return;
                }
                let corners = at(points, other);
                let [start, end] = segment.map(|point| (point - corners[0]).dot(facing));
                let along =
                    if start == end { 0.5 } else { (start / (start - end)).clamp(0.0, 1.0) };
                let point = segment[0].lerp(segment[1], along);
                let miss = nearest_on_triangle(point, corners).distance(point);
                // Sides that do not face each other touch at any crease with a degenerate triangle.
                let pierces =
                    start.min(end) < -rounding && start.max(end) > rounding && miss <= rounding;
                if normal.dot(facing) >= 0.0 && !pierces {
                    return;
                }
                // To both sides of the place lies solid if limbs meet, and air if a sheet's sides do.
                let apart = (normal - facing).normalize();
                let in_solid =
                    |offset: f64| surface.bvh.winding_number(point + offset * apart) > 0.5;
                let push = if miss <= rounding {
                    if in_solid(4.0 * rounding) { apart } else { -apart }
                } else if miss <= gap && in_solid(2.0 * gap) && in_solid(-2.0 * gap) {
                    apart
                } else {
                    return;
                };
                edge.iter().for_each(|&vertex| pushes[vertex as usize] -= push);
                other.iter().for_each(|&vertex| pushes[vertex as usize] += push);
            });
        }
    }
    pushes
}

/// A place where more than a patch two tolerances wide lies deep in the solid, which no boundary
/// could follow. Refining would find that out too, but slowly.
pub(super) fn buried_point(surface: &Target, tolerance: f64, rounding: f64) -> Option<DVec3> {
    let mut area = 0.0;
    surface.mesh.triangles.iter().find_map(|&triangle| {
        let corners = at(&surface.mesh.points, triangle);
        let (centre, normal) = (centroid(&corners), area_normal(corners));
        let is_solid = |height: f64| {
            surface.bvh.winding_number(centre + height * normal.normalize_or_zero()) > 0.5
        };
        if is_solid(0.25 * tolerance) && is_solid(4.0 * rounding) {
            area += 0.5 * normal.length();
        }
        (area > 4.0 * tolerance * tolerance).then_some(centre)
    })
}
