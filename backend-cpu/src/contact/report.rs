//! What a body touched in a step.

use glam::Vec3;
use pliant_core::internal::{BLOCK_VERTICES, MAX_RECORDS, Touch};

use super::TileContacts;
use crate::block::{self, registers};
use crate::lanes::{Lanes, vectorize};
use crate::solver::Member;

/// A body's contact results, which outlast the step's scratch memory.
#[derive(Default)]
pub(crate) struct Found {
    pub obstacles: Vec<u32>,
    pub contacts: Vec<Touch>,
    /// The impulse of soft contacts on each slot that had any.
    pub soft_impulses: Vec<(u32, Vec3)>,
    /// This and `has_overflowed` cover the whole island, and are set on its first participant.
    pub body_pairs: Vec<(u32, Vec3)>,
    pub has_overflowed: bool,
}

/// One vertex's contacts, one for each obstacle.
#[derive(Clone, Default)]
pub(super) struct Records([Option<Touch>; MAX_RECORDS]);

impl Records {
    /// Adds a contact. When full, it keeps the lowest obstacle indices, and sensors have the highest.
    pub fn add(&mut self, new: Touch) {
        if let Some(old) = self.0.iter_mut().flatten().find(|old| old.obstacle == new.obstacle) {
            return *old = Touch { impulse: old.impulse + new.impulse, ..new };
        }
        let rank = |place: &Option<Touch>| place.map_or(u32::MAX, |old| old.obstacle);
        let last = self.0.iter_mut().max_by_key(|place| rank(place));
        if let Some(last) = last.filter(|last| rank(last) > new.obstacle) {
            *last = Some(new);
        }
    }
}

impl Member<'_> {
    /// Adds the contacts of a tile's cached planes to its results.
    pub fn close_contacts<L: Lanes>(self, tile: usize) {
        if !self.scratch.has_planes[tile].get() {
            return;
        }
        let TileContacts { near, touched, records, .. } = &mut *self.scratch.contacts[tile].lock();
        touched.extend(near.iter().filter(|&&index| self.has_touched_plane::<L>(tile, index)));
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
    }
}
