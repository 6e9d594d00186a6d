//! The stages of a step, in order.
//!
//! Every thread of a crew runs this same code, and the crew shares out each stage's items. So what
//! lies between stages may look only at a body's layout and input, and an item may write only what
//! no other item of its stage touches. `Staged` relies on both.

use std::cell::Cell;

use super::{Scratch, SeamCopy};
use crate::body::Body;
use crate::constraint::{self, Sweep};
use crate::lanes::{Lanes, Point};
use crate::layout::{Batches, Seam};
use crate::scheduler::Crew;

/// A body that is being stepped.
#[derive(Clone, Copy)]
pub(crate) struct Member<'a> {
    pub body: &'a Body,
    pub scratch: &'a Scratch,
}

/// Takes the members of an island through one step, in lockstep.
pub(crate) fn advance<'a, L: Lanes>(
    members: impl Iterator<Item = Member<'a>> + Clone,
    crew: &mut Crew,
    seam_copy: &SeamCopy,
) {
    let mut substeps = 0;
    for member in members.clone() {
        substeps = member.body.input.substeps;
        member.open::<L>(crew);
    }
    for substep in 0..substeps {
        for member in members.clone() {
            member.substep::<L>(substep == 0, crew, seam_copy);
        }
    }
    for member in members {
        member.close::<L>(crew);
    }
}

impl Member<'_> {
    /// A stage whose items write only their own tile's vertices and scratch.
    fn each_tile(self, crew: &mut Crew, item: impl FnMut(usize)) {
        crew.stage(self.body.layout.tiles.len(), item);
    }

    fn open<L: Lanes>(self, crew: &mut Crew) {
        self.each_tile(crew, |tile| {
            self.open_step::<L>(tile);
            self.find_planes::<L>(tile);
        });
        if !self.body.input.pin_targets.is_empty() {
            crew.once(|| self.launch_pins());
        }
    }

    /// Ends the substep before, and takes this one up to its tethers.
    fn substep<L: Lanes>(self, is_first: bool, crew: &mut Crew, seam_copy: &SeamCopy) {
        let (layout, input) = (&self.body.layout, &self.body.input);
        // Pressure and vertex forces come between the two halves of the vertex pass.
        let is_fused = !is_first && input.pressure == 0.0 && input.forces.is_empty();
        if !is_first && !is_fused {
            self.each_tile(crew, |tile| self.vertex_pass::<L, true, false>(tile));
        }
        if input.pressure > 0.0 {
            // These items read the points of other tiles, and write none.
            self.each_tile(crew, |tile| self.measure_skin::<L>(tile));
            crew.once(|| self.update_gas_pressure());
        }
        for iteration in 0..input.iterations {
            self.each_tile(crew, |tile| {
                if iteration == 0 && is_fused {
                    self.vertex_pass::<L, true, true>(tile);
                } else if iteration == 0 {
                    self.apply_forces(tile);
                    self.vertex_pass::<L, false, true>(tile);
                }
                let tile = &layout.tiles[tile];
                let starts = self.scratch.starts.get(tile.slots()).unwrap_or_default();
                self.solve::<L>(&tile.batches, &self.body.points[tile.slots()], starts, iteration);
            });
            for seams in &layout.seam_phases {
                // The seams of a phase share no vertex, and each has its own multipliers.
                crew.stage(seams.len(), |i| self.solve_seam::<L>(&seams[i], seam_copy, iteration));
            }
        }
        if let Some(tethers) = &layout.tethers {
            crew.once(|| {
                copy(tethers.anchor_slots.of(&self.body.points).iter(), &self.scratch.anchors);
                if layout.has_damping() {
                    let starts = tethers.anchor_slots.of(&self.scratch.starts);
                    copy(starts.iter(), &self.scratch.anchor_starts);
                }
            });
        }
    }

    fn close<L: Lanes>(self, crew: &mut Crew) {
        self.each_tile(crew, |tile| {
            self.vertex_pass::<L, true, false>(tile);
            self.close_step::<L>(tile);
        });
        crew.once(|| if self.body.summary().is_finite { self.land_pins() } else { self.restore() });
    }

    fn solve_seam<L: Lanes>(self, seam: &Seam, local: &SeamCopy, iteration: u32) {
        let points = seam.slots.of(&self.body.points);
        copy(points.iter(), &local.points);
        if self.body.layout.has_damping() {
            copy(seam.slots.of(&self.scratch.starts).iter(), &local.starts);
        }
        self.solve::<L>(&seam.batches, &local.points, &local.starts, iteration);
        copy(&local.points, points.iter());
    }

    fn solve<L: Lanes>(
        self,
        batches: &Batches,
        points: &[Cell<Point>],
        starts: &[Cell<Point>],
        iteration: u32,
    ) {
        let input = &self.body.input;
        for (batch, lanes) in batches {
            let multipliers =
                if input.iterations > 1 { &self.scratch.multipliers[lanes.clone()] } else { &[] };
            if iteration == 0 {
                multipliers.iter().for_each(|multiplier| multiplier.set(0.0));
            }
            let sweep = Sweep { points, starts, multipliers, frequency: input.frequency };
            constraint::solve::<L>(batch, &sweep);
        }
    }
}

fn copy<'a>(
    from: impl IntoIterator<Item = &'a Cell<Point>>,
    to: impl IntoIterator<Item = &'a Cell<Point>>,
) {
    from.into_iter().zip(to).for_each(|(from, to)| to.set(from.get()));
}
