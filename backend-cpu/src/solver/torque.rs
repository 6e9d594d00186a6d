//! Takes the torque of a body's own constraints back out, as a rigid rotation.
//!
//! Angular momentum is kept if the corrections have no moment about where the substep began. Those
//! of Gauss-Seidel act at later positions, so they brake a spinning body and turn a tense one.

use glam::{DMat3, DVec3};
use pliant_core::StepStage;
use pliant_core::internal::{BLOCK_VERTICES, INERTIA_FLOOR, Pivot, stage};

use super::counter_rotation::{CounterRotation, Moments, has_mass};
use super::member::Member;
use super::reduce::fold;
use super::stage::{RunStage, Substep};
use crate::block::{self, Row, point_rows, registers};
use crate::lanes::{Lanes, Rows, Vector, vectorize};
use crate::scheduler::Worker;

impl RunStage for stage::CounterRotation {
    const PROFILED_AS: StepStage = StepStage::Constraints;

    /// Finds the counter-rotation. The vertex pass applies it when it ends the substep.
    fn on_body<L: Lanes>(member: Member, at: &Substep, worker: &mut Worker) {
        let input = &member.body.input;
        let Some(pivot) = input.pivot.filter(|_| at.iteration + 1 == input.iterations) else {
            return;
        };
        // These items read the pivot's prediction and velocity, which no stage here writes.
        member.each_tile(worker, |tile| {
            member.scratch.moments[tile].set(member.moments::<L>(tile, pivot))
        });
        worker.once(|| member.scratch.counter_rotation.set(member.solve_counter_rotation(pivot)));
    }
}

impl Member<'_> {
    /// The end of the slots that have mass. Collision vertices come after, and have none.
    fn massive_slots(self) -> usize {
        self.body.layout.embedding().map_or(usize::MAX, |all| all.first_slot as usize)
    }

    /// Where the pivot began the substep.
    fn pivot_origin(self, Pivot { slot, .. }: Pivot) -> Vector<f32> {
        let of = |rows| Vector::splat(block::get(rows, slot as usize));
        of(&self.scratch.predicted) - of(&self.body.velocities) * self.body.input.h
    }

    fn moments<L: Lanes>(self, tile: usize, pivot: Pivot) -> Moments {
        let (body, centre) = (self.body, self.pivot_origin(pivot));
        let blocks = body.layout.tiles[tile].blocks.clone();
        let end = self.massive_slots();
        let blocks = blocks.start..end.div_ceil(BLOCK_VERTICES).clamp(blocks.start, blocks.end);
        // One sum per place in a block, so that the order of additions is the same at every width.
        let rows: [Row; 12] = Default::default();
        vectorize!(L, || {
            let (centre, h) = (centre.spread(), L::splat(body.input.h));
            let (points, remainders) = (point_rows(&body.points), point_rows(&body.remainders));
            let (velocities, predicted) = (&body.velocities[..], &self.scratch.predicted[..]);
            for lane in registers::<L>() {
                let mut sums = [L::zero(); 12];
                let vertices = (points[blocks.clone()].iter().zip(&velocities[blocks.clone()]))
                    .zip(&predicted[blocks.clone()]);
                for (block, ((points, velocities), predicted)) in blocks.clone().zip(vertices) {
                    let (position, inv_mass) = Vector::split(L::load_points(&points[lane..]));
                    let predicted = predicted.load(lane);
                    let mut correction = position - predicted;
                    if let Some(sums) = remainders.get(block) {
                        correction = correction + Vector::split(L::load_points(&sums[lane..])).0;
                    }
                    let counts = has_mass(block * BLOCK_VERTICES + lane, end, inv_mass);
                    let lever = (predicted - velocities.load(lane) * h) - centre;
                    let first = lever * (L::splat(1.0) / inv_mass).only_where(counts);
                    let terms = [
                        first,
                        Vector::new(first.x * lever.x, first.y * lever.y, first.z * lever.z),
                        Vector::new(first.y * lever.z, first.z * lever.x, first.x * lever.y),
                        first.cross(correction),
                    ];
                    for (index, term) in terms.into_iter().enumerate() {
                        let sum = sums.vector(3 * index) + term;
                        sums.set_vector(3 * index, sum);
                    }
                }
                rows.iter().zip(sums).for_each(|(row, sum)| row.store(lane, sum));
            }
            let mut moments = [0.0; 12];
            for (moment, row) in moments.iter_mut().zip(&rows) {
                *moment = fold(row, BLOCK_VERTICES, |a, b| a + b);
            }
            moments
        })
    }

    fn solve_counter_rotation(self, pivot: Pivot) -> CounterRotation {
        let mut sums = [DVec3::ZERO; 4];
        for moments in &self.scratch.moments[..self.body.layout.tiles.len()] {
            for (sum, part) in sums.iter_mut().zip(moments.get().as_chunks::<3>().0) {
                *sum += DVec3::from(part.map(f64::from));
            }
        }
        // The parallel axis theorem moves the second moments to the centre of mass.
        let [first, squares, products, torque] = sums;
        let offset = first * f64::from(pivot.inv_mass);
        let DVec3 { x: xx, y: yy, z: zz } = squares - first * offset;
        let [yz, zx, xy] = (DVec3::new(first.y * offset.z, first.z * offset.x, first.x * offset.y)
            - products)
            .to_array();
        let floor = f64::from(INERTIA_FLOOR) * squares.element_sum();
        let inertia =
            [[yy + zz + floor, xy, zx], [xy, zz + xx + floor, yz], [zx, yz, xx + yy + floor]];
        let angle = -(DMat3::from_cols_array_2d(&inertia).inverse_or_zero() * torque).as_vec3();
        let Vector { x, y, z } = self.pivot_origin(pivot) + Vector::splat(offset.as_vec3().into());
        CounterRotation {
            centre: [x, y, z],
            end: self.massive_slots(),
            angle: if angle.is_finite() { angle.into() } else { [0.0; 3] },
        }
    }
}
