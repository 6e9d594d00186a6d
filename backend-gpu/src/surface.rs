//! A body's faces, packed for pressure and normals, and for contacts.

use std::ops::Range;

use pliant_core::internal::{outer_edges, shell, smallest_gas_volume};
use pliant_core::{Error, SoftBodySharedSettings};

use crate::buffer::Pool;
use crate::device::Device;
use crate::slot_lists::append_slot_lists;

/// The smallest gas volume, and then for each vertex the far side of each of its faces.
#[derive(Clone)]
pub(crate) struct Surface {
    pub words: Range<u32>,
    /// The most faces at one vertex.
    pub max_faces: usize,
}

impl Surface {
    pub fn upload(
        shared: &SoftBodySharedSettings,
        pool: &mut Pool<u32, 1>,
        device: &mut Device,
    ) -> Result<Self, Error> {
        let mut words = vec![(smallest_gas_volume(shared) as f32).to_bits()];
        let slots = shared.vertices().len();
        let max_faces = append_slot_lists(&mut words, 0, slots, outer_edges(shared));
        Ok(Self { words: pool.store(device, [&words])?, max_faces })
    }
}

/// For each vertex, the slots and sides of each patch that it is a corner of.
pub(crate) fn pack_patches(shared: &SoftBodySharedSettings) -> Vec<u32> {
    let patches = shell(shared).patches.iter().flat_map(|patch| {
        let [a, b, c] = patch.slots;
        let corners = [a, b, c].into_iter().take(if b == c { 2 } else { 3 });
        corners.map(move |slot| (slot, [a, b, c, patch.sides]))
    });
    let mut words = Vec::new();
    append_slot_lists(&mut words, 0, shared.vertices().len(), patches);
    words
}
