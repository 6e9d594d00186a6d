//! What the air and a parent's motion add to velocities, before a substep.

use glam::Vec3;
use pliant_core::internal::{Air, FrameMotion, Input, Stage, stage};

use super::member::Member;
use super::stage::{RunStage, Substep};
use crate::block::{self, points_at, registers};
use crate::constraint::TINY;
use crate::lanes::{Lanes, Vector, vectorize};

impl RunStage for stage::Air {
    /// Applies them to a tile. It reads the points of other tiles, and writes none.
    fn on_tile<L: Lanes>(member: Member, tile: usize, at: &Substep) {
        let (body, input) = (member.body, &member.body.input);
        if input.air.is_some() && !input.stages.has(Stage::Pressure) {
            member.measure_areas::<L>(tile);
        }
        vectorize!(L, || {
            for block in body.layout.tiles[tile].blocks.clone() {
                for lane in registers::<L>() {
                    let (position, inv_mass) = points_at::<L>(&body.points, block, lane);
                    let old = body.velocities[block].load::<L>(lane);
                    let mut velocity = old;
                    if let Some(motion) = &input.frame_motion {
                        velocity = with_frame_forces(position, velocity, motion, input, at.substep);
                    }
                    member.mark_velocities(block, lane, velocity);
                    if let Some(air) = &input.air {
                        let area = member.scratch.areas[block].load(lane);
                        velocity = drag_and_lift(velocity, area, inv_mass * L::splat(input.h), air);
                    }
                    let is_free = L::zero().less_than(inv_mass);
                    body.velocities[block].store(lane, Vector::select(is_free, velocity, old));
                }
            }
        });
        if let Some((air, ropes)) = input.air.and_then(|air| Some((air, body.layout.ropes()?))) {
            let slots = body.layout.tiles[tile].slots();
            for slot in slots.take_while(|&slot| slot < body.layout.vertex_count()) {
                member.drag_rope(slot, ropes.of(slot as u32), &air);
            }
        }
    }
}

impl Member<'_> {
    /// Only the air that crosses a segment drags it.
    fn drag_rope(self, slot: usize, neighbours: &[u32], air: &Air) {
        let body = self.body;
        let flow = air.velocity - body.velocity(slot);
        let (mut force, mut rate) = (Vec3::ZERO, 0.0);
        for &other in neighbours {
            let along = body.point(other as usize) - body.point(slot);
            let squared = along.length_squared();
            let across = flow - along * (flow.dot(along) / squared.max(TINY));
            let flux = (squared * across.length_squared()).sqrt();
            (force, rate) = (force + across * flux, rate + flux);
        }
        let give = air.rope_drag * body.inv_mass(slot) * body.input.h;
        block::add(&body.velocities, slot, (force * (give / (give * rate).max(1.0))).into());
    }
}

/// The velocity after drag and lift. `area` is doubled, and `give` is the velocity that 1 N adds.
#[inline(always)]
fn drag_and_lift<L: Lanes>(velocity: Vector<L>, area: Vector<L>, give: L, air: &Air) -> Vector<L> {
    let (one, tiny) = (L::splat(1.0), L::splat(TINY));
    let flow = Vector::splat(air.velocity.into()) - velocity;
    let (flux, speed_squared) = (area.dot(flow), flow.length_squared().max(tiny));
    // The part of the area that is across the flow, times the squared speed.
    let (across, squared) =
        (area * speed_squared - flow * flux, area.length_squared() * speed_squared);
    let (drag, lift) = (L::splat(air.drag) * flux.abs(), L::splat(air.lift));
    // Light cloth would overshoot the wind in a substep, so it only catches up.
    let rate = drag + lift * (squared - flux * flux).max(L::zero()).sqrt();
    let whole = squared.max(tiny).sqrt();
    let gain =
        (flow * (drag * whole) + across * (lift * flux)) * (give / (whole * one.max(give * rate)));
    // Lift turns the flow, and must not add to it. This share is a step of Heron's method for the root.
    let left = flow - gain;
    let longer = left.length_squared().max(speed_squared);
    velocity + gain + left * ((longer - speed_squared) / (longer + speed_squared))
}

#[inline(always)]
fn with_frame_forces<L: Lanes>(
    position: Vector<L>,
    mut velocity: Vector<L>,
    motion: &FrameMotion,
    input: &Input,
    substep: u32,
) -> Vector<L> {
    let ([linear, angular], h) = (motion.velocity, input.h);
    let lever = position - Vector::splat((motion.pivot + linear * (h * substep as f32)).into());
    if substep == 0 {
        velocity = velocity
            + Vector::splat(motion.kick[0].into())
            + Vector::splat(motion.kick[1].into()).cross(lever);
    }
    let spin = Vector::splat((angular * motion.share).into());
    let frame = Vector::splat((linear * motion.share).into()) + spin.cross(lever);
    let inwards = spin.cross(frame - Vector::splat(linear.into())) * L::splat(h);
    // The velocity is that of the last substep, so it is compared with the frame's half a substep ago.
    // Cayley's rotation then gives the Coriolis force without adding energy.
    let (relative, turn) = (velocity - frame + inwards * L::splat(0.5), spin * L::splat(h));
    let once = turn.cross(relative);
    let coriolis =
        (once + turn.cross(once)) * (L::splat(2.0) / (L::splat(1.0) + turn.length_squared()));
    // Damping should slow only the motion within the frame.
    let lost = if input.velocity_kept > 0.0 { input.velocity_kept.recip() - 1.0 } else { 0.0 };
    velocity + inwards + coriolis + frame * L::splat(lost)
}
