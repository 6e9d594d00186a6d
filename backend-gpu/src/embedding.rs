//! Packs points that are embedded in tetrahedra, for `embedding.wgsl` and `output.wgsl`.

use pliant_core::internal::Embedding;

use crate::slot_lists::append_slot_lists;

/// Appends the first collision slot, each one's tetrahedron, and the collision vertices of each corner.
pub(crate) fn pack(embedding: &Embedding, words: &mut Vec<u32>) {
    words.push(embedding.first_slot);
    words.extend(tet_corner_words(&embedding.tet_corners));
    let embedded = (0..embedding.hidden).flat_map(|slot| {
        let pairs = embedding.embedded.of(slot).iter();
        pairs.map(move |&(vertex, weight)| (slot, [vertex, weight.to_bits()]))
    });
    append_slot_lists(words, words.len(), embedding.hidden as usize, embedded);
}

/// For each point: four slots, and the weights of the last three.
pub(crate) fn tet_corner_words(tet_corners: &[([u32; 4], [f32; 4])]) -> impl Iterator<Item = u32> {
    tet_corners.iter().flat_map(|(slots, weights)| {
        slots.iter().copied().chain(weights[1..].iter().map(|weight| weight.to_bits()))
    })
}
