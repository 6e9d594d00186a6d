//! Projects a body's constraints: tile by tile, and then along the seams between tiles.

use std::cell::Cell;

use pliant_core::StepStage;

use super::member::{Member, copy};
use crate::constraint::{self, Sweep};
use crate::lanes::{Lanes, Point};
use crate::layout::{Batches, Seam};
use crate::rigid::IslandContext;
use crate::scheduler::Worker;

impl Member<'_> {
    /// One Gauss-Seidel iteration. `prepare` runs on each tile first, while that is in cache.
    pub(super) fn solve_constraints<L: Lanes>(
        self,
        counters: [u32; 2],
        worker: &mut Worker,
        prepare: impl Fn(usize),
    ) {
        let layout = &self.body.layout;
        self.each_tile(worker, |tile| {
            prepare(tile);
            self.worker_scratch.clock.enter(StepStage::Constraints);
            let tile = &layout.tiles[tile];
            let remainders = self.body.remainders.get(tile.slots()).unwrap_or_default();
            self.solve::<L>(&tile.batches, [&self.body.points[tile.slots()], remainders], counters);
        });
        for seams in &layout.seam_phases {
            // The seams of a phase share no vertex, and each has its own errors.
            worker.stage(seams.len(), |i| self.solve_seam::<L>(&seams[i], counters));
        }
    }

    /// Copies the anchors of tethers. One that an attachment holds counts as a pin.
    pub(super) fn copy_anchors(self, links: IslandContext, worker: &mut Worker) {
        let (layout, scratch) = (&self.body.layout, self.scratch);
        let Some(tethers) = &layout.tethers else { return };
        worker.once(|| {
            copy(tethers.anchor_slots.of(&self.body.points).iter(), &scratch.anchors);
            if layout.damps_from_starts() {
                copy(tethers.anchor_slots.of(&scratch.starts).iter(), &scratch.anchor_starts);
            }
            links.for_held_vertices(self.body, |slot| {
                if let Some(&anchor) = tethers.anchor_of_slot.get(&(slot as u32)) {
                    let [x, y, z] = self.body.position(slot);
                    scratch.anchors[anchor as usize].set(Point::from_array([x, y, z, 0.0]));
                }
            });
        });
    }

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
        if let Some(elements) = &batches.elements {
            self.solve_elements::<L>(elements, [points, remainders], substep, iteration);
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
                is_first: iteration == 0,
                has_history: substep > 0 || self.body.has_history,
                progress: input.progress(substep),
                relaxation: input.relaxation,
                frequency: input.frequency,
            };
            constraint::solve::<L>(batch, &sweep, &mut self.worker_scratch.work_rows.borrow_mut());
        }
    }
}
