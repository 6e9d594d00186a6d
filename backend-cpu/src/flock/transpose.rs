//! Brings each body's state into its lane, and back.

use pliant_core::internal::{BLOCK_VERTICES, Input};

use super::Flock;
use super::rods::{FACTOR, SPIN};
use crate::block::Row;
use crate::lanes::{Lanes, Point, Quaternion, Rows, Vector, vectorize};
use crate::solver::{Summary, interpolated, limited, pin_velocity};

impl<L: Lanes> Flock<'_, L> {
    /// Loads the bodies, shifts them to their new origins, limits speeds, and gives moving pins velocity.
    pub(super) fn open(&mut self) {
        vectorize!(L, || self.load());
        vectorize!(L, || self.load_errors_and_skin());
        for (lane, body) in self.bodies[..L::WIDTH].iter().enumerate() {
            for &(slot, target) in &body.input.pin_targets {
                let position = [0, 1, 2].map(|axis| self.points[slot][axis].values_mut()[lane]);
                let velocity = pin_velocity(&body.input, position, target);
                for (row, value) in self.motions[slot].iter_mut().zip(velocity) {
                    row.values_mut()[lane] = value;
                }
            }
        }
    }

    #[inline(always)]
    fn load(&mut self) {
        let (bodies, (shift, limit)) = (self.bodies, self.shifts_and_limits());
        let (count, rods) = (self.motions.len(), &mut *self.rods);
        let points = bodies.map(|body| &body.points[..count]);
        let velocities = bodies.map(|body| &body.velocities[..count.div_ceil(BLOCK_VERTICES)]);
        for (first, four) in (0..).step_by(4).zip(self.motions.as_chunks_mut::<4>().0) {
            let (block, place) = (first / BLOCK_VERTICES, first % BLOCK_VERTICES);
            for axis in 0..3 {
                let values = L::gather(|lane| velocities[lane][block].0[axis].load::<Point>(place));
                four.iter_mut().zip(values).for_each(|(motion, value)| motion[axis] = value);
            }
        }
        for (slot, (point, motion)) in
            self.points[..count].iter_mut().zip(&mut *self.motions).enumerate()
        {
            let (position, inv_mass) = Vector::split(L::gather(|lane| points[lane][slot].get()));
            *point = (position - shift).join(inv_mass);
            if let Some(slowed) = limited(motion.vector(0), inv_mass, limit) {
                motion.set_vector(0, slowed);
            }
        }
        let rotations = bodies.map(|body| &body.rods.rotations[..rods.len()]);
        let spins = bodies.map(|body| &body.rods.spins[..rods.len()]);
        for (index, rod) in rods.iter_mut().enumerate() {
            let rotation = Vector::split(L::gather(|lane| rotations[lane][index].get()));
            rod.set_rotation(0, Quaternion::new(rotation));
            rod[FACTOR] = L::splat(1.0);
            rod.set_vector(SPIN, Vector::split(L::gather(|lane| spins[lane][index].get())).0);
        }
    }

    #[inline(always)]
    fn load_errors_and_skin(&mut self) {
        let bodies = self.bodies;
        for (first, four) in (0..).step_by(4).zip(self.errors.as_chunks_mut().0) {
            *four = L::gather(|lane| Point::load(&bodies[lane].errors[first..]));
        }
        for (first, four) in (0..).step_by(4).zip(self.skin.as_chunks_mut::<4>().0) {
            let (block, place) = (first / BLOCK_VERTICES, first % BLOCK_VERTICES);
            let limits = bodies.map(|body| &body.input.skin[block]);
            for row in 0..12 {
                let values = L::gather(|lane| Point::from_slice(&limits[lane][row][place..]));
                four.iter_mut().zip(values).for_each(|(limits, value)| limits[row] = value);
            }
        }
    }

    #[inline(always)]
    fn shifts_and_limits(&self) -> (Vector<L>, L) {
        Vector::split(L::gather(|lane| {
            let Input { shift: [x, y, z], speed_limit, .. } = self.bodies[lane].input;
            [x, y, z, speed_limit].into()
        }))
    }

    /// Goes back from the end of the last substep to the end of the step. The bodies still hold their
    /// old state.
    pub(super) fn interpolate(&mut self) {
        vectorize!(L, || {
            let (bodies, (shift, _)) = (self.bodies, self.shifts_and_limits());
            let fraction = L::splat(bodies[0].input.fraction);
            for (slot, (point, motion)) in
                self.points.iter_mut().zip(&mut *self.motions).enumerate()
            {
                let (position, _) =
                    Vector::split(L::gather(|lane| bodies[lane].points[slot].get()));
                let (velocity, _) = Vector::split(L::gather(|lane| {
                    bodies[lane].velocity(slot).extend(0.0).to_array().into()
                }));
                let ends = [point.vector(0), motion.vector(0)];
                point.set_vector(0, interpolated(position - shift, ends[0], fraction));
                motion.set_vector(0, interpolated(velocity, ends[1], fraction));
            }
        });
    }

    /// Stores the bodies. One that has turned non-finite keeps its old state.
    pub(super) fn close(&mut self) {
        vectorize!(L, || {
            for tile in 0..self.bodies[0].layout.tiles.len() {
                self.summarise(tile);
            }
            let is_good = |lane: usize| self.bodies[lane].summary().is_finite;
            let Some(good) = (0..L::WIDTH).find(|&lane| is_good(lane)) else { return };
            // A non-finite lane becomes a copy of a good one, so that storing needs no mask.
            for lane in 0..L::WIDTH {
                if !self.bodies[lane].summary().is_finite {
                    self.copy_lane(good, lane);
                }
            }
            self.store();
        });
    }

    #[cold]
    fn copy_lane(&mut self, from: usize, to: usize) {
        self.bodies[to] = self.bodies[from];
        let rows = self.points.as_flattened_mut().iter_mut().chain(&mut *self.errors);
        for row in rows.chain(self.motions.as_flattened_mut()).chain(self.rods.as_flattened_mut()) {
            row.values_mut().copy_within(from..=from, to);
        }
    }

    #[inline(always)]
    fn store(&self) {
        let (bodies, count, rods) = (self.bodies, self.motions.len(), &*self.rods);
        let points = bodies.map(|body| &body.points[..count]);
        let velocities = bodies.map(|body| &body.velocities[..count.div_ceil(BLOCK_VERTICES)]);
        for (first, four) in (0..).step_by(4).zip(self.motions.as_chunks::<4>().0) {
            let (block, place) = (first / BLOCK_VERTICES, first % BLOCK_VERTICES);
            for axis in [0, 1, 2] {
                let values = [four[0][axis], four[1][axis], four[2][axis], four[3][axis]];
                L::scatter(values, |lane, values| {
                    velocities[lane][block].0[axis].store(place, values)
                });
            }
        }
        for (first, &four) in (0..).step_by(4).zip(self.errors.as_chunks().0) {
            L::scatter(four, |lane, errors| errors.store(&bodies[lane].errors[first..]));
        }
        for (slot, &point) in self.points[..count].iter().enumerate() {
            L::scatter(point, |lane, point| points[lane][slot].set(point));
        }
        let rotations = bodies.map(|body| &body.rods.rotations[..rods.len()]);
        let spins = bodies.map(|body| &body.rods.spins[..rods.len()]);
        for (index, rod) in rods.iter().enumerate() {
            L::scatter(rod.vector(0).join(rod[3]), |lane, point| rotations[lane][index].set(point));
            L::scatter(rod.vector(SPIN).join(L::zero()), |lane, point| {
                spins[lane][index].set(point)
            });
        }
    }

    /// Applies the speed limits, and gives each body its summary of a tile.
    #[inline(always)]
    fn summarise(&mut self, tile: usize) {
        let (_, limit) = self.shifts_and_limits();
        let (mut min, mut max) =
            (Vector::splat(Summary::EMPTY.min), Vector::splat(Summary::EMPTY.max));
        let (mut top_speed, mut nothing) = (L::zero(), L::zero());
        let slots = self.bodies[0].layout.vertices_of(tile);
        for (point, motion) in self.points[slots.clone()].iter().zip(&mut self.motions[slots]) {
            if let Some(slowed) = limited(motion.vector(0), point[3], limit) {
                motion.set_vector(0, slowed);
            }
            let (position, speed_squared) = (point.vector(0), motion.vector(0).length_squared());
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
            let is_finite = nothing == 0.0;
            body.summaries[tile].set(Summary { min, max, top_speed_squared, is_finite });
        }
    }
}
