//! Packs tethers for `tether.wgsl`.

use pliant_core::internal::schedule;
use pliant_core::{ConstraintKind, SoftBodySharedSettings};

use crate::slot_lists::append_slot_lists;

/// Appends each vertex's tethers to `words`, and returns the most that one has.
pub(crate) fn pack_tethers(shared: &SoftBodySharedSettings, words: &mut Vec<u32>) -> usize {
    let slot_of_vertex = &schedule(shared).slot_of_vertex;
    let tethers = shared.constraints(ConstraintKind::Tether).iter().map(|tether| {
        let [anchor, slot] = [0, 1].map(|end| slot_of_vertex[tether.vertices()[end] as usize]);
        let [max_length, compliance, damping] =
            [tether.rest_value(), tether.compliance(), tether.damping()].map(f32::to_bits);
        (slot, [anchor, max_length, compliance, damping])
    });
    append_slot_lists(words, words.len(), slot_of_vertex.len(), tethers)
}
