//! The stages of a step, in order.
//!
//! Every thread of a crew runs this same code, and the crew shares out each stage's items. So what
//! lies between stages may look only at a body's layout and input, and an item may write only what
//! no other item of its stage touches. `Staged` relies on both.

use std::cell::Cell;

use parking_lot::RwLock;
use pliant_core::StepStage;

use super::{Desk, Scratch};
use crate::body::Body;
use crate::constraint::{self, Sweep};
use crate::lanes::{Lanes, Point};
use crate::layout::{Batches, Seam};
use crate::rigid::{Links, Motion, Round};
use crate::scheduler::Crew;
use crate::soft::Gathering;

/// A body that is being stepped.
#[derive(Clone, Copy)]
pub(crate) struct Member<'a> {
    pub body: &'a Body,
    pub scratch: &'a Scratch,
    pub desk: &'a Desk,
    /// Of all the step's rigids. Only a stage of one item writes them.
    pub motions: &'a [RwLock<Motion>],
}

/// Takes the members of an island through one step, in lockstep.
pub(crate) fn advance<'a, L: Lanes>(
    members: impl Iterator<Item = Member<'a>> + Clone,
    links: Links,
    crew: &mut Crew,
    gathering: &Gathering,
) {
    let (island, mut substeps) = (links.island, 0);
    for member in members.clone() {
        substeps = member.body.input.substeps;
        member.open::<L>(crew);
    }
    let attendees = members.clone().filter(|member| member.body.input.is_attendee);
    if let Some(agenda) = links.agenda() {
        crew.clock.enter(StepStage::SoftContacts);
        crew.once(|| gathering.open(attendees.clone(), agenda));
    }
    let eager = members.clone().filter(|member| member.body.input.is_eager);
    for substep in 0..substeps {
        if !island.rigids.is_empty() {
            crew.clock.enter(StepStage::Contacts);
            crew.once(|| links.begin_substep());
        }
        for iteration in 0..island.iterations {
            for member in members.clone().filter(|member| iteration < member.body.input.iterations)
            {
                member.iterate::<L>(substep, iteration, links, crew);
                member.solve_rods::<L>(substep, iteration, links, crew);
            }
            if !island.chains.is_empty() && iteration + 1 == island.iterations {
                crew.clock.enter(StepStage::Attachments);
                crew.once(|| {
                    members.clone().for_each(|member| links.solve_chains(member, substep))
                });
            }
            if !island.ties.is_empty() {
                crew.clock.enter(StepStage::Attachments);
                crew.once(|| {
                    links.solve_ties(Round::Position { substep, iteration });
                    members.clone().for_each(|member| links.read_gauges(member, iteration));
                });
            }
        }
        crew.clock.enter(StepStage::Vertices);
        members.clone().for_each(|member| member.keep_anchors(links, crew));
        let carrying = eager.clone().filter_map(|own| Some((own, own.body.layout.carriage()?)));
        for (member, carriage) in carrying.clone() {
            // These items write only collision vertices, and read no others of other tiles.
            member.each_tile(crew, |tile| member.follow_carriers::<L>(carriage, tile));
        }
        solve_eager_contacts::<L>(eager.clone(), substep == 0, links, crew);
        if let Some(agenda) = links.agenda() {
            crew.clock.enter(StepStage::SoftContacts);
            gathering.solve::<L>(attendees.clone(), agenda, crew);
        }
        crew.clock.enter(StepStage::Vertices);
        carrying.for_each(|(member, carriage)| crew.once(|| member.load_carriers::<L>(carriage)));
    }
    if !island.meetings.is_empty() {
        crew.clock.enter(StepStage::SoftContacts);
        crew.once(|| gathering.close(attendees.clone(), island.meetings.start));
    }
    crew.clock.enter(StepStage::Vertices);
    if island.projections > 0 {
        for member in members.clone() {
            member.each_tile(crew, |tile| member.end_lazily::<L>(tile));
        }
        crew.clock.enter(StepStage::Attachments);
        crew.once(|| (0..island.projections).for_each(|n| links.solve_ties(Round::Projection(n))));
    }
    for member in members {
        member.close::<L>(island.projections == 0, crew);
    }
}

/// Ends the substep of the members whose contacts involve rigids, or the vertices of other tiles.
fn solve_eager_contacts<'a, L: Lanes>(
    members: impl Iterator<Item = Member<'a>> + Clone,
    is_first: bool,
    links: Links,
    crew: &mut Crew,
) {
    for member in members.clone() {
        let meets_faces = member.body.input.obstacles.iter().any(|obstacle| obstacle.meets_faces);
        member.each_tile(crew, |tile| {
            member.vertex_pass::<L, true, false>(tile);
            if meets_faces {
                member.note_travel::<L>(tile, is_first);
            }
        });
    }
    for pass in 0..links.island.passes {
        let members = members.clone().filter(|member| pass < member.body.input.passes);
        for member in members.clone() {
            crew.clock.enter(StepStage::Contacts);
            // These items read the vertices of other tiles, and write none.
            member.each_tile(crew, |tile| {
                member.gather::<L>(tile, pass, &mut member.scratch.contacts[tile].lock())
            });
        }
        if links.has_dynamic_rigids() {
            crew.once(|| {
                for member in members.clone() {
                    let tiles = &member.scratch.contacts[..member.body.layout.tiles.len()];
                    tiles.iter().for_each(|tile| links.add_pushes(&tile.lock().pushes));
                }
                links.give_way();
            });
        }
        for member in members {
            member.each_tile(crew, |tile| {
                member.resolve(tile, &mut member.scratch.contacts[tile].lock())
            });
        }
    }
}

impl Member<'_> {
    /// A stage whose items write only their own tile's vertices and scratch.
    pub(super) fn each_tile(self, crew: &mut Crew, item: impl FnMut(usize)) {
        crew.stage(self.body.layout.tiles.len(), item);
    }

    fn open<L: Lanes>(self, crew: &mut Crew) {
        self.each_tile(crew, |tile| {
            self.desk.clock.enter(StepStage::Vertices);
            self.open_step::<L>(tile);
            self.desk.clock.enter(StepStage::Contacts);
            self.open_contacts::<L>(tile);
        });
        if self.body.input.obstacles.iter().any(|obstacle| obstacle.meets_faces) {
            // These items read the points of other tiles, and write none.
            self.each_tile(crew, |tile| self.find_patches(tile));
        }
        if !self.body.input.pin_targets.is_empty() {
            crew.clock.enter(StepStage::Vertices);
            crew.once(|| self.launch_pins());
        }
    }

    /// Ends a tile's substep, unless the body is eager and has done so. Other bodies wait until the
    /// tile is in cache again.
    fn end_lazily<L: Lanes>(self, tile: usize) {
        let input = &self.body.input;
        if input.is_eager {
            return;
        }
        self.vertex_pass::<L, true, false>(tile);
        for pass in 0..input.passes {
            self.desk.clock.during(StepStage::Contacts, || {
                let contacts = &mut *self.scratch.contacts[tile].lock();
                self.gather::<L>(tile, pass, contacts);
                self.resolve(tile, contacts);
            });
        }
    }

    /// Solves the constraints once. The first iteration begins the substep, and ends the one before.
    fn iterate<L: Lanes>(self, substep: u32, iteration: u32, links: Links, crew: &mut Crew) {
        let (layout, input) = (&self.body.layout, &self.body.input);
        let must_end = substep > 0 && !input.is_eager;
        let ends_apart = input.pressure > 0.0 || input.is_blown();
        if iteration == 0 && ends_apart {
            crew.clock.enter(StepStage::Vertices);
            if must_end {
                self.each_tile(crew, |tile| self.end_lazily::<L>(tile));
            }
            // These items read the points of other tiles, and write none.
            self.each_tile(crew, |tile| {
                if self.body.needs_areas() {
                    self.measure_areas::<L>(tile);
                }
                if input.is_blown() || layout.carriage().is_some() {
                    self.blow::<L>(tile, substep);
                }
            });
            if input.pressure > 0.0 {
                crew.once(|| self.update_gas_pressure());
            }
        }
        self.each_tile(crew, |tile| {
            if iteration == 0 {
                self.desk.clock.enter(StepStage::Vertices);
                self.begin::<L>(tile, must_end && !ends_apart);
                self.hold_to_skin::<L>(tile, substep);
                self.open_gauges(links.gauged_pins(), tile, substep);
            }
            self.desk.clock.enter(StepStage::Constraints);
            let tile = &layout.tiles[tile];
            let remainders = self.body.remainders.get(tile.slots()).unwrap_or_default();
            let vertices = [&self.body.points[tile.slots()], remainders];
            self.solve::<L>(&tile.batches, vertices, [substep, iteration]);
        });
        crew.clock.enter(StepStage::Constraints);
        for seams in &layout.seam_phases {
            // The seams of a phase share no vertex, and each has its own errors.
            crew.stage(seams.len(), |i| self.solve_seam::<L>(&seams[i], [substep, iteration]));
        }
        if let Some(pivot) = input.pivot.filter(|_| iteration + 1 == input.iterations) {
            self.find_counter_rotation::<L>(pivot, crew);
        }
    }

    fn begin<L: Lanes>(self, tile: usize, must_end: bool) {
        let input = &self.body.input;
        // Contacts and vertex forces come between the two halves of the vertex pass.
        let has_contacts = input.passes > 0 && self.scratch.contacts[tile].lock().has_candidates();
        if must_end && !has_contacts && input.forces.is_empty() {
            return self.vertex_pass::<L, true, true>(tile);
        }
        if must_end {
            self.end_lazily::<L>(tile);
        }
        self.apply_forces(tile);
        self.vertex_pass::<L, false, true>(tile);
    }

    /// Copies the anchors of tethers. One that an attachment holds counts as a pin.
    fn keep_anchors(self, links: Links, crew: &mut Crew) {
        let (layout, scratch) = (&self.body.layout, self.scratch);
        let Some(tethers) = &layout.tethers else { return };
        crew.once(|| {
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

    fn close<L: Lanes>(self, must_end: bool, crew: &mut Crew) {
        crew.clock.enter(StepStage::Vertices);
        self.each_tile(crew, |tile| {
            if must_end {
                self.end_lazily::<L>(tile);
            }
            // The other constraints may have pulled vertices past their limits. This adds no speed.
            self.hold_to_skin::<L>(tile, self.body.input.substeps - 1);
            self.close_contacts::<L>(tile);
            if self.body.input.fraction < 1.0 {
                self.interpolate::<L>(tile);
            }
            self.close_step::<L>(tile);
        });
        crew.once(|| {
            let is_good = self.body.summary().is_finite;
            self.close_rods::<L>(is_good);
            if !is_good {
                return self.restore();
            }
            self.body.land_pins();
            self.body.measure_strain();
            self.keep_findings();
        });
    }

    fn solve_seam<L: Lanes>(self, seam: &Seam, round: [u32; 2]) {
        let (local, points) = (self.desk, seam.slots.of(&self.body.points));
        copy(points.iter(), &local.points);
        let remainders = self.body.input.is_fine.then(|| seam.slots.of(&self.body.remainders));
        remainders.iter().for_each(|all| copy(all.iter(), &local.remainders));
        self.solve::<L>(&seam.batches, [&local.points, &local.remainders], round);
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
        let remainders = if input.is_fine { remainders } else { &[] };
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
            constraint::solve::<L>(batch, &sweep, &mut self.desk.bench.borrow_mut());
        }
    }
}

pub(crate) fn copy<'a>(
    from: impl IntoIterator<Item = &'a Cell<Point>>,
    to: impl IntoIterator<Item = &'a Cell<Point>>,
) {
    from.into_iter().zip(to).for_each(|(from, to)| to.set(from.get()));
}
