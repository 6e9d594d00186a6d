//! The closest points of a patch (a soft face or rope edge) and a convex feature, in lanes.

use crate::lanes::{Lanes, Vector};

/// A corner, a convex edge or an axis of an obstacle. See [`ConvexFeature`](pliant_core::internal::ConvexFeature).
#[derive(Clone, Copy)]
pub(super) struct Feature<L> {
    pub ends: [Vector<L>; 2],
    pub radii: [L; 2],
    pub outwards: Vector<L>,
    pub spread: L,
    pub inside: Vector<L>,
    /// How far the patch must stay from it.
    pub clearance: L,
}

pub(super) struct Witness<L: Lanes> {
    /// The barycentric weights of the patch's point.
    pub weights: Vector<L>,
    /// The point on the feature's surface, and how far that is along a segment.
    pub point: Vector<L>,
    pub along: L,
    /// The direction from the feature to the patch.
    pub normal: Vector<L>,
    /// The patch touches if its point is below this along the normal.
    pub level: L,
    /// The most that the patch can have sunk in, if this is the way out. Very negative if these points make no
    /// contact, because a vertex or another feature does.
    pub max_depth: L,
}

/// With `IS_POINT`, a corner against a whole patch. Otherwise a segment against the patch's first side.
#[inline(always)]
pub(super) fn witness<L: Lanes, const IS_POINT: bool>(
    feature: &Feature<L>,
    patch: [Vector<L>; 3],
) -> Witness<L> {
    /// A corner on the rim between two faces counts for both, within this many m.
    const ON_RIM: f32 = 1e-4;
    /// The margin on the cosine of the feature's cone of normals.
    const CONE_MARGIN: f32 = 0.05;

    /// A side that has sunk in by this share of its length still counts, or it would chatter beside its vertex.
    const MIN_ROOM: f32 = 0.05;

    let (Feature { ends: [start, end], radii, outwards, inside, .. }, zero, one) =
        (*feature, L::zero(), L::splat(1.0));
    let (is_sharp, edge, axis) =
        (zero.less_than(outwards.length_squared()), patch[1] - patch[0], end - start);
    let across = edge.cross(if IS_POINT { patch[2] - patch[0] } else { axis });
    let (squared, offset) = (across.length_squared().max(L::splat(1e-30)), start - patch[0]);
    let min_cosine = feature.spread - L::splat(CONE_MARGIN);
    let (weights, along, soft, is_inner, room);
    if IS_POINT {
        (weights, along, room) = (nearest_weights(patch, start, across), zero, L::splat(f32::MAX));
        soft = patch[0] + edge * weights.y + (patch[2] - patch[0]) * weights.z;
        // A sharp corner that has sunk into the valley between two faces also counts for both. The valley
        // then lies behind it, within its cone. A fold that hangs beside the solid does not.
        let height = (start - soft).dot(across);
        let sunk = L::select(across.dot(start - inside).less_than(zero), -height, height).max(zero);
        let is_behind = (min_cosine * (start - soft).length_squared().sqrt())
            .less_than((start - soft).dot(outwards));
        let rim = L::splat(ON_RIM) * across.length_squared().sqrt()
            + sunk.only_where(is_sharp & is_behind);
        is_inner = (soft - start).cross(across).length_squared().less_than(rim * rim);
    } else {
        let unbounded = offset.cross(edge).dot(across) / squared;
        let share = along_segment(edge, offset + axis * unbounded.max(zero).min(one));
        (soft, weights) = (patch[0] + edge * share, Vector::new(one - share, share, zero));
        along = along_segment(axis, soft - start);
        let (ours, theirs) = (share.min(one - share), along.min(one - along));
        let is_askew =
            (L::splat(1e-4) * edge.length_squared() * axis.length_squared()).less_than(squared);
        is_inner = is_askew
            & L::splat(-1e-7).less_than(unbounded.min(one - unbounded))
            & zero.less_than(ours);
        // How far the segments would have to slide to come apart at an end.
        let ours = ours.max(L::splat(MIN_ROOM));
        room = (edge.length_squared() * ours * ours)
            .min(axis.length_squared() * theirs * theirs)
            .sqrt();
    }
    let core = start + axis * along;
    // A sharp feature has no radius to keep a face on one side, so its solid decides the side.
    let towards = Vector::select(is_sharp, core - inside, soft - core);
    let square = Vector::select(across.dot(towards).less_than(zero), -across, across);
    let is_apart = L::splat(1e-30).less_than((soft - core).length_squared());
    let normal = Vector::select(is_inner, square, Vector::select(is_apart, soft - core, square));
    let normal = normal * (one / normal.length_squared().max(L::splat(1e-36)).sqrt());
    let point = core + normal * (radii[0] + (radii[1] - radii[0]) * along);

    // At a vertex, the vertex's own contact does the work. If there is a shorter way out, another feature does.
    let is_between = weights.x.max(weights.y).max(weights.z).less_than(one);
    let is_ahead = min_cosine.less_than(normal.dot(outwards));
    let (never, way_out) =
        (L::splat(f32::MIN), feature.clearance + room.min(normal.dot(core - inside)));
    let if_round = L::select(
        if IS_POINT { is_inner | is_between } else { is_inner },
        L::splat(f32::MAX),
        never,
    );
    let max_depth = L::select(is_sharp, L::select(is_inner & is_ahead, way_out, never), if_round);
    Witness {
        weights,
        point,
        along,
        normal,
        level: normal.dot(point) + feature.clearance,
        max_depth,
    }
}

#[inline(always)]
fn along_segment<L: Lanes>(direction: Vector<L>, offset: Vector<L>) -> L {
    (offset.dot(direction) / direction.length_squared().max(L::splat(1e-30)))
        .max(L::zero())
        .min(L::splat(1.0))
}

/// The weights of the triangle's point that is nearest to `point`. The triangle may have no area.
#[inline(always)]
pub(super) fn nearest_weights<L: Lanes>(
    [a, b, c]: [Vector<L>; 3],
    point: Vector<L>,
    normal: Vector<L>,
) -> Vector<L> {
    let (zero, one) = (L::zero(), L::splat(1.0));
    let (mut best, mut least) = (Vector::new(one, zero, zero), L::splat(f32::MAX));
    for (side, (from, to)) in [(a, b), (b, c), (c, a)].into_iter().enumerate() {
        let share = along_segment(to - from, point - from);
        let (squared, mut weights) =
            ((from + (to - from) * share - point).length_squared(), [zero; 3]);
        (weights[side], weights[(side + 1) % 3]) = (one - share, share);
        best = Vector::select(
            squared.less_than(least),
            Vector::new(weights[0], weights[1], weights[2]),
            best,
        );
        least = squared.min(least);
    }
    let (offset, squared) = (point - a, normal.length_squared());
    let (at_b, at_c) = (offset.cross(c - a).dot(normal), (b - a).cross(offset).dot(normal));
    let at_a = squared - at_b - at_c;
    let is_over = zero.less_than(at_a.min(at_b).min(at_c)) & L::splat(1e-30).less_than(squared);
    Vector::select(is_over, Vector::new(at_a, at_b, at_c) * (one / squared), best)
}
