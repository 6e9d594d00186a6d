//! A body's faces, packed for pressure and normals. `surface.wgsl` reads them.

use std::ops::Range;

use pliant_core::internal::{outer_edges, smallest_gas_volume};
use pliant_core::{Error, SoftBodySharedSettings};

use crate::buffer::Pool;
use crate::device::Device;
use crate::slot_lists::append_slot_lists;

/// The smallest gas volume, and then for each vertex the far side of each of its faces.
#[derive(Clone)]
pub(crate) struct Surface {
    pub words: Range<u32>,
    /// The most faces at one vertex.
    pub most_faces: usize,
}

impl Surface {
    pub fn upload(
        shared: &SoftBodySharedSettings,
        pool: &mut Pool<u32, 1>,
        device: &mut Device,
    ) -> Result<Self, Error> {
        let mut words = vec![(smallest_gas_volume(shared) as f32).to_bits()];
        let slots = shared.vertices().len();
        let most_faces = append_slot_lists(&mut words, 0, slots, outer_edges(shared));
        Ok(Self { words: pool.store(device, [&words])?, most_faces })
    }
}
