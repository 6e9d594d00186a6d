//! What a body touched in a step.

use glam::Vec3;
use pliant_core::internal::{BLOCK_VERTICES, Stage, Touch};

use super::TileContacts;
use super::records::Found;
use crate::block::{self, registers};
use crate::lanes::{Lanes, Vector, vectorize};
use crate::solver::Member;

impl Member<'_> {
    /// Adds the contacts of a tile's cached planes to its results.
    pub fn close_contacts<L: Lanes>(self, tile: usize) {
        if !self.scratch.has_planes[tile].get() {
            return;
        }
        let TileContacts { near, touched, records, .. } = &mut *self.scratch.contacts[tile].lock();
        touched.extend(
            near.iter()
                .map(|near| near.0)
                .filter(|&index| self.has_touched_plane::<L>(tile, index)),
        );
        for (slot, records) in self.body.layout.tiles[tile].slots().zip(records) {
            let (planes, lane) =
                (&self.scratch.planes[slot / BLOCK_VERTICES], slot % BLOCK_VERTICES);
            let has_touched = planes.touched.load::<f32>(lane) > 0.0;
            let Some(plane) = self.plane(tile, slot).filter(|_| has_touched) else { continue };
            let position = self.body.point(slot);
            let level = plane.level - self.body.input.obstacles[plane.obstacle as usize].clearance;
            records.add(Touch {
                slot: slot as u32,
                obstacle: plane.obstacle,
                point: position + plane.normal * (level - plane.normal.dot(position)),
                normal: plane.normal,
                impulse: Vec3::from(block::get(&self.scratch.gained, slot))
                    / self.body.inv_mass(slot),
            });
        }
    }

    /// Reports a contact that a chain has solved. A vertex gives the `level` of its plane, which replaces
    /// the one that it cached for that obstacle, since a stale plane would lift it off a curved surface.
    pub fn report_chain_contact(self, touch: Touch, level: Option<f32>) {
        let (slot, tile) = (touch.slot as usize, self.body.layout.tile_of(touch.slot as usize));
        let is_cached =
            self.plane(tile, slot).is_some_and(|plane| plane.obstacle == touch.obstacle);
        if let Some(level) = level.filter(|_| is_cached) {
            let (planes, lane) =
                (&self.scratch.planes[slot / BLOCK_VERTICES], slot % BLOCK_VERTICES);
            planes.normal.store::<f32>(lane, Vector::splat(touch.normal.into()));
            planes.level.store(lane, level);
            planes.gap.store(lane, 0.0f32);
        }
        self.report_contact(touch);
    }

    /// Reports a contact that was solved outside the contact pass.
    pub(super) fn report_contact(self, touch: Touch) {
        let (slot, tile) = (touch.slot as usize, self.body.layout.tile_of(touch.slot as usize));
        if touch.impulse != Vec3::ZERO {
            let TileContacts { touched, records, .. } = &mut *self.scratch.contacts[tile].lock();
            if !touched.contains(&touch.obstacle) {
                touched.push(touch.obstacle);
            }
            let place = slot - self.body.layout.tiles[tile].slots().start;
            records.get_mut(place).into_iter().for_each(|records| records.add(touch));
        }
    }

    fn has_touched_plane<L: Lanes>(self, tile: usize, obstacle: u32) -> bool {
        vectorize!(L, || {
            for planes in &self.scratch.planes[self.body.layout.tiles[tile].blocks.clone()] {
                for lane in registers::<L>() {
                    let other = planes.obstacle.load::<L>(lane) - L::splat(obstacle as f32);
                    if L::any(other.abs().less_than(planes.touched.load(lane))) {
                        return true;
                    }
                }
            }
            false
        })
    }

    /// Gathers what all tiles touched.
    pub fn keep_results(self) {
        let Found { obstacles, contacts, .. } = &mut *self.body.found.lock();
        for tile in &self.scratch.contacts[..self.body.layout.tiles.len()] {
            let tile = tile.lock();
            obstacles.extend(&tile.touched);
            contacts.extend(tile.records.iter().flat_map(|records| records.0).flatten());
        }
        if self.stages().has(Stage::RecordPositions) {
            let groups = &self.scratch.face_pairs[..=self.body.layout.tiles.len()];
            groups.iter().for_each(|group| obstacles.extend(group.lock().touched()));
        }
    }
}
