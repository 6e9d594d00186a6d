//! CCD of a patch against a convex feature, by conservative advancement. All is in the obstacle's frame.

use glam::{Mat3, Vec3};
use pliant_core::internal::{Aabb, ConvexFeature};

use super::witness::{Feature, Witness, witness};
use super::{ADVANCES, Hit, SLOP};
use crate::lanes::Vector;

/// Sweeps a point feature against the whole patch, or a segment against its first side. The path has the
/// corners before and after the substep, as columns.
pub(super) fn sweep<const IS_POINT: bool>(
    feature: &ConvexFeature,
    [from, to]: [Mat3; 2],
    clearance: f32,
) -> Option<Hit> {
    let ConvexFeature { ends, radii, outwards, spread, inside, material, .. } = *feature;
    let bounds = |patch: Mat3| Aabb::of([patch.x_axis, patch.y_axis, patch.z_axis]);
    if !bounds(from)
        .union(bounds(to))
        .overlaps(Aabb::of(ends).grown(clearance + radii[0].max(radii[1]) + SLOP))
    {
        return None;
    }
    let feature = Feature {
        ends: ends.map(Vector::from),
        radii,
        outwards: outwards.into(),
        spread,
        inside: inside.into(),
        clearance,
    };
    let mut patch = from;
    for advance in 0..=ADVANCES {
        let Witness { weights, point, normal, level, max_depth, .. } = witness::<f32, IS_POINT>(
            &feature,
            [patch.x_axis.into(), patch.y_axis.into(), patch.z_axis.into()],
        );
        let [weights, point, normal] = [weights, point, normal].map(Vec3::from);
        let depth_of = |patch: Mat3| level - normal.dot(patch * weights);
        let (gap, depth) = (-depth_of(patch), depth_of(to));
        if depth < -SLOP {
            return None;
        }
        if gap > SLOP && depth > 0.0 && advance < ADVANCES {
            patch += (to - patch) * (gap / (gap + depth));
            continue;
        }
        let hit = Hit {
            point,
            normal,
            depth,
            old_depth: depth_of(from),
            weights,
            material,
            velocity: Vec3::ZERO,
        };
        return (hit.old_depth - SLOP <= max_depth).then_some(hit);
    }
    None
}
