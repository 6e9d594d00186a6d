//! Brings each body's state into its lane, and back.

use pliant_core::internal::{BLOCK_VERTICES, Input};

use super::{Flock, VELOCITY, put, put_rotation, rotation, vector};
use crate::block::Row;
use crate::lanes::{Lanes, Point, Quaternion, Vector};
use crate::solver::{Summary, limited};

impl<L: Lanes> Flock<'_, L> {
    /// Also moves to the new origins, and applies the speed limits.
    #[inline(always)]
    pub(super) fn open(&mut self) {
        let bodies = self.bodies;
        let (shift, limit) = Vector::split(self.shifts_and_limits());
        let points = bodies.map(|body| &body.points[..self.vertices.len()]);
        for (first, four) in (0..).step_by(4).zip(self.vertices.as_chunks_mut::<4>().0) {
            let (block, place) = (first / BLOCK_VERTICES, first % BLOCK_VERTICES);
            for axis in 0..3 {
                let values =
                    L::gather(|lane| bodies[lane].velocities[block].0[axis].load::<Point>(place));
                four.iter_mut()
                    .zip(values)
                    .for_each(|(vertex, value)| vertex[VELOCITY + axis] = value);
            }
            for (slot, vertex) in (first..).zip(four) {
                let (position, inv_mass) =
                    Vector::split(L::gather(|lane| points[lane][slot].get()));
                put(vertex, 0, position - shift);
                vertex[3] = inv_mass;
                if let Some(slowed) = limited(vector(vertex, VELOCITY), inv_mass, limit) {
                    put(vertex, VELOCITY, slowed);
                }
            }
        }
        let rotations = bodies.map(|body| &body.rods.rotations[..self.rods.len()]);
        let spins = bodies.map(|body| &body.rods.spins[..self.rods.len()]);
        for (index, rod) in self.rods.iter_mut().enumerate() {
            put_rotation(
                rod,
                0,
                Quaternion::new(Vector::split(L::gather(|lane| rotations[lane][index].get()))),
            );
            put(rod, VELOCITY, Vector::split(L::gather(|lane| spins[lane][index].get())).0);
        }
    }

    #[inline(always)]
    fn shifts_and_limits(&self) -> [L; 4] {
        self.inputs(|&Input { shift: [x, y, z], speed_limit, .. }| [x, y, z, speed_limit])
    }

    /// A body that has turned non-finite keeps its old state.
    #[inline(always)]
    pub(super) fn close(&mut self) {
        self.summarise();
        let bodies = self.bodies;
        let is_good = bodies.map(|body| body.summaries[0].get().is_finite);
        let points = bodies.map(|body| &body.points[..self.vertices.len()]);
        for (first, four) in (0..).step_by(4).zip(self.vertices.as_chunks::<4>().0) {
            let (block, place) = (first / BLOCK_VERTICES, first % BLOCK_VERTICES);
            for (axis, row) in (VELOCITY..VELOCITY + 3).enumerate() {
                L::scatter(
                    [four[0][row], four[1][row], four[2][row], four[3][row]],
                    |lane, values| {
                        if is_good[lane] {
                            bodies[lane].velocities[block].0[axis].store(place, values);
                        }
                    },
                );
            }
            for (slot, vertex) in (first..).zip(four) {
                scatter_good(vector(vertex, 0).join(vertex[3]), &is_good, |lane, point| {
                    points[lane][slot].set(point)
                });
            }
        }
        let rotations = bodies.map(|body| &body.rods.rotations[..self.rods.len()]);
        let spins = bodies.map(|body| &body.rods.spins[..self.rods.len()]);
        for (index, rod) in self.rods.iter().enumerate() {
            let Quaternion { axis, real } = rotation(rod, 0);
            scatter_good(axis.join(real), &is_good, |lane, point| {
                rotations[lane][index].set(point)
            });
            scatter_good(vector(rod, VELOCITY).join(L::zero()), &is_good, |lane, point| {
                spins[lane][index].set(point)
            });
        }
    }

    /// Applies the speed limits, and gives each body its summary.
    #[inline(always)]
    fn summarise(&mut self) {
        let [.., limit] = self.shifts_and_limits();
        let (mut min, mut max) =
            (Vector::splat(Summary::EMPTY.min), Vector::splat(Summary::EMPTY.max));
        let (mut top_speed, mut nothing) = (L::zero(), L::zero());
        for vertex in &mut self.vertices[..self.bodies[0].layout.vertex_count()] {
            if let Some(slowed) = limited(vector(vertex, VELOCITY), vertex[3], limit) {
                put(vertex, VELOCITY, slowed);
            }
            let (position, speed_squared) =
                (vector(vertex, 0), vector(vertex, VELOCITY).length_squared());
            (min, max, top_speed) =
                (min.min(position), max.max(position), top_speed.max(speed_squared));
            // Zero times a number is zero, unless the number is NaN or infinite.
            nothing = nothing + (position.length_squared() + speed_squared) * L::zero();
        }
        let rows: [Row; 8] = Default::default();
        for (row, values) in
            rows.iter().zip([min.x, min.y, min.z, max.x, max.y, max.z, top_speed, nothing])
        {
            row.store(0, values);
        }
        for (lane, body) in self.bodies[..L::WIDTH].iter().enumerate() {
            let [left, down, back, right, up, front, top_speed_squared, nothing] =
                rows.each_ref().map(|row| row.0[lane].get());
            let (min, max) = ([left, down, back], [right, up, front]);
            body.summaries[0].set(Summary {
                min,
                max,
                top_speed_squared,
                is_finite: nothing == 0.0,
            });
        }
    }
}

#[inline(always)]
fn scatter_good<L: Lanes>(
    fields: [L; 4],
    is_good: &[bool; BLOCK_VERTICES],
    put: impl Fn(usize, Point),
) {
    L::scatter(fields, |lane, point| {
        if is_good[lane] {
            put(lane, point);
        }
    });
}
