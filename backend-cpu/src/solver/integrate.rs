//! The vertex pass, which ends one substep and begins the next while a vertex is in registers.

use pliant_core::internal::BLOCK_VERTICES;

use super::stages::Member;
use crate::block::{self, point_rows, registers};
use crate::contact::PlaneRules;
use crate::lanes::{Lanes, Vector};

impl Member<'_> {
    /// With `END`: tethers, velocities and contacts. With `BEGIN`: forces and motion.
    pub(super) fn vertex_pass<L: Lanes, const END: bool, const BEGIN: bool>(self, tile: usize) {
        L::vectorize(
            #[inline(always)]
            || self.pass_blocks::<L, END, BEGIN>(tile),
        );
    }

    #[inline(always)]
    fn pass_blocks<L: Lanes, const END: bool, const BEGIN: bool>(self, tile: usize) {
        let Self { body, scratch, .. } = self;
        let (input, blocks) = (&body.input, body.layout.tiles[tile].blocks.clone());
        if END && input.is_fine {
            self.add_remainders::<L>(tile);
        }
        let (h, frequency) = (L::splat(input.h), L::splat(input.frequency));
        let gain = Vector::splat(input.acceleration) * h;
        let rules = PlaneRules::new(input);
        let velocity_kept = L::splat(input.velocity_kept);

        let tethers = body.layout.tethers.as_ref();
        let planes = scratch.has_planes[tile].get().then_some(&scratch.planes[..]);
        let starts = body.keeps_starts().then_some(point_rows(&scratch.starts));
        let damped_starts = starts.filter(|_| body.layout.has_damping());
        let areas = (BEGIN && input.pressure > 0.0).then_some(&scratch.areas[..]);
        // A vertex takes a third of the force on each of its faces, and `areas` are doubled.
        let push = areas.map_or(0.0, |_| scratch.gas_pressure.get() * input.h / 6.0);
        let push = L::splat(push);

        let rows = point_rows(&body.points)[blocks.clone()]
            .iter()
            .zip(&body.velocities[blocks.clone()])
            .zip(&scratch.predicted[blocks.clone()]);
        for (block, ((points, velocities), predicted)) in blocks.zip(rows) {
            for lane in registers::<L>() {
                let (mut position, inv_mass) = Vector::split(L::load_points(&points[lane..]));
                let mut velocity = velocities.load::<L>(lane);
                if END {
                    if let Some(tethers) = tethers {
                        let mut began = None;
                        if let Some(starts) = damped_starts {
                            let (start, _) = Vector::split(L::load_points(&starts[block][lane..]));
                            began = Some((&scratch.anchor_starts[..], start));
                        }
                        let vertices = (position, inv_mass);
                        position = tethers.solve(
                            (block, lane),
                            vertices,
                            &scratch.anchors,
                            began,
                            frequency,
                        );
                    }
                    // Adding the correction, and not dividing the whole move by `h`, keeps what
                    // f32 rounds off a small move out of the velocity.
                    let approach = velocity;
                    velocity = velocity + (position - predicted.load(lane)) * frequency;
                    if let Some(planes) = planes {
                        let state = [&mut position, &mut velocity];
                        planes[block].resolve(lane, state, approach, &rules);
                    }
                }
                if BEGIN {
                    if let Some(starts) = starts {
                        L::store_points(position.join(inv_mass), &starts[block][lane..]);
                    }
                    let mut pushed = velocity + gain;
                    if let Some(areas) = areas {
                        pushed = pushed + areas[block].load(lane) * (push * inv_mass);
                    }
                    let is_free = L::zero().less_than(inv_mass);
                    velocity = Vector::select(is_free, pushed * velocity_kept, velocity);
                    position = position + velocity * h;
                    predicted.store(lane, position);
                }
                velocities.store(lane, velocity);
                L::store_points(position.join(inv_mass), &points[lane..]);
            }
        }
    }

    /// Adds one substep's worth of the user's forces on a tile's vertices.
    pub(super) fn apply_forces(self, tile: usize) {
        let (body, slots) = (self.body, self.body.layout.tiles[tile].slots());
        let forces = &body.input.forces;
        let first = forces.partition_point(|&(slot, _)| slot < slots.start);
        for &(slot, force) in forces[first..].iter().take_while(|(slot, _)| *slot < slots.end) {
            let per_newton = body.inv_mass(slot) * body.input.h;
            block::add(&body.velocities, slot, force.map(|force| force * per_newton));
        }
    }

    /// Gives each moving pin the velocity that takes it to its target in this step.
    pub(super) fn launch_pins(self) {
        let (body, input) = (self.body, &self.body.input);
        let per_step = input.frequency / input.substeps as f32;
        for &(slot, target) in &input.pin_targets {
            let position = body.position(slot);
            let velocity = [0, 1, 2].map(|axis| (target[axis] - position[axis]) * per_step);
            block::set(&body.velocities, slot, velocity);
        }
    }

    /// Stops each moving pin exactly on its target.
    pub(super) fn land_pins(self) {
        for &(slot, target) in &self.body.input.pin_targets {
            self.body.set_position(slot, target);
            block::set(&self.body.velocities, slot, [0.0; 3]);
        }
    }

    /// Saves a tile's state, moves it to the new origin, and applies the speed limit.
    pub(super) fn open_step<L: Lanes>(self, tile: usize) {
        L::vectorize(
            #[inline(always)]
            || {
                let (body, blocks) = (self.body, self.body.layout.tiles[tile].blocks.clone());
                let (shift, limit) = (body.input.shift, L::splat(body.input.speed_limit));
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
            },
        );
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

/// Slows the free vertices from `lane` on to `limit`, and returns their squared speeds.
#[inline(always)]
pub(super) fn limit_speed<L: Lanes>(
    row: &block::VectorRow,
    lane: usize,
    inv_mass: L,
    limit: L,
) -> L {
    let velocity = row.load::<L>(lane);
    let Some(slowed) = limited(velocity, inv_mass, limit) else { return velocity.length_squared() };
    row.store(lane, slowed);
    slowed.length_squared()
}

/// `None` if no free vertex is faster than `limit`.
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
