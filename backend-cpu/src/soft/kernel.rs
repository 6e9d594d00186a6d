//! Solves one packet of contacts, with friction.

use std::cell::Cell;

use pliant_core::internal::{BLOCK_VERTICES, soft};

use super::contacts::Packet;
use super::soft_island::{Block, SoftIsland};
use crate::block::{Row, registers};
use crate::constraint::TINY;
use crate::lanes::{Lanes, Point, Vector, set_bits};
use crate::scatter::{gather_fours, scatter_fours};

/// For each corner: how far it has moved in this substep, and its inverse mass.
pub(super) type Corners<L> = [(Vector<L>, L); 4];

/// A contact in each lane, as it stands.
struct State<L> {
    corners: Corners<L>,
    weights: [L; 4],
    normal: Vector<L>,
    /// The displacement of the first side's point, relative to the second's.
    moved: Vector<L>,
    /// The generalised inverse mass: that displacement for an impulse of 1 kg m.
    mobility: L,
}

#[inline(always)]
fn between<L: Lanes>([(a, _), (b, _), (c, _), (d, _)]: Corners<L>, weights: [L; 4]) -> Vector<L> {
    (b - a) * weights[1] + (c - a) * weights[2] + (d - a) * weights[3]
}

#[inline(always)]
pub(super) fn mobility_of<L: Lanes>(corners: Corners<L>, weights: [L; 4]) -> L {
    let mut mobility = L::zero();
    for ((_, inv_mass), weight) in corners.into_iter().zip(weights) {
        mobility = mobility + inv_mass * weight.abs() * weight.abs().max(L::splat(soft::MIN_SHARE));
    }
    mobility
}

impl Packet {
    #[inline(always)]
    fn plane<L: Lanes>(&self, lane: usize) -> ([L; 4], Vector<L>) {
        let [a, b, c, d, x, y, z] = &self.plane;
        let weights = [a.load(lane), b.load(lane), c.load(lane), d.load(lane)];
        (weights, Vector::new(x.load(lane), y.load(lane), z.load(lane)))
    }

    /// Prepares the packet for a round.
    #[inline(always)]
    pub fn open<L: Lanes>(
        &self,
        SoftIsland { starts, firsts, carried, moves, h, .. }: &SoftIsland,
    ) {
        for lane in registers::<L>() {
            let (corners, (weights, normal)) =
                (gather_fours::<L>(&self.pairs[lane..], starts), self.plane::<L>(lane));
            let (mut first, mut second) = (L::zero(), L::zero());
            for ((_, scale), weight) in corners.into_iter().zip(weights) {
                first = first + scale * weight.max(L::zero());
                second = second - scale * weight.min(L::zero());
            }
            self.friction_scale.store(lane, first * second);
            let start = between(corners, weights);
            let gap = normal.dot(start);
            let earliest = gather_fours::<L>(&self.pairs[lane..], firsts);
            let drift = start - between(earliest, weights);
            // What the gap has lost in this step is due to a load, and no overlap.
            let lost = (-normal.dot(drift)).max(L::zero());
            let most = self.recovery_speed.load::<L>(lane) * L::splat(*h) + lost;
            let separation = (self.thickness.load::<L>(lane) - gap).min(most);

            let drift = drift - normal * normal.dot(drift);
            let limit = self.friction[1].load::<L>(lane)
                * separation.max(L::zero())
                * L::splat(soft::SHEAR_PER_SQUEEZE)
                + L::splat(soft::MIN_SHEAR);
            let size = drift.length_squared().sqrt().max(L::splat(TINY));
            let moved = between(gather_fours::<L>(&self.pairs[lane..], moves), weights);
            let capped = (limit / size).only_where(L::zero().less_than(drift.dot(moved)));
            let shear = drift * L::select(size.less_than(limit), L::splat(1.0), capped);
            self.gap.store(lane, gap);
            let target = normal * separation - shear;
            self.target.store(lane, target);
            let [(_, a), (_, b), (_, c), (_, d)] = earliest;
            self.grips.open(
                lane,
                (weights, [a, b, c, d]),
                target,
                #[inline(always)]
                || gather_fours::<L>(&self.pairs[lane..], carried),
            );
            self.impulse.store::<L>(lane, Vector::zero());
        }
    }

    #[inline(always)]
    fn state<L: Lanes>(&self, lane: usize, moves: &[Cell<Point>]) -> State<L> {
        let (corners, (weights, normal)) =
            (gather_fours::<L>(&self.pairs[lane..], moves), self.plane::<L>(lane));
        let mobility = mobility_of(corners, weights);
        State { corners, weights, normal, moved: between(corners, weights), mobility }
    }

    /// Gives the lanes that are `changing` a `new` impulse.
    #[inline(always)]
    fn apply<L: Lanes>(
        &self,
        lane: usize,
        state: &State<L>,
        (new, changing): (Vector<L>, L::Mask),
        moves: &[Cell<Point>],
    ) {
        let old = self.impulse.load::<L>(lane);
        let (change, mut corners) = (new - old, state.corners);
        self.impulse.store(lane, Vector::select(changing, new, old));
        for ((moved, inv_mass), weight) in corners.iter_mut().zip(state.weights) {
            *moved = Vector::select(changing, *moved + change * (weight * *inv_mass), *moved);
        }
        scatter_fours(&self.pairs[lane..], corners, moves);
    }

    /// One iteration. Returns whether any gap was below `WIDE_GAP`, now or when the substep began.
    #[inline(always)]
    pub fn solve<L: Lanes>(&self, relaxation: f32, moves: &[Cell<Point>]) -> bool {
        let mut is_deep = false;
        for lane in registers::<L>() {
            if self.lanes >> lane & ((1 << L::WIDTH) - 1) == 0 {
                continue;
            }
            let state @ State { normal, moved, mobility, .. } = self.state::<L>(lane, moves);
            let (zero, old) = (L::zero(), self.impulse.load::<L>(lane));
            let wanted = old + (self.target.load(lane) - moved) * (L::splat(relaxation) / mobility);
            let along = normal.dot(wanted);
            let gap = self.gap.load::<L>(lane) + normal.dot(moved).min(zero);
            let wide = self.thickness.load::<L>(lane) * L::splat(soft::WIDE_GAP);
            is_deep |= L::any(zero.less_than(mobility) & gap.less_than(wide));
            let changing = zero.less_than(mobility) & zero.less_than(along.max(normal.dot(old)));
            if !L::any(changing) {
                continue;
            }
            let (push, across) = (along.max(zero), wanted - normal * along);
            let across = self.grips.raise(
                lane,
                (state.corners, state.weights, normal),
                [old, across],
                [push, L::splat(relaxation)],
            );
            let size = across.length_squared().sqrt().max(L::splat(TINY));
            let most = push * self.friction_scale.load(lane);
            let sticks = size.less_than(self.friction[1].load::<L>(lane) * most);
            let kept =
                L::select(sticks, L::splat(1.0), self.friction[0].load::<L>(lane) * most / size);
            self.apply(lane, &state, (normal * push + across * kept, changing), moves);
        }
        is_deep
    }

    /// The relax pass: takes back separation beyond `max_separation`, and records the narrow gaps.
    #[inline(always)]
    pub fn relax<L: Lanes>(&self, max_separation: f32, moves: &[Cell<Point>], blocks: &[Block]) {
        for lane in registers::<L>() {
            if self.lanes >> lane & ((1 << L::WIDTH) - 1) == 0 {
                continue;
            }
            let state @ State { normal, moved, mobility, .. } = self.state::<L>(lane, moves);
            let (rise, is_free, old) =
                (normal.dot(moved), L::zero().less_than(mobility), self.impulse.load::<L>(lane));
            let (gap, thickness) =
                (self.gap.load::<L>(lane) + rise, self.thickness.load::<L>(lane));
            let is_narrow = is_free & gap.less_than(thickness * L::splat(soft::WIDE_GAP));
            if L::any(is_narrow) {
                let row = Row::default();
                row.store(0, gap / thickness);
                for narrow in set_bits(L::bits(is_narrow)) {
                    for vertex in self.pairs[lane + narrow].map(|vertex| vertex as usize) {
                        let gap = &blocks[vertex / BLOCK_VERTICES].gap.0[vertex % BLOCK_VERTICES];
                        gap.update(|gap| Lanes::min(gap, row.0[narrow].get()));
                    }
                }
            }
            let (excess, push) = (rise - L::splat(max_separation), normal.dot(old));
            let changing = is_free & L::zero().less_than(excess.min(push));
            if L::any(changing) {
                let new = old - normal * (excess / mobility).min(push);
                self.apply(lane, &state, (new, changing), moves);
            }
        }
    }
}
