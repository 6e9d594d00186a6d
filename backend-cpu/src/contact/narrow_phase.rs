//! Sweeps vertices against an obstacle, and puts hits into the manifolds of their vertices.

use glam::Vec3;
use pliant_core::internal::contact::LONGEST_LEVER;
use pliant_core::internal::{self, Aabb, BLOCK_VERTICES, Obstacle};

use super::manifold::{Contact, Manifolds, NO_DEPTH};
use super::primitives::Primitive;
use super::sweep::sweep;
use super::{BlockPair, Hit, SLOP, TileContacts};
use crate::block;
use crate::lanes::{Lanes, set_bits, vectorize};
use crate::rigid::Placed;
use crate::solver::Member;

/// One obstacle in one pass over a tile.
pub(super) struct NarrowPhase<'a> {
    pub member: Member<'a>,
    pub tile: usize,
    pub substep: u32,
    pub may_bounce: bool,
    pub index: u32,
    pub obstacle: &'a Obstacle,
    pub placed: &'a Placed,
}

impl NarrowPhase<'_> {
    /// Sweeps the vertices of blocks that are paired with this obstacle.
    pub fn collide_vertices<L: Lanes>(
        &self,
        pairs: &[BlockPair],
        escaped: &[u32],
        contacts: &mut TileContacts,
    ) {
        let first = self.member.body.layout.tiles[self.tile].blocks.start;
        match self.obstacle.leaf_shape.mesh().filter(|_| !self.obstacle.is_cacheable) {
            Some(mesh) => {
                for &BlockPair { block, lanes, anchors, .. } in pairs {
                    for lane in set_bits(lanes) {
                        self.collide_mesh::<L>(
                            mesh,
                            block * BLOCK_VERTICES as u32 + lane as u32,
                            anchors as usize + lane,
                            contacts,
                        );
                    }
                }
            }
            None => {
                let counts = |block: u32| {
                    if self.obstacle.is_cacheable {
                        escaped[block as usize - first]
                    } else {
                        u32::MAX
                    }
                };
                let blocks =
                    pairs.iter().map(|pair| (pair.block as usize, pair.lanes & counts(pair.block)));
                self.collide_blocks::<L>(blocks.filter(|&(_, lanes)| lanes != 0), contacts);
            }
        }
    }

    /// Sweeps the vertices that have a bit beside their block.
    pub fn collide_blocks<L: Lanes>(
        &self,
        blocks: impl Iterator<Item = (usize, u32)>,
        contacts: &mut TileContacts,
    ) {
        let (member @ Member { body, .. }, obstacle, mut culler) =
            (self.member, self.obstacle, None);
        for (block, mut lanes) in blocks {
            let place =
                || Some((Primitive::at(obstacle, self.placed.frames[0])?, self.placed.back()));
            let culler = culler.get_or_insert_with(place);
            if let Some((primitive, back)) = culler {
                lanes &= vectorize!(L, || member.cull::<L>(block, self.index, primitive, back));
            }
            let bounds = obstacle
                .bounds()
                .filter(|_| culler.is_none())
                .map(|it| it.grown(obstacle.clearance + 10.0 * SLOP));
            for lane in set_bits(lanes as u16) {
                let slot = (block * BLOCK_VERTICES + lane) as u32;
                if body.inv_mass(slot as usize) == 0.0 || obstacle.ignores(slot) {
                    continue;
                }
                let path = self.path(slot);
                if bounds.is_none_or(|bounds| bounds.overlaps(Aabb::of(path))) {
                    let cached = obstacle
                        .is_cacheable
                        .then(|| member.scratch.planes[block].facet_of(lane, self.index));
                    sweep(obstacle, path, cached.flatten(), |hit| self.add(hit, &[slot], contacts));
                }
            }
        }
    }

    /// Where a vertex began and ended the substep, in the obstacle's frame.
    #[inline(always)]
    pub(super) fn path(&self, slot: u32) -> [Vec3; 2] {
        let [before, now] = &self.placed.frames;
        [
            before.local(self.member.start(slot as usize)),
            now.local(self.member.body.point(slot as usize)),
        ]
    }

    /// Splits a hit among those of its corners that are in the tile.
    pub fn add(&self, hit: Hit, slots: &[u32], contacts: &mut TileContacts) {
        let (Member { body, scratch, .. }, input) = (self.member, &self.member.body.input);
        let corners = || slots.iter().map(|&slot| slot as usize).zip(hit.weights.to_array());
        let mean = |of: &dyn Fn(usize) -> Vec3| {
            corners().map(|(slot, weight)| of(slot) * weight).sum::<Vec3>()
        };
        let (normal, point) =
            (self.placed.frames[1].axes * hit.normal, self.placed.frames[1].world(hit.point));
        let surface =
            self.placed.velocity_at(point, input.h) + self.placed.frames[1].axes * hit.velocity;
        let material = hit
            .material
            .map_or(self.obstacle.contact_material, |material| input.contact_material.on(material));
        let slip = mean(&|slot| body.velocity(slot)) - surface;
        let mut closing = -normal.dot(slip);
        let mut impact = 0.0;
        if self.may_bounce {
            // Use the velocity from before the constraints, whose pull is no impact.
            let predicted = mean(&|slot| {
                Vec3::from(block::get(&scratch.predicted, slot)) - self.member.start(slot)
            });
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
        if self.obstacle.is_sensor && hit.depth < -SLOP {
            return;
        }
        let depth = if self.obstacle.is_sensor { 0.0 } else { depth };

        // A corner of barycentric weight `b` and inverse mass `w` moves by `b w / Σ b² w` times the depth.
        // That is its `gain`, which is capped beside pins. `free` sums the weights of the corners that can move.
        let (mut inv_mass, mut lightest, mut free) = (0.0, 0.0f32, 0.0);
        for (slot, weight) in corners().filter(|&(slot, _)| body.inv_mass(slot) > 0.0) {
            inv_mass += weight * weight * body.inv_mass(slot);
            lightest = lightest.max(weight * body.inv_mass(slot));
            free += weight;
        }
        let is_leaving = depth < -SLOP && hit.counts() && slots.len() == 1;
        let closing = if is_leaving { f32::MIN } else { closing };
        if (depth < -SLOP && !is_leaving) || free < 1e-3 {
            return;
        }
        if !is_leaving && contacts.touched.last() != Some(&self.index) {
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
                    weight: gain * (depth.max(-SLOP) + 2.0 * SLOP + closing.max(0.0) * input.h),
                    normal,
                    point,
                    slip: slip * gain,
                    surface,
                    impulse_scale: free.recip(),
                    depth: depth * gain,
                    vertex_depth: if slots.len() == 1 { depth } else { NO_DEPTH },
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
