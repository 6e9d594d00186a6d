//! A flock's rods, as the passes of `rod::pass` see them.
//!
//! Normalising a rotation takes a root and a division, which a long loop would wait for. So a short
//! one stores the factor beside it, and the next multiplies.

use pliant_core::internal::{self, RodJoint, RodSegment};

use super::Flock;
use crate::constraint::{FlockPoints, in_flock};
use crate::lanes::{Lanes, Quaternion, Rows, Vector, vectorize};
use crate::rod::pass::{self, Ends, Joints, Multipliers, Segments};
use crate::rod::{self, Prediction};

/// A rod's rotation and its normalising factor, both again from before the constraints, and its spin.
pub(super) type Rod<L> = [L; 13];
pub(super) const FACTOR: usize = 4;
const PREDICTED: usize = 5;
pub(super) const SPIN: usize = 10;

/// One colour of segments or joints. Each takes a whole register.
struct Colour<'a, L, T> {
    points: &'a mut FlockPoints<L>,
    rods: &'a mut [Rod<L>],
    items: &'a [T],
}

impl<L: Lanes> Flock<'_, L> {
    pub(super) fn solve_rods(&mut self, is_first: bool) {
        let schedule = internal::rod_schedule(&self.bodies[0].layout.shared);
        let (points, rods, integrator) = (&mut *self.points, &mut *self.rods, self.integrator);
        vectorize!(L, move || {
            for items in &schedule.segments {
                pass::predict(
                    &mut Colour { points, rods, items },
                    0..items.len(),
                    is_first,
                    integrator,
                );
            }
            for rod in rods.iter_mut() {
                find_factor(&mut rod[PREDICTED..]);
            }
            for items in &schedule.segments {
                pass::solve_segments(
                    &mut Colour { points, rods, items },
                    0..items.len(),
                    integrator.inv_h,
                );
            }
            for rod in rods.iter_mut() {
                find_factor(rod);
            }
            for items in &schedule.joints {
                pass::solve_joints(
                    &mut Colour { points, rods, items },
                    0..items.len(),
                    integrator.inv_h,
                );
                for joint in items {
                    find_factor(&mut rods[joint.rods[0] as usize]);
                    find_factor(&mut rods[joint.rods[1] as usize]);
                }
            }
        });
    }

    /// Ends the last substep, and leaves the rotations normalised.
    pub(super) fn keep_spins(&mut self) {
        let (rods, inv_h) = (&mut *self.rods, self.integrator.inv_h);
        vectorize!(L, move || {
            for rod in rods {
                let rotation = rotation(rod);
                let spin = prediction(rod).spin_after(rotation, inv_h);
                rod.set_vector(SPIN, spin);
                rod.set_rotation(0, rotation);
            }
        });
    }
}

impl<L: Lanes> Segments<L> for Colour<'_, L, RodSegment> {
    #[inline(always)]
    fn rotation(&self, index: usize) -> Quaternion<L> {
        rotation(&self.rods[self.items[index].rod as usize])
    }

    #[inline(always)]
    fn spin(&self, index: usize) -> Vector<L> {
        self.rods[self.items[index].rod as usize].vector(SPIN)
    }

    #[inline(always)]
    fn prediction(&self, index: usize) -> Prediction<L> {
        prediction(&self.rods[self.items[index].rod as usize])
    }

    #[inline(always)]
    fn set_prediction(&mut self, index: usize, prediction: Prediction<L>) {
        let rod = &mut self.rods[self.items[index].rod as usize];
        rod.set_vector(SPIN, prediction.spin);
        rod.set_rotation(PREDICTED, prediction.rotation);
    }

    #[inline(always)]
    fn load(&self, index: usize) -> (Ends<L>, Quaternion<L>, [L; 3]) {
        let segment = &self.items[index];
        let [a, b] = segment.slots.map(in_flock);
        let ends = [Vector::split(self.points[a]), Vector::split(self.points[b])];
        (ends, self.prediction(index).rotation, splat(rod::segment_values(segment)))
    }

    #[inline(always)]
    fn store(&mut self, index: usize, [a, b]: Ends<L>, rotation: Quaternion<L>) {
        let RodSegment { rod, slots, .. } = self.items[index];
        self.points[in_flock(slots[0])].set_vector(0, a.0);
        self.points[in_flock(slots[1])].set_vector(0, b.0);
        self.rods[rod as usize].set_rotation(0, rotation);
    }
}

impl<L: Lanes> Joints<L> for Colour<'_, L, RodJoint> {
    #[inline(always)]
    fn load(&self, index: usize) -> ([Quaternion<L>; 2], [L; 8]) {
        let joint @ RodJoint { rods: [a, b], .. } = &self.items[index];
        let pair = [rotation(&self.rods[*a as usize]), rotation(&self.rods[*b as usize])];
        (pair, splat(rod::joint_values(joint)))
    }

    #[inline(always)]
    fn store(&mut self, index: usize, [first, second]: [Quaternion<L>; 2]) {
        let [a, b] = self.items[index].rods;
        self.rods[a as usize].set_rotation(0, first);
        self.rods[b as usize].set_rotation(0, second);
    }
}

impl<L, T, Lambda> Multipliers<Lambda> for Colour<'_, L, T> {}

#[inline(always)]
fn prediction<L: Lanes>(rod: &Rod<L>) -> Prediction<L> {
    Prediction { rotation: rod.rotation(PREDICTED), spin: rod.vector(SPIN) }
        .scaled(rod[PREDICTED + FACTOR])
}

#[inline(always)]
fn rotation<L: Lanes>(rows: &[L]) -> Quaternion<L> {
    rows.rotation(0).scaled(rows[FACTOR])
}

#[inline(always)]
fn find_factor<L: Lanes>(rows: &mut [L]) {
    rows[FACTOR] = rows.rotation(0).inv_length();
}

#[inline(always)]
fn splat<L: Lanes, const N: usize>(values: [f32; N]) -> [L; N] {
    let mut rows = [L::zero(); N];
    for (row, value) in rows.iter_mut().zip(values) {
        *row = L::splat(value);
    }
    rows
}
