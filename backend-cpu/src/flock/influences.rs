//! What gas, air, forces and a skin do to a flock.

use pliant_core::internal::BLOCK_VERTICES;

use super::Flock;
use crate::constraint::in_flock;
use crate::lanes::{Lanes, Rows, Vector, vectorize};
use crate::solver::{Airflow, Frame, held, ring_area, share_left, tile_volume};

impl<L: Lanes> Flock<'_, L> {
    fn measure_areas(&mut self) {
        let (layout, points, areas) = (&self.bodies[0].layout, &*self.points, &mut *self.areas);
        let rings = layout.rings();
        vectorize!(L, move || {
            for (slot, area) in areas[..layout.vertex_count()].iter_mut().enumerate() {
                let (ring, lane) = (rings.of_block(slot / BLOCK_VERTICES), slot % BLOCK_VERTICES);
                let found = ring_area(
                    points[slot].vector(0),
                    ring,
                    #[inline(always)]
                    |place| points[in_flock(rings.slots.get(place + lane) as u32)].vector(0),
                );
                area.set_vector(0, found);
            }
        });
    }

    pub(super) fn find_gas_pushes(&mut self) {
        self.measure_areas();
        let (bodies, mut volumes) = (self.bodies, [0.0; BLOCK_VERTICES]);
        vectorize!(L, || {
            for tile in 0..bodies[0].layout.tiles.len() {
                // The order of additions is that of a lone body.
                let mut sums = [L::zero(); BLOCK_VERTICES];
                for slot in bodies[0].layout.vertices_of(tile) {
                    let sum = &mut sums[slot % BLOCK_VERTICES];
                    *sum = *sum + self.points[slot].vector(0).dot(self.areas[slot].vector(0));
                }
                for (lane, volume) in volumes[..L::WIDTH].iter_mut().enumerate() {
                    *volume += tile_volume(sums.iter().map(|sum| sum.lane(lane)));
                }
            }
            let push =
                |lane: usize| bodies[lane].gas_push(bodies[lane].gas_pressure(volumes[lane]));
            self.gas_push = Some(L::from_fn(push));
        });
    }

    pub(super) fn blow(&mut self, substep: u32) {
        let (bodies, layout) = (self.bodies, &self.bodies[0].layout);
        if bodies[0].input.air.is_some() && self.gas_push.is_none() {
            self.measure_areas();
        }
        let (points, areas) = (&*self.points, &*self.areas);
        let motions = &mut self.motions[..layout.vertex_count()];
        vectorize!(L, move || {
            let input = |lane: usize| &bodies[lane].input;
            let (air, frame) = (Airflow::new(input), Frame::new(input, substep));
            for (slot, (&point, motion)) in points.iter().zip(&mut *motions).enumerate() {
                let ((position, inv_mass), old) = (Vector::split(point), motion.vector(0));
                let mut velocity = old;
                if let Some(frame) = &frame {
                    velocity = frame.carry(position, velocity);
                }
                if let Some(air) = &air {
                    velocity = air.drag_and_lift(velocity, areas[slot].vector(0), inv_mass);
                }
                motion.set_vector(0, Vector::select(L::zero().less_than(inv_mass), velocity, old));
            }
            let Some(air) = air else { return };
            let Some(ropes) = layout.ropes() else { return };
            for (slot, (&point, motion)) in (0..).zip(points.iter().zip(motions)) {
                let others = ropes.of(slot).iter().map(|&other| points[in_flock(other)].vector(0));
                let velocity = air.drag_rope(motion.vector(0), Vector::split(point), others);
                motion.set_vector(0, velocity);
            }
        });
    }

    pub(super) fn add_forces(&mut self) {
        for (lane, body) in self.bodies[..L::WIDTH].iter().enumerate() {
            for &(slot, force) in &body.input.forces {
                for (row, gain) in self.motions[slot].iter_mut().zip(body.gain_from(slot, force)) {
                    row.values_mut()[lane] += gain;
                }
            }
        }
    }

    /// Projects the vertices, for the targets at the end of `substep`.
    pub(super) fn hold_to_skin(&mut self, substep: u32) {
        let left = share_left(&self.bodies[0].input, substep);
        let vertices = self.points.iter_mut().zip(&*self.skin);
        vectorize!(L, move || {
            for (point, limits) in vertices {
                let position = held(point.vector(0), limits, L::splat(left));
                point.set_vector(0, position);
            }
        });
    }
}
