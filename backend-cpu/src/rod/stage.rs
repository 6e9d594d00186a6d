//! The stage that solves a body's rods.

use glam::DQuat;
use pliant_core::StepStage;

use pliant_core::internal::stage;

use super::packets::Colour;
use super::tile_rods::Packets;
use super::tree::TreePass;
use crate::lanes::Lanes;
use crate::scheduler::Worker;
use crate::solver::{Member, RunStage, Substep, copy};

impl RunStage for stage::Rods {
    const PROFILED_AS: StepStage = StepStage::Rods;

    /// One iteration over the rods. A substep's first integrates their rotations, and its last
    /// solves the trees.
    fn on_body<L: Lanes>(member: Member, at: &Substep, worker: &mut Worker) {
        let Some(layout) = &member.body.layout.rods else { return };
        let Substep { links, substep, iteration, .. } = *at;
        let parts = member.body.layout.tiles.len();
        if substep == 0 && iteration == 0 {
            worker.once(|| {
                copy(&member.body.rods.rotations, &member.scratch.rods.saved_rotations);
                copy(&member.body.rods.spins, &member.scratch.rods.saved_spins);
            });
        }
        let (condensed_joints, turns) = links.on_rods(member.body.slot);
        let trees = TreePass { member, links, condensed_joints, turns, substep, iteration };
        // Trees share no vertex and no rod. They read rigid bodies, which no item here writes.
        let run_trees = |worker: &mut Worker, stages| {
            worker.stage(layout.trees.parts.len(), |part| {
                let memory = &mut member.scratch.rods.trees[part].lock();
                trees.run::<L>(&layout.trees.parts[part], memory, stages);
            });
        };
        let (has_trees, turns_early) = (layout.has_trees(), !layout.joints.is_empty());
        if has_trees && turns_early && iteration == 0 {
            run_trees(worker, [true, false]);
        }
        // The packets of a colour share no vertex and no rod, and each has its own rows.
        for colour in &layout.segments {
            worker.stage(parts, |part| {
                member
                    .rod_packets(colour, iteration)
                    .solve_segments::<L>(colour.part(part, parts), substep)
            });
        }
        for colour in &layout.joints {
            worker.stage(parts, |part| {
                member.rod_packets(colour, iteration).solve_joints::<L>(colour.part(part, parts))
            });
        }
        if has_trees && iteration + 1 == member.body.input.iterations {
            run_trees(worker, [!turns_early, true]);
        }
    }
}

impl Member<'_> {
    /// Keeps the spins that the step ended with, or undoes the step.
    pub fn close_rods<L: Lanes>(self, is_good: bool) {
        let Some(layout) = &self.body.layout.rods else { return };
        let (rods, scratch) = (&self.body.rods, &self.scratch.rods);
        layout.segments.iter().for_each(|colour| self.rod_packets(colour, 0).keep_spins::<L>());
        // Every rod now has its state from after the step, and the scratch has that from before it.
        if !is_good {
            copy(&scratch.saved_rotations, &rods.rotations);
            copy(&scratch.saved_spins, &rods.spins);
        } else if self.body.input.fraction < 1.0 {
            let fraction = self.body.input.fraction;
            for (rotation, saved) in rods.rotations.iter().zip(&scratch.saved_rotations) {
                let [from, to] = [saved, rotation]
                    .map(|cell| DQuat::from_array(cell.get().to_array().map(f64::from)));
                rotation
                    .set(from.lerp(to, fraction.into()).to_array().map(|part| part as f32).into());
            }
            for (spin, saved) in rods.spins.iter().zip(&scratch.saved_spins) {
                spin.set(saved.get() + (spin.get() - saved.get()) * fraction);
            }
        }
    }

    fn rod_packets<'a>(&'a self, colour: &'a Colour, iteration: u32) -> Packets<'a> {
        Packets { body: self.body, colour, rows: &self.scratch.rods.rows, iteration }
    }
}
