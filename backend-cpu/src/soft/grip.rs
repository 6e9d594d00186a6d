//! Friction against vertices that rest on a collider. `pliant_core::internal::soft` gives the reasons.

use pliant_core::internal::soft;

use super::kernel::{Corners, mobility_of};
use crate::block::{Row, VectorRow};
use crate::constraint::TINY;
use crate::lanes::{Lanes, Vector};

/// For each contact of a packet, how a collider holds one of its sides.
#[derive(Default)]
pub(super) struct Grips {
    /// The sign of the weights of the other, free side. It is 0 unless just one side is held.
    side: Row,
    /// The static friction between the held side and the collider.
    friction: Row,
    /// How the free side must move in this substep to stick, by its weights.
    target: VectorRow,
}

impl Grips {
    /// `frictions` are those of the corners that rest on a collider, and else 0. `carried` gives the corners' last moves.
    #[inline(always)]
    pub fn open<L: Lanes>(
        &self,
        lane: usize,
        (weights, frictions): ([L; 4], [L; 4]),
        mut target: Vector<L>,
        carried: impl FnOnce() -> Corners<L>,
    ) {
        let (zero, most) = (L::zero(), L::splat(f32::MAX));
        let (mut first, mut second) = (most, most);
        for (weight, friction) in weights.into_iter().zip(frictions) {
            first = first.min(L::select(zero.less_than(weight), friction, most));
            second = second.min(L::select(weight.less_than(zero), friction, most));
        }
        let held = |friction: L| L::splat(1.0).only_where(zero.less_than(friction));
        let side = held(second) - held(first);
        self.side.store(lane, side);
        if L::any(zero.less_than(side.abs())) {
            for ((moved, _), weight) in carried().into_iter().zip(weights) {
                target = target - moved * weight.only_where((weight * side).less_than(zero));
            }
            self.friction.store(lane, first.max(second));
            self.target.store(lane, target);
        }
    }

    /// Raises a friction impulse `across` the normal to what stops the free side, as far as the collider bears that under
    /// a `push`. `old` is the contact's whole impulse so far.
    #[inline(always)]
    pub fn raise<L: Lanes>(
        &self,
        lane: usize,
        (corners, weights, normal): (Corners<L>, [L; 4], Vector<L>),
        [old, across]: [Vector<L>; 2],
        [push, relaxation]: [L; 2],
    ) -> Vector<L> {
        let (zero, side) = (L::zero(), self.side.load::<L>(lane));
        if !L::any(zero.less_than(side.abs())) {
            return across;
        }
        let (mut free, mut missing) = (weights, self.target.load::<L>(lane));
        for ((moved, _), weight) in corners.into_iter().zip(&mut free) {
            *weight = weight.only_where(zero.less_than(*weight * side));
            missing = missing - moved * *weight;
        }
        let mobility = mobility_of(corners, free);
        let wanted = old
            + missing
                * (relaxation * L::splat(soft::GRIP_RELAXATION) / mobility.max(L::splat(TINY)));
        let wanted = wanted - normal * normal.dot(wanted);
        let size = wanted.length_squared().sqrt().max(L::splat(TINY));
        let borne = self.friction.load::<L>(lane) * L::splat(soft::GRIP_SHARE) * push;
        let is_within = size.less_than(borne);
        // A larger impulse of its own drags the held side along.
        let counts = is_within | across.dot(wanted).less_than(borne * size);
        let raised = wanted * L::select(is_within, L::splat(1.0), borne / size);
        Vector::select(zero.less_than(mobility) & counts, raised, across)
    }
}
