//! Solves a round's contacts by Gauss-Seidel, moves the vertices, and finds which are dirty.

use glam::Vec3;
use pliant_core::internal::{BLOCK_VERTICES, soft};

use super::contacts::{Contacts, Packet};
use super::soft_island::{Planes, SoftIsland, point};
use super::{PairList, Part};
use crate::block::{point_rows, points_at, registers};
use crate::lanes::{Lanes, Vector, set_bits, vectorize};
use crate::solver::{Member, Members};

impl SoftIsland {
    /// Clears the flags, once a round has run CCD on the dirty vertices, and loads what the solver needs.
    pub fn open_round<'a, L: Lanes>(
        &self,
        share: (impl Members<'a>, Part),
        [is_first, has_contacts]: [bool; 2],
    ) {
        vectorize!(L, || self.each_block(
            share,
            #[inline(always)]
            |member @ Member { body, scratch, .. }, range, own, _| {
                let block = range.blocks.start + own;
                let (rows, flags) = (&self.blocks[block], &self.flags[block]);
                flags.escaped.set(0);
                if flags.active.get() == 0 {
                    return;
                }
                let dirty = flags.dirty.take();
                flags.stale.update(|stale| if is_first { 0 } else { stale | dirty });
                let further = member.further_planes().get(own).map_or(&[][..], |both| both);
                let has_planes =
                    scratch.has_planes[body.layout.tile_of(own * BLOCK_VERTICES)].get();
                rows.planes[0].is_used.set(has_planes);
                for (index, planes) in rows.planes[1..].iter().enumerate() {
                    planes.is_used.set(further.get(index).is_some_and(|it| it.is_used.get()));
                }
                for lane in registers::<L>() {
                    let (start, end) = (
                        points_at::<L>(&self.starts, block, lane).0,
                        points_at::<L>(&self.ends, block, lane).0,
                    );
                    let is_dirty = mask_of::<L>(dirty >> lane);
                    rows.swept.store(lane, Vector::select(is_dirty, end, rows.swept.load(lane)));
                    let budget = L::splat(soft::BUDGET * range.thickness[0]);
                    rows.budget.store(lane, L::select(is_dirty, budget, rows.budget.load(lane)));
                    if !has_contacts {
                        continue;
                    }
                    let inv_mass = points_at::<L>(&body.points, own, lane).1;
                    L::store_points(
                        (end - start).join(inv_mass),
                        &point_rows(&self.moves)[block][lane..],
                    );
                    rows.gap.store(lane, L::splat(soft::WIDE_GAP));
                    let (carried, time) =
                        (rows.displacement.load::<L>(lane), self.h * self.substep as f32);
                    let grip = member.grip_at((own, lane), has_planes, carried, time);
                    let first = points_at::<L>(&self.firsts, block, lane).0;
                    L::store_points(first.join(grip), &point_rows(&self.firsts)[block][lane..]);
                    L::store_points(
                        carried.join(L::zero()),
                        &point_rows(&self.carried)[block][lane..],
                    );
                    let path = [start - Vector::splat(range.offset.into()), end - start];
                    if has_planes {
                        rows.planes[0].open(lane, member.planes_at(own, lane), path);
                    }
                    for (planes, further) in rows.planes[1..].iter().zip(further) {
                        if planes.is_used.get() {
                            planes.open(lane, further.at(lane, self.h * self.substep as f32), path);
                        }
                    }
                }
            }
        ));
    }

    /// Ends an iteration, by keeping the vertices out of their colliders.
    pub fn lift_out_of_planes<'a, L: Lanes>(&self, share: (impl Members<'a>, Part), is_last: bool) {
        vectorize!(L, || self.each_block(
            share,
            #[inline(always)]
            |_, range, own, _| {
                let block = range.blocks.start + own;
                let rows = &self.blocks[block];
                let has_planes = rows.planes.iter().any(|planes| planes.is_used.get());
                if self.flags[block].active.get() == 0 || !(is_last || has_planes) {
                    return;
                }
                for lane in registers::<L>() {
                    let (mut moved, inv_mass) = points_at::<L>(&self.moves, block, lane);
                    for planes in rows.planes.iter().filter(|planes| planes.is_used.get()) {
                        if let Some(lifted) = planes.lift(lane, moved) {
                            moved = lifted;
                            let moves = &point_rows(&self.moves)[block][lane..];
                            L::store_points(moved.join(inv_mass), moves);
                        }
                    }
                    if is_last {
                        rows.corrected.store(lane, moved);
                    }
                }
            }
        ));
    }

    /// Applies the round's corrections to the bodies.
    pub fn move_vertices<'a, L: Lanes>(&self, share: (impl Members<'a>, Part)) {
        vectorize!(L, || self.each_block(
            share,
            #[inline(always)]
            |member @ Member { body, .. }, range, own, exposed| {
                let (block, thickness) = (range.blocks.start + own, L::splat(range.thickness[0]));
                let (rows, flags, mut dirty) = (&self.blocks[block], &self.flags[block], 0);
                for lane in registers::<L>().filter(|_| flags.active.get() != 0) {
                    let (start, end) = (
                        points_at::<L>(&self.starts, block, lane).0,
                        points_at::<L>(&self.ends, block, lane).0,
                    );
                    let correction = rows.corrected.load::<L>(lane) - (end - start);
                    let is_pushed = L::zero().less_than(correction.length_squared());
                    let mut left = rows.budget.load::<L>(lane);
                    if L::any(is_pushed) {
                        let kick = points_at::<L>(&self.moves, block, lane).0 - (end - start);
                        let (before, inv_mass) = points_at::<L>(&body.points, own, lane);
                        let (velocity, inv_h) =
                            (body.velocities[own].load::<L>(lane), L::splat(body.input.inv_h));
                        let mut state = [before + correction, velocity + kick * inv_h];
                        let [cached, further @ ..] = &rows.planes;
                        for (index, planes) in further.iter().enumerate() {
                            if planes.is_used.get() {
                                let lift = planes.lift.load::<L>(lane).only_where(is_pushed);
                                let planes = &member.further_planes()[own][index];
                                state =
                                    member.rest_on_further_planes((own, lane), planes, lift, state);
                            }
                        }
                        if cached.is_used.get() {
                            // The plane redoes the lift, so that its friction and report get that load.
                            let lift = cached.normal.load::<L>(lane) * cached.lift.load(lane);
                            let sunk = [state[0] - lift, state[1] - lift * inv_h];
                            state = member.rest_on_planes((own, lane), is_pushed, sunk);
                        }
                        let position = Vector::select(is_pushed, state[0], before);
                        L::store_points(
                            position.join(inv_mass),
                            &point_rows(&body.points)[own][lane..],
                        );
                        body.velocities[own]
                            .store(lane, Vector::select(is_pushed, state[1], velocity));
                        let end = position + Vector::splat(range.offset.into());
                        self.place(range, (block, lane), [start, end], (exposed, false));
                        left = left - (position - before).length_squared().sqrt();
                    }
                    let gap = rows.gap.load::<L>(lane);
                    rows.budget
                        .store(lane, left.min(L::splat(soft::BUDGET_PER_GAP) * gap * thickness));
                    dirty |= L::bits(
                        left.less_than(L::zero()) | gap.less_than(L::splat(soft::DOUBTFUL_GAP)),
                    ) << lane;
                }
                flags.dirty.set(dirty & flags.active.get());
            }
        ));
    }

    /// Adds a packet's impulses to the step's.
    pub fn add_totals(&self, contacts: &Contacts, packet: &Packet, pair_list: PairList) {
        let first = packet.body_pairs[packet.lanes.trailing_zeros() as usize];
        let [one, other] = pair_list.body_pairs[first as usize / 2].participants;
        // What a body does to itself sums to nothing.
        let is_known = one == other
            && contacts.totals[first as usize / 2].get().is_some()
            && self.impulses.is_empty();
        if is_known
            && (pair_list.body_pairs.len() == 1
                || set_bits(packet.lanes).all(|lane| packet.body_pairs[lane] == first))
        {
            return;
        }
        for lane in set_bits(packet.lanes) {
            let impulse = Vec3::from(packet.impulse.load::<f32>(lane));
            if impulse == Vec3::ZERO {
                continue;
            }
            let body_pair = packet.body_pairs[lane] as usize;
            let signed = if body_pair % 2 == 1 { -impulse } else { impulse };
            contacts.totals[body_pair / 2].update(|sum| Some(sum.unwrap_or_default() + signed));
            for (&vertex, weight) in packet.pairs[lane].iter().zip(&packet.plane) {
                if let Some(sum) = self.impulses.get(vertex as usize) {
                    sum.update(|sum| sum + point(impulse * weight.0[lane].get(), 0.0));
                }
            }
        }
    }
}

impl Planes {
    /// Takes the planes of vertices that have moved from `start`.
    #[inline(always)]
    fn open<L: Lanes>(
        &self,
        lane: usize,
        (normal, level): (Vector<L>, L),
        [start, moved]: [Vector<L>; 2],
    ) {
        // One that is below its plane already is left to that.
        self.level.store(lane, (level - normal.dot(start)).min(normal.dot(moved)));
        self.normal.store(lane, normal);
        self.lift.store(lane, L::zero());
    }

    /// The moves that keep vertices out of their planes. `None` if these do.
    #[inline(always)]
    fn lift<L: Lanes>(&self, lane: usize, moved: Vector<L>) -> Option<Vector<L>> {
        let normal = self.normal.load::<L>(lane);
        let depth = self.level.load::<L>(lane) - normal.dot(moved);
        let is_below = L::zero().less_than(depth);
        if !L::any(is_below) {
            return None;
        }
        self.lift.store(lane, self.lift.load::<L>(lane) + depth.only_where(is_below));
        Some(Vector::select(is_below, moved + normal * depth, moved))
    }
}

/// The reverse of [`Lanes::bits`].
#[inline(always)]
fn mask_of<L: Lanes>(bits: u32) -> L::Mask {
    L::zero().less_than(L::from_fn(|lane| (bits >> lane & 1) as i32 as f32))
}
