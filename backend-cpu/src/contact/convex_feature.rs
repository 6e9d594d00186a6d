//! CCD of a patch (a soft face or rope edge) against an obstacle's convex features (its corners,
//! convex edges and axes), by conservative advancement. All is in the obstacle's frame.

use glam::{Mat3, Vec3};
use pliant_core::internal::{Aabb, ConvexFeature, Obstacle, along_segment, nearest_on_triangle};

use super::{ADVANCES, Hit, SLOP};

/// The corners of a patch before and after the substep, as columns.
type Path = [Mat3; 2];

/// The closest points of a feature and a patch.
struct Witness {
    /// The barycentric weights of the patch's point.
    weights: Vec3,
    /// The feature's point.
    point: Vec3,
    radius: f32,
    /// The direction from the feature to the patch.
    normal: Vec3,
    /// Whether neither point is on the rim of what was tested.
    is_inner: bool,
    /// How far two segments would have to slide to come apart at an end.
    room: f32,
}

pub(super) fn sweep_patch(obstacle: &Obstacle, path: Path, sides: u32, mut found: impl FnMut(Hit)) {
    let (features, radius) = (obstacle.leaf_shape.convex_features(), obstacle.clearance);
    let bounds = Aabb::of(corners(path[0])).union(Aabb::of(corners(path[1])));
    for index in features.tree.overlapping(bounds.grown(radius + SLOP)) {
        let feature = &features.convex_features[index];
        let mut test = |side| sweep(feature, path, side, radius).into_iter().for_each(&mut found);
        if feature.ends[0] == feature.ends[1] {
            test(None);
        } else {
            let near = Aabb::of(feature.ends)
                .grown(radius + feature.radii[0].max(feature.radii[1]) + SLOP);
            let side_bounds = |side: usize| {
                let ends = |patch: Mat3| Aabb::of([patch.col(side), patch.col((side + 1) % 3)]);
                ends(path[0]).union(ends(path[1]))
            };
            (0..3)
                .filter(|&side| sides >> side & 1 == 1 && side_bounds(side).overlaps(near))
                .for_each(|side| test(Some(side)));
        }
    }
}

fn corners(patch: Mat3) -> [Vec3; 3] {
    [patch.x_axis, patch.y_axis, patch.z_axis]
}

/// Sweeps a point feature against the whole patch, or a segment against one `side`.
fn sweep(feature: &ConvexFeature, path: Path, side: Option<usize>, radius: f32) -> Option<Hit> {
    /// The margin on the cosine of the feature's cone of normals.
    const MARGIN: f32 = 0.05;

    let [from, to] = path;
    let mut patch = from;
    for advance in 0..=ADVANCES {
        let Witness { weights, point, radius: thickness, normal, is_inner, room } =
            witness(feature, corners(patch), side);
        let depth_of = |patch: Mat3| thickness + radius - normal.dot(patch * weights - point);
        let (gap, depth) = (-depth_of(patch), depth_of(to));
        if depth < -SLOP {
            return None;
        }
        if gap > SLOP && depth > 0.0 && advance < ADVANCES {
            patch += (to - patch) * (gap / (gap + depth));
            continue;
        }
        let old_depth = depth_of(from);
        let is_real = match feature.outwards {
            // At a vertex, the vertex's own contact does the work.
            Vec3::ZERO => is_inner || side.is_none() && weights.max_element() < 1.0,
            outwards => {
                let is_ahead = normal.dot(outwards) >= feature.spread - MARGIN;
                // If there is a shorter way out, another feature holds the patch.
                is_inner
                    && is_ahead
                    && old_depth <= radius + room.min(normal.dot(point - feature.inside)) + SLOP
            }
        };
        let (point, material) = (point + normal * thickness, feature.material);
        let hit = Hit { point, normal, depth, old_depth, weights, material };
        return is_real.then_some(hit);
    }
    None
}

#[inline(always)]
fn witness(feature: &ConvexFeature, patch: [Vec3; 3], side: Option<usize>) -> Witness {
    /// A corner on the rim between two faces counts for both, within this many m.
    const ON_RIM: f32 = 1e-4;

    let [start, end] = feature.ends;
    let (soft, weights, along, across, is_inner, room);
    if let Some(side) = side {
        let (first, next) = (patch[side], (side + 1) % 3);
        let (edge, axis, offset) = (patch[next] - first, end - start, start - first);
        across = edge.cross(axis);
        let squared = across.length_squared().max(1e-30);
        let unbounded = offset.cross(edge).dot(across) / squared;
        let share = along_segment(edge, offset + axis * unbounded.clamp(0.0, 1.0));
        (soft, weights) =
            (first + edge * share, Vec3::AXES[side] * (1.0 - share) + Vec3::AXES[next] * share);
        along = along_segment(axis, soft - start);
        let is_askew = squared > 1e-4 * edge.length_squared() * axis.length_squared();
        is_inner = is_askew && (0.0..=1.0).contains(&unbounded) && share > 0.0 && share < 1.0;
        room = (edge.length() * share.min(1.0 - share)).min(axis.length() * along.min(1.0 - along));
    } else {
        (soft, weights) = nearest_on_triangle(patch, start);
        (along, across) = (0.0, (patch[1] - patch[0]).cross(patch[2] - patch[0]));
        // A sharp corner that has sunk into the valley between two faces also counts for both.
        let sunk = (start - soft).dot(across) * across.dot(start - feature.inside).signum();
        let sunk = if feature.outwards == Vec3::ZERO { 0.0 } else { sunk.max(0.0) };
        is_inner = (soft - start).cross(across).length() < ON_RIM * across.length() + sunk;
        room = f32::MAX;
    }
    let point = start + (end - start) * along;
    let (offset, across) = (soft - point, across.normalize_or_zero());
    // A sharp feature has no radius to keep a face on one side, so its solid decides the side.
    let is_sharp = feature.outwards != Vec3::ZERO;
    let towards = if is_sharp { point - feature.inside } else { offset };
    let square = if across.dot(towards) < 0.0 { -across } else { across };
    let normal = if is_inner { square } else { offset.normalize_or(square) };
    let radius = feature.radii[0] + (feature.radii[1] - feature.radii[0]) * along;
    Witness { weights, point, radius, normal, is_inner, room }
}
