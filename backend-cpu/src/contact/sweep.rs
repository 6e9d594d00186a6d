//! CCD of a vertex against an obstacle, over one substep. All is in the obstacle's frame.

use glam::Vec3;
use pliant_core::internal::{self, Aabb, Facet, LeafShape, Nearest, Obstacle, Sides};

use super::{ADVANCES, Hit, SLOP};

/// `cached` is a triangle for which the vertex has a plane.
pub(super) fn sweep(
    obstacle: &Obstacle,
    path: [Vec3; 2],
    cached: Option<usize>,
    found: impl FnMut(Hit),
) {
    let radius = obstacle.clearance;
    let Some(mesh) = obstacle.leaf_shape.mesh() else {
        return sweep_convex(&obstacle.leaf_shape, path, radius).into_iter().for_each(found);
    };
    let facets = mesh.tree.overlapping(Aabb::of(path).grown(radius + SLOP));
    facets
        .filter(|&facet| Some(facet) != cached)
        .filter_map(|facet| sweep_facet(&mesh.facets[facet], mesh.sides, path, radius))
        .for_each(found);
}

/// The hit of a path on the tangent plane of the surface's point that is nearest to `at`.
fn on_plane(at: Vec3, nearest: Nearest, [from, to]: [Vec3; 2], radius: f32) -> Hit {
    let Nearest { distance, normal } = nearest;
    let depth = |point: Vec3| radius - distance - normal.dot(point - at);
    let (point, weights) = (at - normal * distance, Vec3::X);
    Hit {
        point,
        normal,
        depth: depth(to),
        old_depth: depth(from),
        weights,
        material: None,
        velocity: Vec3::ZERO,
    }
}

/// A convex shape lies behind each of its tangent planes, so a path that stays in front misses it.
fn sweep_convex(leaf_shape: &LeafShape, path @ [from, to]: [Vec3; 2], radius: f32) -> Option<Hit> {
    let mut at = from;
    let mut nearest = leaf_shape.nearest(at);
    let mut hit = on_plane(at, nearest, path, radius);
    for _ in 0..ADVANCES {
        let gap = nearest.distance - radius;
        if hit.depth <= 0.0 || gap <= SLOP {
            break;
        }
        at += (to - at) * (gap / (gap + hit.depth));
        nearest = leaf_shape.nearest(at);
        hit = on_plane(at, nearest, path, radius);
    }
    if hit.depth < -SLOP {
        return hit.counts().then_some(hit);
    }
    // A vertex that slides over the seam of two boxes grazes the side of the second. The way out
    // that is nearest at the end is the true one, if the vertex came in that way too.
    let last = on_plane(to, leaf_shape.nearest(to), path, radius);
    let is_nearer = last.depth < hit.depth && last.normal.dot(hit.normal) > -0.5;
    let came_that_way = last.old_depth < 0.5 * last.depth + SLOP;
    Some(if is_nearer && came_that_way && last.depth >= -SLOP { last } else { hit })
}

fn sweep_facet(facet: &Facet, sides: Sides, path: [Vec3; 2], radius: f32) -> Option<Hit> {
    /// A vertex further than this behind a triangle belongs to the far side of a thin wall, in m.
    const BEHIND: f32 = 1e-4;

    let [from, to] = path;
    let is_flipped = sides == Sides::Both && facet.normal.dot(from - facet.corners[0]) < 0.0;
    let normal = if is_flipped { -facet.normal } else { facet.normal };
    let [before, after] = path.map(|point| normal.dot(point - facet.corners[0]));
    if before < -BEHIND || before.min(after) > radius + SLOP {
        return None;
    }
    // Test where the vertex's sphere reaches the plane, where its centre does, and where it ends.
    for level in [radius, 0.0, after] {
        let share = ((before - level) / (before - after).max(1e-30)).clamp(0.0, 1.0);
        let (at, distance) = (from + (to - from) * share, before + (after - before) * share);
        let foot = at - normal * distance;
        let rounding = SLOP + 1e-6 * foot.abs().max_element();
        if internal::nearest_on_triangle(facet.corners, foot).0.distance(foot) <= rounding {
            let hit = on_plane(at, Nearest { distance, normal }, path, radius);
            return Some(Hit { material: facet.material, ..hit });
        }
    }
    // Only active edges collide. One between flat neighbours would trip a sliding vertex.
    let (point, weights) = internal::nearest_on_triangle(facet.corners, to);
    let is_on_active_edge = (0..3).any(|corner| facet.is_sharp[corner] && weights[corner] == 0.0);
    let (normal, distance) = (to - point).normalize_and_length();
    let hit = on_plane(to, Nearest { distance, normal }, path, radius);
    let touches = is_on_active_edge && after > 0.0 && distance > SLOP && hit.depth >= -SLOP;
    touches.then_some(Hit { material: facet.material, ..hit })
}
