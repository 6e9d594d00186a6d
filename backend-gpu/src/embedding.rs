//! Packs what points follow: collision vertices for `embedding.wgsl`, and meshes for `output.wgsl`.

use pliant_core::internal::Embedding;

use crate::slot_lists::append_slot_lists;

/// Appends the first collision slot, the carriers of each, and then the riders of each hidden slot.
pub(crate) fn pack(embedding: &Embedding, words: &mut Vec<u32>) {
    words.push(embedding.first_slot);
    words.extend(tet_corner_words(&embedding.tet_corners));
    let embedded = (0..embedding.hidden).flat_map(|slot| {
        embedding
            .embedded
            .of(slot)
            .iter()
            .map(move |&(embedded_vertex, weight)| (slot, [embedded_vertex, weight.to_bits()]))
    });
    append_slot_lists(words, words.len(), embedding.hidden as usize, embedded);
}

/// For each point: four slots, and the weights of the last three.
pub(crate) fn tet_corner_words(tet_corners: &[([u32; 4], [f32; 4])]) -> impl Iterator<Item = u32> {
    tet_corners.iter().flat_map(|(slots, weights)| {
        slots.iter().copied().chain(weights[1..].iter().map(|weight| weight.to_bits()))
    })
}
