//! A flock's rods, solved as in `rod::pass`.
//!
//! Normalising a rotation takes a root and a division, which a long loop would wait for. So a short
//! one stores the factor beside it, and the next multiplies.

use pliant_core::internal;

use super::Flock;
use crate::lanes::{Lanes, Quaternion, Rows, Vector, vectorize};
use crate::rod::{self, Prediction};

/// A rod's rotation and its normalising factor, both again from before the constraints, and its spin.
pub(super) type Rod<L> = [L; 13];
pub(super) const FACTOR: usize = 4;
const PREDICTED: usize = 5;
pub(super) const SPIN: usize = 10;

impl<L: Lanes> Flock<'_, L> {
    pub(super) fn solve_rods(&mut self, is_first: bool) {
        let schedule = internal::rod_schedule(&self.bodies[0].layout.shared);
        let (points, rods, integrator) = (&mut *self.points, &mut *self.rods, self.integrator);
        vectorize!(L, move || {
            for rod in rods.iter_mut() {
                let spin =
                    if is_first { rod.vector(SPIN) } else { spin(rod, integrator.frequency) };
                let prediction =
                    Prediction::new(rotation(rod), spin * integrator.velocity_kept, integrator.h);
                rod.set_vector(SPIN, prediction.spin);
                rod.set_rotation(PREDICTED, prediction.rotation);
            }
            for rod in rods.iter_mut() {
                find_factor(&mut rod[PREDICTED..]);
            }
            for colour in &schedule.segments {
                for segment in colour {
                    let (rod, [a, b]) = (&mut rods[segment.rod as usize], segment.slots);
                    let (a, b) = (usize::from(a as u8), usize::from(b as u8));
                    let (ends, turned) = rod::solve_segment(
                        [Vector::split(points[a]), Vector::split(points[b])],
                        rotation(&rod[PREDICTED..]),
                        splat(rod::segment_values(segment)),
                        integrator.frequency,
                        None,
                    );
                    points[a].set_vector(0, ends[0]);
                    points[b].set_vector(0, ends[1]);
                    rod.set_rotation(0, turned);
                }
            }
            for rod in rods.iter_mut() {
                find_factor(rod);
            }
            for colour in &schedule.joints {
                for joint in colour {
                    let (a, b) = (joint.rods[0] as usize, joint.rods[1] as usize);
                    let (pair, values) =
                        ([rotation(&rods[a]), rotation(&rods[b])], splat(rod::joint_values(joint)));
                    let pair = rod::solve_joint(pair, values, integrator.frequency, None);
                    rods[a].set_rotation(0, pair[0]);
                    rods[b].set_rotation(0, pair[1]);
                }
                for joint in colour {
                    find_factor(&mut rods[joint.rods[0] as usize]);
                    find_factor(&mut rods[joint.rods[1] as usize]);
                }
            }
        });
    }

    /// Ends the last substep, and leaves the rotations normalised.
    pub(super) fn keep_spins(&mut self) {
        let (rods, frequency) = (&mut *self.rods, self.integrator.frequency);
        vectorize!(L, move || {
            for rod in rods {
                let (spin, rotation) = (spin(rod, frequency), rotation(rod));
                rod.set_vector(SPIN, spin);
                rod.set_rotation(0, rotation);
            }
        });
    }
}

#[inline(always)]
fn spin<L: Lanes>(rod: &Rod<L>, frequency: L) -> Vector<L> {
    let prediction = Prediction { rotation: rod.rotation(PREDICTED), spin: rod.vector(SPIN) };
    prediction.scaled(rod[PREDICTED + FACTOR]).spin_after(rotation(rod), frequency)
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
