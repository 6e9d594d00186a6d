//! Keeps skinned vertices near their targets, and out of their backstops.

use pliant_core::internal::{Input, stage};

use super::member::Member;
use super::stage::{RunStage, Substep};
use crate::block::{point_rows, registers};
use crate::constraint::TINY;
use crate::lanes::{Lanes, Rows, Vector, vectorize};

impl RunStage for stage::Skin {
    fn on_tile<L: Lanes>(member: Member, tile: usize, at: &Substep) {
        member.hold_to_skin::<L>(tile, at.substep);
    }
}

impl Member<'_> {
    /// Projects a tile's vertices, for the targets at the end of `substep`.
    pub(super) fn hold_to_skin<L: Lanes>(self, tile: usize, substep: u32) {
        let (body, input) = (self.body, &self.body.input);
        if input.skin.is_empty() {
            return;
        }
        let left = share_left(input, substep);
        vectorize!(L, || {
            for block in body.layout.tiles[tile].blocks.clone() {
                for lane in registers::<L>() {
                    let points = &point_rows(&body.points)[block][lane..];
                    let (position, inv_mass) = Vector::split(L::load_points(points));
                    let mut limits = [L::zero(); 12];
                    for (row, values) in limits.iter_mut().zip(&input.skin[block]) {
                        *row = L::from_slice(&values[lane..]);
                    }
                    let position = held(position, &limits, L::splat(left));
                    L::store_points(position.join(inv_mass), points);
                }
            }
        });
    }
}

/// The share of their way that the targets have still to go after a substep.
pub(crate) fn share_left(input: &Input, substep: u32) -> f32 {
    (input.substeps - 1 - substep) as f32 / input.substeps as f32
}

/// The projected position. `rows` are those of [`SkinLimits`](pliant_core::internal::SkinLimits).
#[inline(always)]
pub(crate) fn held<L: Lanes>(position: Vector<L>, rows: &[L; 12], left: L) -> Vector<L> {
    let (from, max_distance, to, distance) = (rows.vector(0), rows[3], rows.vector(4), rows[7]);
    let (normal, radius) = (rows.vector(8), rows[11]);
    let (target, tiny) = (to + (from - to) * left, L::splat(TINY));
    let (mut offset, mut position) = (position - target, position);

    // The square of the radius, less that of the distance from the centre, without their large terms.
    let (centre, two) = (distance + radius, L::splat(2.0));
    let room = distance * (distance + two * radius);
    let inside = -(offset.length_squared() + two * centre * offset.dot(normal) + room);
    let has_backstop = L::zero().less_than(radius);
    let is_inside = L::zero().less_than(inside) & has_backstop;
    if L::any(is_inside) {
        let outwards = offset + normal * centre;
        let length = outwards.length_squared().sqrt();
        let outwards =
            Vector::select(tiny.less_than(length), outwards * (L::splat(1.0) / length), normal);
        offset =
            Vector::select(is_inside, offset + outwards * (inside / (radius + length)), offset);
        position = Vector::select(is_inside, target + offset, position);
    }

    let squared = offset.length_squared();
    let is_too_far = (max_distance * max_distance).less_than(squared);
    if !L::any(is_too_far) {
        return position;
    }
    offset = offset * (max_distance / squared.sqrt());
    // That may have led back into the backstop. Then it goes to the circle where both limits meet.
    let (height, limit_squared) = (offset.dot(normal), max_distance * max_distance);
    let is_behind = (height * two * centre).less_than(-(limit_squared + room)) & has_backstop;
    if !L::any(is_behind & is_too_far) {
        return Vector::select(is_too_far, target + offset, position);
    }
    let lowest = (-(limit_squared + room) / (two * centre)).min(max_distance);
    let sideways = offset - normal * height;
    let scale = ((limit_squared - lowest * lowest).max(L::zero())
        / sideways.length_squared().max(tiny))
    .sqrt();
    let on_rim = normal * lowest + sideways * scale;
    offset = Vector::select(is_behind, on_rim, offset);
    Vector::select(is_too_far, target + offset, position)
}
