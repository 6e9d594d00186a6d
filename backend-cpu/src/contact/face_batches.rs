//! Colours face contacts into batches that share no vertex, so that each is solved in lanes.

use std::cell::Cell;

use glam::Vec3;
use pliant_core::internal::ContactMaterial;

use super::patch_packets::PACKET;
use crate::block::{Row, VectorRow};
use crate::lanes::Vector;

/// The constraint `C = normal · Σ weight x - level ≥ 0` on the corners of a patch, in the body's frame.
pub(super) struct FaceContact {
    pub slots: [u32; 3],
    pub weights: Vector<f32>,
    pub normal: Vector<f32>,
    /// As the substep began, and now.
    pub levels: [f32; 2],
    pub material: ContactMaterial,
    /// The obstacle's place in its `PairList`, its point, and that point's velocity.
    pub obstacle: u32,
    pub point: Vector<f32>,
    pub velocity: Vec3,
    /// How far that point went in the step's earlier substeps.
    pub carried: Vec3,
}

/// Up to `PACKET` of those.
#[derive(Default)]
pub(super) struct Batch {
    pub count: usize,
    pub slots: [[u32; PACKET]; 3],
    pub weights: VectorRow,
    pub normal: VectorRow,
    pub levels: [Row; 2],
    /// The friction, the static friction and the restitution.
    pub material: [Row; 3],
    pub obstacles: [u32; PACKET],
    pub point: VectorRow,
    pub velocity: VectorRow,
    pub carried: VectorRow,
}

impl Batch {
    #[inline(always)]
    pub fn push(&mut self, contact: &FaceContact) {
        let (lane, ContactMaterial { friction, static_friction, restitution }) =
            (self.count % PACKET, contact.material);
        self.count += 1;
        (0..3).for_each(|corner| self.slots[corner][lane] = contact.slots[corner]);
        self.weights.store(lane, contact.weights);
        self.normal.store(lane, contact.normal);
        self.levels.iter().zip(contact.levels).for_each(|(row, level)| row.store(lane, level));
        for (row, value) in self.material.iter().zip([friction, static_friction, restitution]) {
            row.store(lane, value);
        }
        self.obstacles[lane] = contact.obstacle;
        self.point.store(lane, contact.point);
        self.velocity.store(lane, Vector::<f32>::splat(contact.velocity.into()));
        self.carried.store(lane, Vector::<f32>::splat(contact.carried.into()));
    }
}

/// The batches that are being filled, by first fit.
#[derive(Default)]
pub(super) struct Batches {
    all: Vec<Batch>,
    /// A bit for each batch that has any contact, and for each that is full.
    used: u32,
    full: u32,
}

impl Batches {
    /// Adds a contact, unless no batch can take it. `taken` has a bit for each batch that a slot is in.
    #[inline(always)]
    pub fn add<const N: usize>(&mut self, contact: &FaceContact, taken: &[Cell<u32>]) -> bool {
        let marks: [_; N] = std::array::from_fn(|corner| &taken[contact.slots[corner] as usize]);
        let index = marks.iter().fold(self.full, |all, mark| all | mark.get()).trailing_ones();
        if index == u32::BITS {
            return false;
        }
        if index as usize == self.all.len() {
            self.all.push(Batch::default());
        }
        let batch = &mut self.all[index as usize];
        batch.push(contact);
        marks.iter().for_each(|mark| mark.set(mark.get() | 1 << index));
        self.used |= 1 << index;
        self.full |= u32::from(batch.count == PACKET) << index;
        true
    }

    /// Hands each batch to `solve`, and empties it.
    #[inline(always)]
    pub fn drain<const N: usize>(&mut self, taken: &[Cell<u32>], mut solve: impl FnMut(&Batch)) {
        for batch in &mut self.all[..self.used.count_ones() as usize] {
            for slots in &batch.slots[..N] {
                slots[..batch.count].iter().for_each(|&slot| taken[slot as usize].set(0));
            }
            solve(batch);
            batch.count = 0;
        }
        (self.used, self.full) = (0, 0);
    }
}
