//! Projects a body's constraints: tile by tile, and then along the seams between tiles.

use std::cell::Cell;

use pliant_core::StepStage;
use pliant_core::internal::{Stage, stage};

use super::member::{Member, copy};
use super::stage::{RunStage, Substep};
use crate::constraint::{self, Sweep};
use crate::lanes::{Lanes, Point};
use crate::layout::{Batches, Seam};
use crate::scheduler::Worker;

impl RunStage for stage::Constraints {
    const PROFILED_AS: StepStage = StepStage::Constraints;

    /// One Gauss-Seidel iteration. The local stages before it run on each tile first, while that is in cache.
    fn on_body<L: Lanes>(member: Member, at: &Substep, worker: &mut Worker) {
        let (layout, counters) = (&member.body.layout, [at.substep, at.iteration]);
        let pass = member.pass_before(Stage::Constraints, at);
        member.each_tile(worker, |tile| {
            member.run_fused::<L>(pass, tile, at);
            member.worker_scratch.clock.enter(StepStage::Constraints);
            let tile = &layout.tiles[tile];
            let remainders = member.body.remainders.get(tile.slots()).unwrap_or_default();
            member.solve::<L>(
                &tile.batches,
                [&member.body.points[tile.slots()], remainders],
                counters,
            );
        });
        for seams in &layout.seam_phases {
            // The seams of a phase share no vertex, and each has its own errors.
            worker.stage(seams.len(), |i| member.solve_seam::<L>(&seams[i], counters));
        }
    }
}

impl RunStage for stage::CopyAnchors {
    /// Copies the anchors of tethers. One that an attachment holds counts as a pin.
    fn on_body<L: Lanes>(member: Member, at: &Substep, worker: &mut Worker) {
        let (layout, scratch) = (&member.body.layout, member.scratch);
        let Some(tethers) = &layout.tethers else { return };
        worker.once(|| {
            copy(tethers.anchor_slots.of(&member.body.points).iter(), &scratch.anchors);
            if layout.damps_from_starts() {
                copy(tethers.anchor_slots.of(&scratch.starts).iter(), &scratch.anchor_starts);
            }
            at.links.for_held_vertices(member.body, |slot| {
                if let Some(&anchor) = tethers.anchor_of_slot.get(&(slot as u32)) {
                    let [x, y, z] = member.body.position(slot);
                    scratch.anchors[anchor as usize].set(Point::from_array([x, y, z, 0.0]));
                }
            });
        });
    }
}

impl Member<'_> {
    fn solve_seam<L: Lanes>(self, seam: &Seam, counters: [u32; 2]) {
        let (local, points) = (self.worker_scratch, seam.slots.of(&self.body.points));
        copy(points.iter(), &local.points);
        let remainders =
            self.body.input.is_compensated.then(|| seam.slots.of(&self.body.remainders));
        remainders.iter().for_each(|all| copy(all.iter(), &local.remainders));
        self.solve::<L>(&seam.batches, [&local.points, &local.remainders], counters);
        remainders.iter().for_each(|all| copy(&local.remainders, all.iter()));
        copy(&local.points, points.iter());
    }

    fn solve<L: Lanes>(
        self,
        batches: &Batches,
        [points, remainders]: [&[Cell<Point>]; 2],
        [substep, iteration]: [u32; 2],
    ) {
        let input = &self.body.input;
        let remainders = if input.is_compensated { remainders } else { &[] };
        for elements in &batches.elements {
            self.solve_elements::<L>(elements, [points, remainders], [substep, iteration]);
        }
        for (batch, lanes) in &batches.others {
            let errors = match &self.body.errors[..] {
                _ if input.iterations == 1 && !batch.is_damped() => &[],
                [] => &self.scratch.errors[lanes.clone()],
                kept => &kept[lanes.clone()],
            };
            let sweep = Sweep {
                points,
                remainders,
                errors,
                history: self.body.history(substep, iteration),
                relaxation: input.relaxation,
                inv_h: input.inv_h,
            };
            constraint::solve::<L>(batch, &sweep, &mut self.worker_scratch.work_rows.borrow_mut());
        }
    }
}
