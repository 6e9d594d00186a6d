//! What a step does to vertices beside the vertex pass: forces, pins, speed limits and undoing.

use pliant_core::internal::{BLOCK_VERTICES, Input, stage};

use super::member::Member;
use super::stage::{RunStage, Substep};
use crate::block::{self, VectorRow, point_rows, registers};
use crate::body::Body;
use crate::lanes::{Lanes, Point, Vector, vectorize};

impl RunStage for stage::Forces {
    /// Adds one substep's worth of the user's forces on a tile's vertices.
    fn on_tile<L: Lanes>(member: Member, tile: usize, _: &Substep) {
        let (body, slots) = (member.body, member.body.layout.tiles[tile].slots());
        let forces = &body.input.forces;
        let first = forces.partition_point(|&(slot, _)| slot < slots.start);
        for &(slot, force) in forces[first..].iter().take_while(|(slot, _)| *slot < slots.end) {
            block::add(&body.velocities, slot, body.gain_from(slot, force));
        }
    }
}

impl Member<'_> {
    pub(super) fn set_pin_velocities(self) {
        for &(slot, target) in &self.body.input.pin_targets {
            let velocity = pin_velocity(&self.body.input, self.body.position(slot), target);
            block::set(&self.body.velocities, slot, velocity);
        }
    }

    /// Saves a tile's state, moves it to the new origin, and applies the speed limit.
    pub(super) fn open_step<L: Lanes>(self, tile: usize) {
        vectorize!(L, || {
            let (body, blocks) = (self.body, self.body.layout.tiles[tile].blocks.clone());
            let (shift, limit) = (body.input.shift, L::splat(body.input.speed_limit));
            if body.input.is_compensated {
                for excess in &self.scratch.excess[blocks.clone()] {
                    registers::<L>().for_each(|lane| excess.store::<L>(lane, Vector::zero()));
                }
                for sum in &body.remainders[body.layout.tiles[tile].slots()] {
                    sum.set(Point::ZERO);
                }
            }
            let rows = point_rows(&body.points)[blocks.clone()]
                .iter()
                .zip(&body.velocities[blocks.clone()])
                .zip(&self.scratch.saved[blocks]);
            for ((points, velocities), [saved_positions, saved_velocities]) in rows {
                for lane in registers::<L>() {
                    let (position, inv_mass) = Vector::split(L::load_points(&points[lane..]));
                    saved_positions.store(lane, position);
                    saved_velocities.store(lane, velocities.load::<L>(lane));
                    limit_speed(velocities, lane, inv_mass, limit);
                    if shift != [0.0; 3] {
                        let shifted = position - Vector::splat(shift);
                        L::store_points(shifted.join(inv_mass), &points[lane..]);
                    }
                }
            }
        });
    }

    /// Takes a tile back from the end of its last substep to the end of the step.
    pub(super) fn interpolate<L: Lanes>(self, tile: usize) {
        vectorize!(L, || {
            let (body, input) = (self.body, &self.body.input);
            let (shift, fraction) = (Vector::splat(input.shift), L::splat(input.fraction));
            for block in body.layout.tiles[tile].blocks.clone() {
                let ([old_positions, old_velocities], velocities) =
                    (&self.scratch.saved[block], &body.velocities[block]);
                for lane in registers::<L>() {
                    let points = &point_rows(&body.points)[block][lane..];
                    let (position, inv_mass) = Vector::split(L::load_points(points));
                    let position =
                        interpolated(old_positions.load(lane) - shift, position, fraction);
                    L::store_points(position.join(inv_mass), points);
                    let (old, new) = (old_velocities.load(lane), velocities.load(lane));
                    velocities.store(lane, interpolated(old, new, fraction));
                }
            }
        });
    }

    /// Undoes the step.
    pub(super) fn restore(self) {
        self.body.strains.restore(&self.scratch.strains);
        for slot in 0..self.body.points.len() {
            let [positions, velocities] = &self.scratch.saved[slot / BLOCK_VERTICES];
            let saved = |row| block::get(std::slice::from_ref(row), slot % BLOCK_VERTICES);
            self.body.set_position(slot, saved(positions));
            block::set(&self.body.velocities, slot, saved(velocities));
        }
    }
}

impl Body {
    /// The velocity that a force gives a vertex in one substep.
    #[inline]
    pub fn gain_from(&self, slot: usize, force: [f32; 3]) -> [f32; 3] {
        let per_newton = self.inv_mass(slot) * self.input.h;
        force.map(|force| force * per_newton)
    }

    /// Stops each moving pin exactly on its target.
    pub fn snap_pins(&self) {
        for &(slot, target) in &self.input.pin_targets {
            self.set_position(slot, target);
            block::set(&self.velocities, slot, [0.0; 3]);
        }
    }
}

#[inline(always)]
pub(crate) fn interpolated<L: Lanes>(from: Vector<L>, to: Vector<L>, fraction: L) -> Vector<L> {
    from + (to - from) * fraction
}

/// The velocity that takes a moving pin to its target in this step.
pub(crate) fn pin_velocity(input: &Input, position: [f32; 3], target: [f32; 3]) -> [f32; 3] {
    let per_step = input.inv_h / (input.substeps as f32 * input.fraction);
    [0, 1, 2].map(|axis| (target[axis] - position[axis]) * per_step)
}

/// Slows the free vertices from `lane` on to `limit`, and returns their squared speeds.
#[inline(always)]
pub(super) fn limit_speed<L: Lanes>(row: &VectorRow, lane: usize, inv_mass: L, limit: L) -> L {
    let velocity = row.load::<L>(lane);
    let Some(slowed) = limited(velocity, inv_mass, limit) else { return velocity.length_squared() };
    row.store(lane, slowed);
    slowed.length_squared()
}

/// The clamped velocities. `None` if no free vertex is faster than `limit`.
#[inline(always)]
pub(crate) fn limited<L: Lanes>(velocity: Vector<L>, inv_mass: L, limit: L) -> Option<Vector<L>> {
    let is_too_fast =
        (limit * limit).less_than(velocity.length_squared()) & L::zero().less_than(inv_mass);
    if !L::any(is_too_fast) {
        return None;
    }
    // Scaling by the largest component first keeps the square from overflowing.
    let largest = velocity.x.abs().max(velocity.y.abs()).max(velocity.z.abs());
    let direction = Vector::new(velocity.x / largest, velocity.y / largest, velocity.z / largest);
    let slowed = direction * (limit / direction.length_squared().sqrt());
    Some(Vector::select(is_too_fast, slowed, velocity))
}
