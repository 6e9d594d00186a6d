//! Collision vertices follow the tetrahedra that they are embedded in, and pass contacts on to
//! them. `pliant_core::internal::Embedding` gives the method.

use glam::Vec3;
use pliant_core::internal::{BLOCK_VERTICES, Embedding, stage};

use crate::block::{self, points_at, registers};
use crate::lanes::{Lanes, Point, Vector, vectorize};
use crate::scheduler::Worker;
use crate::solver::{Member, RunStage, Substep};

/// The rows of `Scratch::followed`.
const POSITION: usize = 0;
const VELOCITY: usize = 1;

impl RunStage for stage::PlaceEmbedded {
    /// Places a tile's collision vertices in their tetrahedra, and records the state that each
    /// would end the substep with if nothing touched it. It reads the corners in all tiles.
    fn on_tile<L: Lanes>(member: Member, tile: usize, _: &Substep) {
        let Some(embedding) = member.body.layout.embedding() else { return };
        let (body, first) = (member.body, embedding.first_slot as usize);
        let slots = body.layout.tiles[tile].slots();
        let slots = slots.start.max(first)..slots.end.min(body.layout.vertex_count());
        if slots.is_empty() {
            return;
        }
        for (slot, (corners, weights)) in
            slots.clone().zip(&embedding.tet_corners[slots.start - first..])
        {
            let base = body.points[corners[0] as usize].get();
            let towards = |i: usize| {
                (body.points[corners[i] as usize].get() - base) * Point::splat(weights[i])
            };
            let [x, y, z, _] = (base + (towards(1) + towards(2) + towards(3))).to_array();
            body.set_position(slot, [x, y, z]);
        }
        vectorize!(L, || {
            let input = &body.input;
            let gain = Vector::splat(input.acceleration) * L::splat(input.h);
            for block in slots.start / BLOCK_VERTICES..slots.end.div_ceil(BLOCK_VERTICES) {
                let followed = &member.scratch.followed[block];
                for lane in registers::<L>() {
                    let (position, _) = points_at::<L>(&body.points, block, lane);
                    let mut velocity = body.velocities[block].load(lane);
                    if body.needs_areas() {
                        // Leave out aerodynamics and pressure, so that they too reach the tetrahedra.
                        velocity =
                            (followed[VELOCITY].load(lane) + gain) * L::splat(input.velocity_kept);
                    }
                    let correction = position - member.scratch.predicted[block].load(lane);
                    followed[POSITION].store(lane, position);
                    followed[VELOCITY].store(lane, velocity + correction * L::splat(input.inv_h));
                }
            }
        });
    }
}

impl RunStage for stage::PushTetrahedra {
    /// Gives the tetrahedra the impulses that their collision vertices have taken since they were placed.
    fn on_body<L: Lanes>(member: Member, _: &Substep, worker: &mut Worker) {
        let Some(embedding) = member.body.layout.embedding() else { return };
        let (body, first) = (member.body, embedding.first_slot as usize);
        worker.once(|| {
            for block in first / BLOCK_VERTICES..body.layout.block_count() {
                if vectorize!(L, || member.is_disturbed::<L>(block)) {
                    let end = body.layout.vertex_count().min((block + 1) * BLOCK_VERTICES);
                    (first.max(block * BLOCK_VERTICES)..end)
                        .for_each(|slot| member.push_corners(embedding, slot));
                }
            }
        });
    }
}

impl Member<'_> {
    /// Saves the velocities from before aerodynamics and pressure act.
    #[inline(always)]
    pub fn mark_velocities<L: Lanes>(self, block: usize, lane: usize, velocity: Vector<L>) {
        if self.body.layout.embedding().is_some() {
            self.scratch.followed[block][VELOCITY].store(lane, velocity);
        }
    }

    #[inline(always)]
    fn is_disturbed<L: Lanes>(self, block: usize) -> bool {
        let (followed, mut is_disturbed) = (&self.scratch.followed[block], false);
        for lane in registers::<L>() {
            let (position, _) = points_at::<L>(&self.body.points, block, lane);
            let shift = position - followed[POSITION].load(lane);
            let kick = self.body.velocities[block].load(lane) - followed[VELOCITY].load(lane);
            is_disturbed |=
                L::any(L::zero().less_than(shift.length_squared() + kick.length_squared()));
        }
        is_disturbed
    }

    fn push_corners(self, embedding: &Embedding, slot: usize) {
        let (body, followed) = (self.body, &self.scratch.followed[slot / BLOCK_VERTICES]);
        let before = |row: usize| Vec3::from(block::get(&followed[row..], slot % BLOCK_VERTICES));
        let (shift, kick) =
            (body.point(slot) - before(POSITION), body.velocity(slot) - before(VELOCITY));
        if body.inv_mass(slot) == 0.0 || shift.length_squared() + kick.length_squared() == 0.0 {
            return;
        }
        let (corners, weights) = embedding.tet_corners[slot - embedding.first_slot as usize];
        for (corner, weight) in corners.map(|corner| corner as usize).into_iter().zip(weights) {
            let share = weight * body.inv_mass(corner) / body.inv_mass(slot);
            body.set_position(corner, (body.point(corner) + shift * share).into());
            block::add(&body.velocities, corner, (kick * share).into());
        }
    }
}
