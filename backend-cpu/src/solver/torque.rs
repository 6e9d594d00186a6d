//! Takes the torque of a body's own constraints back out, as a rigid rotation.
//!
//! Angular momentum is kept if the corrections have no moment about where the substep began. Those
//! of Gauss-Seidel act at later positions, so they brake a spinning body and turn a tense one.

use pliant_core::StepStage;
use pliant_core::internal::{BLOCK_VERTICES, Pivot, stage};

use super::counter_rotation::{CounterRotation, Moments, add_moments, has_mass};
use super::member::Member;
use super::reduce::fold;
use super::stage::{RunStage, Substep};
use crate::block::{self, Row, point_rows, registers};
use crate::lanes::{Lanes, Vector, vectorize};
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
        worker.once(|| {
            let tiles = &member.scratch.moments[..member.body.layout.tiles.len()];
            let (tiles, origin) = (tiles.iter().map(|sums| sums.get()), member.pivot_origin(pivot));
            member.scratch.counter_rotation.set(CounterRotation::solve(tiles, pivot, origin));
        });
    }
}

impl Member<'_> {
    /// The end of the slots that have mass. Collision vertices come after, and have none.
    pub(super) fn massive_slots(self) -> usize {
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
                    let mass = (L::splat(1.0) / inv_mass).only_where(counts);
                    add_moments(&mut sums, mass, lever, correction);
                }
                rows.iter().zip(sums).for_each(|(row, sum)| row.store(lane, sum));
            }
            let mut moments = [0.0; 12];
            for (moment, row) in moments.iter_mut().zip(&rows) {
                *moment = fold(row.to_array(), BLOCK_VERTICES, |a, b| a + b);
            }
            moments
        })
    }
}
