//! One pass over the contacts beyond the cached planes: `gather` runs the narrow phase, the rigid
//! bodies take their impulses, and `resolve` moves the vertices.

use glam::{Mat3, Vec3};
use pliant_core::StepStage;
use pliant_core::internal::contact::{LONGEST_LEVER, PINCH, PINCHED_SHARE};
use pliant_core::internal::{self, BLOCK_VERTICES, Obstacle, Patch, Touch, stage};

use super::convex_feature::sweep_patch;
use super::manifold::{Contact, Manifolds};
use super::primitives::Primitive;
use super::sweep::sweep;
use super::{Hit, SLOP, TileContacts};
use crate::block;
use crate::lanes::{Lanes, vectorize};
use crate::rigid::{Placed, Push};
use crate::scheduler::Worker;
use crate::solver::{Member, Members, RunStage, Substep};

/// One obstacle in one pass over a tile.
struct NarrowPhase<'a> {
    member: Member<'a>,
    tile: usize,
    may_bounce: bool,
    index: u32,
    obstacle: &'a Obstacle,
    placed: Placed,
}

impl RunStage for stage::StaticContacts {
    const PROFILED_AS: StepStage = StepStage::Contacts;

    /// Solves one tile's contacts, if they involve neither rigid bodies nor other tiles.
    fn on_tile<L: Lanes>(member: Member, tile: usize, _: &Substep) {
        let contacts = &mut *member.scratch.contacts[tile].lock();
        for pass in 0..member.body.input.passes {
            member.gather::<L>(tile, pass, contacts);
            member.resolve(tile, contacts);
        }
    }
}

impl RunStage for stage::Contacts {
    const PROFILED_AS: StepStage = StepStage::Contacts;

    /// Solves an island's contacts that involve rigid bodies, or the vertices of other tiles.
    fn on_island<'a, L: Lanes>(members: impl Members<'a>, at: &Substep, worker: &mut Worker) {
        let links = at.links;
        for pass in 0..links.island.passes {
            let members = members.clone().filter(|member| pass < member.body.input.passes);
            for member in members.clone() {
                // These items read the vertices of other tiles, and write none.
                member.each_tile(worker, |tile| {
                    member.gather::<L>(tile, pass, &mut member.scratch.contacts[tile].lock())
                });
            }
            if links.has_dynamic_rigids() {
                worker.once(|| {
                    for member in members.clone() {
                        let tiles = &member.scratch.contacts[..member.body.layout.tiles.len()];
                        tiles.iter().for_each(|tile| links.add_pushes(&tile.lock().pushes));
                    }
                    links.apply_impulses();
                });
            }
            for member in members {
                member.each_tile(worker, |tile| {
                    member.resolve(tile, &mut member.scratch.contacts[tile].lock())
                });
            }
        }
    }
}

impl<'a> Member<'a> {
    /// Finds a tile's contacts, and their impulses on rigid bodies. It reads the vertices of other
    /// tiles, and writes none.
    fn gather<L: Lanes>(self, tile: usize, pass: u32, contacts: &mut TileContacts) {
        contacts.manifolds.clear();
        contacts.pushes.clear();
        let narrow_phase = |index: u32| {
            let obstacle = &self.body.input.obstacles[index as usize];
            let placed = Placed::new(obstacle, self.motions);
            NarrowPhase { member: self, tile, may_bounce: pass == 0, index, obstacle, placed }
        };
        let lists = (std::mem::take(&mut contacts.vertices), std::mem::take(&mut contacts.patches));
        for same in lists.0.chunk_by(|a, b| a[0] == b[0]) {
            narrow_phase(same[0][0]).collide_vertices::<L>(same, contacts);
        }
        for same in lists.1.chunk_by(|a, b| a.0[0] == b.0[0]) {
            narrow_phase(same[0].0[0]).collide_patches(same, contacts);
        }
        (contacts.vertices, contacts.patches) = lists;
        contacts.touched.sort_unstable();
        contacts.touched.dedup();

        for manifolds in &mut contacts.manifolds {
            self.add_plane(tile, manifolds);
            self.push_rigids(manifolds, &mut contacts.pushes);
        }
    }

    /// Adds the vertex's cached plane as a contact. It has been enforced, and must stay so.
    fn add_plane(self, tile: usize, manifolds: &mut Manifolds) {
        let slot = manifolds.slot as usize;
        let Some(plane) = self.plane(tile, slot) else { return };
        let (position, slip, normal) =
            (self.body.point(slot), self.body.velocity(slot), plane.normal);
        let depth = plane.level - plane.deferred_depth - normal.dot(position);
        let clearance = self.body.input.obstacles[plane.obstacle as usize].clearance;
        manifolds.add_last(Contact {
            obstacle: plane.obstacle,
            normal,
            point: position + normal * (depth - clearance),
            slip,
            impulse_scale: 1.0,
            depth,
            closing: if depth >= -SLOP { -normal.dot(slip) } else { f32::MIN },
            material: plane.material,
            ..Contact::default()
        });
    }

    fn obstacle_of(self, contact: &Contact) -> &'a Obstacle {
        &self.body.input.obstacles[contact.obstacle as usize]
    }

    /// A vertex's effective mass against a contact's rigid body. One that is pinched against
    /// something immovable cannot yield, so a few of those must be able to stop the rigid body.
    fn effective_mass(self, manifolds: &Manifolds, contact: &Contact) -> f32 {
        let (mass, obstacle) =
            (self.body.inv_mass(manifolds.slot as usize).recip(), self.obstacle_of(contact));
        let opposes = |other: &Contact| {
            let is_pressed =
                other.solution.normal != [0.0; 2] && other.normal.dot(contact.normal) < -PINCH;
            is_pressed && !self.obstacle_of(other).responds()
        };
        let is_pinched = obstacle.responds() && manifolds.contacts().iter().any(opposes);
        if is_pinched { mass.max(obstacle.mass * PINCHED_SHARE) } else { mass }
    }

    fn push_rigids(self, manifolds: &mut Manifolds, pushes: &mut Vec<(u32, Push)>) {
        if !manifolds.contacts().iter().any(|contact| self.obstacle_of(contact).responds()) {
            return;
        }
        manifolds.solve(self.body.input.h, |_| None);
        for contact in manifolds.contacts() {
            let (obstacle, mass) =
                (self.obstacle_of(contact), self.effective_mass(manifolds, contact));
            let Some(rigid) = obstacle.rigid.filter(|_| obstacle.responds()) else { continue };
            let lever =
                contact.point - obstacle.pivot - self.motions[rigid as usize].read().now.moved;
            let [linear, angular] = obstacle.response.map(|response| response * mass);
            let impulses = contact.change().map(|change| change * -contact.impulse_scale);
            let push = Push {
                wrenches: impulses
                    .map(|impulse| [impulse * linear, lever.cross(impulse) * angular]),
                work: contact.work().map(|work| work * linear.max(angular)),
            };
            match pushes.last_mut() {
                _ if !push.is_sane() => {}
                Some((last, sum)) if *last == rigid => sum.add(&push),
                _ => pushes.push((rigid, push)),
            }
        }
    }

    /// Applies the contact impulses to a tile's vertices, scaled by the same shares as on the rigid bodies.
    fn resolve(self, tile: usize, contacts: &mut TileContacts) {
        let (body, first) = (self.body, self.body.layout.tiles[tile].slots().start);
        let shares = |contact: &Contact| {
            let obstacle = self.obstacle_of(contact);
            let rigid = obstacle.rigid.filter(|_| obstacle.responds())?;
            Some(self.motions[rigid as usize].read().shares)
        };
        for manifolds in &mut contacts.manifolds {
            let (slot, [shift, kick]) =
                (manifolds.slot as usize, manifolds.solve(body.input.h, shares));
            body.set_position(slot, (body.point(slot) + shift).into());
            block::add(&body.velocities, slot, kick.into());
            let Some(records) = contacts.records.get_mut(slot - first) else { continue };
            for contact in
                manifolds.contacts().iter().filter(|contact| contact.depth >= -SLOP * LONGEST_LEVER)
            {
                let Contact { obstacle, point, normal, impulse_scale, .. } = *contact;
                let impulse =
                    contact.change()[1] * (impulse_scale * self.effective_mass(manifolds, contact));
                records.add(Touch { slot: slot as u32, obstacle, point, normal, impulse });
            }
        }
    }
}

impl NarrowPhase<'_> {
    fn collide_vertices<L: Lanes>(&self, candidates: &[[u32; 2]], contacts: &mut TileContacts) {
        let candidates = candidates.iter().map(|entry| entry[1]);
        let mut collide =
            |slot| sweep(self.obstacle, self.path(slot), |hit| self.add(hit, &[slot], contacts));
        let Some(primitive) = Primitive::at(self.obstacle, self.placed.frames[0]) else {
            return candidates.for_each(collide);
        };
        let (member, index, back) = (self.member, self.index, self.placed.back());
        for block in candidates {
            let depths =
                vectorize!(L, || member.cull::<L>(block as usize, index, &primitive, &back));
            let slots = (block * BLOCK_VERTICES as u32..).zip(depths.values());
            slots
                .filter(|&(slot, depth)| depth > 0.0 && !self.obstacle.ignores(slot))
                .for_each(|(slot, _)| collide(slot));
        }
    }

    fn collide_patches(&self, candidates: &[([u32; 2], f32)], contacts: &mut TileContacts) {
        let patches = &internal::shell(&self.member.body.layout.shared).patches;
        let travel = &self.member.scratch.travel;
        let travel = |slot: u32| {
            travel[slot as usize / BLOCK_VERTICES].load::<f32>(slot as usize % BLOCK_VERTICES)
        };
        for &([_, patch], room) in candidates {
            let Patch { slots, sides } = patches[patch as usize];
            if slots.iter().all(|&slot| travel(slot) < room) {
                continue;
            }
            let [a, b, c] = [self.path(slots[0]), self.path(slots[1]), self.path(slots[2])];
            let path = [Mat3::from_cols(a[0], b[0], c[0]), Mat3::from_cols(a[1], b[1], c[1])];
            sweep_patch(self.obstacle, path, sides, |hit| self.add(hit, &slots, contacts));
        }
    }

    /// Where a vertex began and ended the substep, in the obstacle's frame.
    #[inline(always)]
    fn path(&self, slot: u32) -> [Vec3; 2] {
        let [before, now] = &self.placed.frames;
        [before.local(self.start(slot as usize)), now.local(self.member.body.point(slot as usize))]
    }

    #[inline(always)]
    fn start(&self, slot: usize) -> Vec3 {
        Vec3::from_slice(&self.member.scratch.starts[slot].get().to_array())
    }

    /// Splits a hit among those of its corners that are in the tile.
    fn add(&self, hit: Hit, slots: &[u32], contacts: &mut TileContacts) {
        let (Member { body, scratch, .. }, input) = (self.member, &self.member.body.input);
        let corners = || slots.iter().map(|&slot| slot as usize).zip(hit.weights.to_array());
        let mean = |of: &dyn Fn(usize) -> Vec3| {
            corners().map(|(slot, weight)| of(slot) * weight).sum::<Vec3>()
        };
        let (normal, point) =
            (self.placed.frames[1].axes * hit.normal, self.placed.frames[1].world(hit.point));
        let surface = self.placed.velocity_at(point, input.h);
        let material = hit
            .material
            .map_or(self.obstacle.contact_material, |material| input.contact_material.on(material));
        let slip = mean(&|slot| body.velocity(slot)) - surface;
        let mut closing = -normal.dot(slip);
        let mut impact = 0.0;
        if self.may_bounce {
            // Use the velocity from before the constraints, whose pull is no impact.
            let predicted =
                mean(&|slot| Vec3::from(block::get(&scratch.predicted, slot)) - self.start(slot));
            impact = normal.dot(surface - predicted * input.inv_h);
        }
        if impact > input.bounce_speed {
            closing += material.restitution * impact;
        } else if slots.len() > 1 {
            // Its neighbours' hits lift a patch a little clear. Stopping it dead each time that it
            // crosses that gap would make it chatter.
            closing += hit.old_depth.min(0.0) * input.inv_h;
        }
        let depth = hit.depth - (hit.old_depth - input.depenetration).max(0.0);
        let depth = if self.obstacle.is_sensor { 0.0 } else { depth };

        // A corner of barycentric weight `b` and inverse mass `w` moves by `b w / Σ b² w` times the depth.
        // That is its `gain`, which is capped beside pins. `free` sums the weights of the corners that can move.
        let (mut inv_mass, mut lightest, mut free) = (0.0, 0.0f32, 0.0);
        for (slot, weight) in corners().filter(|&(slot, _)| body.inv_mass(slot) > 0.0) {
            inv_mass += weight * weight * body.inv_mass(slot);
            lightest = lightest.max(weight * body.inv_mass(slot));
            free += weight;
        }
        if depth < -SLOP || free < 1e-3 {
            return;
        }
        if contacts.touched.last() != Some(&self.index) {
            contacts.touched.push(self.index);
        }
        let (in_tile, friction_scales) =
            (body.layout.tiles[self.tile].slots(), internal::friction_scales(&body.layout.shared));
        for (slot, weight) in corners().filter(|(slot, _)| in_tile.contains(slot)) {
            let gain = weight * body.inv_mass(slot) / inv_mass.max(lightest / LONGEST_LEVER);
            if gain > 0.0 {
                let contact = Contact {
                    obstacle: self.index,
                    is_sensor: self.obstacle.is_sensor,
                    weight: gain * (depth + 2.0 * SLOP + closing.max(0.0) * input.h),
                    normal,
                    point,
                    slip: slip * gain,
                    impulse_scale: free.recip(),
                    depth: depth * gain,
                    closing: closing * gain,
                    material: friction_scales
                        .get(slot)
                        .map_or(material, |&scale| material.scaled(scale)),
                    ..Contact::default()
                };
                contacts.manifolds_of(slot, in_tile.start).add(contact, input.has_manifolds);
            }
        }
    }
}

impl TileContacts {
    fn manifolds_of(&mut self, slot: usize, first_slot: usize) -> &mut Manifolds {
        let place = &mut self.places[slot - first_slot];
        if self.manifolds.get(usize::from(*place)).is_none_or(|there| there.slot != slot as u32) {
            *place = self.manifolds.len() as u16;
            self.manifolds.push(Manifolds::new(slot as u32));
        }
        &mut self.manifolds[usize::from(*place)]
    }
}
