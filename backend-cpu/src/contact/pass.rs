//! One pass over the contacts beyond the cached planes: `gather` runs the narrow phase, the rigid
//! bodies take their impulses, and `resolve` moves the vertices.

use glam::Vec3;
use pliant_core::StepStage;
use pliant_core::internal::contact::LONGEST_LEVER;
use pliant_core::internal::{BLOCK_VERTICES, Obstacle, Stage, TILE_VERTICES, Touch, stage};

use super::bounds::{block_bounds, swept};
use super::manifold::{Contact, Manifolds, Solution};
use super::narrow_phase::NarrowPhase;
use super::{BlockPair, SLOP, TileContacts};
use crate::block;
use crate::lanes::{Lanes, set_bits, vectorize};
use crate::rigid::{Placed, Push};
use crate::scheduler::Worker;
use crate::solver::{Member, Members, RunStage, Substep};

impl RunStage for stage::StaticContacts {
    const PROFILED_AS: StepStage = StepStage::Contacts;

    /// Solves one tile's contacts, if they involve neither rigid bodies nor other tiles.
    fn on_tile<L: Lanes>(member: Member, tile: usize, at: &Substep) {
        let contacts = &mut *member.scratch.contacts[tile].lock();
        for pass in 0..member.body.input.passes {
            member.gather::<L>(tile, [at.substep, pass], contacts);
            member.resolve(tile, at.substep, contacts);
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
            for member in
                members.clone().filter(|member| member.stages().has(Stage::RecordPositions))
            {
                let tiles = member.body.layout.tiles.len();
                member.each_tile(worker, |tile| member.solve_faces::<L>(tile, at.substep, pass));
                worker.once(|| member.solve_faces::<L>(tiles, at.substep, pass));
            }
            let is_coupled = links.has_dynamic_rigids();
            if is_coupled {
                for member in members.clone() {
                    member.each_tile(worker, |tile| {
                        member.gather::<L>(
                            tile,
                            [at.substep, pass],
                            &mut member.scratch.contacts[tile].lock(),
                        )
                    });
                }
                worker.once(|| {
                    for member in members.clone() {
                        let tiles = &member.scratch.contacts[..member.body.layout.tiles.len()];
                        for tile in tiles.iter().map(|tile| tile.lock()) {
                            links.add_pushes(&tile.pushes, &tile.pinches);
                        }
                    }
                    links.apply_impulses();
                    links.solve_pinches(pass);
                });
            }
            for member in members {
                member.each_tile(worker, |tile| {
                    let contacts = &mut *member.scratch.contacts[tile].lock();
                    if !is_coupled {
                        member.gather::<L>(tile, [at.substep, pass], contacts);
                    }
                    member.resolve(tile, at.substep, contacts);
                });
            }
        }
    }
}

impl<'a> Member<'a> {
    /// Finds the contacts of a tile's vertices, and the impulses of all its manifolds on rigid bodies.
    fn gather<L: Lanes>(self, tile: usize, [substep, pass]: [u32; 2], contacts: &mut TileContacts) {
        contacts.pushes.clear();
        contacts.pinches.clear();
        let (obstacles, first) =
            (&self.body.input.obstacles, self.body.layout.tiles[tile].blocks.start);
        let (pairs, may_bounce) = (std::mem::take(&mut contacts.blocks), pass == 0);
        let cached = pairs.iter().filter(|pair| obstacles[pair.obstacle as usize].is_cacheable);
        let watched = cached.fold(0u64, |all, pair| all | 1 << (pair.block as usize - first));
        let mut escaped = [0; TILE_VERTICES / BLOCK_VERTICES];
        vectorize!(L, || for block in set_bits(watched) {
            escaped[block] = self.escaped::<L>(first + block);
        });
        for same in pairs.chunk_by(|a, b| a.obstacle == b.obstacle) {
            let (index, obstacle) = (same[0].obstacle, &obstacles[same[0].obstacle as usize]);
            let stays = |pair: &BlockPair| pair.lanes & escaped[pair.block as usize - first] == 0;
            if obstacle.is_cacheable && same.iter().all(stays) {
                continue;
            }
            let placed = &Placed::new(obstacle, self.motions);
            let phase =
                NarrowPhase { member: self, tile, substep, may_bounce, index, obstacle, placed };
            phase.collide_vertices::<L>(same, &escaped, contacts);
        }
        contacts.blocks = pairs;
        if !contacts.moving.is_empty() {
            self.gather_moving::<L>(tile, substep, may_bounce, contacts);
        }
        contacts.touched.sort_unstable();
        contacts.touched.dedup();

        for manifolds in &mut contacts.manifolds {
            self.add_plane(tile, manifolds);
            manifolds.pinch = self.find_pinch(manifolds);
            match manifolds.pinch {
                Some(_) => self.add_pinch(manifolds, &mut contacts.pinches),
                None => self.push_rigids(manifolds, &mut contacts.pushes),
            }
        }
    }

    /// Collides the moving convex obstacles with the blocks that they sweep over in this substep.
    fn gather_moving<L: Lanes>(
        self,
        tile: usize,
        substep: u32,
        may_bounce: bool,
        contacts: &mut TileContacts,
    ) {
        let (blocks, count) =
            (self.body.layout.tiles[tile].blocks.clone(), self.body.layout.vertex_count());
        contacts.boxes.reset(blocks.len());
        for place in set_bits(contacts.exposed) {
            let of = |points| block_bounds(points, blocks.start + place, count);
            contacts.boxes.set(place, of(&self.scratch.starts).union(of(&self.body.points)));
        }
        for place in 0..contacts.moving.len() {
            let index = contacts.moving[place];
            let obstacle = &self.body.input.obstacles[index as usize];
            let (placed, sweeps) = (&Placed::new(obstacle, self.motions), &contacts.boxes);
            let hit = obstacle.bounds().map_or(contacts.exposed, |bounds| {
                let region = swept(bounds.grown(obstacle.clearance + 10.0 * SLOP), &placed.frames);
                vectorize!(L, || sweeps.all_overlaps::<L>(region)) & contacts.exposed
            });
            let phase =
                NarrowPhase { member: self, tile, substep, may_bounce, index, obstacle, placed };
            phase.collide_blocks::<L>(
                set_bits(hit).map(|place| (blocks.start + place, u32::MAX)),
                contacts,
            );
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
            vertex_depth: depth,
            closing: if depth >= -SLOP { -normal.dot(slip) } else { f32::MIN },
            material: plane.material,
            ..Contact::default()
        });
    }

    pub(super) fn obstacle_of(self, contact: &Contact) -> &'a Obstacle {
        &self.body.input.obstacles[contact.obstacle as usize]
    }

    fn push_rigids(self, manifolds: &mut Manifolds, pushes: &mut Vec<(u32, Push)>) {
        if !manifolds.contacts().iter().any(|contact| self.obstacle_of(contact).responds()) {
            return;
        }
        manifolds.solve(self.body.input.h, |_| None);
        for contact in manifolds.contacts() {
            let obstacle = self.obstacle_of(contact);
            let Some(rigid) = obstacle.rigid.filter(|_| obstacle.responds()) else { continue };
            let lever =
                contact.point - obstacle.pivot - self.motions[rigid as usize].read().now.moved;
            let [linear, angular] = obstacle
                .response
                .map(|response| response / self.body.inv_mass(manifolds.slot as usize));
            let (Solution { normal, friction, limit }, mass) =
                (contact.solution, linear.max(angular));
            let wrench = |change: Vec3| {
                let impulse = change * -contact.impulse_scale;
                [impulse * linear, lever.cross(impulse) * angular]
            };
            let work = [
                normal[0] * contact.depth,
                normal[1] * contact.closing,
                -friction.dot(contact.slip),
            ];
            let push = Push {
                wrenches: [
                    wrench(contact.normal * normal[0]),
                    wrench(contact.normal * normal[1]),
                    wrench(friction),
                ],
                work: work.map(|work| work.max(0.0) * mass),
                friction: [friction.length() * mass, limit * mass],
            };
            match pushes.last_mut() {
                _ if !push.is_sane() => {}
                Some((last, sum)) if *last == rigid => sum.add(&push),
                _ => pushes.push((rigid, push)),
            }
        }
    }

    /// Applies the contact impulses to a tile's vertices, scaled by the same shares as on the rigid bodies.
    fn resolve(self, tile: usize, substep: u32, contacts: &mut TileContacts) {
        let (body, first) = (self.body, self.body.layout.tiles[tile].slots().start);
        let shares = |contact: &Contact| {
            let obstacle = self.obstacle_of(contact);
            let rigid = obstacle.rigid.filter(|_| obstacle.responds())?;
            Some(self.motions[rigid as usize].read().shares)
        };
        for manifolds in &mut contacts.manifolds {
            let slot = manifolds.slot as usize;
            self.note_further_planes(slot, manifolds.contacts(), substep);
            let [shift, kick] = match manifolds.pinch {
                Some(pair) => self.resolve_pinch(manifolds, pair),
                None => manifolds.solve(body.input.h, shares),
            };
            body.set_position(slot, (body.point(slot) + shift).into());
            block::add(&body.velocities, slot, kick.into());
            let Some(records) = contacts.records.get_mut(slot - first) else { continue };
            for contact in
                manifolds.contacts().iter().filter(|contact| contact.depth >= -SLOP * LONGEST_LEVER)
            {
                let Contact { obstacle, point, normal, impulse_scale, .. } = *contact;
                let impulse = contact.kick() * (impulse_scale / body.inv_mass(slot));
                records.add(Touch { slot: slot as u32, obstacle, point, normal, impulse });
            }
        }
        contacts.manifolds.clear();
    }
}
